package snapshot

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/willrun/willrun/internal/atomicfile"
	"github.com/willrun/willrun/internal/inputfile"
)

// Snapshot is a cluster that has been captured and redacted, and is ready to be written.
type Snapshot struct {
	Header Header
	// spools hold each kind's objects, since the header must come first and is known last.
	spools []*spool
}

// spool is lines of JSON, compressed in memory, so that no temporary file ever holds a cluster.
type spool struct {
	packed bytes.Buffer
	writer *gzip.Writer
}

func (s *spool) add(content map[string]any) (err error) {
	if s.writer == nil {
		if s.writer, err = gzip.NewWriterLevel(&s.packed, gzip.BestSpeed); err != nil {
			return err
		}
	}
	return encodeLine(s.writer, content)
}

// finish lets go of the compressor, which is larger than most kinds.
func (s *spool) finish() error {
	writer := s.writer
	if s.writer = nil; writer == nil {
		return nil
	}
	return writer.Close()
}

func encodeLine(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Write writes the snapshot as a YAML stream, in which each document is one line of JSON.
func (s *Snapshot) Write(ctx context.Context, out io.Writer) error { return s.write(ctx, out, "---\n") }

func (s *Snapshot) write(ctx context.Context, out io.Writer, separator string) error {
	// The buffer keeps its first error for Flush.
	buffered := bufio.NewWriterSize(out, 1<<16)
	_, _ = buffered.WriteString(separator)
	if err := encodeLine(buffered, s.Header); err != nil {
		return err
	}
	for _, kind := range s.spools {
		if kind.packed.Len() == 0 {
			continue
		}
		unpacked, err := gzip.NewReader(bytes.NewReader(kind.packed.Bytes()))
		if err != nil {
			return err
		}
		lines := bufio.NewScanner(unpacked)
		lines.Buffer(nil, 1<<30)
		for lines.Scan() && ctx.Err() == nil {
			_, _ = fmt.Fprintf(buffered, "%s%s\n", separator, lines.Bytes())
		}
		if err := errors.Join(lines.Err(), ctx.Err()); err != nil {
			return err
		}
	}
	_, _ = fmt.Fprintf(buffered, "%s{\"apiVersion\":%q,\"kind\":%q}\n", separator, apiVersion, endKind)
	return buffered.Flush()
}

// WriteFile replaces a file with the snapshot, whole or not at all, and lets only its owner read it.
// A name that ends in .gz is compressed. One that says .json gets no separators between the lines.
func (s *Snapshot) WriteFile(ctx context.Context, path string) error {
	if err := CheckPath(path); err != nil {
		return err
	}
	return writeError(path, atomicfile.Replace(path, atomicfile.Private, func(out io.Writer) error { return s.writeAs(ctx, out, path) }))
}

// CheckPath fails if WriteFile is sure to, so that a wrong path is found before the cluster is read.
func CheckPath(path string) error {
	if !atomicfile.IsStream(path) && inputfile.UseOf(path) != inputfile.Untouched {
		return writeError(path, errors.New("it is an input of this run; name another file"))
	}
	return writeError(path, atomicfile.Check(path))
}

func writeError(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", path, atomicfile.Cause(err))
}

func (s *Snapshot) writeAs(ctx context.Context, out io.Writer, path string) error {
	name, packed := strings.CutSuffix(strings.ToLower(path), ".gz")
	separator := "---\n"
	if extension := filepath.Ext(name); extension == ".json" || extension == ".jsonl" {
		separator = ""
	}
	if !packed {
		return s.write(ctx, out, separator)
	}
	packer := gzip.NewWriter(out)
	if err := s.write(ctx, packer, separator); err != nil {
		return err
	}
	return packer.Close()
}
