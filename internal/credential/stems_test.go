package credential

import (
	"regexp/syntax"
	"testing"
)

// spellings lists the texts that a pattern matches, with one of each class of characters and each repetition at most once.
func spellings(pattern *syntax.Regexp) []string {
	var all []string
	switch pattern.Op {
	case syntax.OpLiteral:
		return []string{string(pattern.Rune)}
	case syntax.OpCharClass:
		return []string{string(pattern.Rune[0])}
	case syntax.OpStar, syntax.OpQuest:
		return append(spellings(pattern.Sub[0]), "")
	case syntax.OpAlternate, syntax.OpCapture, syntax.OpPlus:
		for _, choice := range pattern.Sub {
			all = append(all, spellings(choice)...)
		}
		return all
	}
	all = []string{""}
	for _, part := range pattern.Sub {
		var longer []string
		for _, end := range spellings(part) {
			for _, start := range all {
				longer = append(longer, start+end)
			}
		}
		all = longer
	}
	return all
}

func TestEveryNameOfACredentialHasAStem(t *testing.T) {
	for _, text := range []string{credentialName.String(), qualified.String()} {
		pattern, err := syntax.Parse(text, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		names := spellings(pattern)
		for _, name := range names {
			if !hasStem(name) {
				t.Fatalf("%s has none of the stems", name)
			}
		}
		if len(names) < 50 {
			t.Errorf("the pattern has only these names: %q", names)
		}
	}
}
