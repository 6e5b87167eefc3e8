package helm

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
)

// lookupRecord keeps experiments away from the cluster: they get what the real render was told, and no more.
type lookupRecord map[[4]string]map[string]any

func (record lookupRecord) recording(target install.Target) install.Target {
	if lookup := target.Lookup; lookup != nil {
		target.Lookup = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			found, err := lookup(apiVersion, kind, namespace, name)
			record[[4]string{apiVersion, kind, namespace, name}] = copyValues(found)
			return found, err
		}
	}
	return target
}

func (record lookupRecord) replaying(target install.Target) install.Target {
	target.Lookup = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		return copyValues(record[[4]string{apiVersion, kind, namespace, name}]), nil
	}
	return target
}

func (record lookupRecord) inOrder() [][4]string {
	return slices.SortedFunc(maps.Keys(record), func(a, b [4]string) int { return slices.Compare(a[:], b[:]) })
}

func (record lookupRecord) made() (lookups []install.Lookup) {
	for _, asked := range record.inOrder() {
		kind := schema.FromAPIVersionAndKind(asked[0], asked[1])
		lookups = append(lookups, install.Lookup{GroupVersionKind: kind, Namespace: asked[2], Name: asked[3]})
	}
	return lookups
}

// doubtFailure marks the last finding, if its chart made a lookup that the cluster could not serve.
func doubtFailure(out *install.Output, job Job, lookups lookupRecord) {
	if job.Target.Unserved == nil || out.LastFinding().Code != finding.ChartTemplateFailed {
		return
	}
	for _, asked := range lookups.inOrder() {
		if gap := job.Target.Unserved(asked[0], asked[1], asked[2], asked[3]); gap != nil {
			out.DoubtLastFinding(*gap)
			return
		}
	}
}
