package source

import (
	"context"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// ownTree returns a revision of the repository that a checkout is of.
func (f *Fetcher) ownTree(ctx context.Context, remote *ownRemote, address, revision string) (*Tree, error) {
	if f.meansWorkingTree(ctx, remote, address, revision) {
		f.note("%s at %s is taken from the working tree (%s)", Redact(address), shortRef(revision), remote.dir)
		return localRepository(ctx, remote.dir), nil
	}
	commit, err := f.ownCommit(ctx, remote, address, revision)
	var tree *Tree
	if err == nil {
		tree, err = f.commitTree(ctx, remote, address, commit)
	}
	if err != nil {
		const format = "%s is not the branch that this change goes into, and the checkout lacks it (`git fetch --tags` may bring it): %w"
		return nil, fmt.Errorf(format,
			shortRef(revision), err)
	}
	f.note("%s at %s is the commit %.7s, so changes in the working tree do not count for it", Redact(address), shortRef(revision), commit)
	return tree, nil
}

func shortRef(revision string) string {
	return strings.TrimPrefix(strings.TrimPrefix(revision, headsPrefix), tagsPrefix)
}

func (f *Fetcher) meansWorkingTree(ctx context.Context, remote *ownRemote, address, revision string) bool {
	if remote.receivesChange(ctx, revision) {
		return true
	}
	if remote.standard != "" || remote.fixedCommit(ctx, revision) != "" {
		return false
	}
	// A clone made by CI seldom records the default branch, and the server is about to be asked in any case.
	served, _ := f.servedRefs(ctx, address)
	remote.standard = served.standard
	return remote.standard != "" && remote.receivesChange(ctx, revision)
}

// fixedCommit resolves in the checkout what does not move: a commit, or a tag that is a version. Else it returns "".
func (r *ownRemote) fixedCommit(ctx context.Context, revision string) string {
	tag := strings.TrimPrefix(revision, tagsPrefix)
	isOnlyBranch := r.refs[revision] == "" && r.refs[headsPrefix+tag] != ""
	if _, err := semver.StrictNewVersion(strings.TrimPrefix(tag, "v")); err == nil && isOnlyBranch {
		return ""
	} else if err == nil {
		return r.refs[tagsPrefix+tag]
	}
	if !commitID.MatchString(revision) {
		return ""
	}
	if commit := r.ask(ctx, "rev-parse", "--verify", "--quiet", revision+"^{commit}"); strings.HasPrefix(commit, revision) {
		return commit
	}
	return ""
}

// ownCommit asks the server about what may have moved since the checkout's last fetch, and the checkout if that fails.
func (f *Fetcher) ownCommit(ctx context.Context, remote *ownRemote, address, revision string) (string, error) {
	if commit := remote.fixedCommit(ctx, revision); commit != "" {
		return commit, nil
	}
	held := remote.resolve(revision)
	if f.offline && held != "" {
		f.note("%s at %s is as the checkout last fetched it; a newer commit may exist", Redact(address), shortRef(revision))
		return held, nil
	}
	commit, err := f.servedCommit(ctx, address, revision)
	if err != nil && held != "" {
		f.note("%s at %s is as the checkout has it, since the server did not give it (%v)", Redact(address), shortRef(revision), err)
		return held, nil
	}
	return commit, err
}

// resolve finds a name or a range among the checkout's refs, or returns "".
func (r *ownRemote) resolve(revision string) string {
	if revision == "HEAD" {
		return r.refs[headsPrefix+r.defaultBranches()[0]]
	}
	if commit := namedCommit(r.refs, revision); commit != "" || r.shallow {
		// A shallow clone has too few of the tags to say which is the highest.
		return commit
	}
	return highestVersion(r.refs, revision)
}
