package source

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/manifest"
)

// override is one --source flag.
type override struct {
	flag, key, dir string
	used           bool
}

// Override takes what is at a URL from a local folder. The flag's text is URL=DIR.
func (f *Fetcher) Override(flag string) error {
	equals := strings.LastIndex(flag, "=")
	if equals <= 0 || equals == len(flag)-1 {
		return fmt.Errorf("--source %s: it must be URL=DIR", Redact(flag))
	}
	dir := flag[equals+1:]
	// A shell leaves a tilde after an equals sign as it is.
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dir, "~/") {
		dir = filepath.Join(home, dir[1:])
	}
	if _, err := os.Stat(dir); err != nil {
		return fmt.Errorf("--source %s: %w", Redact(flag[:equals]), manifest.PathError(err))
	}
	f.overrides = append(f.overrides, &override{flag: Redact(flag[:equals]), key: canonical(flag[:equals]), dir: filepath.Clean(dir)})
	return nil
}

// Offer is Override for a source of the configuration, which is shared by inputs that may not use it.
func (f *Fetcher) Offer(flag string) error {
	if err := f.Override(flag); err != nil {
		return fmt.Errorf("the configuration's source%s", strings.TrimPrefix(err.Error(), "--source"))
	}
	f.overrides[len(f.overrides)-1].used = true
	return nil
}

// Overridden returns the folder that the last matching --source gives for an address, or "".
func (f *Fetcher) Overridden(address string) string {
	for _, one := range slices.Backward(f.overrides) {
		if one.key == canonical(address) {
			one.used = true
			return one.dir
		}
	}
	return ""
}

// scpLike is Git's USER@HOST:PATH.
var scpLike = regexp.MustCompile(`^[\w.-]+@([\w.-]+):/?(.*)$`)

// canonical is the same for all spellings of a repository: over SSH or HTTPS, with or without a user, .git or a slash.
func canonical(address string) string {
	address = strings.TrimSpace(address)
	if match := scpLike.FindStringSubmatch(address); match != nil {
		address = match[1] + "/" + match[2]
	} else if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		address = parsed.Host + parsed.Path
		if parsed.Scheme == "ssh" || parsed.Port() == "443" || parsed.Port() == "80" {
			address = parsed.Hostname() + parsed.Path
		}
	}
	return strings.ToLower(strings.TrimRight(strings.TrimSuffix(strings.TrimRight(address, "/"), ".git"), "/"))
}

// localChart picks a chart from the folder of a --source flag.
func (f *Fetcher) localChart(dir string, ref ChartRef) (*Chart, error) {
	candidates, err := f.chartsUnder(dir, ref.Name)
	if err != nil {
		return nil, err
	}
	var versions []string
	for _, candidate := range candidates {
		versions = append(versions, candidate.version)
	}
	version, err := pickVersion(versions, ref.Version)
	switch {
	case err == nil:
		return f.ChartAt(candidates[slices.Index(versions, version)].path)
	case len(candidates) == 0:
		return nil, fmt.Errorf("its local source is the folder %s, which holds no chart named %s", dir, ref.Name)
	case candidates[0].path == dir || len(candidates) == 1 && !isRange(ref.Version):
		// The user has pointed at this very chart, or nothing about it could match a digest or a tag.
		f.note("The %s is taken from %s, which is at version %s", ref, candidates[0].path, versions[0])
		return f.ChartAt(candidates[0].path)
	}
	return nil, fmt.Errorf("its local source is the folder %s, which holds it only at %s; give the chart's own folder to use that version",
		dir, strings.Join(versions, ", "))
}

type chartCandidate struct{ path, version string }

func (f *Fetcher) chartsUnder(dir, name string) ([]chartCandidate, error) {
	var found []chartCandidate
	root := dir
	if isFolder(dir) {
		root += string(filepath.Separator)
	}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return manifest.PathError(err)
		}
		if path != root && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		path = filepath.Clean(path)
		if strings.HasSuffix(path, ".tgz") && (path == dir || strings.HasPrefix(entry.Name(), name)) {
			if chart, err := f.ChartAt(path); err == nil && chart.Name() == name {
				found = append(found, chartCandidate{path, chart.Metadata.Version})
			}
		} else if metadata, err := f.Kept.description(filepath.Join(path, "Chart.yaml")); err == nil {
			if metadata.Name == name {
				found = append(found, chartCandidate{path, cmp.Or(metadata.Version, "no version")})
			}
			if entry.IsDir() {
				return fs.SkipDir
			}
		}
		return nil
	})
	return found, err
}
