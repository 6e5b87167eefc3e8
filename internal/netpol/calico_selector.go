package netpol

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

var calicoToken = regexp.MustCompile(`'[^']*'|"[^"]*"|[\w./-]+|==|!=|&&|\|\||\S`)

// longestSelector bounds the parser's depth.
const longestSelector = 4096

// calicoSelector parses an expression such as `role == 'db' && !has(test)`. It returns nil for an empty one.
// One that cannot be parsed may select anything.
func calicoSelector(text string) selector {
	p := selectorParser{tokens: calicoToken.FindAllString(text, longestSelector+1)}
	if len(p.tokens) == 0 {
		return nil
	}
	p.failed = len(p.tokens) > longestSelector
	if parsed := p.or(); !p.failed && len(p.tokens) == 0 {
		return parsed
	}
	return func(labels.Set) match { return maybe }
}

type selectorParser struct {
	tokens []string
	failed bool
}

func (p *selectorParser) next() string {
	if len(p.tokens) == 0 {
		p.failed = true
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *selectorParser) accept(tokens ...string) bool {
	if len(p.tokens) < len(tokens) || !slices.Equal(p.tokens[:len(tokens)], tokens) {
		return false
	}
	p.tokens = p.tokens[len(tokens):]
	return true
}

func (p *selectorParser) expect(token string) { p.failed = !p.accept(token) || p.failed }

func (p *selectorParser) or() selector {
	left := p.and()
	if !p.accept("||") {
		return left
	}
	right := p.or()
	return func(set labels.Set) match { return max(left(set), right(set)) }
}

func (p *selectorParser) and() selector {
	left := p.term()
	if !p.accept("&&") {
		return left
	}
	right := p.and()
	return func(set labels.Set) match { return min(left(set), right(set)) }
}

func (p *selectorParser) term() selector {
	switch {
	case p.accept("!"):
		return negated(p.term())
	case p.accept("("):
		inner := p.or()
		p.expect(")")
		return inner
	case p.accept("all", "(", ")"):
		return func(labels.Set) match { return yes }
	case p.accept("global", "(", ")"):
		return func(labels.Set) match { return no } // It picks what is in no namespace.
	case p.accept("has", "("):
		key := p.next()
		p.expect(")")
		return hasLabel(key, func(string) bool { return true })
	}
	return p.comparison(p.next())
}

func (p *selectorParser) comparison(key string) selector {
	with := func(test func(value, operand string) bool) selector {
		operand := p.text()
		return hasLabel(key, func(value string) bool { return test(value, operand) })
	}
	equal := func(a, b string) bool { return a == b }
	switch {
	case p.accept("=="):
		return with(equal)
	case p.accept("!="):
		return negated(with(equal))
	case p.accept("contains"):
		return with(strings.Contains)
	case p.accept("starts", "with"):
		return with(strings.HasPrefix)
	case p.accept("ends", "with"):
		return with(strings.HasSuffix)
	case p.accept("not", "in"):
		return negated(p.oneOf(key))
	}
	p.expect("in")
	return p.oneOf(key)
}

func (p *selectorParser) oneOf(key string) selector {
	var values []string
	for p.expect("{"); !p.failed && !p.accept("}"); p.accept(",") {
		values = append(values, p.text())
	}
	return hasLabel(key, func(value string) bool { return slices.Contains(values, value) })
}

func (p *selectorParser) text() string {
	token := p.next()
	if len(token) < 2 || token[0] != '\'' && token[0] != '"' {
		p.failed = true
		return ""
	}
	return token[1 : len(token)-1]
}

func hasLabel(key string, test func(value string) bool) selector {
	return func(set labels.Set) match {
		if set == nil {
			return maybe
		}
		value, has := set[key]
		return is(has && test(value))
	}
}

func negated(s selector) selector { return func(set labels.Set) match { return not(s(set)) } }
