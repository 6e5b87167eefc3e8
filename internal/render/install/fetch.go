package install

import (
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/source"
)

// ReadValuesURL fetches values for an installer, to which a failure is a gap.
func (f *Files) ReadValuesURL(address string) ([]byte, error) {
	shown := source.Redact(address)
	if !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") {
		const why = "it needs a Helm plugin, and willrun runs none for an installer"
		return nil, CannotCheck(finding.NotRendered, "values file "+shown, why).About(shown)
	}
	text, err := f.Fetcher.File(f.Ctx, address, source.Access{})
	if err != nil {
		return nil, CannotCheck(finding.SourceUnavailable, "values file "+shown, "%v", err).About(shown)
	}
	return text, nil
}

// GitTree returns the files of a repository, or a gap.
func (f *Files) GitTree(url, revision string) (*source.Tree, error) {
	if f.Surveying() {
		// The files of the working tree belong to the installer that deploys them, whichever revision it is at.
		if tree := f.Fetcher.WorkingTree(f.Ctx, url); tree != nil {
			return tree, nil
		}
	}
	tree, err := f.Fetcher.Git(f.Ctx, url, revision)
	if err != nil {
		return nil, CannotCheck(finding.SourceUnavailable, "repository "+source.Redact(url), "%v", err)
	}
	return tree, nil
}

// FetchChart fetches for an installer, to which a failure is a gap. A survey gets nil.
func (f *Files) FetchChart(ref source.ChartRef) (*source.Chart, error) {
	if f.Surveying() {
		return nil, nil
	}
	chart, err := f.Fetcher.Chart(f.Ctx, ref)
	if err != nil {
		return nil, CannotCheck(finding.SourceUnavailable, ref.String(), "%v", err)
	}
	return chart, nil
}

// FetchArtifact returns the files of an OCI artifact, or a gap.
func (f *Files) FetchArtifact(ref source.ArtifactRef) (*source.Tree, error) {
	tree, err := f.Fetcher.Artifact(f.Ctx, ref)
	if err != nil {
		return nil, CannotCheck(finding.SourceUnavailable, "artifact "+source.Redact(ref.URL), "%v", err)
	}
	return tree, nil
}
