package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The modes of a Git tree's entries that are no plain files.
const (
	linkMode      = "120000"
	submoduleMode = "160000"
)

// treeEntry is a line of `git ls-tree` or `git ls-files`.
type treeEntry struct {
	mode, id, path string
	// tag is H for an ordinary entry of the index, and S for one that a sparse checkout leaves out.
	tag string
}

// listEntries runs a command whose lines are three or four fields, a tab and a path.
func listEntries(ctx context.Context, dir string, parse func(fields []string) treeEntry, args ...string) (entries []treeEntry, err error) {
	listing, err := gitWith(ctx, dir, nil, args...)
	for line := range strings.SplitSeq(listing, "\x00") {
		if head, name, isEntry := strings.Cut(line, "\t"); isEntry {
			entry := parse(strings.Fields(head))
			entry.path = name
			entries = append(entries, entry)
		}
	}
	return entries, err
}

// touchedFiles are those that may differ from the index. Git compares a file that is as young as the index by its content, and
// would run the repository's filters for that.
func touchedFiles(ctx context.Context, dir string) (map[string]bool, error) {
	var args []string
	settings, _ := git(ctx, dir, "config", "-z", "--name-only", "--get-regexp", `^filter\..*\.(clean|process|required)$`)
	for name := range strings.SplitSeq(settings, "\x00") {
		if strings.Contains(name, "=") {
			return nil, fmt.Errorf("the Git setting %s cannot be switched off, and willrun runs no filter", name)
		} else if name != "" {
			args = append(args, "-c", name+"=")
		}
	}
	listing, err := gitWith(ctx, dir, nil, append(args, "diff-files", "--raw", "--name-only", "-z", "--ignore-submodules=all")...)
	touched := map[string]bool{}
	for name := range strings.SplitSeq(listing, "\x00") {
		touched[name] = true
	}
	return touched, err
}

// copyCommit writes the files of the checkout's commit, or of a submodule's. A file that has not changed is copied from the
// working tree, where it has its line ends and is decrypted. Any other is as Git stores it.
func (e *Earlier) copyCommit(ctx context.Context, root *os.Root, under, commit string) error {
	dir := filepath.Join(e.checkout, under)
	staged, err := listEntries(ctx, dir, func(f []string) treeEntry { return treeEntry{tag: f[0], mode: f[1], id: f[2]} },
		"ls-files", "-z", "--stage", "-v")
	if err != nil {
		return err
	}
	index := map[string]treeEntry{}
	for _, entry := range staged {
		index[entry.path] = entry
		for name := path.Join(under, entry.path); name != "." && !e.tracked[name]; name = path.Dir(name) {
			e.tracked[name] = true
		}
	}
	if commit == "" {
		e.Differs = len(staged) > 0
		return nil
	}
	entries, err := listEntries(ctx, dir, func(f []string) treeEntry { return treeEntry{mode: f[0], id: f[2]} },
		"ls-tree", "-r", "-z", "--full-tree", commit)
	if err != nil {
		return err
	}
	touched, err := touchedFiles(ctx, dir)
	if err != nil {
		return err
	}
	e.Differs = e.Differs || len(staged) != len(entries)
	var stored []treeEntry
	made := map[string]bool{}
	for _, entry := range entries {
		name, today := path.Join(under, entry.path), index[entry.path]
		isKept := today.id == entry.id && today.mode == entry.mode
		if slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return strings.EqualFold(part, ".git") }) {
			return fmt.Errorf("the commit %.7s has the path %s, which Git does not check out", commit, name)
		}
		if folder := path.Dir(name); !made[folder] {
			if made[folder], err = true, root.MkdirAll(folder, 0o700); err != nil {
				return err
			}
		}
		switch {
		case entry.mode == submoduleMode:
			err = e.copySubmodule(ctx, root, name, entry.id)
		case isKept && today.tag == "S" && !exists(filepath.Join(e.checkout, name)):
		case isKept && today.tag == "H" && !touched[entry.path] && entry.mode != linkMode:
			e.unchanged[name], err = true, e.copyFile(root, name, entry.permissions())
		default:
			stored = append(stored, entry)
		}
		if err != nil {
			return err
		}
	}
	return e.writeStored(ctx, root, under, stored)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// copySubmodule leaves the folder empty if the submodule is not checked out, or lacks the commit. What it holds today is then new.
