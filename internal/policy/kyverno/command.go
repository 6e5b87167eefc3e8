package kyverno

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/limit"
)

// Command is the user's `kyverno` command, and what it has answered. It is safe for concurrent use.
type Command struct {
	// path is "" if there is none.
	path    string
	answers sync.Map
}

// Find returns the command that the user has named or, for "", the one on PATH. That one may be missing.
func Find(named string) (*Command, error) {
	names := []string{"kyverno", "kubectl-kyverno"}
	if named != "" {
		names = []string{named}
	}
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err == nil {
			path, err = filepath.Abs(path)
		}
		if err == nil || named != "" {
			return &Command{path: path}, err
		}
	}
	return &Command{}, nil
}

// Exists reports whether there is a command to run.
func (c *Command) Exists() bool { return c != nil && c.path != "" }

const noCommand = "it takes the kyverno command: put that on PATH (https://kyverno.io/docs/kyverno-cli/), or name it with --kyverno-cli"

func (c *Command) recall(q *question) *answer {
	known, _ := c.answers.Load(q.id)
	a, _ := known.(*answer)
	return a
}

// learn finds and keeps the answers that are not known yet.
func (c *Command) learn(ctx context.Context, questions []*question, onLimit func(error)) error {
	open := slices.DeleteFunc(questions, func(q *question) bool { return c.recall(q) != nil })
	answers, err := c.answer(ctx, open, onLimit)
	for id, a := range answers {
		c.answers.Store(id, a)
	}
	return err
}

// answer returns an answer for each question, by its id. Only the end of ctx is an error: any other failure is an answer.
// onLimit, unless it is nil, is told of a call that ran out of time.
func (c *Command) answer(ctx context.Context, questions []*question, onLimit func(error)) (map[string]*answer, error) {
	answers := map[string]*answer{}
	for _, b := range batches(questions) {
		said := c.call(ctx, b, onLimit)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, q := range b.questions {
			answers[q.id] = said.about(q)
		}
	}
	return answers, nil
}

// call evaluates a batch. One policy that does not compile stops the command, so it is called again without that one.
func (c *Command) call(ctx context.Context, b *batch, onLimit func(error)) *output {
	failures := map[documentID]string{}
	failAll := func(why string) *output {
		for _, d := range b.policies {
			failures[d.id] = why
		}
		return &output{failures: failures}
	}
	if !c.Exists() {
		return failAll(noCommand)
	}
	for len(b.policies) > 0 {
		stdout, stderr, err := c.run(ctx, b)
		if timeout, late := errors.AsType[timeoutError](err); late && onLimit != nil {
			onLimit(limit.Exceeded("Kyverno's command was stopped at the time limit of %s; %s sets the time for one object",
				timeout.after, limit.PolicyTime.Variable))
		}
		// It exits with 1 where it has found a violation too.
		if exit := (*exec.ExitError)(nil); err != nil && (!errors.As(err, &exit) || exit.ExitCode() != 1) {
			return failAll(fmt.Sprintf("the kyverno command fails: %s", strings.TrimSuffix(err.Error()+": "+complaint(stderr), ": ")))
		}
		said := parseOutput(stdout)
		if err == nil || said.finished {
			said.noteUnloaded(b, stdout)
			maps.Copy(said.failures, failures)
			return said
		}
		why := "the kyverno command fails: " + cmp.Or(complaint(stderr), err.Error())
		culprit := slices.IndexFunc(b.policies, func(d *document) bool {
			return !d.id.classic && strings.Contains(why, "compile policy "+d.id.key[strings.LastIndex(d.id.key, "/")+1:]+" ")
		})
		if culprit < 0 {
			return failAll(why)
		}
		failures[b.policies[culprit].id] = why
		b.policies = slices.Delete(b.policies, culprit, culprit+1)
	}
	return &output{failures: failures}
}

type timeoutError struct{ after time.Duration }

