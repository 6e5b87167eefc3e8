package conformance

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ParseSeeds reads numbers and ranges, such as 17,230 or 0-999.
func ParseSeeds(text string) (seeds []int, err error) {
	for part := range strings.SplitSeq(text, ",") {
		bounds := strings.Split(part, "-")
		first, firstErr := strconv.Atoi(bounds[0])
		last, lastErr := strconv.Atoi(bounds[len(bounds)-1])
		if firstErr != nil || lastErr != nil || last < first {
			return nil, fmt.Errorf("-seeds: %q is neither a number nor a range such as 0-999", part)
		}
		for seed := first; seed <= last; seed++ {
			seeds = append(seeds, seed)
		}
	}
	slices.Sort(seeds)
	return slices.Compact(seeds), nil
}
