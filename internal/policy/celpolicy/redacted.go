package celpolicy

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
)

// redactedRead returns a gap if a policy may read a value that the snapshot has replaced, in the request or in
// its parameters. A verdict on a digest would be worthless either way.
func (e *Evaluator) redactedRead(kind, name string, spec any, blocking bool, old runtime.Object, objects ...runtime.Object) []finding.Gap {
	if e.cluster.Redactor == nil {
		return nil
	}
	cached, analysed := e.readers.Load(spec)
	if !analysed {
		text, _ := json.Marshal(spec) // It was decoded from JSON.
		cached, _ = e.readers.LoadOrStore(spec, redact.Reads(string(text)))
	}
	reader := cached.(redact.Reader)
	if reader.Redacted() {
		return []finding.Gap{{
			Code: finding.Redacted, Subject: finding.Object{Kind: kind, Name: name},
			What: kind + " " + name, Why: redact.InPolicy, Blocking: blocking,
		}}
	}
	if reader.ReadsOld() {
		objects = append(objects, old)
	}
	for _, object := range objects {
		data, _ := json.Marshal(object)
		if field := reader.Needs(data); field != "" {
			return []finding.Gap{{
				Code: finding.Redacted, Subject: finding.Object{Kind: kind, Name: name},
				What: kind + " " + name, Why: redact.Explain(field), Blocking: blocking,
			}}
		}
	}
	return nil
}
