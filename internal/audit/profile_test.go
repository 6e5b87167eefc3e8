package audit

import (
	"io"
	"os"
	"testing"

	"github.com/willrun/willrun/internal/manifest"
)

// BenchmarkAudit is for profiling. docs/contributing/speed.md says how to run it.
func BenchmarkAudit(b *testing.B) {
	cluster, policies := os.Getenv("WILLRUN_BENCH_CLUSTER"), os.Getenv("WILLRUN_BENCH_POLICIES")
	if cluster == "" || policies == "" {
		b.Skip("set WILLRUN_BENCH_CLUSTER and WILLRUN_BENCH_POLICIES to two files")
	}
	var options Options
	must(b, manifest.Reader{}.ReadFile(policies, func(object *manifest.Object) error {
		options.Assumed = append(options.Assumed, object)
		return nil
	}))
	source, err := OpenSnapshot(cluster, nil)
	must(b, err)
	for b.Loop() {
		report, err := Run(b.Context(), source, options)
		must(b, err)
		must(b, report.WriteJSON(io.Discard))
	}
}
