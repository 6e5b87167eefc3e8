package source

import (
	"crypto/sha256"
	"os"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/repo/v1"
	"sigs.k8s.io/yaml"
)

// Kept holds in memory what is slow to load, for all passes over the inputs. They may be passes over two revisions, so a local
// file counts by its content. It is not safe for concurrent use.
type Kept struct {
	// local is by the path as it was spelt, which the chart shows.
	local        map[string][]localChart
	archives     map[string]fetched[*Chart]
	descriptions map[string]fetched[*chartv2.Metadata]
	indexes      map[string]fetched[*repo.IndexFile]
}

type localChart struct {
	*Chart
	// at is absolute, since each revision has its own current folder.
	at string
}

// NewKept returns one that holds nothing.
func NewKept() *Kept {
	return &Kept{
		local: map[string][]localChart{}, archives: map[string]fetched[*Chart]{},
		descriptions: map[string]fetched[*chartv2.Metadata]{}, indexes: map[string]fetched[*repo.IndexFile]{},
	}
}

// chartAt is LoadChart. Each caller gets a copy that it may change.
func (k *Kept) chartAt(path string) (*Chart, error) {
	at := resolved(path)
	for _, known := range k.local[path] {
		if sameContent(at, known.at) {
			return known.clone(), nil
		}
	}
	chart, err := LoadChart(path)
	if err != nil {
		return nil, err
	}
	k.local[path] = append(k.local[path], localChart{chart, at})
	return chart.clone(), nil
}

// fetchedChart is LoadChartArchive. Its caller must not change the chart.
func (k *Kept) fetchedChart(data []byte) (*Chart, error) {
	digest := sha256.Sum256(data)
	return once(k.archives, string(digest[:]), func() (*Chart, error) { return LoadChartArchive("", data) })
}

// description reads a Chart.yaml.
func (k *Kept) description(path string) (*chartv2.Metadata, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return once(k.descriptions, string(text), func() (*chartv2.Metadata, error) {
		metadata := &chartv2.Metadata{}
		return metadata, yaml.Unmarshal(text, metadata)
	})
}
