package scrub

import (
	"reflect"
	"testing"
	"time"
)

type code string

type sample struct {
	Code     code
	private  string
	Lists    [][]string
	ByKey    map[string]any
	Self     *sample
	Whole    string `scrub:"-"`
	When     time.Time
	followed bool
}

func (s *sample) AfterScrub() { s.followed = true }

func TestValueCopiesAndReachesEveryString(t *testing.T) {
	build := func(text string, followed bool) *sample {
		s := &sample{Code: "swordfish", private: text, Whole: "swordfish", When: time.Unix(1, 0), followed: followed}
		s.Lists, s.ByKey, s.Self = [][]string{{text}}, map[string]any{text: [1]string{text}}, s
		return s
	}
	original := build("a swordfish", false)
	shown := Value(knowing("swordfish"), original)
	if !reflect.DeepEqual(shown, build("a "+Mark, true)) || shown.Self != shown {
		t.Errorf("the copy is %+v", shown)
	}
	if !reflect.DeepEqual(original, build("a swordfish", false)) {
		t.Errorf("the original is %+v", original)
	}
}
