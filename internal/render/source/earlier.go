package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Earlier is a temporary copy of a checkout as it was at a merge base. Making it only reads the checkout.
type Earlier struct {
	// Commit is "" before a repository's first commit.
	Commit string
	// Differs is set if a file of the commit is changed or gone, or if Git tracks a new one.
	Differs bool

	// checkout is the top of the working tree, and dir that of the copy.
	checkout, dir, temporary string
	// tracked and unchanged hold paths from the top, with slashes. Tracked has the folders too.
	tracked, unchanged map[string]bool
	lent               []string
}

// OpenEarlier copies the merge base of a revision and HEAD, for the checkout around the current folder. Close it afterwards.
func OpenEarlier(ctx context.Context, revision string) (*Earlier, error) {
	top := CheckoutOf(resolved("."))
	if top == "" {
		return nil, errors.New("the current folder is not in a Git checkout")
	}
	commit, err := mergeBase(ctx, top, revision)
	if err != nil {
		return nil, err
	}
	e := &Earlier{Commit: commit, checkout: top, tracked: map[string]bool{}, unchanged: map[string]bool{}}
	if e.temporary, err = os.MkdirTemp("", "willrun-since-"); err != nil {
		return nil, err
	}
	e.temporary = resolved(e.temporary)
	if err := e.fill(ctx); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

// Close removes the copy.
func (e *Earlier) Close() { _ = os.RemoveAll(e.temporary) }

func mergeBase(ctx context.Context, top, revision string) (string, error) {
	shallow, err := git(ctx, top, "rev-parse", "--is-shallow-repository")
	if err != nil {
		return "", err
	}
	commitOf := func(name string) string {
		commit, _ := git(ctx, top, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
		return commit
	}
	const deepen = "fetch the history with `git fetch --unshallow`, or set fetch-depth: 0 on GitHub or GIT_DEPTH: 0 on GitLab"
	named := commitOf(revision)
	switch {
	case commitID.MatchString(named):
	case revision == "HEAD":
		return "", nil
	case strings.Contains(revision, ".."):
		return "", errors.New("give one revision, such as origin/main, and not a range")
	case commitOf("origin/"+revision) != "":
		return "", fmt.Errorf("the checkout has no such revision, but it has origin/%s", revision)
	case shallow == "true":
		return "", errors.New("the checkout is a shallow clone that lacks this revision; " + deepen)
	default:
		return "", errors.New("the checkout has no such branch, tag or commit; `git fetch` may bring it")
	}
	base, err := git(ctx, top, "merge-base", named, "HEAD")
	switch {
	case err == nil || ctx.Err() != nil:
		return base, err
	case shallow == "true":
		return "", errors.New("the checkout is a shallow clone that lacks the merge base; " + deepen)
	}
	return "", errors.New("this revision and HEAD have no commit in common")
}

func (e *Earlier) fill(ctx context.Context) error {
	if err := e.placeAmongNeighbours(); err != nil {
		return err
	}
	root, err := os.OpenRoot(e.dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := e.copyCommit(ctx, root, "", e.Commit); err != nil {
		return err
	}
	if err := e.lendDependencies(root); err != nil {
		return err
	}
	// The remotes and the branches tell a render which URL means this checkout.
	own := filepath.Join(e.checkout, ".git")
	if !isFolder(own) {
		if own, err = git(ctx, e.checkout, "rev-parse", "--absolute-git-dir"); err != nil {
			return err
		}
	}
	if err := os.Symlink(own, filepath.Join(e.dir, ".git")); err != nil {
		return err
	}
	// The current folder may be new in this change.
	return os.MkdirAll(e.Counterpart("."), 0o700)
}

// placeAmongNeighbours makes the copy's folder, with links beside it, so that a path such as ../snapshots means the same in both.
func (e *Earlier) placeAmongNeighbours() error {
	const levels = 2
	var way []string
	for folder := e.checkout; len(way) < levels && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		way = append(way, folder)
	}
	e.dir = e.temporary
	for _, folder := range slices.Backward(way) {
		above := filepath.Dir(folder)
		neighbours, _ := os.ReadDir(above) // What cannot be listed is missing for the earlier revision, so less is known.
		for _, neighbour := range neighbours {
			if name := neighbour.Name(); name != filepath.Base(folder) {
				_ = os.Symlink(filepath.Join(above, name), filepath.Join(e.dir, name))
			}
		}
		e.dir = filepath.Join(e.dir, filepath.Base(folder))
		if err := os.Mkdir(e.dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// fromTop gives a path from the top of the working tree, or "" if it is outside. A link in its last part is not followed.
func (e *Earlier) fromTop(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(resolved("."), path)
	}
	if resolved(path) == e.checkout {
		return "."
	}
	relative, err := filepath.Rel(e.checkout, filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path)))
	if err != nil || !filepath.IsLocal(relative) {
		return ""
	}
	return filepath.ToSlash(relative)
}

// Holds reports whether a path is in the working tree.
func (e *Earlier) Holds(path string) bool { return e.fromTop(path) != "" }

// Counterpart returns the place in the copy of a path in the working tree. Any other path stays.
func (e *Earlier) Counterpart(path string) string {
	if relative := e.fromTop(path); relative != "" {
		return filepath.Join(e.dir, relative)
	}
	return path
}

// Portable spells an absolute path in the working tree from the current folder, so that it holds in the copy too.
func (e *Earlier) Portable(path string) string {
	if !filepath.IsAbs(path) || !e.Holds(path) {
		return path
	}
	relative, err := filepath.Rel(resolved("."), filepath.Join(e.checkout, e.fromTop(path)))
	if err != nil {
		return path
	}
	return relative
}

// Lend gives the copy a file or folder of the working tree that belongs to no revision, such as a downloaded snapshot.
func (e *Earlier) Lend(path string) error {
	relative := e.fromTop(path)
	if _, err := os.Stat(path); err != nil || relative == "" || relative == "." || e.tracked[relative] {
		return nil //nolint:nilerr // Whoever reads the path reports it.
	}
	if _, err := os.Lstat(e.Counterpart(path)); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	e.lent = append(e.lent, relative)
	root, err := os.OpenRoot(e.dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := root.MkdirAll(filepath.Dir(relative), 0o700); err != nil {
		return err
	}
	return root.Symlink(filepath.Join(e.checkout, relative), relative)
}

// Strayed returns the first of some files that is a changed one of the working tree, or "". A check of the copy that has read
// it, through an absolute path or a link, has seen the change.
func (e *Earlier) Strayed(files []string) string {
	folders := map[string]string{}
	for _, file := range files {
		// Most are plain files, many to a folder.
		folder, name := filepath.Split(file)
		if folders[folder] == "" {
			folders[folder], _ = filepath.EvalSymlinks(folder + ".")
		}
		target := filepath.Join(folders[folder], name)
		info, err := os.Lstat(file)
		if err == nil && !info.Mode().IsRegular() {
			target, err = filepath.EvalSymlinks(file)
		}
		if err != nil || !strings.HasPrefix(target, e.checkout) || strings.HasPrefix(target, e.temporary) {
			continue
		}
		relative := e.fromTop(target)
		isLent := func(lent string) bool { return relative == lent || strings.HasPrefix(relative, lent+"/") }
		isNew := relative != "" && !e.unchanged[relative] && !strings.HasPrefix(target, resolved(CacheFolder()))
		if isNew && !isFolder(target) && !slices.ContainsFunc(e.lent, isLent) {
			return relative
		}
	}
	return ""
}

// IsChanged reports whether the working tree has changed or deleted a file of the copy.
func (e *Earlier) IsChanged(file string) bool {
	relative, err := filepath.Rel(e.dir, resolved(file))
	isUnchanged, isCopied := e.unchanged[filepath.ToSlash(relative)]
	return err == nil && isCopied && !isUnchanged
}

// IsSame reports whether a file or a folder has the same content in the copy.
func (e *Earlier) IsSame(path string) bool { return sameContent(path, e.Counterpart(path)) }

func sameContent(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	switch {
	case firstErr != nil || secondErr != nil:
		return firstErr != nil && secondErr != nil
	case os.SameFile(first, second):
		return true
	case first.IsDir() && second.IsDir():
		ours, _ := os.ReadDir(a)
		theirs, _ := os.ReadDir(b)
		return slices.EqualFunc(ours, theirs, func(our, their fs.DirEntry) bool {
			return our.Name() == their.Name() && sameContent(filepath.Join(a, our.Name()), filepath.Join(b, our.Name()))
		})
	case !first.Mode().IsRegular() || first.Size() != second.Size():
		return false
	}
	ours, firstErr := os.ReadFile(a)
	theirs, secondErr := os.ReadFile(b)
	return firstErr == nil && secondErr == nil && slices.Equal(ours, theirs)
}
