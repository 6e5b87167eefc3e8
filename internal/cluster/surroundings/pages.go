package surroundings

import "slices"

// PageSizes say how large the pages are in which a client would list a cluster. They hold sizes, and nothing of any object.
type PageSizes struct {
	Kinds []KindPages `json:"kinds"`
	// Unread are the resources that could not be listed.
	Unread []string `json:"unread,omitempty"`
}

// KindPages has one kind's largest page for each of several limits, the last of which holds all its objects.
type KindPages struct {
	Group   string `json:"group,omitempty"`
	Kind    string `json:"kind"`
	Largest []Page `json:"largest"`
}

// Page is the size of a list of objects as JSON. Values counts its strings, numbers, maps and lists.
type Page struct {
	Objects int64 `json:"objects"`
	Bytes   int64 `json:"bytes"`
	Values  int64 `json:"values"`
}

// pageLimits are those that are measured. One between two of them is estimated.
var pageLimits = []int64{1, 10, 50, 100, 250, 500, 1000, 5000}

// LargestPages takes the size of each object, in the order of the server's list.
func LargestPages(objects []Page) (largest []Page) {
	count := int64(len(objects))
	limits := slices.DeleteFunc(slices.Clone(pageLimits), func(limit int64) bool { return limit >= count })
	for _, limit := range append(limits, max(count, 1)) {
		var most Page
		for chunk := range slices.Chunk(objects, int(limit)) {
			page := Page{Objects: limit}
			for _, object := range chunk {
				page.Bytes, page.Values = page.Bytes+object.Bytes, page.Values+object.Values
			}
			if page.Bytes > most.Bytes {
				most = page
			}
		}
		largest = append(largest, most)
	}
	return largest
}

// At returns the largest page for a limit, where 0 means no paging.
func (k KindPages) At(limit int64) Page {
	var below Page
	for _, above := range k.Largest {
		if limit > 0 && above.Objects > limit && below.Objects > 0 {
			return Page{limit, min(above.Bytes, below.Bytes*limit/below.Objects), min(above.Values, below.Values*limit/below.Objects)}
		}
		below = above
	}
	return below
}
