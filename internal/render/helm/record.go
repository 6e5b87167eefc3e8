package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"

	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
)

// recordSize follows encodeRelease in Helm's pkg/storage/driver, which is not exported. It is 0 for a record that surely fits.
func (c *Rendered) recordSize(job Job) int {
	if c.IsRough {
		return 0
	}
	values, _ := MergeLayers(job.Layers) // The render has merged them.

	release := releasev1.Release{
		Name: job.Release.Name, Namespace: job.Release.Namespace, Chart: job.Chart.Chart, Config: values, Manifest: c.manifest,
		Info: &releasev1.Info{Notes: c.notes},
	}
	for _, hook := range c.Hooks {
		release.Hooks = append(release.Hooks, hook.Hook)
	}
	data, err := json.Marshal(release)
	if err != nil {
		return 0 // Values that are no JSON have failed the render.
	}
	size := len(data)
	// Helm's level is slow, so it is tried last.
	for _, level := range []int{gzip.BestSpeed, gzip.BestCompression} {
		if base64.StdEncoding.EncodedLen(size) < corev1.MaxSecretSize*9/10 {
			return 0
		}
		var packed bytes.Buffer
		writer, _ := gzip.NewWriterLevel(&packed, level) // The level is valid, and a buffer takes all.
		_, _ = writer.Write(data)
		_ = writer.Close()
		size = packed.Len()
	}
	return base64.StdEncoding.EncodedLen(size)
}
