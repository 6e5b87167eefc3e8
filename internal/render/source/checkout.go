package source

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// checkout is a Git working tree that the user stands in, or that holds an input.
type checkout struct {
	dir string
	// remotes go by their canonical URL, and are nil until they are needed.
	remotes map[string]*ownRemote
}

// ownRemote is a checkout as a copy of one of its remotes. It is only ever read.
type ownRemote struct {
	dir, name, address string
	branches
	// refs gives the commits of tags and branches, under the server's names. It is nil until it is needed.
	refs map[string]string
	// tracked holds the branches that were fetched from the remote, and are not merely local.
	tracked map[string]bool
	shallow bool
}

// AddCheckoutOf makes the checkout around a path the first place to look for its remotes.
func (f *Fetcher) AddCheckoutOf(path string) {
	dir := CheckoutOf(path)
	if dir != "" && !slices.ContainsFunc(f.checkouts, func(known *checkout) bool { return resolved(known.dir) == resolved(dir) }) {
		f.checkouts = append(f.checkouts, &checkout{dir: dir})
	}
}

// CheckoutOf returns the top of the Git working tree around a path, or "".
func CheckoutOf(path string) string {
	return NearestHolding(path, ".git")
}

// NearestHolding returns the nearest folder at or above path in which name exists, or "".
// It is spelt as path is, from the current folder or from the root.
func NearestHolding(path, name string) string {
	if !isFolder(path) {
		path = filepath.Dir(path)
	}
	for {
		if _, err := os.Stat(filepath.Join(path, name)); err == nil {
			return filepath.Clean(path)
		}
		if absolute, err := filepath.Abs(path); err != nil || absolute == filepath.Dir(absolute) {
			return ""
		}
		path = filepath.Join(path, "..")
	}
}

// WorkingTree returns the files of the checkout that has this remote, or nil.
func (f *Fetcher) WorkingTree(ctx context.Context, address string) *Tree {
	if remote := f.ownRemote(ctx, address); remote != nil && f.Overridden(address) == "" {
		return f.LocalTree(remote.dir)
	}
	return nil
}

// ownRemote returns nil if no checkout has this remote.
func (f *Fetcher) ownRemote(ctx context.Context, address string) *ownRemote {
	for _, one := range f.checkouts {
		if one.remotes == nil {
			one.remotes = remotesOf(ctx, one.dir)
		}
		if remote := one.remotes[canonical(address)]; remote != nil {
			if remote.refs == nil {
				remote.read(ctx)
			}
			return remote
		}
	}
	return nil
}

// remotesOf gives the URLs both as they are written and as insteadOf rewrites them.
func remotesOf(ctx context.Context, dir string) map[string]*ownRemote {
	written, _ := git(ctx, dir, "config", "--file", filepath.Join(".git", "config"), "--get-regexp", `^remote\..*\.url$`)
	rewritten, _ := git(ctx, dir, "remote", "--verbose")
	remotes := map[string]*ownRemote{}
	for line := range strings.Lines(written + "\n" + rewritten) {
		if fields := strings.Fields(line); len(fields) > 1 && remotes[canonical(fields[1])] == nil {
			name, address := strings.TrimSuffix(strings.TrimPrefix(fields[0], "remote."), ".url"), canonical(fields[1])
			remotes[address] = &ownRemote{dir: dir, name: name, address: address}
		}
	}
	return remotes
}

// ask runs git in the checkout, and returns "" if that fails.
func (r *ownRemote) ask(ctx context.Context, args ...string) string {
	answer, _ := git(ctx, r.dir, args...)
	return answer
}

// tracking names the checkout's copy of one of the remote's branches.
func (r *ownRemote) tracking(branch string) string { return "refs/remotes/" + r.name + "/" + branch }

func (r *ownRemote) read(ctx context.Context) {
	r.branches = r.readBranches(ctx)
	r.shallow = r.ask(ctx, "rev-parse", "--is-shallow-repository") == "true"
	held := parseRefs(r.ask(ctx, "show-ref", "--dereference")).commits
	r.refs, r.tracked = maps.Clone(held), map[string]bool{}
	for ref, commit := range held {
		// The installer reads the server, so what was fetched counts before a local branch.
		if branch, tracked := strings.CutPrefix(ref, r.tracking("")); tracked && branch != "HEAD" {
			r.refs[headsPrefix+branch], r.tracked[branch] = commit, true
		}
	}
}

func localRepository(ctx context.Context, dir string) *Tree {
	tree := LocalTree(dir)
	if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
		if commit, err := git(ctx, dir, "rev-parse", "--verify", "HEAD"); err == nil {
			tree.Revision = commit
		}
	}
	return tree
}