func (e *Earlier) copySubmodule(ctx context.Context, root *os.Root, name, commit string) error {
	if err := root.MkdirAll(name, 0o700); err != nil {
		return err
	}
	dir := filepath.Join(e.checkout, name)
	if !exists(filepath.Join(dir, ".git")) {
		return nil
	}
	if held, _ := git(ctx, dir, "rev-parse", "--verify", "--quiet", commit+"^{commit}"); held == "" {
		e.Differs = true
		return nil
	}
	return e.copyCommit(ctx, root, name, commit)
}

// permissions keep a program one, since a helmfile may run it.
func (t treeEntry) permissions() os.FileMode {
	if t.mode == "100755" {
		return 0o700
	}
	return 0o600
}

func (e *Earlier) copyFile(root *os.Root, name string, permissions os.FileMode) error {
	from, err := os.Open(filepath.Join(e.checkout, name))
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	to, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, permissions)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// writeStored writes files and links from Git's objects.
func (e *Earlier) writeStored(ctx context.Context, root *os.Root, under string, entries []treeEntry) error {
	var ids bytes.Buffer
	for _, entry := range entries {
		ids.WriteString(entry.id + "\n")
	}
	const lacking = "the checkout lacks the earlier content of %s, as a partial clone does; clone it without --filter"
	rest, err := gitWith(ctx, filepath.Join(e.checkout, under), &ids, "cat-file", "--batch")
	if err != nil && strings.Contains(err.Error(), "lazy fetch") {
		return fmt.Errorf(lacking, "the changed files")
	} else if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(under, entry.path)
		header, body, _ := strings.Cut(rest, "\n")
		size, err := strconv.Atoi(header[strings.LastIndex(header, " ")+1:])
		if err != nil || size >= len(body) {
			return fmt.Errorf(lacking, name)
		}
		rest = body[size+1:]
		if today := filepath.Join(e.checkout, name); entry.mode == linkMode {
			target, _ := os.Readlink(today)
			e.unchanged[name], err = target == body[:size], root.Symlink(body[:size], name)
		} else {
			err = root.WriteFile(name, []byte(body[:size]), entry.permissions())
			e.unchanged[name] = sameContent(today, filepath.Join(e.dir, name))
		}
		if err != nil {
			return err
		}
		e.Differs = e.Differs || !e.unchanged[name]
	}
	return nil
}

// lendDependencies copies the archives that `helm dependency build` has put into a chart, if the earlier revision asks for the same.
func (e *Earlier) lendDependencies(root *os.Root) error {
	for file, isUnchanged := range e.unchanged {
		if path.Base(file) != "Chart.yaml" || !isUnchanged {
			continue
		}
		chart := filepath.Join(e.checkout, path.Dir(file))
		// An archive of a folder in the repository holds that folder's changes.
		if text, _ := root.ReadFile(file); bytes.Contains(text, []byte("file://")) || !e.IsSame(filepath.Join(chart, "Chart.lock")) {
			continue
		}
		archives, _ := os.ReadDir(filepath.Join(chart, "charts"))
		for _, archive := range archives {
			name := path.Join(path.Dir(file), "charts", archive.Name())
			if path.Ext(name) != ".tgz" || !archive.Type().IsRegular() || e.tracked[name] || exists(filepath.Join(e.dir, name)) {
				continue
			}
			if err := errors.Join(root.MkdirAll(path.Dir(name), 0o700), e.copyFile(root, name, 0o600)); err != nil {
				return err
			}
		}
	}
	return nil
}
