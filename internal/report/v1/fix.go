package v1

import "github.com/willrun/willrun/internal/finding"

// Fix is what fix writes.
type Fix struct {
	SchemaVersion int             `json:"schemaVersion"`
	Cluster       string          `json:"cluster"`
	Verdict       finding.Verdict `json:"verdict"`
	Before        finding.Verdict `json:"verdictBefore"`
	Written       bool            `json:"written"`
	Changes       []Change        `json:"changes"`
	Files         []File          `json:"files"`
	Workloads     []Progress      `json:"workloads"`
	Unfixed       []Unfixed       `json:"unfixed"`
	Offers        []Offer         `json:"offers"`
	NextSteps     []Step          `json:"nextSteps"`
	Gaps          []Gap           `json:"gaps"`
}

// Change is one thing that a fix does.
type Change struct {
	Summary     string   `json:"summary"`
	Cost        string   `json:"cost,omitempty"`
	Target      string   `json:"target"`
	Objects     []Object `json:"objects,omitempty"`
	Values      []string `json:"values,omitempty"`
	Files       []string `json:"files,omitempty"`
	AlsoChanges []Effect `json:"alsoChanges,omitempty"`
}

// Effect is what a change's Helm values do besides what they are for.
type Effect struct {
	Object Object `json:"object"`
	Field  string `json:"field,omitempty"`
}

// File is a file that is edited or made.
type File struct {
	Path        string `json:"path"`
	New         bool   `json:"new"`
	Diff        string `json:"diff"`
	Redacted    bool   `json:"redacted,omitempty"`
	UnidiffZero bool   `json:"unidiffZero,omitempty"`
}

// Progress is a workload with the change, and as it was.
type Progress struct {
	Workload
	Before *Workload `json:"before,omitempty"`
}

// Unfixed is a finding that remains.
type Unfixed struct {
	Finding
	Why string `json:"why"`
}

// Offer is a change that is made only with a flag.
type Offer struct {
	Summary string   `json:"summary"`
	Flag    string   `json:"flag"`
	Adds    []string `json:"adds,omitempty"`
}

// Step is something for the user to do once the files are written.
type Step struct {
	Text     string   `json:"text"`
	Commands []string `json:"commands,omitempty"`
}
