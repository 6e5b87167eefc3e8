// Package source finds the charts, repositories and files that an input names, locally, in the cache or remotely.
package source

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/cli"

	"github.com/willrun/willrun/internal/manifest"
)

// ErrOffline is the reason for which something was not fetched.
var ErrOffline = errors.New("it is neither local nor cached, and --offline fetches nothing; " +
	"give a copy with --source URL=PATH, or run once without --offline")

const requestTimeout = 2 * time.Minute

// Access holds Helm's flags for reaching a repository or a registry.
type Access struct {
	Username, Password        string
	CAFile, CertFile, KeyFile string
	InsecureSkipTLSVerify     bool
	PlainHTTP                 bool
	// PassCredentials sends the credentials to hosts other than the repository's.
	PassCredentials bool
}

// Fetcher fetches with the user's own configuration and credentials. It is not safe for concurrent use,
// but any number of processes may share its cache.
type Fetcher struct {
	// Kept may be replaced, before the first use, by that of another fetcher.
	Kept *Kept

	offline bool
	cache   cache
	helm    *cli.EnvSettings

	overrides []*override
	checkouts []*checkout

	refs      map[string]fetched[refListing]
	trees     map[string]fetched[*Tree]
	files     map[string]fetched[[]byte]
	charts    map[string]fetched[*Chart]
	temporary []string
	notes     []string
}

// fetched keeps a failure too, so that a dead server is waited for once.
type fetched[T any] struct {
	value T
	err   error
}

func once[T any](known map[string]fetched[T], key string, get func() (T, error)) (T, error) {
	result, found := known[key]
	if !found {
		result.value, result.err = get()
		known[key] = result
	}
	return result.value, result.err
}

// NewFetcher returns a fetcher that, if offline, makes no connection. Close it when its trees are done with.
func NewFetcher(offline bool) *Fetcher {
	return &Fetcher{
		Kept: NewKept(), offline: offline, cache: userCache(), helm: cli.New(),
		refs:   map[string]fetched[refListing]{},
		trees:  map[string]fetched[*Tree]{},
		files:  map[string]fetched[[]byte]{},
		charts: map[string]fetched[*Chart]{},
	}
}

// Notes say where what was used may differ from what was asked for.
func (f *Fetcher) Notes() []string {
	for _, one := range f.overrides {
		if !one.used {
			f.note("--source %s matches no source of the inputs", one.flag)
		}
	}
	// Their order would depend on which charts were fetched ahead.
	return slices.Sorted(slices.Values(f.notes))
}

func (f *Fetcher) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(f.notes, note) {
		f.notes = append(f.notes, note)
	}
}

// File returns the content of a URL. Offline, that is what the last fetch gave.
func (f *Fetcher) File(ctx context.Context, address string, access Access) ([]byte, error) {
	return once(f.files, address, func() ([]byte, error) {
		if path := f.Overridden(address); path != "" {
			return manifest.ReadBytes(path)
		}
		return f.latest(f.cache.path("files", address), func() ([]byte, error) { return f.get(ctx, address, address, access) })
	})
}

var (
	userInfo    = regexp.MustCompile(`(https?://|oci://|git://)[^/\s"']*@`)
	secretQuery = regexp.MustCompile(`(?i)([?&][\w-]*(?:token|sig|signature|key|password|credential)=)[^&\s"']*`)
)

// Redact takes the credentials out of the URLs in a text.
func Redact(text string) string {
	return secretQuery.ReplaceAllString(userInfo.ReplaceAllString(text, "$1"), "${1}hidden")
}
