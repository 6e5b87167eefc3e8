// Package imagestest is a registry on the loopback interface, for tests.
package imagestest

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// The login for the repositories under private/.
const (
	Username = "puller"
	Password = "s3cret-for-tests"
)

// Registry serves images that have no layers.
type Registry struct {
	*httptest.Server
	// Host is its address without a scheme.
	Host string
	// Requests counts what it was asked since it was filled.
	Requests atomic.Int64
	filled   atomic.Bool
}

// Start serves an image for each line of the form `REPOSITORY:TAG OS/ARCH[:OSVERSION][=USER]...`. Several builds make an index.
func Start(listing string) (*Registry, error) {
	r, inner := &Registry{}, registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.filled.Load() {
			r.Requests.Add(1)
			username, password, _ := request.BasicAuth()
			guarded := request.URL.Path == "/v2/" || strings.HasPrefix(request.URL.Path, "/v2/private/")
			if guarded && (username != Username || password != Password) {
				w.Header().Set("WWW-Authenticate", `Basic realm="tests"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
		}
		inner.ServeHTTP(w, request)
	}))
	r.Host = r.Listener.Addr().String()
	for line := range strings.Lines(listing) {
		if words := strings.Fields(line); len(words) > 1 {
			if err := r.push(words[0], words[1:]); err != nil {
				r.Close()
				return nil, fmt.Errorf("%s: %w", words[0], err)
			}
		}
	}
	r.filled.Store(true)
	return r, nil
}

func (r *Registry) push(tag string, builds []string) error {
	reference, err := name.ParseReference(r.Host + "/" + tag)
	if err != nil {
		return err
	}
	var index v1.ImageIndex = empty.Index
	for _, build := range builds {
		platform, user, _ := strings.Cut(build, "=")
		platform, version, _ := strings.Cut(platform, ":")
		os, architecture, _ := strings.Cut(platform, "/")
		config := &v1.ConfigFile{OS: os, Architecture: architecture, OSVersion: version, Config: v1.Config{User: user}}
		image, err := mutate.ConfigFile(empty.Image, config)
		if err != nil {
			return err
		} else if len(builds) == 1 {
			return remote.Write(reference, image)
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	return remote.WriteIndex(reference, index)
}
