package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/config"
	"github.com/willrun/willrun/internal/fleet"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/helmfile"
	"github.com/willrun/willrun/internal/render/source"
)

const sinceUsage = "check what has changed since the merge base with this Git `revision`, and fail only on what is new"

// since is a check's earlier revision. Paths are relative to the current folder, so the same command line is run in a copy
// of that revision, and the process goes there for the while.
type since struct {
	cmd      *cobra.Command
	flags    *checkFlags
	revision string
	copy     *source.Earlier
	// stdin is read once, and given to each revision's cluster.
	stdin []byte

	// target, deliveries and clusters are the earlier revision's. Unusable says why it has none.
	target     targetFlags
	deliveries map[*member]delivery
	clusters   fleet.Clusters
	unusable   error
	// compared has an entry for each cluster that was checked, by name.
	compared map[string]*earlierResult
}

// openSince returns nil for a check of everything. It spells the paths of the flags and arguments so that they hold in the copy.
func (f *checkFlags) openSince(cmd *cobra.Command, arguments []string) (*since, error) {
	revision := f.since
	inHook := revision == "HEAD" && os.Getenv("PRE_COMMIT") == "1"
	if inHook {
		revision = cmp.Or(os.Getenv("PRE_COMMIT_FROM_REF"), revision)
	}
	switch {
	case revision == "", inHook && f.baseline.path != "":
		return nil, nil
	case f.baseline.path != "":
		return nil, usageError(cmd, "give --since or --baseline, not both")
	}
	earlier, err := source.OpenEarlier(cmd.Context(), revision)
	if err != nil {
		return nil, fmt.Errorf("--since %s: %w", revision, err)
	} else if inHook && !earlier.Differs {
		// That is `pre-commit run --all-files`.
		earlier.Close()
		return nil, nil
	}
	t, values := f.target, &f.options.Helm.Values
	for _, paths := range [][]string{
		arguments, t.snapshots, t.assume.paths, t.assume.azure.Libraries, f.engines.profiles.paths, values.ValueFiles,
	} {
		for i, path := range paths {
			paths[i] = earlier.Portable(path)
		}
	}
	for _, pairs := range [][]string{f.options.Sources, values.FileValues} {
		for i, pair := range pairs {
			path := pathIn(pair)
			pairs[i] = strings.TrimSuffix(pair, path) + earlier.Portable(path)
		}
	}
	t.configFlags.path = earlier.Portable(t.configFlags.path)
	return &since{cmd: cmd, flags: f, revision: revision, copy: earlier, compared: map[string]*earlierResult{}}, nil
}

// pathIn returns the path of a URL=DIR or a key=path.
func pathIn(pair string) string { return pair[strings.LastIndex(pair, "=")+1:] }

func (s *since) close() {
	if s != nil {
		s.copy.Close()
	}
}

// inCopy does some work in the copy of the earlier revision. Nothing else may read a file meanwhile.
func (s *since) inCopy(work func() error) (err error) {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	if err := os.Chdir(s.copy.Counterpart(".")); err != nil {
		return err
	}
	defer func() { err = cmp.Or(os.Chdir(here), err) }()
	return work()
}

// prepare settles what goes to which cluster at the earlier revision. Today's clusters have been chosen.
func (s *since) prepare(arguments []string, options render.Options) (err error) {
	t := s.flags.target
	if _, err := t.limitFlags.limits(s.cmd); err != nil {
		return err
	}
	// The current folder is the whole process's, so the clusters take turns.
	t.limitFlags.parallel = 1
	if t.readsStdin() {
		if s.stdin, err = manifest.ReadAll(manifest.StdinName, s.cmd.InOrStdin()); err != nil {
			return err
		}
		s.cmd.SetIn(bytes.NewReader(s.stdin))
	}
	access := options.Helm.Access
	lent := []string{t.config.File, access.CAFile, access.CertFile, access.KeyFile}
	for _, pair := range slices.Concat(options.Sources, t.config.SourceFlags()) {
		lent = append(lent, pathIn(pair))
	}
	for _, m := range t.members {
		lent = append(lent, s.settingsOf(m)...)
	}
	for _, path := range lent {
		if err := s.copy.Lend(path); err != nil {
			return fmt.Errorf("--since %s: %w", s.revision, err)
		}
	}
	s.target = *t
	// What the earlier revision would print was said when it was current.
	quiet := *s.cmd
	quiet.SetErr(&bytes.Buffer{})
	s.unusable = s.inCopy(func() (err error) {
		if err := s.target.choose(&quiet, whatIsToInstall); err != nil {
			return err
		}
		s.deliveries, err = s.target.deliveries(&quiet, arguments, options)
		s.clusters = s.target.fleet(arguments, options)
		return err
	})
	return nil
}

// settingsOf are the files and folders that describe a cluster.
func (s *since) settingsOf(m *member) []string {
	t := s.flags.target
	paths := slices.Concat(
		[]string{m.Snapshot}, t.assume.paths, t.assume.azure.Libraries, s.flags.engines.profiles.paths,
		t.config.Paths(slices.Concat(m.Assume, t.config.Profiles, t.config.PolicyLibraries)),
	)
	return only(paths, func(path string) bool { return path != "" && path != "-" })
}

// changedSettings are those that differ in the copy. The configuration's inputs and sources do not count, since the plans show them.
func (s *since) changedSettings(m *member) []string {
	changed := only(s.settingsOf(m), func(path string) bool { return !s.copy.IsSame(path) })
	text := func(settings config.Config) string {
		settings.Inputs, settings.Sources = nil, nil
		encoded, _ := json.Marshal(settings) // It was decoded from JSON.
		return string(encoded)
	}
	if today := s.flags.target.config; text(*today) != text(*s.target.config) {
		changed = append(changed, cmp.Or(today.File, s.target.config.File))
	}
	return changed
}

// earlierInputs leaves out of a delivery what has no earlier state, and so is new: an input that the copy lacks, standard input,
// a pipe, and a path outside the checkout.
func (s *since) earlierInputs(sent delivery, today []string) delivery {
	kept := delivery{options: sent.options}
	kept.options.Own = nil
	for i, input := range sent.inputs {
		flags := sent.options.Helm
		if i < len(sent.options.Own) {
			flags = sent.options.Own[i].Helm
		}
		// A helmfile can run commands, so it must be one that the user names today.
		if !s.hasEarlier(input, flags) || helmfile.Is(s.copy.Counterpart(input)) && !slices.Contains(today, input) {
			continue
		}
		if kept.inputs = append(kept.inputs, input); i < len(sent.options.Own) {
			kept.options.Own = append(kept.options.Own, sent.options.Own[i])
		}
	}
	return kept
}

func (s *since) hasEarlier(input string, flags helm.Options) bool {
	if slices.ContainsFunc(append([]string{input}, flags.Values.ValueFiles...), isStream) {
		return false
	}
	_, todayErr := os.Stat(input)
	_, earlierErr := os.Stat(s.copy.Counterpart(input))
	switch {
	case errors.Is(todayErr, os.ErrNotExist) || todayErr != nil && earlierErr != nil:
		return true // It is fetched, or the change deletes it.
	case s.copy.Holds(input):
		return earlierErr == nil || flags.Repo != ""
	}
	// A chart from elsewhere may have its values here.
	return slices.ContainsFunc(flags.Values.ValueFiles, s.copy.Holds)
}

func isStream(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular()
}
