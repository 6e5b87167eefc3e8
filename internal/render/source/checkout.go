package source

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// checkout is a Git working tree that the user stands in, or that holds an input.
type checkout struct {
	dir string
	// remotes are canonical, and nil until they are needed.
	remotes []string
}

// AddCheckoutOf makes the remotes of the checkout around a path mean its working tree.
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

// workingTree returns the checkout that has this remote, or nil.
func (f *Fetcher) workingTree(ctx context.Context, address string) *Tree {
	for _, one := range f.checkouts {
		if one.remotes == nil {
			one.remotes = remotesOf(ctx, one.dir)
		}
		if slices.Contains(one.remotes, canonical(address)) {
			return localRepository(ctx, one.dir)
		}
	}
	return nil
}

// remotesOf gives the URLs both as they are written and as insteadOf rewrites them.
func remotesOf(ctx context.Context, dir string) []string {
	written, _ := git(ctx, dir, "config", "--file", filepath.Join(".git", "config"), "--get-regexp", `^remote\..*\.url$`)
	rewritten, _ := git(ctx, dir, "remote", "--verbose")
	remotes := []string{}
	for line := range strings.Lines(written + "\n" + rewritten) {
		if fields := strings.Fields(line); len(fields) > 1 {
			remotes = append(remotes, canonical(fields[1]))
		}
	}
	return remotes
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
