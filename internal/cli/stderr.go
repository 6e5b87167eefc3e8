package cli

import (
	"bytes"
	"os"
	"time"

	"sigs.k8s.io/kustomize/api/types"
)

// filterStderr keeps out the warnings about deprecated fields, which Kustomize prints straight to os.Stderr, and passes
// on all else, such as a credential plugin's prompt. It sets os.Stderr, so call it before anything else may read that.
// Flush ends the filter, once what was written is out.
func filterStderr() (flush func()) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return func() {}
	}
	stderr, done := os.Stderr, make(chan struct{})
	os.Stderr = writer
	go func() {
		defer close(done)
		defer func() { _ = reader.Close() }()
		// It holds all that a pipe does, so no read ends within a warning.
		buffer, warnings := make([]byte, 64<<10), deprecationWarnings()
		for {
			n, err := reader.Read(buffer)
			if err != nil {
				return
			}
			text := buffer[:n]
			for _, warning := range warnings {
				text = bytes.ReplaceAll(text, []byte(warning+"\n"), nil)
			}
			_, _ = stderr.Write(text)
		}
	}()
	return func() {
		_ = writer.Close()
		select {
		case <-done:
		case <-time.After(time.Second): // A plugin's child may keep the pipe open.
		}
	}
}

func deprecationWarnings() []string {
	var all types.Kustomization
	// A constant cannot fail.
	_ = all.Unmarshal([]byte("{bases: [], commonLabels: {}, imageTags: [], patchesJson6902: [], patchesStrategicMerge: [], vars: []}"))
	return *all.CheckDeprecatedFields()
}
