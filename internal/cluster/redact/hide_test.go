package redact

import "testing"

func TestValuesThatOverlapAreHiddenWhole(t *testing.T) {
	got := Hide("user-name-secret is 12, not 123", "*", []string{"", "user-name", "name-secret", "12"})
	if want := "* is *, not 123"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
