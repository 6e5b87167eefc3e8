package rendertest

import (
	"io"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Git runs git in a folder, and returns its output.
func Git(t testing.TB, folder string, args ...string) string {
	t.Helper()
	command := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	command.Dir = folder
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v: %s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// GitServer serves one repository over HTTP, through git's own backend.
type GitServer struct {
	*Server
	// Repository is its URL, and Folder its working tree.
	Repository, Folder string
}

// NewGitServer starts a server with an empty repository whose branch is main.
func NewGitServer(t testing.TB) *GitServer {
	t.Helper()
	program, err := exec.LookPath("git")
	if err != nil {
		t.Skip("git is not installed")
	}
	root := t.TempDir()
	folder := filepath.Join(root, "team", "config.git")
	must(t, os.MkdirAll(folder, 0o755))
	Git(t, folder, "init", "--quiet", "--initial-branch=main")
	server := newServer(t, false, &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1"},
	})
	return &GitServer{Server: server, Repository: server.URL + "/team/config.git", Folder: folder}
}

// Commit adds the files of a txtar archive, and returns the commit.
func (g *GitServer) Commit(t testing.TB, archive string) string {
	t.Helper()
	Write(t, g.Folder, archive)
	Git(t, g.Folder, "add", "--all")
	Git(t, g.Folder, "commit", "--quiet", "--message=change")
	return Git(t, g.Folder, "rev-parse", "HEAD")
}
