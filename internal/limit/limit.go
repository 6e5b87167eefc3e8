// Package limit holds the bounds on what willrun takes in, which docs/reference/limits.md states, and stops work that passes them.
package limit

import (
	"errors"
	"fmt"
	"os"
	"time"
)

// Sizes are in bytes.
const (
	// File bounds a file or a download that is held whole, unpacked. Snapshots are streamed, and have no such bound.
	File = 256 << 20
	// YAMLDocument bounds one document or item of a List, also with its aliases written out. The API server takes 3 MiB.
	YAMLDocument = 16 << 20
	// JSONDocument is higher, since Azure lists all its definitions in one value, and JSON is cheap to read.
	JSONDocument = 64 << 20
	// Artifact bounds an OCI layer, and what it unpacks to.
	Artifact = 512 << 20
	// Memory bounds what one render, or one evaluation of a policy, adds to the process.
	Memory = 512 << 20
)

const (
	// Nesting bounds the lists and mappings around a value.
	Nesting = 500
	// Sequence bounds the numbers that a template's until or untilStep makes.
	Sequence = 1_000_000
	// InstallerDepth bounds how many Applications or Flux resources may each be delivered by the one before.
	InstallerDepth = 16
	// Installers bounds those of one check.
	Installers = 10_000
	// Replicas bounds the pods of one workload. It is the most that Kubernetes supports in a cluster.
	Replicas = 150_000
)

// Clock is a time limit that an environment variable can change, since machines differ in speed.
type Clock struct {
	Variable string
	Default  time.Duration
}

var (
	// RenderTime bounds one render of a chart, a kustomization or a Jsonnet file.
	RenderTime = Clock{"WILLRUN_RENDER_TIME", 30 * time.Second}
	// PolicyTime bounds one policy's evaluation of one object.
	PolicyTime = Clock{"WILLRUN_POLICY_TIME", 10 * time.Second}
)

// Duration is the limit in force.
func (c Clock) Duration() time.Duration {
	duration, _ := c.read() // CheckEnvironment reports it.
	return duration
}

func (c Clock) read() (time.Duration, error) {
	text := os.Getenv(c.Variable)
	if text == "" {
		return c.Default, nil
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return c.Default, fmt.Errorf("%s=%s is not a time such as 90s or 5m", c.Variable, text)
	}
	return duration, nil
}

// Exceeded is the error of work that has used up its time.
func (c Clock) Exceeded(what string) error {
	return Exceeded("%s was stopped at the time limit of %s; %s sets another", what, c.Duration(), c.Variable)
}

// CheckEnvironment refuses a setting that cannot be followed.
func CheckEnvironment() error {
	_, render := RenderTime.read()
	_, policy := PolicyTime.read()
	return errors.Join(render, policy)
}

type exceeded struct{ message string }

func (e *exceeded) Error() string { return e.message }

// Exceeded makes the error of an input that is past a limit. The message names the input and the limit.
func Exceeded(format string, args ...any) error { return &exceeded{fmt.Sprintf(format, args...)} }

// IsExceeded tells such an error, which says nothing about what a cluster would do, from a fault in the input.
func IsExceeded(err error) bool {
	var target *exceeded
	return errors.As(err, &target)
}

// Size words a limit in bytes.
func Size(bytes int) string { return fmt.Sprintf("%d MiB", bytes>>20) }
