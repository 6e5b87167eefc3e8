package profile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
)

// truth is ordered, so that min is "and" and max is "or".
type truth int

const (
	no truth = iota
	unknown
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

func (t truth) not() truth { return yes - t }

// condition is a subject with its test.
type condition struct {
	text string
	line int
	// written has the words of each operator. Those of a test that is no map are under is, without the keywords.
	written  map[string][]string
	keywords []string

	subject *subject
	// byName means that it asks only whether some flags are among a container's arguments.
	byName   bool
	operands map[string][]phrase
	patterns map[string]*regexp.Regexp
	ranges   map[string]*semver.Constraints
}

var (
	keywords = []string{"set", "unset", "empty", "changed"}
	// valueOperators are those that one value must pass together.
	valueOperators = []string{"is", "not", "matches", "notMatches", "above", "below", "atLeast", "atMost", "multipleOf", "version",
		"inside", "outside"}
	operators = append(slices.Clip(valueOperators), "none", "repeats", "default", "duration")
)

func (c *condition) read(node *yaml.Node) error {
	c.written = map[string][]string{}
	if node.Kind != yaml.MappingNode {
		words, err := wordsIn(node)
		for _, word := range words {
			if slices.Contains(keywords, word) {
				c.keywords = append(c.keywords, word)
			} else {
				c.written["is"] = append(c.written["is"], word)
			}
		}
		return err
	}
	if len(node.Content) == 0 {
		return fmt.Errorf("line %d: the test is empty", node.Line)
	}
	return eachPair(node, func(key, value *yaml.Node) (err error) {
		if !slices.Contains(operators, key.Value) {
			return fmt.Errorf("line %d: there is no test %s; there are %s", key.Line, key.Value, strings.Join(operators, ", "))
		}
		c.written[key.Value], err = wordsIn(value)
		return err
	})
}

func wordsIn(node *yaml.Node) (words []string, err error) {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode && len(node.Content) > 0 {
		items = node.Content
	}
	for _, item := range items {
		if item = unaliased(item); item.Kind != yaml.ScalarNode || item.Tag == "!!null" {
			return nil, fmt.Errorf("line %d: a word or a list of words belongs here, such as set or unset", node.Line)
		}
		words = append(words, item.Value)
	}
	return words, nil
}

func (c *condition) prepare(p parser, subject string) (err error) {
	need, words := itsValue, slices.Concat(c.written["is"], c.written["none"])
	if len(c.written) == 0 && !slices.Contains(c.keywords, "changed") {
		need = itsPresence
	} else if len(c.written) > 1 {
		words = nil
	}
	c.subject, err = p.subject(subject, need, words...)
	c.byName = err == nil && c.subject.isArguments() && areFlagNames(words)
	c.operands, c.patterns, c.ranges = map[string][]phrase{}, map[string]*regexp.Regexp{}, map[string]*semver.Constraints{}
	for _, operator := range slices.Sorted(maps.Keys(c.written)) {
		if err == nil {
			err = c.prepareOperator(p, operator, c.written[operator])
		}
	}
	if err != nil {
		return fmt.Errorf("line %d: %w", c.line, err)
	}
	return nil
}

func (c *condition) prepareOperator(p parser, operator string, words []string) (err error) {
	if operator == "matches" || operator == "notMatches" {
		c.patterns[operator], err = regexp.Compile("(?:" + strings.Join(words, ")|(?:") + ")")
		return err
	}
	for _, word := range words {
		operand, err := p.phrase(word, itsValue)
		if err != nil {
			return err
		}
		c.operands[operator] = append(c.operands[operator], operand)
		isLiteral, compares := operand.pattern() == word, slices.Contains([]string{"is", "not", "none"}, operator)
		switch _, isNumber := c.number(word); {
		case isLiteral && (operator == "version" || compares && c.subject.isVersion()):
			if c.ranges[word], err = semver.NewConstraint(word); err != nil {
				return fmt.Errorf("%q is no range of versions: %w", word, err)
			}
		case compares && slices.Contains(keywords, word) && operator != "is":
			return fmt.Errorf("%s takes values, and %s is a test of its own", operator, word)
		case isLiteral && !isNumber && orderings[operator] != nil:
			return errors.New(operator + " takes a number, a quantity, a <subject>, or with duration: true a duration")
		}
	}
	return nil
}

var orderings = map[string]func(have, want float64) bool{
	"above":      func(have, want float64) bool { return have > want },
	"below":      func(have, want float64) bool { return have < want },
	"atLeast":    func(have, want float64) bool { return have >= want },
	"atMost":     func(have, want float64) bool { return have <= want },
	"multipleOf": func(have, want float64) bool { return math.Mod(have, want) == 0 },
}

func (c *condition) number(text string) (float64, bool) {
	if slices.Contains(c.written["duration"], "true") {
		duration, err := strfmt.ParseDuration(text)
		return duration.Seconds(), err == nil
	}
	return quantity(text)
}

func quantity(text string) (float64, bool) {
	parsed, err := resource.ParseQuantity(text)
	return parsed.AsApproximateFloat64(), err == nil
}

// decide returns whether a subject's values pass the test, and those that do.
func (t *trial) decide(c *condition, a answer) (result truth, hits []value) {
	if a.open == unnamed {
		return no, nil
	} else if len(a.values) == 0 && a.open == nil && c.operands["default"] != nil {
		a = t.fill(c.operands["default"][0])
	}
	if c.byName {
		a = t.flagNames(c.subject, a)
	}
	if slices.ContainsFunc(valueOperators, func(operator string) bool { return c.written[operator] != nil }) {
		result, hits = t.anyOf(a, func(v value) truth { return t.passes(c, v) })
	} else {
		result = truthOf(c.keywords == nil)
	}
	if c.operands["none"] != nil {
		some, _ := t.anyOf(a, func(v value) truth { return t.equals(c, "none", v) })
		result = min(result, some.not())
	}
	if repeats := c.written["repeats"]; repeats != nil {
		seen := map[string]bool{}
		twice, repeated := t.anyOf(a, func(v value) truth {
			if why := v.unknown(); why != nil {
				return t.doubt(why)
			}
			defer func() { seen[fmt.Sprint(v.Value)] = true }()
			return truthOf(seen[fmt.Sprint(v.Value)])
		})
		if hits = repeated; repeats[0] == "false" {
			twice = twice.not()
		}
		result = min(result, twice)
	}
	for _, keyword := range c.keywords {
		if holds := t.isSo(keyword, c.subject, a); holds > result {
			result, hits = holds, a.values
		}
	}
	return result, hits
}

func (t *trial) anyOf(a answer, passes func(value) truth) (result truth, hits []value) {
	for _, v := range a.values {
		one := passes(v)
		if result = max(result, one); one == yes {
			hits = append(hits, v)
		}
	}
	if result == no && a.open != nil {
		return t.doubt(a.open), nil
	}
	return result, hits
}

func (t *trial) isSo(keyword string, s *subject, a answer) truth {
	if keyword == "changed" {
		return t.differs(t.installed(s), a)
	}
	isSet, _ := t.anyOf(a, func(v value) truth {
		if v.short {
			return t.doubt(v.unknown())
		}
		entries, isMap := v.Value.(map[string]any)
		return truthOf(keyword != "empty" || v.Value != "" && (!isMap || len(entries) > 0))
	})
	if keyword == "set" {
		return isSet
	}
	return isSet.not()
}

func (t *trial) differs(before, after answer) truth {
	var texts [2][]string
	for i, a := range []answer{before, after} {
		why := a.open
		for _, v := range a.values {
			if why = cmp.Or(why, v.unknown()); why == nil && v.IsHidden() {
				why = notKept
			}
			texts[i] = append(texts[i], fmt.Sprint(v.Value))
		}
		if why != nil {
			return t.doubt(why)
		}
	}
	return truthOf(!slices.Equal(texts[0], texts[1]))
}

func (t *trial) passes(c *condition, v value) truth {
	if why := v.unknown(); why != nil {
		return t.doubt(why)
	}
	result := yes
	for _, operator := range valueOperators {
		switch {
		case c.written[operator] == nil:
		case operator == "is" || operator == "version":
			result = min(result, t.equals(c, operator, v))
		case operator == "not":
			operands := t.operands(c, operator)
			result = min(result, truthOf(operands.values != nil || operands.open != nil), t.equals(c, operator, v).not())
		case operator == "inside" || operator == "outside":
			result = min(result, t.lies(operator == "inside", v, t.operands(c, operator)))
		case c.patterns[operator] != nil:
			result = min(result, truthOf(c.patterns[operator].MatchString(v.Text()) == (operator == "matches")))
		default:
			have, isNumber := c.number(v.Text())
			ordered, _ := t.anyOf(t.operands(c, operator), func(operand value) truth {
				if why := operand.unknown(); why != nil {
					return t.doubt(why)
				}
				want, isNumberToo := c.number(operand.Text())
				return truthOf(isNumber && isNumberToo && orderings[operator](have, want))
			})
			result = min(result, ordered)
		}
	}
	return result
}

func (t *trial) operands(c *condition, operator string) (all answer) {
	for _, operand := range c.operands[operator] {
		all.add(t.fill(operand))
	}
	return all
}

func (t *trial) equals(c *condition, operator string, v value) truth {
	result, _ := t.anyOf(t.operands(c, operator), func(operand value) truth {
		if why := cmp.Or(v.unknown(), operand.unknown()); why != nil {
			return t.doubt(why)
		}
		want, have := operand.Text(), v.Text()
		if within := c.ranges[want]; within != nil || operator == "version" {
			if within == nil {
				within, _ = semver.NewConstraint(want)
			}
			if version := versionIn(have); version != nil && within != nil {
				return truthOf(within.Check(version))
			}
			return t.doubt(notApplicable)
		}
		if want == "true" || want == "false" {
			return truthOf(strings.EqualFold(want, have) || want == "true" && v.mayBeSwitch && !strings.EqualFold(have, "false"))
		}
		if _, isMap := v.Value.(map[string]any); isMap {
			return truthOf(want == "*")
		}
		return truthOf(fits(want, have))
	})
	return result
}

var looseVersion = regexp.MustCompile(`^v?\d+(\.\d+){0,2}\b`)

// versionIn takes a version, an image, or a runtime such as containerd://1.7.2.
func versionIn(text string) *semver.Version {
	text, _, _ = strings.Cut(text, "@")
	version, err := semver.NewVersion(looseVersion.FindString(text[strings.LastIndexAny(text, ":/")+1:]))
	if err != nil {
		return nil
	}
	return version
}
