package profile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/willrun/willrun/internal/prose"
)

// choose returns the values of the first subject that is set.
func (t *trial) choose(c choice, read func(*subject) answer) (a answer) {
	for _, s := range c.subjects {
		if a = read(s); len(a.values) > 0 || !a.open.isQuiet() {
			return a
		}
	}
	if c.otherwise != nil {
		return just(*c.otherwise)
	}
	return a
}

// mostFillings bounds the texts of a phrase with several subjects of several values each.
const mostFillings = 1000

// fill returns a text for each value of a phrase's subjects.
func (t *trial) fill(p phrase) answer {
	if c, isOnly := p.only(); isOnly {
		return t.choose(c, t.read)
	}
	filled := just("")
	for _, piece := range p {
		tails := just(piece.text)
		if piece.choice.subjects != nil {
			tails = t.choose(piece.choice, t.read)
		}
		next := answer{open: cmp.Or(filled.open, tails.open)}
		for _, head := range filled.values {
			for _, tail := range tails.values {
				joined := value{Match: Match{Value: head.Text() + tail.Text()}}
				joined.secret, joined.expands = head.secret || tail.secret, head.expands || tail.expands
				next.values = append(next.values, joined)
			}
			if len(next.values) > mostFillings {
				return answer{open: notApplicable}
			}
		}
		filled = next
	}
	return filled
}

// quote fills a phrase for a reader. Of a subject that was tested, it gives the values that have passed.
func (t *trial) quote(p phrase) (text string) {
	for _, piece := range p {
		if text += piece.text; piece.choice.subjects == nil {
			continue
		}
		var words []string
		for _, v := range t.choose(piece.choice, t.passed).values {
			word := v.Text()
			switch _, isMap := v.Value.(map[string]any); {
			case v.secret || v.unknown() == inSecret:
				word = "(a hidden value)"
			case v.unknown() == notKept:
				word = "(not in the snapshot)"
			case isMap:
				word = cmp.Or(v.label, v.At.String())
			case word == "":
				word = `""`
			}
			if !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
		text += cmp.Or(prose.And(prose.Abridged(words, 6)), "not set")
	}
	return text
}

func (t *trial) passed(s *subject) answer {
	for _, c := range slices.Concat(t.about.When, t.about.Any) {
		if c.subject.text == s.text && len(t.hits[c]) > 0 {
			return answer{values: t.hits[c]}
		}
	}
	return t.read(s)
}

// typed fills a phrase for an object. One that is just a subject has its type, and is null if that is not set.
func (t *trial) typed(p phrase) (any, error) {
	c, isOnly := p.only()
	if !isOnly {
		return t.content(t.fill(p))
	}
	whole, err := t.content(t.choose(choice{subjects: c.subjects}, t.whole))
	if whole != nil || err != nil || c.otherwise == nil {
		return whole, err
	}
	if parsed, err := fromYAML(*c.otherwise); err == nil && parsed != nil {
		return parsed, nil
	}
	return *c.otherwise, nil
}

// whole is read for what is copied: a list is one value.
func (t *trial) whole(s *subject) answer {
	if len(s.keys) == 0 || s.word == "file" || s.word == "helm" {
		return t.read(s)
	}
	parent, last := *s, s.keys[len(s.keys)-1]
	parent.keys = s.keys[:len(s.keys)-1]
	if parents := t.read(&parent); len(parents.values) == 1 {
		v := parents.values[0]
		if entries, _ := v.Value.(map[string]any); entries != nil {
			if items, isList := entries[last].([]any); isList {
				v.Match = Match{Value: items, At: v.At.To(last)}
				return answer{values: []value{v}}
			}
		}
	}
	return t.read(s)
}

// content returns one value as it is, and several as a list.
func (t *trial) content(a answer) (any, error) {
	var all []any
	for _, v := range a.values {
		if v.secret {
			return nil, errors.New("it needs the value of a Secret")
		} else if v.short {
			return nil, fmt.Errorf("the snapshot does not keep %s of %s", v.At, v.holder)
		}
		all = append(all, v.Value)
	}
	switch {
	case all == nil && !a.open.isQuiet():
		return nil, errors.New(a.open.why)
	case all == nil:
		return nil, nil
	case len(all) == 1:
		return all[0], nil
	}
	return all, nil
}
