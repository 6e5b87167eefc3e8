package prose

import "testing"

func TestWording(t *testing.T) {
	items := []string{"a", "b", "c", "d"}
	for _, c := range [][2]string{
		{Count(1, "node") + ", " + Count(0, "pod"), "1 node, 0 pods"},
		{And(nil), ""},
		{And(items[:1]), "a"},
		{And(Abridged(items, 3)), "a, b and 2 more"},
		{And(Abridged(items, 4)), "a, b, c and d"},
		{Few(nil, 3), ""},
		{Few(items, 3), "a, b, c and 1 more"},
		{Few(items, 4), "a, b, c, d"},
		{Sentence("set x"), "Set x."},
		{Capitalized("") + Capitalized("été"), "été"},
		{OneLine(" a\n\tb "), "a b"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
