package helm

import (
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"github.com/willrun/willrun/internal/limit"
)

var sprigFuncs = sync.OnceValue(sprig.TxtFuncMap)

// TemplateBounds refuses the calls that take their memory in one step, too fast for a limit.Watch to stop them.
type TemplateBounds struct {
	// Exceeded keeps the refusal, since a template engine hands back only its text.
	Exceeded error
}

// On puts the bounded functions among those of TemplateFuncs.
func (b *TemplateBounds) On(funcs template.FuncMap) template.FuncMap {
	untilStep := sprigFuncs()["untilStep"].(func(start, stop, step int) []int)
	until := sprigFuncs()["until"].(func(count int) []int)
	funcs["until"] = func(count int) ([]int, error) {
		if err := b.count("until", 0, float64(count), 1); err != nil {
			return nil, err
		}
		return until(count), nil
	}
	funcs["untilStep"] = func(start, stop, step int) ([]int, error) {
		// A step that leads away from the end gives an empty list.
		if step != 0 && step < 0 == (stop < start) {
			if err := b.count("untilStep", float64(start), float64(stop), float64(step)); err != nil {
				return nil, err
			}
		}
		return untilStep(start, stop, step), nil
	}
	for _, name := range []string{"repeat", "indent", "nindent"} {
		original := sprigFuncs()[name].(func(int, string) string)
		funcs[name] = func(count int, text string) (string, error) {
			each := strings.Count(text, "\n") + 1
			if name == "repeat" {
				each = len(text)
			}
			if err := b.size(name, float64(count)*float64(each)); err != nil {
				return "", err
			}
			return original(count, text), nil
		}
	}
	for _, name := range []string{"randAlphaNum", "randAlpha", "randNumeric", "randAscii", "randBytes"} {
		original := funcs[name].(func(int) string)
		funcs[name] = func(length int) (string, error) {
			if err := b.size(name, float64(length)); err != nil {
				return "", err
			}
			return original(length), nil
		}
	}
	return funcs
}

func (b *TemplateBounds) count(function string, start, stop, step float64) error {
	if numbers := (stop - start) / step; max(numbers, -numbers) > limit.Sequence {
		b.Exceeded = limit.Exceeded("the template's %s counts past the limit of %d numbers", function, limit.Sequence)
	}
	return b.Exceeded
}

func (b *TemplateBounds) size(function string, bytes float64) error {
	if bytes > limit.YAMLDocument {
		b.Exceeded = limit.Exceeded("the template's %s makes a text past the limit of %s", function, limit.Size(limit.YAMLDocument))
	}
	return b.Exceeded
}