func (e timeoutError) Error() string { return "no answer in " + e.after.String() }

// startUp is the time that a call gets for loading its policies, counted in objects.
const startUp = 5

// run gives the command an empty home and nothing of this process's environment, so it has no kubeconfig and no
// credentials. The objects go through a pipe where the system can name one.
func (c *Command) run(ctx context.Context, b *batch) (stdout, stderr string, err error) {
	dir, err := os.MkdirTemp("", "willrun-kyverno-")
	if err != nil {
		return "", "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	arguments, files := b.invocation()
	timeout := limit.PolicyTime.Duration() * time.Duration(startUp+len(b.questions))
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, timeoutError{timeout})
	defer cancel()
	objects, source := b.objects(), "/dev/stdin"
	if runtime.GOOS == "windows" {
		source = "objects.yaml"
		files[source] = objects
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			return "", "", err
		}
	}
	var out, errOut strings.Builder
	process := exec.CommandContext(ctx, c.path, append(arguments, "--resource", source)...)
	process.Dir, process.Stdin, process.Stdout, process.Stderr = dir, bytes.NewReader(objects), &out, &errOut
	process.Env = []string{
		"HOME=" + dir, "USERPROFILE=" + dir, "TMPDIR=" + dir, "KUBECONFIG=" + os.DevNull, "PATH=" + os.Getenv("PATH"), "NO_COLOR=1",
	}
	// A wrapper's child may outlive it and hold the pipes, and an interrupted willrun does not wait for that.
	process.WaitDelay = 10 * time.Second
	defer context.AfterFunc(ctx, func() { _ = os.RemoveAll(dir) })()
	err = process.Run()
	return out.String(), errOut.String(), cmp.Or(context.Cause(ctx), err)
}

// invocation gives each policy a file of its own, since the command skips a whole file for one fault in it.
func (b *batch) invocation() (arguments []string, files map[string][]byte) {
	arguments, files = []string{"apply"}, map[string][]byte{}
	add := func(name string, text []byte, flag ...string) {
		arguments, files[name] = append(append(arguments, flag...), name), text
	}
	onlyPods := !slices.ContainsFunc(b.questions, func(q *question) bool { return gjson.GetBytes(q.object, "kind").Str != podKind.Kind })
	for i, d := range b.policies {
		text := d.text
		if onlyPods && !d.id.classic {
			text = withoutAutogen(text)
		}
		add(fmt.Sprintf("policy-%d.yaml", i), text)
	}
	if len(b.exceptions) > 0 {
		var texts [][]byte
		for _, d := range b.exceptions {
			texts = append(texts, d.text)
		}
		add("exceptions.yaml", bytes.Join(texts, []byte(separator)), "--exception")
	}
	values := map[string]any{
		"apiVersion": "cli.kyverno.io/v1alpha1", "kind": "Values", "globalValues": map[string]any{"request.operation": b.operation},
	}
	values["namespaces"] = slices.Collect(maps.Values(b.namespaces))
	add("values.yaml", encode(values), "--values-file")
	if b.user != "" {
		add("user.yaml", []byte(`{"apiVersion":"cli.kyverno.io/v1alpha1","kind":"UserInfo",`+b.user[1:]), "--userinfo")
	}
	return append(arguments, "--policy-report", "--output-format", "json", "--remove-color"), files
}

// withoutAutogen saves time: the command compiles a CEL policy, and each that it generates from it, again for every object.
func withoutAutogen(text []byte) []byte {
	patched, err := jsonpatch.MergePatch(text, []byte(`{"spec": {"autogen": {"podControllers": {"controllers": []}}}}`))
	if err != nil {
		return text
	}
	return patched
}

const separator = "\n---\n"

func (b *batch) objects() []byte {
	var texts [][]byte
	for _, q := range b.questions {
		texts = append(texts, q.object)
	}
	return bytes.Join(append(texts, b.canaries()...), []byte(separator))
}
