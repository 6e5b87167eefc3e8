package v1

import "github.com/willrun/willrun/internal/finding"

// Changes is how the working tree differs from the revision of --since.
type Changes struct {
	Since        string              `json:"since"`
	Commit       string              `json:"commit"`
	Applications []ApplicationChange `json:"applications"`
	Unchanged    int                 `json:"unchanged"`
	Orphans      []Object            `json:"orphans,omitempty"`
	Settings     []string            `json:"settings,omitempty"`
}

// ApplicationChange is what a change does to one application.
type ApplicationChange struct {
	Name     string          `json:"name"`
	Action   finding.Action  `json:"action"`
	Objects  []Object        `json:"objects,omitempty"`
	Charts   []VersionChange `json:"charts,omitempty"`
	Images   []VersionChange `json:"images,omitempty"`
	Restarts []Object        `json:"restarts,omitempty"`
}

// VersionChange is a chart or an image.
type VersionChange struct {
	Name string `json:"name"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

func changesOf(c *finding.Changes) *Changes {
	if c == nil {
		return nil
	}
	version := func(v finding.VersionChange) VersionChange { return VersionChange(v) }
	return &Changes{
		Since: c.Since, Commit: c.Commit, Unchanged: c.Unchanged, Orphans: Each(c.Orphans, ObjectOf), Settings: c.Settings,
		Applications: Each(c.Applications, func(a finding.ApplicationChange) ApplicationChange {
			return ApplicationChange{
				Name: a.Name, Action: a.Action, Objects: Each(a.Objects, ObjectOf), Restarts: Each(a.Restarts, ObjectOf),
				Charts: Each(a.Charts, version), Images: Each(a.Images, version),
			}
		}),
	}
}
