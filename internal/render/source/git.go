package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	gitTimeout  = 5 * time.Minute
	headsPrefix = "refs/heads/"
	tagsPrefix  = "refs/tags/"
)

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
		if remote := f.ownRemote(ctx, address); remote != nil {
			return f.ownTree(ctx, remote, address, revision)
		}
		commit, err := f.servedCommit(ctx, address, revision)
		if err != nil {
			return nil, err
		}
		return f.commitTree(ctx, nil, address, commit)
	})
}

var errLocalGitURL = errors.New("it is not an HTTP, SSH or Git URL")

// servedCommit returns the commit that a revision names on the server.
func (f *Fetcher) servedCommit(ctx context.Context, address, revision string) (string, error) {
	if len(revision) >= len(NoRevision) && commitID.MatchString(revision) {
		return revision, nil
	}
	refs, err := f.servedRefs(ctx, address)
	if err != nil {
		return "", err
	}
	commit := namedCommit(refs.commits, revision)
	if commit == "" && commitID.MatchString(revision) {
		return revision, nil
	}
	if commit = cmp.Or(commit, highestVersion(refs.commits, revision)); commit == "" {
		return "", fmt.Errorf("the repository has no branch, tag or version %q", shortRef(revision))
	}
	if f.offline {
		f.note("%s at %s is the cached commit %.7s; a newer one may exist", Redact(address), shortRef(revision), commit)
	}
	return commit, nil
}

// commitTree returns a commit's files from the cache, the checkout or the server. The checkout may be nil.
func (f *Fetcher) commitTree(ctx context.Context, own *ownRemote, address, commit string) (*Tree, error) {
	folder := filepath.Join(f.cache.path("git", canonical(address)), commit)
	dir, err := f.keptFolder(folder, func(dir string) error { return f.checkOut(ctx, dir, own, address, commit) })
	return &Tree{Dir: dir, Revision: commit, name: fmt.Sprintf("%s@%.7s", canonical(address), commit)}, err
}

// refListing is what `git ls-remote --symref` and `git show-ref` print.
type refListing struct {
	commits map[string]string
	// standard is the default branch, or "".
	standard string
}

// servedRefs lists the server's refs. Offline, that is what the repository had at the last fetch.
func (f *Fetcher) servedRefs(ctx context.Context, address string) (refListing, error) {
	if !remoteGitURL.MatchString(address) {
		return refListing{}, errLocalGitURL
	}
	return once(f.refs, address, func() (refListing, error) {
		listing, err := f.latest(filepath.Join(f.cache.path("git", canonical(address)), "refs"), func() ([]byte, error) {
			listing, err := git(ctx, "", "ls-remote", "--symref", "--", address)
			return []byte(listing), err
		})
		return parseRefs(string(listing)), err
	})
}

func parseRefs(text string) refListing {
	listing := refListing{commits: map[string]string{}}
	for line := range strings.Lines(text) {
		switch fields := strings.Fields(line); {
		case len(fields) == 3 && fields[0] == "ref:" && fields[2] == "HEAD":
			listing.standard = strings.TrimPrefix(fields[1], headsPrefix)
		case len(fields) == 2 && commitID.MatchString(fields[0]):
			// An annotated tag is followed by its commit, under the same name with a suffix.
			listing.commits[strings.TrimSuffix(fields[1], "^{}")] = fields[0]
		}
	}
	return listing
}

func namedCommit(refs map[string]string, revision string) string {
	return cmp.Or(refs[revision], refs[headsPrefix+revision], refs[tagsPrefix+revision])
}

// highestVersion returns the commit of the highest tag in a range, or "".
func highestVersion(refs map[string]string, versions string) string {
	var tags []string
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		if tag, isTag := strings.CutPrefix(ref, tagsPrefix); isTag {
			tags = append(tags, tag)
		}
	}
	tag, _ := pickVersion(tags, versions)
	return refs[tagsPrefix+tag]
}

// fetchCommit brings a commit into an empty repository. Fetching from the user's checkout only reads it.
func (f *Fetcher) fetchCommit(ctx context.Context, dir string, own *ownRemote, address, commit string) error {
	if own != nil {
		if _, err := git(ctx, dir, "-c", "protocol.version=2", "fetch", "--quiet", "--depth=1", resolved(own.dir), commit); err == nil {
			return nil
		}
	}
	switch {
	case !remoteGitURL.MatchString(address):
		return errLocalGitURL
	case f.offline:
		return ErrOffline
	}
	_, err := git(ctx, dir, "fetch", "--quiet", "--depth=1", "origin", commit)
	if err != nil {
		// A shortened commit cannot be asked for, and some servers give no commit by its name.
		_, err = git(ctx, dir, "fetch", "--quiet", "--tags", "origin")
	}
	return err
}

// checkOut fills an empty folder with a commit's files, and nothing of Git's.
func (f *Fetcher) checkOut(ctx context.Context, dir string, own *ownRemote, address, commit string) error {
	if _, err := git(ctx, dir, "init", "--quiet", "--template="); err != nil {
		return err
	}
	if _, err := git(ctx, dir, "remote", "add", "--", "origin", address); err != nil {
		return err
	}
	if err := f.fetchCommit(ctx, dir, own, address, commit); err != nil {
		return err
	}
	if _, err := git(ctx, dir, "cat-file", "-e", commit+"^{commit}"); err != nil {
		return fmt.Errorf("the repository has no commit %s", commit)
	}
	if _, err := git(ctx, dir, "checkout", "--quiet", "--detach", commit); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, ".gitmodules")); err == nil {
		if f.offline {
			return errors.New("its submodules are not cached, and --offline fetches nothing")
		}
		if _, err := git(ctx, dir, "submodule", "update", "--quiet", "--init", "--recursive"); err != nil {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(dir, ".git"))
}

// repositoryVariables are set when willrun runs in a Git hook, and would turn every command on the user's repository.
var repositoryVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	output, err := gitWith(ctx, dir, nil, args...)
	return strings.TrimSpace(output), err
}

// gitWith gives git a standard input, which may be nil, and returns its output as it is.
func gitWith(ctx context.Context, dir string, input io.Reader, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	settings := []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "maintenance.auto=false", "-c", "core.fsmonitor="}
	command := exec.CommandContext(ctx, "git", append(settings, args...)...)
	command.Dir, command.Stdin, command.WaitDelay = dir, input, time.Second
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(repositoryVariables, name)
	})
	// A partial clone would otherwise fetch what it lacks, and so be written to.
	command.Env = append(command.Env, "GIT_NO_LAZY_FETCH=1", "GIT_TERMINAL_PROMPT=0", "GIT_LFS_SKIP_SMUDGE=1", "LC_ALL=C")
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
	return string(output), nil
}
