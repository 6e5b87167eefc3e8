package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/willrun/willrun/internal/policy/gatekeeper"
	reportv1 "github.com/willrun/willrun/internal/report/v1"
)

// mostReportBytes keeps a report within the 256 KiB of annotations into which `kubectl apply` copies it, even if
// kubectl's own escapes make it a good deal longer.
const mostReportBytes = 128 << 10

// policyResult is a PolicyReportResult of wgpolicyk8s.io/v1alpha2.
type policyResult struct {
	Source     string            `json:"source"`
	Policy     string            `json:"policy"`
	Rule       string            `json:"rule,omitempty"`
	Category   string            `json:"category,omitempty"`
	Result     string            `json:"result"`
	Message    string            `json:"message,omitempty"`
	Resources  []reportv1.Object `json:"resources,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
}

func (c *Constraint) policyResult(result, message string) policyResult {
	return policyResult{Policy: c.Name, Rule: c.Binding, Category: c.Kind, Result: result, Message: message}
}

// WritePolicyReports writes a ClusterPolicyReport, which also has the gaps and the constraints that nothing violates,
// and a PolicyReport for each namespace with a violation. One that would be too large is continued in others.
func (r *Report) WritePolicyReports(to io.Writer) error {
	out := &policyWriter{out: bufio.NewWriterSize(to, 64<<10), counts: map[string]int{}}
	namespaces := map[string]bool{"": true}
	for _, c := range r.Constraints {
		for namespace := range c.byNamespace {
			namespaces[namespace] = true
		}
		if c.Total() == 0 && r.doubt(c) == "" {
			out.add(c.policyResult("pass", "no object violates it"))
		}
	}
	for _, gap := range r.Gaps {
		result := policyResult{Policy: gap.What, Category: "Not checked", Result: "skip", Message: gap.Why}
		if gap.Blocking {
			result.Result = "error"
		}
		out.add(result)
	}
	for _, found := range r.Findings {
		out.add(policyResult{Policy: string(found.Code), Category: "Assumed policies", Result: "warn", Message: found.Message})
	}
	for _, namespace := range slices.Sorted(maps.Keys(namespaces)) {
		if namespace != "" {
			out.namespace, out.written = namespace, 0
		}
		for _, c := range r.Constraints {
			if c.byNamespace[namespace] == nil {
				continue
			}
			for _, e := range c.byNamespace[namespace].entries() {
				result := c.policyResult("warn", cmp.Or(e.explanation, e.message))
				if e.action == gatekeeper.Deny {
					result.Result = "fail"
				}
				result.Resources = []reportv1.Object{{Kind: e.kind, Namespace: namespace, Name: e.name}}
				result.Properties = map[string]string{"action": e.action}
				if e.ownerKind != "" {
					result.Properties["owner"] = e.ownerKind + "/" + e.ownerName
				}
				out.add(result)
			}
		}
		out.finishReport()
	}
	return cmp.Or(out.err, out.out.Flush())
}

// policyWriter holds one report at a time. It writes YAML whose values are JSON, which nothing in a message can break out of.
type policyWriter struct {
	out       *bufio.Writer
	namespace string
	// written counts the namespace's reports.
	written int
	results bytes.Buffer
	counts  map[string]int
	encoder
}

func (w *policyWriter) add(result policyResult) {
	const longestMessage = 8 << 10
	if result.Source = "willrun"; len(result.Message) > longestMessage {
		result.Message = string(bytes.ToValidUTF8([]byte(result.Message[:longestMessage]), nil)) + "…"
	}
	line := w.encode(result)
	if w.results.Len()+len(line) > mostReportBytes {
		w.finishReport()
	}
	fmt.Fprintf(&w.results, "\n- %s", line)
	w.counts[result.Result]++
}

func (w *policyWriter) finishReport() {
	kind := "ClusterPolicyReport"
	metadata := map[string]any{"name": "willrun", "labels": map[string]string{"app.kubernetes.io/managed-by": "willrun"}}
	if w.namespace != "" {
		kind, metadata["namespace"] = "PolicyReport", w.namespace
	}
	if w.written++; w.written > 1 {
		metadata["name"] = fmt.Sprint("willrun-", w.written)
	}
	summary := fmt.Sprintf("{pass: %d, fail: %d, warn: %d, error: %d, skip: %d}",
		w.counts["pass"], w.counts["fail"], w.counts["warn"], w.counts["error"], w.counts["skip"])
	// Flush returns the first error.
	_, _ = fmt.Fprintf(w.out, "---\napiVersion: wgpolicyk8s.io/v1alpha2\nkind: %s\nmetadata: %s\nsummary: %s\nresults:%s\n",
		kind, w.encode(metadata), summary, cmp.Or(w.results.String(), " []"))
	w.results.Reset()
	clear(w.counts)
}
