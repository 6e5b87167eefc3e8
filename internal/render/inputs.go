package render

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/helmfile"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// inputItem is a part of what the command line names, read but not yet installed.
type inputItem struct {
	install.Input
	// tool marks a file that is for another program.
	tool *otherTool
	// options are those of the input that it is a part of.
	options InputOptions
}

func (item inputItem) namespace() string { return cmp.Or(item.options.Namespace, "default") }

// inputReader reads the inputs, one at a time.
type inputReader struct {
	env install.Env
	// options are the current input's, and charts installs its charts.
	options InputOptions
	charts  *helm.Installer
	items   []inputItem
}

func (r *inputReader) add(inputs ...install.Input) {
	for _, input := range inputs {
		if len(input.Objects) > 0 || input.Install != nil || input.Refused != nil {
			r.items = append(r.items, inputItem{Input: input, options: r.options})
		}
	}
}

func readInputs(env install.Env, inputs []string, options Options) ([]inputItem, error) {
	if len(inputs) == 0 {
		return nil, errors.New("no input: name a file, a folder, a chart, or - for standard input")
	}
	if !options.Helmfile.IsZero() && !slices.ContainsFunc(inputs, helmfile.Is) {
		return nil, errors.New("--environment, --selector and --state-values-* are for a helmfile, and no input is one")
	}
	r := &inputReader{env: env, charts: helm.New(options.Helm, options.Namespace)}
	for i, input := range inputs {
		r.options = options.forInput(i, input)
		if options.Own != nil {
			r.charts = helm.New(r.options.Helm, r.options.Namespace)
		}
		r.charts.Applying = r.options.Applying
		if err := r.options.Applying.Check(); err != nil {
			return nil, err
		}
		before, read := env.Out.Mark(), len(r.items)
		if err := r.readInput(input); err != nil {
			return nil, err
		}
		if added := env.Out.Since(before); len(r.items) == read && len(added.Gaps) == 0 {
			return nil, emptyInputError(input, added.Notes)
		}
		env.Out.Credit(before, r.options.Name)
		if err := r.charts.CheckFlags(); err != nil && options.Own != nil {
			return nil, fmt.Errorf("the input %s: %w", r.options.Name, err)
		}
	}
	return r.items, r.charts.CheckFlags()
}

func emptyInputError(input string, notes []string) error {
	if input == "-" {
		input = manifest.StdinName
	}
	if len(notes) > 0 {
		return fmt.Errorf("%s: it holds no Kubernetes object. %s", input, notes[0])
	}
	return fmt.Errorf("%s: it holds no Kubernetes object", input)
}

var repoAndChart = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)

func (r *inputReader) readInput(input string) error {
	if input == "-" {
		data, err := r.env.Files.ReadStdin()
		if err != nil {
			return err
		}
		return r.readData(manifest.StdinName, data)
	}
	if strings.Contains(input, "://") {
		return r.readURL(input)
	}
	info, err := os.Stat(input)
	missing := errors.Is(err, fs.ErrNotExist)
	if err == nil {
		r.env.Files.Fetcher.AddCheckoutOf(input)
	}
	switch repo := r.options.Helm.Repo; {
	case repo != "" && (missing || err == nil && info.IsDir() && !strings.ContainsAny(input, `./\`)):
		// As in Helm, --repo makes a bare name mean the repository's chart even if a folder has that name.

		return r.readRemoteChart(source.ChartRef{Repository: repo, Name: input})
	case missing && repoAndChart.MatchString(input) && !manifest.HasManifestExtension(input):
		alias, name, _ := strings.Cut(input, "/")
		if !r.env.Files.Fetcher.HasRepository(alias) {
			return fmt.Errorf("%s: no such file or folder, and Helm knows no repository named %q", input, alias)
		}
		return r.readRemoteChart(source.ChartRef{Repository: "@" + alias, Name: name})
	case err != nil:
		return manifest.PathError(err)
	case helmfile.Is(input):
		// It runs commands, so only a path that the user has named may come here.
		own := helmfile.Installer{Options: r.options.Helmfile, DefaultNamespace: r.options.Namespace, Applying: r.options.Applying}
		inputs, err := own.Read(r.env, input)
		r.add(inputs...)
		return err
	case info.IsDir():
		return r.readFolder(input)
	}
	for _, installer := range newInstallers(r.charts, "") {
		if inputs, err := installer.Read(r.env, input); err != nil || len(inputs) > 0 {
			r.add(inputs...)
			return err
		}
	}
	if tool := toolOf(input); tool != nil {
		return fmt.Errorf("%s: %s", input, tool.why())
	}
	data, err := r.env.Files.Read(input)
	if err != nil {
		return err
	}
	return r.readData(input, data)
}

func (r *inputReader) readURL(url string) error {
	if strings.HasPrefix(url, "oci://") {
		return r.readRemoteChart(source.OCIChartRef(url))
	}
	name := source.Redact(url)
	data, err := r.env.Files.Fetcher.File(r.env.Files.Ctx, url, r.options.Helm.Access)
	if errors.Is(err, source.ErrOffline) {
		r.charts.AddUnread()
		gap := finding.Gap{Code: finding.SourceUnavailable, Subject: finding.SourceNamed(name), What: name, Why: err.Error()}
		r.env.Out.AddUnrendered(gap)
		return nil
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return r.readData(name, data)
}

// readData takes a chart's archive or manifests, by what the bytes are and not by their name.
func (r *inputReader) readData(name string, data []byte) error {
	if source.IsArchive(data) {
		chart, err := source.LoadChartArchive(name, data)
		if err != nil {
			return err
		}
		r.add(r.charts.Add(chart))
		return nil
	}
	return r.addManifests(manifest.Reader{}, name, data)
}

func (r *inputReader) addManifests(reader manifest.Reader, name string, data []byte) error {
	objects, err := r.env.ParseManifests(reader, name, data)
	if err != nil {
		return err
	}
	r.add(install.Input{Path: name, Objects: objects})
	return install.RefuseUnrendered(objects)
}

func (r *inputReader) readRemoteChart(ref source.ChartRef) error {
	input, err := r.charts.Fetch(r.env.Files, ref)
	r.add(input)
	return err
}
