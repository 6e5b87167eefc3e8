package source

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/testenv/rendertest"
)

// releases serves main with three commits and two version tags, and staging, which leaves it after the second.
func releases(t *testing.T) (server *rendertest.GitServer, first string) {
	rendertest.Isolate(t)
	server = rendertest.NewGitServer(t)
	first = server.Commit(t, "-- word --\nfirst\n-- .gitattributes --\nword export-ignore\n")
	rendertest.Git(t, server.Folder, "tag", "v1.0.0")
	server.Commit(t, "-- word --\nsecond\n")
	rendertest.Git(t, server.Folder, "tag", "--annotate", "--message=release", "v1.1.0")
	rendertest.Git(t, server.Folder, "tag", "live")
	rendertest.Git(t, server.Folder, "switch", "--quiet", "--create", "staging")
	server.Commit(t, "-- word --\nstaged\n")
	rendertest.Git(t, server.Folder, "switch", "--quiet", "main")
	server.Commit(t, "-- word --\nthird\n")
	return server, first
}

func clone(t *testing.T, server *rendertest.GitServer, flags ...string) {
	rendertest.Git(t, ".", append([]string{"clone", "--quiet", server.Repository, "checkout"}, flags...)...)
}

func contentOf(t *testing.T, folder string) string {
	t.Helper()
	hash := sha256.New()
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		hash.Write(append([]byte(path), data...))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

const lacking = "the checkout lacks it"

// wantWords edits the working tree, reads each revision with an empty cache, and sees that the checkout is untouched.
func wantWords(t *testing.T, server *rendertest.GitServer, offline bool, words map[string]string) {
	t.Helper()
	t.Setenv("WILLRUN_CACHE_DIR", t.TempDir())
	rendertest.Write(t, "checkout", "-- word --\nedited\n")
	before, fetcher := contentOf(t, "checkout"), newTestFetcher(t, offline)
	fetcher.AddCheckoutOf("checkout")
	for revision, want := range words {
		if got := word(fetcher.Git(t.Context(), server.Repository, revision)); got != want &&
			(want != lacking || !strings.Contains(got, want)) {
			t.Errorf("offline %v, %q: %s, want %s", offline, revision, got, want)
		}
	}
	if contentOf(t, "checkout") != before {
		t.Error("the checkout has changed")
	}
}

func TestPinnedRevisionsComeFromHistory(t *testing.T) {
	server, first := releases(t)
	clone(t, server)
	server.Close()
	for _, offline := range []bool{true, false} {
		wantWords(t, server, offline, map[string]string{
			"": "edited", "HEAD": "edited", "main": "edited", "refs/heads/main": "edited",
			"v1.0.0": "first", "refs/tags/v1.1.0": "second", "1.x": "second", "live": "second", first: "first", first[:8]: "first",
			"staging": "staged", "refs/heads/staging": "staged", "v9.0.0": lacking, "master": lacking, "refs/tags/main": lacking,
		})
	}
}

func TestWhatMovesComesFromTheServer(t *testing.T) {
	server, _ := releases(t)
	clone(t, server)
	rendertest.Git(t, server.Folder, "tag", "--force", "live")
	rendertest.Git(t, server.Folder, "tag", "v1.2.0")
	wantWords(t, server, false, map[string]string{"live": "third", "1.x": "third", "v1.2.0": "third"})
}

func TestShallowAndPartialClones(t *testing.T) {
	for _, flag := range []string{"--depth=1", "--filter=blob:none"} {
		server, first := releases(t)
		rendertest.Git(t, server.Folder, "config", "uploadpack.allowFilter", "true")
		rendertest.Git(t, server.Folder, "tag", "v0.1.0")
		clone(t, server, flag)
		wantWords(t, server, true, map[string]string{"main": "edited", "v0.1.0": "third", "v1.0.0": lacking, "*": lacking, first: lacking})
		wantWords(t, server, false, map[string]string{"main": "edited", "v1.0.0": "first", "*": "second", "staging": "staged",
			first: "first"})
	}
}

func TestFeatureBranchGoesWhereItCameFrom(t *testing.T) {
	server, _ := releases(t)
	clone(t, server)
	rendertest.Git(t, "checkout", "switch", "--quiet", "--create", "feature")
	wantWords(t, server, true, map[string]string{"main": "edited", "HEAD": "edited", "feature": "edited", "staging": "staged"})
	rendertest.Git(t, "checkout", "switch", "--quiet", "--force", "--detach", "v1.0.0")
	wantWords(t, server, true, map[string]string{"main": "edited", "v1.0.0": "first", "staging": "staged"})
	rendertest.Git(t, "checkout", "switch", "--quiet", "--force", "--no-track", "--create", "hotfix", "origin/staging")
	wantWords(t, server, true, map[string]string{"staging": "edited", "feature": "third"})
}

func TestTheJobNamesTheBranch(t *testing.T) {
	server, _ := releases(t)
	clone(t, server)
	rendertest.Git(t, "checkout", "switch", "--quiet", "--detach")
	intoStaging := map[string]string{"staging": "edited", "main": "third", "HEAD": "third"}
	intoMain := map[string]string{"staging": "staged", "main": "edited", "HEAD": "edited"}
	for variables, words := range map[string]map[string]string{
		"WILLRUN_BASE_BRANCH=staging GITHUB_BASE_REF=main":         intoStaging,
		"GITHUB_BASE_REF=staging GITHUB_REPOSITORY=team/config":    intoStaging,
		"GITHUB_BASE_REF=staging GITHUB_REPOSITORY=team/other":     intoMain,
		"GITHUB_REF=refs/heads/gh-readonly-queue/staging/pr-7-0ab": intoStaging,
		"SYSTEM_PULLREQUEST_TARGETBRANCH=refs/heads/staging":       intoStaging,
		"CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main":                 intoMain,
		"TRAVIS_PULL_REQUEST=7 TRAVIS_BRANCH=staging":              intoStaging,
		"TRAVIS_PULL_REQUEST=false TRAVIS_BRANCH=feature":          intoMain,
		"CI_COMMIT_BRANCH=staging":                                 {"staging": "edited"},
	} {
		t.Run(variables, func(t *testing.T) {
			for variable := range strings.FieldsSeq(variables) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			wantWords(t, server, true, words)
		})
	}
}

func TestTheServerNamesTheDefaultBranch(t *testing.T) {
	server, _ := releases(t)
	rendertest.Git(t, server.Folder, "branch", "--move", "trunk")
	clone(t, server, "--depth=1", "--branch=staging")
	wantWords(t, server, false, map[string]string{"trunk": "edited", "HEAD": "edited"})
	t.Setenv("GITHUB_BASE_REF", "trunk")
	wantWords(t, server, false, map[string]string{"HEAD": "edited", "staging": "staged"})
}
