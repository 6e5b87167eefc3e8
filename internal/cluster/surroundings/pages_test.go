package surroundings_test

import (
	"slices"
	"testing"

	"github.com/willrun/willrun/internal/cluster/surroundings"
)

func TestLargestPages(t *testing.T) {
	// Twenty large objects lie together among small ones.
	objects := slices.Repeat([]surroundings.Page{{Bytes: 1, Values: 1}}, 600)
	for i := 100; i < 120; i++ {
		objects[i].Bytes = 1000
	}
	kind := surroundings.KindPages{Largest: surroundings.LargestPages(objects)}
	for limit, bytes := range map[int64]int64{1: 1000, 10: 10_000, 20: 20_000, 50: 20_030, 500: 20_480, 9000: 20_580, 0: 20_580} {
		if got := kind.At(limit); got.Bytes != bytes {
			t.Errorf("with the limit %d the largest page is %+v, want %d bytes", limit, got, bytes)
		}
	}
}
