package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const gitTimeout = 5 * time.Minute

var (
	// remoteGitURL leaves out the transports that read this machine's files or run a command.
	remoteGitURL = regexp.MustCompile(`^(?:(?:https?|ssh|git)://\w|\w[\w.-]*@\w[\w.-]*:)`)
	commitID     = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
)

// Git returns a repository's files. The revision is a branch, a tag, a full ref, a commit, a range of versions
// among the tags, or "" for the default branch. It runs the user's own git, which has their credentials.
func (f *Fetcher) Git(ctx context.Context, address, revision string) (*Tree, error) {
	revision = cmp.Or(revision, "HEAD")
	return once(f.trees, "git "+address+" "+revision, func() (*Tree, error) {
		if dir := f.Overridden(address); dir != "" {
			return localRepository(ctx, dir), nil
		}
		if tree := f.workingTree(ctx, address); tree != nil {
			f.note("%s at %s is taken from the working tree (%s)", Redact(address), revision, tree.Dir)
			branch, _ := git(ctx, tree.Dir, "branch", "--show-current")
			if !slices.Contains([]string{"HEAD", "main", "master", branch}, strings.TrimPrefix(revision, "refs/heads/")) {
				tree.StandsFor = revision
			}
			return tree, nil
		}
		if !remoteGitURL.MatchString(address) {
			return nil, errors.New("it is not an HTTP, SSH or Git URL")
		}
		return f.fetchGit(ctx, address, revision)
	})
}

func (f *Fetcher) fetchGit(ctx context.Context, address, revision string) (*Tree, error) {
	folder := f.cache.path("git", canonical(address))
	commit := revision
	if len(revision) < len(NoRevision) || !commitID.MatchString(revision) {
		refs, err := once(f.refs, address, func() (map[string]string, error) { return f.listRefs(ctx, address, folder) })
		if err != nil {
			return nil, err
		}
		if commit = resolveRevision(refs, revision); commit == "" {
			return nil, fmt.Errorf("the repository has no branch, tag or version %q", revision)
		}
		if f.offline && commit != revision {
			f.note("%s at %s is the cached commit %.7s; a newer one may exist", Redact(address), revision, commit)
		}
	}
	dir, err := f.cachedFolder(filepath.Join(folder, commit), func(dir string) error { return checkOut(ctx, dir, address, commit) })
	return &Tree{Dir: dir, Revision: commit, name: fmt.Sprintf("%s@%.7s", canonical(address), commit)}, err
}

// listRefs maps each ref to its commit. Offline, that is what the repository had at the last fetch.
func (f *Fetcher) listRefs(ctx context.Context, address, folder string) (map[string]string, error) {
	listing, err := f.latest(filepath.Join(folder, "refs"), func() ([]byte, error) {
		listing, err := git(ctx, "", "ls-remote", "--", address)
		return []byte(listing), err
	})
	refs := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		// An annotated tag is followed by its commit, under the same name with a suffix.
		if fields := strings.Fields(line); len(fields) == 2 && commitID.MatchString(fields[0]) {
			refs[strings.TrimSuffix(fields[1], "^{}")] = fields[0]
		}
	}
	return refs, err
}

func resolveRevision(refs map[string]string, revision string) string {
	if commit := cmp.Or(refs[revision], refs["refs/heads/"+revision], refs["refs/tags/"+revision]); commit != "" {
		return commit
	}
	if commitID.MatchString(revision) {
		return revision
	}
	var tags []string
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		if tag, isTag := strings.CutPrefix(ref, "refs/tags/"); isTag {
			tags = append(tags, tag)
		}
	}
	tag, _ := pickVersion(tags, revision)
	return refs["refs/tags/"+tag]
}

// checkOut fills an empty folder with a commit's files, and nothing of Git's.
func checkOut(ctx context.Context, dir, address, commit string) error {
	if _, err := git(ctx, dir, "init", "--quiet", "--template="); err != nil {
		return err
	}
	if _, err := git(ctx, dir, "remote", "add", "--", "origin", address); err != nil {
		return err
	}
	if _, err := git(ctx, dir, "fetch", "--quiet", "--depth=1", "origin", commit); err != nil {
		// A shortened commit cannot be asked for, and some servers give no commit by its name.
		if _, err := git(ctx, dir, "fetch", "--quiet", "--tags", "origin"); err != nil {
			return err
		}
	}
	if _, err := git(ctx, dir, "cat-file", "-e", commit+"^{commit}"); err != nil {
		return fmt.Errorf("the repository has no commit %s", commit)
	}
	if _, err := git(ctx, dir, "checkout", "--quiet", "--detach", commit); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, ".gitmodules")); err == nil {
		if _, err := git(ctx, dir, "submodule", "update", "--quiet", "--init", "--recursive"); err != nil {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(dir, ".git"))
}

// repositoryVariables are set when willrun runs in a Git hook, and would turn every command on the user's repository.
var repositoryVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, "git", append([]string{"-c", "core.hooksPath=" + os.DevNull, "-c", "maintenance.auto=false"}, args...)...)
	command.Dir, command.WaitDelay = dir, time.Second
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(repositoryVariables, name)
	})
	command.Env = append(command.Env, "GIT_TERMINAL_PROMPT=0", "GIT_LFS_SKIP_SMUDGE=1", "LC_ALL=C")
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is not installed")
	case ctx.Err() != nil:
		return "", fmt.Errorf("git %s: %w", args[0], ctx.Err())
	case err != nil:
		first, _, _ := strings.Cut(strings.TrimSpace(complaints.String()), "\n")
		return "", errors.New("git: " + Redact(cmp.Or(strings.TrimPrefix(strings.TrimSpace(first), "fatal: "), err.Error())))
	}
	return strings.TrimSpace(string(output)), nil
}
