package fleet

import (
	"bytes"
	"regexp"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/scrub"
)

// This file reads the baselines from before findings named what is missing and gaps had a code. It alone knows their wording.

// migrateMarks replaces the earlier mark for a secret, since a name's mark is a part of its fingerprint.
func migrateMarks(report []byte) []byte {
	return bytes.ReplaceAll(report, []byte("(hidden)"), []byte(scrub.Mark))
}

var (
	// missingInMessage has the kind, the namespace, the name and the key.
	missingInMessage = regexp.MustCompile(
		`(?:^|: |, |image pull |it requires |it waits for )([A-Z]\w*) (?:([^\s/]+)/)?([^\s/,]+)` +
			`(?:,? (?:which )?does not exist| is needed| has no key ([\w.-]*[\w-]))`)
	lineInName     = regexp.MustCompile(`:\d+($|[ ,:)])`)
	lineOfManifest = regexp.MustCompile(`(?i)\.(?:ya?ml|json):\d+`)
)

// migrateFindings names what is missing, where a stored finding says it only in words.
func migrateFindings(stored *finding.Cluster) {
	for i := range stored.Findings {
		found := &stored.Findings[i]
		match := missingInMessage.FindStringSubmatch(found.Message)
		if match != nil && found.Missing == (finding.Reference{}) {
			found.Missing = finding.Reference{Object: finding.Object{Kind: match[1], Namespace: match[2], Name: match[3]}, Key: match[4]}
		}
	}
}

// adoptCodes gives each stored gap that has no code the identity of today's gap of the same name. Names never change, and so no
// table of them is needed. A stored gap that matches none is left out.
func adoptCodes(stored, today []finding.Gap) (adopted []finding.Gap) {
	byName := map[string]finding.Gap{}
	for _, gap := range today {
		byName[gap.What] = gap
	}
	for _, old := range stored {
		if old.Code == "" {
			gap, found := byName[old.What]
			if !found {
				// The line has moved from the name to the location. Without a location, the number is an image's tag or a port.
				gap, found = byName[lineInName.ReplaceAllString(old.What, "$1")]
				found = found && (gap.Location.File != "" || lineOfManifest.MatchString(old.What))
			}
			if !found {
				continue
			}
			old.Code, old.Subject, old.What = gap.Code, gap.Subject, gap.What
		}
		adopted = append(adopted, old)
	}
	return adopted
}
