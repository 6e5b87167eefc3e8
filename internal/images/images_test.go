package images_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"

	"github.com/willrun/willrun/internal/images"
	"github.com/willrun/willrun/internal/testenv/imagestest"
)

// newReader has no logins, whatever the machine has.
func newReader(t *testing.T, options images.Options, mirrors ...string) *images.Reader {
	t.Helper()
	options.Keychain = authn.NewMultiKeychain()
	for _, text := range mirrors {
		mirror, err := images.ParseMirror(text)
		if err != nil {
			t.Fatal(err)
		}
		options.Mirrors = append(options.Mirrors, mirror)
	}
	reader, err := images.NewReader(options)
	if err != nil {
		t.Fatal(err)
	}
	return reader
}

func TestMirrorsRewriteByTheLongestWholePrefix(t *testing.T) {
	reader := newReader(t, images.Options{Offline: true}, "index.docker.io=m.example/hub/", "r.example/team=m.example/team",
		"r.example=m.example/all")
	digest := "@sha256:" + strings.Repeat("a", 64)
	for reference, want := range map[string]string{
		"nginx":                      "m.example/hub/library/nginx:latest",
		"r.example/team/app:1":       "m.example/team/app:1",
		"r.example/teamwork/app:1":   "m.example/all/teamwork/app:1",
		"r.example/app:1" + digest:   "m.example/all/app" + digest,
		"r.example.other.test/app:1": "",
	} {
		if got := reader.Read(t.Context(), reference)[0].Mirrored; got != want {
			t.Errorf("%s is looked up as %q, want %q", reference, got, want)
		}
	}
}

func TestBadMirrorsAreRefusedWithoutTheirPassword(t *testing.T) {
	for _, text := range []string{
		"", "docker.io", "docker.io=", "=m.example", "hub=m.example", "docker.io=https://m.example", "docker.io=me:hunter2@m.example",
	} {
		if _, err := images.ParseMirror(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestAnImageIsAskedForOnceAndNeverOffline(t *testing.T) {
	registry, err := imagestest.Start("agent:1 linux/x86_64=7 linux/arm64=8 unknown/unknown")
	if err != nil {
		t.Fatal(err)
	}
	defer registry.Close()
	reference := registry.Host + "/agent:1"
	if image := newReader(t, images.Options{Offline: true}).Read(t.Context(), reference)[0]; image.Unknown == "" ||
		registry.Requests.Load() > 0 {
		t.Fatalf("offline: %+v after %d requests", image, registry.Requests.Load())
	}
	builds := newReader(t, images.Options{}).Read(t.Context(), reference, reference, reference)[2].Builds
	if len(builds) != 2 || builds[0].Architecture != "amd64" || registry.Requests.Load() != 2 {
		t.Fatalf("%+v after %d requests, want two builds after a ping and the index", builds, registry.Requests.Load())
	}
	if user, err := builds[1].User(t.Context()); user != "8" || err != nil {
		t.Errorf("the user is %q (%v), want 8", user, err)
	}
}

func TestAMalformedReferenceIsMissing(t *testing.T) {
	for _, image := range newReader(t, images.Options{Offline: true}).Read(t.Context(), "agent:", "r.example/Agent:1",
		":1", "agent@sha256:1") {
		if !strings.Contains(image.Missing, "not a valid reference") {
			t.Errorf("%+v", image)
		}
	}
}

func TestOnlyARegistrysOwnWordMakesAnImageMissing(t *testing.T) {
	for name, answer := range map[string]struct {
		status     int
		body, want string
	}{
		"a proxy's page": {http.StatusNotFound, "<html>hunter2</html>", "answers 404"},
		"a rate limit":   {http.StatusTooManyRequests, `{"errors": [{"code": "TOOMANYREQUESTS"}]}`, "answers 429"},
		"a denial":       {http.StatusForbidden, `{"errors": [{"code": "NAME_UNKNOWN", "message": "hunter2"}]}`, "refuses"},
		"no manifest":    {http.StatusOK, "hunter2", "of the type"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.URL.Path != "/v2/" {
				w.WriteHeader(answer.status)
				_, _ = fmt.Fprint(w, answer.body)
			}
		}))
		image := newReader(t, images.Options{}).Read(t.Context(), server.Listener.Addr().String()+"/agent:1")[0]
		if server.Close(); image.Missing != "" || !strings.Contains(image.Unknown, answer.want) ||
			strings.Contains(image.Unknown, "hunter2") {
			t.Errorf("%s: %+v, want it unknown with %q", name, image, answer.want)
		}
	}
}

func TestASilentRegistryIsAGap(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }))
	defer server.Close()
	image := newReader(t, images.Options{Timeout: 100 * time.Millisecond}).Read(t.Context(), server.Listener.Addr().String()+"/agent:1")[0]
	if !strings.Contains(image.Unknown, "no answer within") {
		t.Errorf("%+v", image)
	}
}
