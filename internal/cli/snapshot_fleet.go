package cli

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/fleet"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/report"
)

// snapshotEach writes a snapshot of each context into a folder. One that fails does not stop the others.
func snapshotEach(cmd *cobra.Command, contexts []string, folder string, limits fleet.Limits, take func(context, path string) error) error {
	if folder == "" || folder == "-" || manifest.HasManifestExtension(folder) {
		return usageError(cmd, "name a folder, which gets a file for each context")
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return manifest.PathError(err)
	}
	paths, tasks := make([]string, len(contexts)), make([]fleet.Task, len(contexts))
	for i, name := range fileNames(contexts) {
		paths[i] = filepath.Join(folder, name+".yaml.gz")
		// A capture is streamed and held compressed, so its size is no concern here.
		tasks[i] = func() (int64, func() error, error) {
			return 0, func() error { return take(contexts[i], paths[i]) }, nil
		}
	}
	failed := 0
	for i, failure := range fleet.Run(cmd.Context(), limits, tasks) {
		if err := cmd.Context().Err(); err != nil {
			return err
		} else if failure == nil {
			continue
		}
		failed++
		cmd.PrintErrln(report.Plain(fmt.Sprintf("willrun: no snapshot of %s: %s", contexts[i], failure)))
		if info, err := os.Stat(paths[i]); err == nil && info.Mode().IsRegular() {
			cmd.PrintErrln(report.Plain("willrun: " + paths[i] + " is still the earlier one."))
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %s could not be captured", failed, prose.Count(len(contexts), "context"))
	}
	return nil
}

var notInFileName = regexp.MustCompile(`[^\pL\pN_.@-]+`)

// fileNames gives each context a name that any file system takes. One that had to be changed, and would then be
// another's, gets a digest of its own name: a number would pass to another cluster when a context is removed.
func fileNames(contexts []string) []string {
	names, uses := make([]string, len(contexts)), map[string]int{}
	for i, context := range contexts {
		name := []rune(strings.Trim(notInFileName.ReplaceAllString(context, "-"), ".-"))
		names[i] = cmp.Or(string(name[max(len(name)-60, 0):]), "cluster")
		uses[strings.ToLower(names[i])]++
	}
	for i, name := range names {
		if uses[strings.ToLower(name)] > 1 && strings.ToLower(name) != contexts[i] {
			names[i] = fmt.Sprintf("%s-%.4x", name, sha256.Sum256([]byte(contexts[i])))
		}
	}
	return names
}
