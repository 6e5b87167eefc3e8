package cis

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/willrun/willrun/internal/atomicfile"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/prose"
)

var savedExtensions = []string{".json", ".log", ".txt"}

// readSaved reads FILE, NODE=FILE or FOLDER. kube-bench's output names no node, so the path has to.
func (g *gatherer) readSaved(argument string) error {
	node, path, named := strings.Cut(argument, "=")
	if _, err := os.Stat(argument); err == nil || !named {
		node, path = "", argument
	} else if !g.names[node] {
		return fmt.Errorf("%s: the cluster has no node %s", argument, node)
	}
	if path == "-" && node != "" {
		log, err := manifest.ReadAll("standard input", g.Stdin)
		if err == nil {
			g.addSaved(node, "standard input", log, g.Now)
		}
		return err
	}
	if stat, err := os.Stat(path); err != nil && path != "-" {
		return manifest.PathError(err)
	} else if err == nil && stat.IsDir() {
		return g.readFolder(node, path)
	}
	if node == "" {
		if node = g.nodeOfFile(path); node == "" {
			return fmt.Errorf("%s: which node is this from? Name the file NODE.json, or give it as NODE=%[1]s", path)
		}
	}
	return g.readFile(node, path)
}

func (g *gatherer) readFolder(node, folder string) error {
	var strays []string
	read := 0
	// The separator makes it follow a link to the folder.
	err := filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return manifest.PathError(err)
		case entry.IsDir() || strings.HasPrefix(entry.Name(), "."):
			return nil
		case !slices.Contains(savedExtensions, filepath.Ext(strings.TrimSuffix(path, ".gz"))):
			return nil
		}
		from := node
		if from == "" {
			from = g.nodeOfFile(path)
		}
		if from == "" {
			strays = append(strays, path)
			return nil
		}
		read++
		return g.readFile(from, path)
	})
	if err == nil && read == 0 {
		return fmt.Errorf("%s holds no file that is named for a node, as NODE.json or NODE/ANY.json", folder)
	}
	if len(strays) > 0 {
		g.gaps = append(g.gaps, finding.Gap{
			Code: finding.ResultUnknown, Subject: finding.SourceNamed(strays[0]),
			What: prose.Count(len(strays), "file") + " such as " + strays[0], Why: "the cluster has no node of that name",
		})
	}
	return err
}

// nodeOfFile goes by the file's name, or else its folder's.
func (g *gatherer) nodeOfFile(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), ".gz")
	for _, candidate := range []string{strings.TrimSuffix(name, filepath.Ext(name)), name, filepath.Base(filepath.Dir(path))} {
		if g.names[candidate] {
			return candidate
		}
	}
	return ""
}

func (g *gatherer) readFile(node, path string) error {
	log, err := manifest.ReadBytes(path)
	if err != nil {
		return manifest.PathError(err)
	}
	stat, err := os.Stat(path)
	if err == nil {
		g.addSaved(node, path, log, stat.ModTime())
	}
	return err
}

func (g *gatherer) addSaved(node, name string, log []byte, at time.Time) {
	e := g.evidence[node]
	if e == nil {
		return
	}
	log, err := manifest.Text(name, log)
	if err != nil {
		err = errors.New("cannot be decoded: " + strings.TrimPrefix(err.Error(), name+": "))
	} else {
		err = e.add(log, name, at)
	}
	if err != nil {
		// The path would keep nodes with one cause apart.
		e.faults = append(e.faults, Cause{
			Message: "its saved result " + err.Error(), Advice: "Save kube-bench's whole --json output again.",
		})
	}
}

// save keeps a log beyond its Job's time to live. The file's time is the result's, and only its owner may read it.
func save(folder, node string, log []byte, at time.Time) error {
	const longestFileName = 255
	path := filepath.Join(folder, node+".json")
	if len(node+".json") > longestFileName {
		path = filepath.Join(folder, node, "result.json")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := atomicfile.Write(path, log, atomicfile.Private); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, atomicfile.Cause(err))
	}
	return os.Chtimes(path, at, at)
}
