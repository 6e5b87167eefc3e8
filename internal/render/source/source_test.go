package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

func newTestFetcher(t *testing.T, offline bool) *Fetcher {
	fetcher := NewFetcher(offline)
	t.Cleanup(fetcher.Close)
	return fetcher
}

// word returns the text of a tree's file named word, or else the error.
func word(tree *Tree, err error) string {
	if err != nil {
		return err.Error()
	}
	text, err := os.ReadFile(filepath.Join(tree.Dir, "word"))
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(string(text))
}

func TestGitRevisions(t *testing.T) {
	rendertest.Isolate(t)
	server := rendertest.NewGitServer(t)
	first := server.Commit(t, "-- word --\nfirst\n")
	rendertest.Git(t, server.Folder, "tag", "v1.0.0")
	second := server.Commit(t, "-- word --\nsecond\n")
	rendertest.Git(t, server.Folder, "tag", "--annotate", "--message=release", "v1.1.0")
	rendertest.Git(t, server.Folder, "branch", "stable")
	server.Commit(t, "-- word --\nthird\n")
	rendertest.Git(t, server.Folder, "tag", "v2.0.0")
	revisions := map[string]string{
		"": "third", "HEAD": "third", "main": "third", "stable": "second", "refs/heads/stable": "second", "v1.0.0": "first",
		"1.x": "second", ">=1": "third", first: "first", second[:8]: "second",
		"gone": `the repository has no branch, tag or version "gone"`,
	}
	for _, offline := range []bool{false, true} {
		fetcher := newTestFetcher(t, offline)
		for revision, want := range revisions {
			if got := word(fetcher.Git(t.Context(), server.Repository, revision)); got != want {
				t.Errorf("offline %v, %q: %s, want %s", offline, revision, got, want)
			}
		}
		server.Close()
	}
	if _, err := newTestFetcher(t, true).Git(t.Context(), server.URL+"/other.git", "main"); !errors.Is(err, ErrOffline) {
		t.Errorf("error %v", err)
	}
}

