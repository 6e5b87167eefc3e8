package controlplane

import (
	"context"
	"os"
	"path/filepath"
	"testing"
)

// Program is one that a test has started.
type Program struct{ process *process }

// Run starts a program of Tool as the administrator, until the test ends. Read its defaults first: it gets no flag but these.
func (c *ControlPlane) Run(t testing.TB, name string, env []string, args ...string) Program {
	t.Helper()
	p, err := c.run(name, append(env, "KUBECONFIG="+c.Kubeconfig), args...)
	must(t, err)
	t.Cleanup(p.kill)
	return Program{p}
}

// WriteFile puts a file into the folder in which programs run.
func (c *ControlPlane) WriteFile(t testing.TB, name string, content []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(c.path(name)), 0o700))
	must(t, os.WriteFile(c.path(name), content, 0o600))
}

// Stop ends it.
func (p Program) Stop() { p.process.kill() }

// Await waits until ready returns nil. It fails the test if that takes too long, or if the program ends.
func (p Program) Await(t testing.TB, ready func(context.Context) error) {
	t.Helper()
	must(t, p.process.await(ready))
}

// Log returns all that it has written.
func (p Program) Log() string {
	text, _ := os.ReadFile(p.process.log)
	return string(text)
}
