package arm

import (
	"errors"
	"fmt"
	"maps"
	"strings"
)

// Expand evaluates the expressions in a policy's rule or an initiative's member, where parameters() is
// the only context.
func Expand(value any, parameter func(name string) any) any {
	return scope{policyParameter: parameter, budget: newBudget()}.expand(value)
}

// scope is what an expression can see.
type scope struct {
	// deployment is nil in a policy's rule, which has policyParameter instead.
	deployment      *deployment
	policyParameter func(name string) any
	// loops holds each copy loop's index by name, and the resource's own under "".
	loops map[string]any
	// lambdas holds the variables of the lambdas around the expression.
	lambdas map[string]any
	// arguments take the place of the parameters in a template's own function.
	arguments map[string]any
	depth     int
	budget    *int
}

// These limits end a template that calls itself, or grows without bound.
const (
	maxDepth  = 200
	maxCopies = 800 // Azure's own.
	maxSize   = 4 << 20
)

func newBudget() *int {
	steps := 5_000_000
	return &steps
}

func (s scope) spend() error {
	if *s.budget--; *s.budget < 0 || s.depth > maxDepth {
		return errors.New("the template nests or repeats without end")
	}
	return nil
}

func with(bound map[string]any, name string, value any) map[string]any {
	extended := map[string]any{}
	maps.Copy(extended, bound)
	extended[strings.ToLower(name)] = value
	return extended
}

// expand evaluates every expression in a JSON value.
func (s scope) expand(value any) any {
	switch value := value.(type) {
	case string:
		return s.expandText(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = s.expand(item)
		}
		return items
	case map[string]any:
		return s.expandObject(value)
	}
	return value
}

func (s scope) expandText(text string) any {
	if !strings.HasPrefix(text, "[") || !strings.HasSuffix(text, "]") {
		return text
	}
	if strings.HasPrefix(text, "[[") {
		return text[1:]
	}
	parsed, err := parse(text[1 : len(text)-1])
	if err != nil {
		return Unknown{err.Error()}
	}
	value, err := s.evaluate(parsed)
	if err != nil {
		return Unknown{err.Error()}
	}
	return value
}

func (s scope) expandObject(object map[string]any) any {
	expanded := make(map[string]any, len(object))
	for _, key := range sortedKeys(object) {
		if loops := propertyLoops(key, object[key]); loops != nil && s.deployment != nil {
			for _, loop := range loops {
				expanded[Text(loop, "name")] = s.expandLoop(loop)
			}
			continue
		}
		name, err := settled(s.expandText(key))
		if err != nil {
			return Unknown{err.Error()}
		}
		expanded[toText(name)] = s.expand(object[key])
	}
	return expanded
}

// propertyLoops returns the loops of a `copy` property, each of which makes an array.
func propertyLoops(key string, value any) []any {
	loops, _ := value.([]any)
	if !strings.EqualFold(key, "copy") || len(loops) == 0 || Field(loops[0], "input") == nil {
		return nil
	}
	return loops
}

func (s scope) expandLoop(loop any) any {
	count, err := s.loopCount(loop)
	if err != nil {
		return Unknown{err.Error()}
	}
	items := make([]any, count)
	for i := range items {
		if err := s.spend(); err != nil {
			return Unknown{err.Error()}
		}
		inner := s
		inner.loops = with(s.loops, Text(loop, "name"), int64(i))
		items[i] = inner.expand(Field(loop, "input"))
	}
	return items
}

func (s scope) loopCount(loop any) (int64, error) {
	value, err := settled(s.expand(Field(loop, "count")))
	if err != nil {
		return 0, err
	}
	count, ok := value.(int64)
	if !ok || count < 0 || count > maxCopies {
		return 0, fmt.Errorf("the count of the loop %q is not a number from 0 to %d", Text(loop, "name"), maxCopies)
	}
	return count, nil
}

func (s scope) evaluate(parsed expression) (any, error) {
	s.depth++
	if err := s.spend(); err != nil {
		return nil, err
	}
	switch parsed := parsed.(type) {
	case call:
		value, err := s.call(parsed)
		if err != nil {
			return nil, err
		}
		return settled(value)
	case access:
		operands, err := s.evaluateAll([]expression{parsed.of, parsed.key})
		if err != nil {
			return nil, err
		}
		if err := Known(operands[1]); err != nil {
			return nil, err
		}
		if value, found := element(operands[0], operands[1]); found {
			return settled(value)
		}
		return nil, fmt.Errorf("an expression reads %q of a value of type %s that has none", toText(operands[1]), TypeOf(operands[0]))
	}
	return parsed, nil
}

func (s scope) evaluateAll(expressions []expression) ([]any, error) {
	values := make([]any, len(expressions))
	for i, parsed := range expressions {
		var err error
		if values[i], err = s.evaluate(parsed); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func element(of, key any) (any, bool) {
	switch of := of.(type) {
	case map[string]any:
		return Lookup(of, toText(key))
	case []any:
		if index, ok := key.(int64); ok && index >= 0 && index < int64(len(of)) {
			return of[index], true
		}
	}
	return nil, false
}

func (s scope) call(parsed call) (any, error) {
	name := strings.ToLower(parsed.name)
	switch name {
	case "if":
		return s.choose(parsed.args)
	case "and", "or":
		return s.connect(name == "or", parsed.args)
	case "map", "filter", "reduce", "toobject", "mapvalues", "groupby", "sort":
		return s.iterate(name, parsed.args)
	}
	values, err := s.evaluateAll(parsed.args)
	if err != nil {
		return nil, err
	}
	args := &arguments{function: parsed.name, values: values}
	if value, found := s.contextFunction(name, args); found {
		return value, args.err
	}
	return callPure(name, args)
}

func (s scope) condition(parsed expression) (bool, error) {
	value, err := s.evaluate(parsed)
	if err != nil {
		return false, err
	}
	holds, ok := value.(bool)
	if !ok {
		return false, fmt.Errorf("a condition is of type %s, not bool", TypeOf(value))
	}
	return holds, nil
}

func (s scope) choose(args []expression) (any, error) {
	if len(args) != 3 {
		return nil, errors.New("if() takes three arguments")
	}
	holds, err := s.condition(args[0])
	if err != nil {
		return nil, err
	}
	if holds {
		return s.evaluate(args[1])
	}
	return s.evaluate(args[2])
}

// connect is and() or or(). One decisive operand settles it, even beside one that is unknown.
func (s scope) connect(decisive bool, args []expression) (any, error) {
	var doubt error
	for _, arg := range args {
		holds, err := s.condition(arg)
		if err == nil && holds == decisive {
			return decisive, nil
		}
		if doubt == nil {
			doubt = err
		}
	}
	return !decisive, doubt
}