func TestGitBranchIsFetchedAgainWhenItMoves(t *testing.T) {
	rendertest.Isolate(t)
	server := rendertest.NewGitServer(t)
	for _, want := range []string{"old", "new"} {
		server.Commit(t, "-- word --\n"+want+"\n")
		if got := word(newTestFetcher(t, false).Git(t.Context(), server.Repository, "main")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestGitUsesTheUsersCredentials(t *testing.T) {
	rendertest.Isolate(t)
	server := rendertest.NewGitServer(t)
	server.Commit(t, "-- word --\nprivate\n")
	server.RequireLogin("reader", "hunter2")
	wrong := strings.Replace(server.Repository, "//", "//reader:wrong-word@", 1)
	for _, address := range []string{server.Repository, wrong} {
		if got := word(newTestFetcher(t, false).Git(t.Context(), address, "main")); !strings.HasPrefix(got, "git: ") ||
			strings.Contains(got, "wrong-word") {
			t.Errorf("got %s", got)
		}
	}
	rendertest.Write(t, os.Getenv("HOME"),
		"-- .gitconfig --\n[credential]\nhelper = store\n-- .git-credentials --\nhttp://reader:hunter2@"+server.Host()+"\n")
	if got := word(newTestFetcher(t, false).Git(t.Context(), server.Repository, "main")); got != "private" {
		t.Errorf("got %s", got)
	}
}

func TestGitTakesOnlyRemoteURLs(t *testing.T) {
	rendertest.Isolate(t)
	server := rendertest.NewGitServer(t)
	server.Commit(t, "-- word --\nlocal\n")
	for _, address := range []string{server.Folder, "file://" + server.Folder, "--help", "ext::true"} {
		if got := word(newTestFetcher(t, false).Git(t.Context(), address, "main")); got != "it is not an HTTP, SSH or Git URL" {
			t.Errorf("%s: got %s", address, got)
		}
	}
}

func TestOwnRemoteIsTheWorkingTree(t *testing.T) {
	rendertest.Isolate(t)
	server := rendertest.NewGitServer(t)
	server.Commit(t, "-- word --\npushed\n")
	rendertest.Git(t, ".", "clone", "--quiet", server.Repository, "checkout")
	rendertest.Write(t, "checkout", "-- word --\nedited\n-- deep/app.yaml --\n")
	fetcher := newTestFetcher(t, false)
	fetcher.AddCheckoutOf("checkout/deep/app.yaml")
	if got := word(fetcher.Git(t.Context(), strings.TrimSuffix(server.Repository, ".git")+"/", "main")); got != "edited" {
		t.Errorf("got %s", got)
	}
}

func TestRunsShareTheCache(t *testing.T) {
	rendertest.Isolate(t)
	git, charts := rendertest.NewGitServer(t), rendertest.ChartRepository(t, "web", "1.0.0")
	git.Commit(t, "-- word --\nshared\n")
	var runs sync.WaitGroup
	for range 6 {
		fetcher := newTestFetcher(t, false)
		runs.Go(func() {
			if got := word(fetcher.Git(t.Context(), git.Repository, "main")); got != "shared" {
				t.Errorf("got %s", got)
			}
			if _, err := fetcher.Chart(t.Context(), ChartRef{Repository: charts.URL, Name: "web", Version: "1.0.0"}); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	if left, _ := filepath.Glob(filepath.Join(os.Getenv("WILLRUN_CACHE_DIR"), "*", "*", ".partial-*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestFetchesWithoutACache(t *testing.T) {
	rendertest.Isolate(t)
	server := rendertest.NewGitServer(t)
	server.Commit(t, "-- word --\nuncached\n")
	rendertest.Write(t, ".", "-- file --\n")
	t.Setenv("WILLRUN_CACHE_DIR", "file/cache")
	if got := word(newTestFetcher(t, false).Git(t.Context(), server.Repository, "main")); got != "uncached" {
		t.Errorf("got %s", got)
	}
}

func TestArtifacts(t *testing.T) {
	rendertest.Isolate(t)
	registry := rendertest.NewRegistry(t, false)
	push := func(tag string, files map[string]string) string {
		return registry.Push(t, "config", tag, "application/vnd.cncf.flux.content.v1.tar+gzip", rendertest.Tarball(t, files))
	}
	digest := push("1.0.0", map[string]string{"./word": "one"})
	push("1.1.0", map[string]string{"word": "two"})
	push("latest", map[string]string{"word": "newest"})
	push("escapes", map[string]string{"../word": "outside"})
	ref := ArtifactRef{URL: "oci://" + registry.Host() + "/config", Access: Access{PlainHTTP: true}}
	filtered := ref
	filtered.Version, filtered.TagFilter = "1.x", regexp.MustCompile(`\.0\.`)
	for _, offline := range []bool{false, true} {
		fetcher := newTestFetcher(t, offline)
		for version, want := range map[string]string{"": "newest", "1.x": "two", digest: "one",
			"escapes": "../word leads outside its archive"} {
			if ref.Version = version; word(fetcher.Artifact(t.Context(), ref)) != want {
				t.Errorf("offline %v, %q: %s", offline, version, word(fetcher.Artifact(t.Context(), ref)))
			}
		}
		if got := word(fetcher.Artifact(t.Context(), filtered)); got != "one" {
			t.Errorf("filtered: %s", got)
		}
		registry.Close()
	}
}

// Both say that they are large, and must be refused by that, before anything is fetched or unpacked.
func TestArtifactsPastTheLimit(t *testing.T) {
	rendertest.Isolate(t)
	registry := rendertest.NewRegistry(t, false)
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	if err := errors.Join(tar.NewWriter(zipped).WriteHeader(&tar.Header{Name: "word", Size: limit.Artifact}), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	registry.Push(t, "apps", "unpacked", "application/gzip", archive.Bytes())
	registry.Put("/v2/apps/manifests/layer", ocispec.MediaTypeImageManifest,
		fmt.Appendf(nil, `{"layers": [{"size": %d}]}`, limit.Artifact+1))
	for tag, want := range map[string]string{"unpacked": "unpacks to more than the limit of 512 MiB",
		"layer": "layer is larger than the limit of 512 MiB"} {
		_, err := newTestFetcher(t, false).Artifact(t.Context(),
			ArtifactRef{URL: "oci://" + registry.Host() + "/apps", Version: tag, Access: Access{PlainHTTP: true}})
		if !limit.IsExceeded(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", tag, err, want)
		}
	}
}

func TestChartArchiveCannotLeaveItself(t *testing.T) {
	archive := rendertest.Tarball(t, map[string]string{"web/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}",
		"web/../../outside": ""})
	if _, err := LoadChartArchive("web.tgz", archive); err == nil || !strings.Contains(err.Error(), "web.tgz: not a valid chart") {
		t.Errorf("error %v", err)
	}
}

func TestSourcePicksAChartByNameAndVersion(t *testing.T) {
	rendertest.Isolate(t)
	rendertest.Write(t, "charts", `
-- old/Chart.yaml --
{apiVersion: v2, name: web, version: 1.0.0}
-- deep/new/Chart.yaml --
{apiVersion: v2, name: web, version: 1.5.0}
-- db/Chart.yaml --
{apiVersion: v2, name: db, version: 9.0.0}
-- db/charts/web/Chart.yaml --
{apiVersion: v2, name: web, version: 8.0.0}
`)
	for _, test := range []struct{ flag, name, version, want string }{
		{"https://Charts.example.com/stable/=charts", "web", "", "charts/deep/new"},
		{"https://charts.example.com/stable=charts", "web", "1.0.0", "charts/old"},
		{"https://charts.example.com/stable=charts", "web", "2.x", "holds it only at 1.5.0, 1.0.0"},
		{"https://charts.example.com/stable=charts", "cache", "", "holds no chart named cache"},
		{"https://charts.example.com/stable/web=charts/old", "web", "2.x", "charts/old"},
		{"https://charts.example.com/other=charts", "web", "", "--offline"},
		{"charts", "web", "", "must be URL=DIR"},
		{"https://charts.example.com/stable=absent", "web", "", "absent: no such file"},
	} {
		fetcher := newTestFetcher(t, true)
		var chart *Chart
		err := fetcher.Override(test.flag)
		if err == nil {
			chart, err = fetcher.Chart(t.Context(),
				ChartRef{Repository: "https://charts.example.com/stable", Name: test.name, Version: test.version})
		}
		if err == nil && chart.Path != test.want || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: chart %+v, error %v", test, chart, err)
		}
	}
}

func TestSpellingsOfOneRepository(t *testing.T) {
	for _, address := range []string{
		"https://git.example.com/Team/config.git/", "https://token@git.example.com:443/team/config",
		"git@git.example.com:team/config.git", "ssh://git@git.example.com:2222/team/config", "git.example.com/team/config",
	} {
		if got := canonical(address); got != "git.example.com/team/config" {
			t.Errorf("%s is %s", address, got)
		}
	}
}
