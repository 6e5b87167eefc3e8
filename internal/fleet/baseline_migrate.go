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
		`(?:^|: |, |image pull |it requires )([A-Z]\w*) (?:([^\s/]+)/)?([^\s/,]+)` +
			`(?:,? (?:which )?does not exist| is needed| has no key ([\w.-]*[\w-]))`)
	lineInWhat = regexp.MustCompile(`(?i)(\.(?:ya?ml|json)):\d+`)
)

// migrate puts in typed fields what a stored result says only in words.
func migrate(stored *finding.Cluster) {
	for i := range stored.Findings {
		found := &stored.Findings[i]
		match := missingInMessage.FindStringSubmatch(found.Message)
		if match != nil && found.Missing == (finding.Reference{}) {
			found.Missing = finding.Reference{Object: finding.Object{Kind: match[1], Namespace: match[2], Name: match[3]}, Key: match[4]}
		}
	}
	for i := range stored.Gaps {
		if gap := &stored.Gaps[i]; gap.Code == "" {
			gap.What = lineInWhat.ReplaceAllString(gap.What, "$1")
		}
	}
}

// adoptCodes gives each stored gap that has no code those of today's gap of the same name. Names never change, and so no table
// of them is needed. A stored gap that matches none stays without a code, and excuses nothing.
func adoptCodes(stored, today []finding.Gap) []finding.Gap {
	byName := map[string][]finding.Gap{}
	for _, gap := range today {
		name := lineInWhat.ReplaceAllString(gap.What, "$1")
		byName[name] = append(byName[name], gap)
	}
	var adopted []finding.Gap
	for _, old := range stored {
		if old.Code != "" {
			adopted = append(adopted, old)
			continue
		}
		for _, gap := range byName[old.What] {
			old.Code, old.Subject, old.What = gap.Code, gap.Subject, gap.What
			adopted = append(adopted, old)
		}
	}
	return adopted
}
