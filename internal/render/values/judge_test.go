package values

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/willrun/willrun/internal/manifest"
)

// A use is how a made-up chart treats one value.
type use int

const (
	ignored use = iota
	copied
	measured // Only its length is rendered, so no marker arrives.
	checked  // Anything but the given text or none is refused.
	tested   // It is a switch.
	uses
)

func madeUpChart(t *testing.T, random *rand.Rand) (chart Chart, given map[string]any, idle []string) {
	t.Helper()
	treatment := map[string]use{}
	given, chart.Defaults = map[string]any{}, map[string]any{}
	for i := range 1 + random.IntN(10) {
		key := fmt.Sprintf("key%c%c%c", 'a'+i, 'a'+i, 'a'+i)
		treatment[key], given[key], chart.Defaults[key] = use(random.IntN(int(uses))), "mine", ""
		switch treatment[key] {
		case tested:
			given[key], chart.Defaults[key] = true, false
		case ignored:
			idle = append(idle, key)
		}
	}
	chart.Render = func(values map[string]any, _ Situation) ([]*manifest.Object, error) {
		data := map[string]any{"noise": fmt.Sprintf("n%d", random.Int64())}
		for key, how := range treatment {
			switch value := values[key]; {
			case how == copied, how == tested && value == true:
				data["to-"+key[3:]] = value
			case how == measured:
				data["to-"+key[3:]] = len(fmt.Sprint(value))
			case how == checked && value != nil && value != "mine":
				return nil, errors.New("refused")
			}
		}
		object, err := manifest.FromContent(map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "data": data}, manifest.Source{})
		return []*manifest.Object{object}, err
	}
	return chart, given, idle
}

func TestExactlyTheIgnoredValuesAreReported(t *testing.T) {
	for seed := range uint64(300) {
		chart, given, want := madeUpChart(t, rand.New(rand.NewPCG(seed, 0)))
		rendered, err := chart.Render(given, Situation{})
		faults, complete := NewLab(chart, given, rendered, err).Judge(func(Path) bool { return true })
		var got []string
		for _, fault := range faults {
			got = append(got, fault.Path.String())
		}
		if slices.Sort(got); !complete || !slices.Equal(got, want) {
			t.Fatalf("seed %d: reported %v (complete: %t), want %v", seed, got, complete, want)
		}
	}
}

func TestSettingsLeaveTheGivenValuesAlone(t *testing.T) {
	given := map[string]any{"a": map[string]any{"b": map[string]any{"c": 1}}, "list": []any{"x", "y"}}
	before := fmt.Sprint(given)
	changed := Apply(given, []Setting{{PathOf("a", "b", "c"), Unset}, {Path{"list", 1}, "z"}, {PathOf("new", "key"), true}})
	if got, want := fmt.Sprint(changed), "map[list:[x z] new:map[key:true]]"; got != want || fmt.Sprint(given) != before {
		t.Errorf("got %s, want %s; given %v", got, want, given)
	}
}
