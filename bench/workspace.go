//go:build unix

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// workspace is the files of one run.
type workspace struct {
	scratch, clusters string
	// output holds what the last program wrote.
	output string
	// folder is where programs run, or "" for the current one.
	folder string
}

func newWorkspace(kept string) (*workspace, error) {
	scratch, err := os.MkdirTemp("", "willrun-bench-")
	return &workspace{scratch: scratch, clusters: cmp.Or(kept, scratch), output: filepath.Join(scratch, "output")}, err
}

func (w *workspace) close() error { return os.RemoveAll(w.scratch) }

// cluster returns the path of a cluster in some form, and writes it if it is not there. Its name is the same in every form.
func (w *workspace) cluster(s shape, f form) (string, error) {
	path := filepath.Join(w.clusters, fmt.Sprintf("%d-%d-%d-%d-%s", s.nodes, s.pods, s.replicas, s.secrets, f.name), "cluster"+f.extension)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	write := s.generate
	if f.name != asStream.name {
		stream, err := w.cluster(s, asStream)
		if err != nil {
			return "", err
		}
		write = func(to io.Writer) error { return f.convert(stream, to) }
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	if err := writeFile(path+".part", write); err != nil {
		return "", err
	}
	return path, os.Rename(path+".part", path)
}

func (s shape) generate(to io.Writer) error {
	if *generator == "" {
		return s.write(to)
	}
	words := append(strings.Fields(*generator),
		fmt.Sprint("--nodes=", s.nodes), fmt.Sprint("--pods=", s.pods), fmt.Sprint("--replicas=", s.replicas), fmt.Sprint("--secrets=",
			s.secrets))
	command := exec.Command(words[0], words[1:]...)
	command.Stdout, command.Stderr = to, os.Stderr
	return command.Run()
}

func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// eachObject visits the lines of JSON in a generated stream. The text is valid until visit returns.
func eachObject(stream string, visit func([]byte) error) error {
	file, err := os.Open(stream)
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 1<<20), 1<<24)
	for err == nil && lines.Scan() {
		if bytes.HasPrefix(lines.Bytes(), []byte("{")) {
			err = visit(lines.Bytes())
		}
	}
	return errors.Join(err, lines.Err(), file.Close())
}
