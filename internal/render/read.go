package render

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/source"
)

func (r *renderer) stdin() ([]byte, error) {
	switch {
	case r.readStdin:
		return nil, errors.New("standard input (-) is named twice")
	case r.options.Stdin == nil:
		return nil, errors.New("there is no standard input to read")
	}
	r.readStdin = true
	return r.readPipe(stdinName, func() ([]byte, error) { return manifest.ReadAll(stdinName, r.options.Stdin) })
}

// readFile reads a file that the command line names, which may be a shell's <(command).
func (r *renderer) readFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		return r.readPipe(path, func() ([]byte, error) { return manifest.ReadBytes(path) })
	}
	read := manifest.ReadBytes
	if r.options.ReadFile != nil {
		read = r.options.ReadFile
	}
	data, err := read(path)
	limit.Stop(r.ctx, err)
	return data, manifest.PathError(err)
}

// pipesLock guards Options.pipes, which the clusters of a fleet share.
var pipesLock sync.Mutex

func (r *renderer) readPipe(name string, read func() ([]byte, error)) ([]byte, error) {
	pipesLock.Lock()
	defer pipesLock.Unlock()
	if data, kept := r.options.pipes[name]; kept {
		return data, nil
	}
	data, err := read()
	if err != nil {
		return nil, err
	}
	if r.options.pipes != nil {
		r.options.pipes[name] = data
	}
	return data, nil
}

// readValuesURL fetches values for an installer, to which a failure is a gap.
func (r *renderer) readValuesURL(address string) ([]byte, error) {
	if !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") {
		return nil, cannotCheck("values file "+source.Redact(address), "it needs a Helm plugin, and willrun runs none for an installer")
	}
	text, err := r.fetcher.File(r.ctx, address, source.Access{})
	if err != nil {
		return nil, cannotCheck("values file "+source.Redact(address), "%v", err)
	}
	return text, nil
}

func (r *renderer) readValuesFile(path string) ([]byte, error) {
	if path == "-" {
		return r.stdin()
	}
	if !strings.Contains(path, "://") {
		return r.readFile(path)
	}
	text, err := r.fetcher.File(r.ctx, path, source.Access{})
	if errors.Is(err, source.ErrOffline) {
		return nil, cannotCheck("values file "+source.Redact(path), "%v", err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Redact(path), err)
	}
	return text, nil
}

// remember reads each path once, since layers are merged many times and a pipe can be read only once.
func remember(read func(string) ([]byte, error)) func(string) ([]byte, error) {
	contents := map[string][]byte{}
	return func(path string) ([]byte, error) {
		if content, found := contents[path]; found {
			return content, nil
		}
		content, err := read(path)
		if err == nil {
			contents[path] = content
		}
		return content, err
	}
}
