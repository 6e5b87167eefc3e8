package install

import "k8s.io/apimachinery/pkg/runtime/schema"

// Record is what Helm does for a release, besides sending its objects.
type Record struct {
	// Size is that of the data in the release's Secret. It is 0 if that is far from the limit.
	Size int
	// MaxHistory is how many revisions are kept. With 0, all are.
	MaxHistory int
	// Lookups are those that the chart's templates make.
	Lookups []Lookup
}

// Lookup is one call of Helm's function of that name. Without a name it asks for a list.
type Lookup struct {
	schema.GroupVersionKind
	Namespace, Name string
}
