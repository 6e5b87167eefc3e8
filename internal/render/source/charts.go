package source

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/willrun/willrun/internal/prose"
)

// ChartRef names a chart in a repository or a registry.
type ChartRef struct {
	// Repository is a URL, or @NAME for a repository that was added to Helm.
	Repository string
	Name       string
	// Version is a version, a range, an OCI digest, or "" for the latest release.
	Version string
	Access  Access
}

// OCIChartRef splits oci://HOST/PATH/NAME[:TAG][@DIGEST].
func OCIChartRef(address string) ChartRef {
	address = strings.TrimSuffix(address, "/")
	slash := strings.LastIndex(address, "/")
	name, digest, _ := strings.Cut(address[slash+1:], "@")
	name, tag, _ := strings.Cut(name, ":")
	return ChartRef{Repository: address[:slash], Name: name, Version: cmp.Or(digest, tag)}
}

func (r ChartRef) String() string {
	return oneSpaced("chart", r.Name, r.Version, "from", Redact(strings.TrimPrefix(r.Repository, "@")))
}

func oneSpaced(words ...string) string {
	return prose.OneLine(strings.Join(words, " "))
}

// address is the chart's place, whatever its version.
func (r ChartRef) address() string { return strings.TrimSuffix(r.Repository, "/") + "/" + r.Name }

func isDigest(version string) bool { return strings.HasPrefix(version, "sha256:") }

// isRange reports whether a version can be compared with others, as a digest or a tag such as latest cannot.
func isRange(version string) bool {
	_, err := semver.NewConstraint(cmp.Or(version, "*"))
	return err == nil
}

// pinned reports whether a version can only ever mean one chart.
func pinned(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil || isDigest(version)
}

// Chart returns the chart that ref names. It is loaded once, and each caller gets a copy that it may change.
func (f *Fetcher) Chart(ctx context.Context, ref ChartRef) (*Chart, error) {
	return f.copyOf(fmt.Sprintf("%#v", ref), func() (*Chart, error) { return f.fetchChart(ctx, ref) })
}

// ChartIn is Chart for a folder or an archive in a tree.
func (f *Fetcher) ChartIn(tree *Tree, path string) (*Chart, error) {
	key := fmt.Sprintf("%q", []string{tree.Dir, path, tree.Show(path)})
	return f.copyOf(key, func() (*Chart, error) { return tree.chart(path, f.Kept) })
}

// ChartAt is Chart for a folder or an archive that the user names.
func (f *Fetcher) ChartAt(path string) (*Chart, error) { return f.Kept.chartAt(path) }

func (f *Fetcher) copyOf(key string, load func() (*Chart, error)) (*Chart, error) {
	chart, err := once(f.charts, key, load)
	if err != nil {
		return nil, err
	}
	return chart.clone(), nil
}

func (f *Fetcher) fetchChart(ctx context.Context, ref ChartRef) (*Chart, error) {
	ref, alias, err := f.configured(ref)
	if err != nil {
		return nil, err
	}
	for _, address := range []string{ref.address(), ref.Repository} {
		if dir := f.Overridden(address); dir != "" {
			return f.localChart(dir, ref)
		}
	}
	folder := f.cache.path("charts", ref.address())
	if f.offline || pinned(ref.Version) {
		if chart := f.cachedChart(folder, ref); chart != nil {
			return chart, nil
		}
	}
	var data []byte
	var version string
	if strings.HasPrefix(ref.Repository, "oci://") {
		data, version, err = f.pullChart(ctx, ref)
	} else {
		data, version, err = f.downloadChart(ctx, ref, alias)
	}
	if err != nil {
		return nil, err
	}
	chart, err := f.Kept.fetchedChart(data)
	if err == nil {
		f.cache.write(filepath.Join(folder, url.QueryEscape(version)+".tgz"), data)
	}
	return chart, err
}

func (f *Fetcher) cachedChart(folder string, ref ChartRef) *Chart {
	entries, _ := os.ReadDir(folder)
	var versions []string
	for _, entry := range entries {
		name, isChart := strings.CutSuffix(entry.Name(), ".tgz")
		if version, err := url.QueryUnescape(name); err == nil && isChart {
			versions = append(versions, version)
		}
	}
	version, err := pickVersion(versions, ref.Version)
	if err != nil {
		return nil
	}
	data, err := f.cache.read(filepath.Join(folder, url.QueryEscape(version)+".tgz"))
	if err != nil {
		return nil
	}
	// A damaged entry is as good as none, and the next fetch replaces it.
	chart, _ := f.Kept.fetchedChart(data)
	if chart != nil && !pinned(ref.Version) {
		f.note("The %s is the cached version %s; a newer one may exist", ref, version)
	}
	return chart
}

// pickVersion returns the wanted version itself if it is there, and else the highest in its range.
func pickVersion(versions []string, wanted string) (string, error) {
	var best *semver.Version
	constraint, err := semver.NewConstraint(cmp.Or(wanted, "*"))
	for _, text := range versions {
		if text == wanted {
			return text, nil
		}
		version, parseErr := semver.NewVersion(text)
		if err == nil && parseErr == nil && constraint.Check(version) && (best == nil || version.GreaterThan(best)) {
			best = version
		}
	}
	if best == nil {
		return "", fmt.Errorf("no version matches %q", cmp.Or(wanted, "*"))
	}
	return best.Original(), nil
}
