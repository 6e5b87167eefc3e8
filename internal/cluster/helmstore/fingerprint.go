package helmstore

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
)

// Fingerprint tells whether two charts of one version are the same, but for their subcharts and their documents.
type Fingerprint struct {
	Files string `json:"files"`
	// WithValues is empty for a chart with dependencies, whose values Helm changes before it stores them.
	WithValues string `json:"withValues,omitempty"`
}

// FingerprintOf digests the values only together with the whole chart, so that no value can be guessed from it.
func FingerprintOf(chart *chartv2.Chart) *Fingerprint {
	files := map[string][]byte{}
	for _, file := range slices.Concat(chart.Templates, chart.Files) {
		if file != nil && path.Ext(file.Name) != ".md" && !strings.HasPrefix(file.Name, ".") && !strings.HasPrefix(file.Name, "charts/") {
			files[file.Name] = file.Data
		}
	}
	digest := func(content ...any) string {
		text, _ := json.Marshal(content) // Helm has stored the same as JSON.
		return fmt.Sprintf("%.8x", sha256.Sum256(text))
	}
	made := &Fingerprint{Files: digest(files)}
	if len(chart.Metadata.Dependencies)+len(chart.Dependencies()) == 0 && len(chart.Values) > 0 {
		made.WithValues = digest(made.Files, chart.Values)
	}
	return made
}

// Differs compares what both fingerprints have.
func (f *Fingerprint) Differs(other *Fingerprint) bool {
	return f.Files != other.Files || f.WithValues != "" && other.WithValues != "" && f.WithValues != other.WithValues
}
