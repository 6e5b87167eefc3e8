package arm

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// An expression is a string, an int64, a call or an access.
type expression any

type call struct {
	name string
	args []expression
}

// access is of.key or of[key].
type access struct{ of, key expression }

var (
	identifier   = regexp.MustCompile(`^[\pL_$][\pL\d_$]*`)
	functionName = regexp.MustCompile(`^[\pL_][\pL\d_]*(\.[\pL_][\pL\d_]*)?`)
	integer      = regexp.MustCompile(`^-?\d+`)
	quoted       = regexp.MustCompile(`^'([^']|'')*'`)
)

// maxExpression is Azure's own limit on the length of an expression.
const maxExpression = 24576

// parse reads what stands between an expression's brackets.
func parse(text string) (expression, error) {
	if len(text) > maxExpression {
		return nil, fmt.Errorf("an expression is longer than Azure's limit of %d characters", maxExpression)
	}
	p := &parser{rest: text}
	parsed, ok := p.expression()
	if !ok || strings.TrimSpace(p.rest) != "" {
		return nil, fmt.Errorf("the expression [%s] is malformed at character %d", text, len(text)-len(p.rest)+1)
	}
	return parsed, nil
}

type parser struct{ rest string }

func (p *parser) match(pattern *regexp.Regexp) string {
	p.rest = strings.TrimSpace(p.rest)
	token := pattern.FindString(p.rest)
	p.rest = p.rest[len(token):]
	return token
}

func (p *parser) take(punctuation string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), punctuation)
	return found
}

func (p *parser) expression() (expression, bool) {
	parsed, ok := p.operand()
	for ok {
		switch {
		case p.take("."):
			name := p.match(identifier)
			parsed, ok = access{parsed, name}, name != ""
		case p.take("["):
			key, keyOK := p.expression()
			parsed, ok = access{parsed, key}, keyOK && p.take("]")
		default:
			return parsed, true
		}
	}
	return nil, false
}

func (p *parser) operand() (expression, bool) {
	if text := p.match(quoted); text != "" {
		return strings.ReplaceAll(text[1:len(text)-1], "''", "'"), true
	}
	if digits := p.match(integer); digits != "" {
		number, err := strconv.ParseInt(digits, 10, 64)
		return number, err == nil
	}
	parsed := call{name: p.match(functionName)}
	if parsed.name == "" || !p.take("(") {
		return nil, false
	}
	if p.take(")") {
		return parsed, true
	}
	for {
		arg, ok := p.expression()
		if !ok {
			return nil, false
		}
		parsed.args = append(parsed.args, arg)
		if !p.take(",") {
			return parsed, p.take(")")
		}
	}
}
