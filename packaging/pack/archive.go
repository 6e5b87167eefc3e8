package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// shipped is what an archive has beside the program.
var shipped = []string{"README.md", "docs", "deploy", "charts", "examples"}

// written is every member's time, so that the same program gives the same archive.
var written = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// archive is one that has been written. Everything in it is under a top folder.
type archive struct {
	program
	name, top, executable, sha256 string
}

type member struct {
	name, source string
	mode         fs.FileMode
}

func (r release) writeArchive(p program) (archive, error) {
	a := archive{program: p, top: fmt.Sprintf("willrun_%s_%s_%s", strings.TrimPrefix(r.version, "v"), p.os, p.arch), executable: "willrun"}
	write, extension := writeTar, ".tar.gz"
	if p.os == "windows" {
		write, extension, a.executable = writeZip, ".zip", "willrun.exe"
	}
	a.name = a.top + extension
	members := []member{{path.Join(a.top, a.executable), p.path, 0o755}}
	for _, name := range shipped {
		if err := fs.WalkDir(os.DirFS(r.root), name, func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				members = append(members, member{path.Join(a.top, file), filepath.Join(r.root, file), 0o644})
			}
			return err
		}); err != nil {
			return a, err
		}
	}
	file, err := os.Create(filepath.Join(r.folder, a.name))
	if err != nil {
		return a, err
	}
	hash := sha256.New()
	err = errors.Join(write(io.MultiWriter(file, hash), members), file.Close())
	a.sha256 = hex.EncodeToString(hash.Sum(nil))
	return a, err
}

func writeTar(to io.Writer, members []member) error {
	compressed := gzip.NewWriter(to)
	out := tar.NewWriter(compressed)
	err := copyMembers(members, func(m member, size int) (io.Writer, error) {
		return out, out.WriteHeader(&tar.Header{Name: m.name, Mode: int64(m.mode), Size: int64(size), ModTime: written})
	})
	return errors.Join(err, out.Close(), compressed.Close())
}

func writeZip(to io.Writer, members []member) error {
	out := zip.NewWriter(to)
	err := copyMembers(members, func(m member, _ int) (io.Writer, error) {
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: written}
		header.SetMode(m.mode)
		return out.CreateHeader(header)
	})
	return errors.Join(err, out.Close())
}

func copyMembers(members []member, begin func(m member, size int) (io.Writer, error)) error {
	for _, m := range members {
		content, err := os.ReadFile(m.source)
		if err != nil {
			return err
		}
		to, err := begin(m, len(content))
		if err != nil {
			return err
		}
		if _, err := to.Write(content); err != nil {
			return err
		}
	}
	return nil
}
