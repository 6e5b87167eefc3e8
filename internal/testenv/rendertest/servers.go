package rendertest

import (
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Server is a server on the loopback address that ends with the test.
type Server struct {
	*httptest.Server
	// Requests counts what it was asked.
	Requests atomic.Int32

	lock               sync.Mutex
	username, password string
	pages              map[string]page
}

type page struct {
	mediaType string
	body      []byte
}

func newServer(t testing.TB, secure bool, handler http.Handler) *Server {
	server := &Server{pages: map[string]page{}}
	if handler == nil {
		handler = http.HandlerFunc(server.servePage)
	}
	server.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		server.Requests.Add(1)
		if !server.admits(request) {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, request)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if secure {
		server.StartTLS()
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)
	return server
}

// RequireLogin refuses every later request that lacks these credentials.
func (s *Server) RequireLogin(username, password string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.username, s.password = username, password
}

func (s *Server) admits(request *http.Request) bool {
	s.lock.Lock()
	defer s.lock.Unlock()
	username, password, _ := request.BasicAuth()
	return s.username == "" || username == s.username && password == s.password
}

// Put serves a body at a path.
func (s *Server) Put(path, mediaType string, body []byte) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.pages[path] = page{mediaType, body}
}

func (s *Server) servePage(w http.ResponseWriter, request *http.Request) {
	s.lock.Lock()
	found, exists := s.pages[request.URL.Path]
	s.lock.Unlock()
	if !exists {
		http.NotFound(w, request)
		return
	}
	w.Header().Set("Content-Type", found.mediaType)
	w.Header().Set("Content-Length", strconv.Itoa(len(found.body)))
	w.Header().Set("Docker-Content-Digest", digest(found.body))
	_, _ = w.Write(found.body)
}

// Host returns the server's address and port.
func (s *Server) Host() string { return s.Listener.Addr().String() }

// CAFile writes the certificate of a server with TLS to a file.
func (s *Server) CAFile(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}), 0o600))
	return path
}

func digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// ChartRepository serves an index with the given versions of Chart(name).
func ChartRepository(t testing.TB, name string, versions ...string) *Server {
	t.Helper()
	server := newServer(t, false, nil)
	index := "apiVersion: v1\nentries:\n  " + name + ":\n"
	for _, version := range versions {
		file, chart := name+"-"+version+".tgz", Chart(t, name, version)
		server.Put("/"+file, "application/gzip", chart)
		index += fmt.Sprintf("  - {apiVersion: v2, name: %s, version: %s, digest: %x, urls: [%s]}\n",
			name, version, sha256.Sum256(chart), file)
	}
	server.Put("/index.yaml", "text/yaml", []byte(index))
	return server
}

// Registry serves the pull half of the OCI distribution protocol.
type Registry struct {
	*Server
	tags map[string][]string
}

// NewRegistry starts an empty registry, with TLS if it is to be secure.
func NewRegistry(t testing.TB, secure bool) *Registry {
	return &Registry{Server: newServer(t, secure, nil), tags: map[string][]string{}}
}

// PushChart stores Chart(name, version) under charts/NAME as `helm push` does, and returns the manifest's digest.
func (r *Registry) PushChart(t testing.TB, name, version string) string {
	t.Helper()
	return r.Push(t, "charts/"+name, strings.ReplaceAll(version, "+", "_"),
		"application/vnd.cncf.helm.chart.content.v1.tar+gzip", Chart(t, name, version))
}

// Push stores an artifact of one layer, and returns the manifest's digest.
func (r *Registry) Push(t testing.TB, repository, tag, mediaType string, layer []byte) string {
	t.Helper()
	const manifestType = "application/vnd.oci.image.manifest.v1+json"
	root := "/v2/" + repository
	blob := func(mediaType string, data []byte) map[string]any {
		r.Put(root+"/blobs/"+digest(data), "application/octet-stream", data)
		return map[string]any{"mediaType": mediaType, "digest": digest(data), "size": len(data)}
	}
	manifest, err := json.Marshal(map[string]any{
		"schemaVersion": 2, "mediaType": manifestType,
		"config": blob("application/vnd.oci.empty.v1+json", []byte("{}")), "layers": []any{blob(mediaType, layer)},
	})
	must(t, err)
	r.Put(root+"/manifests/"+tag, manifestType, manifest)
	r.Put(root+"/manifests/"+digest(manifest), manifestType, manifest)
	r.tags[repository] = append(r.tags[repository], tag)
	list, err := json.Marshal(map[string]any{"name": repository, "tags": r.tags[repository]})
	must(t, err)
	r.Put(root+"/tags/list", "application/json", list)
	return digest(manifest)
}
