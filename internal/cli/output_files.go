package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/willrun/willrun/internal/atomicfile"
	"github.com/willrun/willrun/internal/inputfile"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/report"
)

// reportFiles is the flag --report FORMAT=FILE, by which one run gives several formats.
type reportFiles struct {
	cmd     *cobra.Command
	formats []string
	files   []reportFile
}

type reportFile struct {
	cmd          *cobra.Command
	format, path string
}

func addReportFiles(cmd *cobra.Command, formats []string) *reportFiles {
	flag := &reportFiles{cmd: cmd, formats: formats}
	cmd.Flags().Var(flag, "report", "also write the report to a file, in any format of --output (repeatable)")
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("report", func(*cobra.Command, []string, string) (starts []string, _ cobra.ShellCompDirective) {
		for _, format := range formats {
			starts = append(starts, format+"=")
		}
		return starts, cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
	})
	return flag
}

func (r *reportFiles) String() string { return "" }

func (r *reportFiles) Type() string { return "FORMAT=FILE" }

// Set refuses what it can before the run, which may be long.
func (r *reportFiles) Set(value string) error {
	format, path, _ := strings.Cut(value, "=")
	switch {
	case path == "" || path == "-":
		return errors.New("give a format and a file, such as html=report.html")
	case !slices.Contains(r.formats, format):
		return fmt.Errorf("use one of %s", strings.Join(r.formats, ", "))
	case r.has(path):
		return fmt.Errorf("%s is given twice", path)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder", path)
	}
	if err := atomicfile.Check(path); err != nil {
		return fmt.Errorf("%s: %w", path, atomicfile.Cause(err))
	}
	r.files = append(r.files, reportFile{r.cmd, format, path})
	return nil
}

// has reports whether a report goes to a file, under any of its names. A terminal or a pipe can take several.
func (r *reportFiles) has(path string) bool {
	return !atomicfile.IsStream(path) && slices.ContainsFunc(r.files, func(f reportFile) bool { return atomicfile.Same(f.path, path) })
}

func (f reportFile) write(write func(io.Writer) error) error {
	if f.replacesInput() {
		return fmt.Errorf("%s is an input of this run, and stays as it is; give --report another file", f.path)
	}
	if err := atomicfile.Replace(f.path, atomicfile.Shared, write); err != nil {
		return fmt.Errorf("%s: %w", f.path, atomicfile.Cause(err))
	}
	return nil
}

// replacesInput lets a report renew an earlier one that the run has read: the baseline, or one in an input's folder.
func (f reportFile) replacesInput() bool {
	recordNamedInputs(f.cmd)
	use := inputfile.UseOf(f.path)
	if use == inputfile.Untouched || atomicfile.IsStream(f.path) {
		return false
	}
	saved, _ := manifest.ReadBytes(f.path) // What cannot be read or decoded is no report.
	text, _ := manifest.Text(f.path, saved)
	if isEarlier, known := report.IsEarlier(f.format, text); known {
		return !isEarlier
	}
	return use == inputfile.Read
}

// inputFlags are the flags that name files to read.
var inputFlags = []string{"values", "snapshot", "assume", "profiles", "config", "kubeconfig", "ca-file", "cert-file", "key-file"}

// recordNamedInputs covers the files that the run never got to, as when no cluster could be reached.
func recordNamedInputs(cmd *cobra.Command) {
	// What follows -- is another program's, and may well name the report.
	arguments := cmd.Flags().Args()
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		arguments = arguments[:dash]
	}
	inputfile.Record(inputfile.Read, arguments...)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(inputFlags, flag.Name) {
			return
		}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			inputfile.Record(inputfile.Read, list.GetSlice()...)
		} else {
			inputfile.Record(inputfile.Read, flag.Value.String())
		}
	})
}

// repositoryPaths returns a function that names a file from the root of the Git repository that willrun runs in, as
// code hosts do. Any other name, such as that of a fetched chart's template, stays as it is.
func repositoryPaths() func(string) string {
	here, err := os.Getwd()
	if err != nil {
		return nil
	}
	root := here
	for folder := here; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
			root = folder
			break
		}
	}
	return func(file string) string {
		absolute, _ := filepath.Abs(file)
		relative, err := filepath.Rel(root, absolute)
		if _, missing := os.Stat(absolute); missing != nil || err != nil || !filepath.IsLocal(relative) {
			return file
		}
		return filepath.ToSlash(relative)
	}
}
