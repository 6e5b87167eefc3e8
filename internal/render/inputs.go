package render

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/source"
)

const stdinName = manifest.StdinName

// inputSet is what the command line names, read but not yet installed.
type inputSet struct {
	items []inputItem
	// unfetched counts the charts that are gaps.
	unfetched int
	// usedRepo is set once an input is taken from --repo.
	usedRepo bool
	// usedVersion is set once --version has chosen a chart.
	usedVersion bool
}

// inputItem is a file's or a kustomization's objects, or a chart, or the reason why a kustomization gives none.
type inputItem struct {
	// path is the file, the kustomization file or the Chart.yaml.
	path    string
	objects []*manifest.Object
	chart   *source.Chart
	refused *refusal
	// unfetched marks the refusal of a chart, and tool a file that is for another program.
	unfetched bool
	tool      *otherTool
	// input is what it is a part of.
	input InputOptions
}

func (item inputItem) namespace() string { return cmp.Or(item.input.Namespace, "default") }

func (s *inputSet) add(item inputItem) {
	if len(item.objects) > 0 || item.chart != nil || item.refused != nil || item.tool != nil {
		s.items = append(s.items, item)
	}
}

func (s *inputSet) addChart(chart *source.Chart) {
	s.add(inputItem{path: chart.File(chartFile), chart: chart})
}

func (r *renderer) readInputs(inputs []string) (items []inputItem, err error) {
	if len(inputs) == 0 {
		return nil, errors.New("no input: name a file, a folder, a chart, or - for standard input")
	}
	set, common := &inputSet{}, r.options
	defer func() { r.options = common }()
	for i, input := range inputs {
		own := common.forInput(i, input)
		if r.options.Helm = own.Helm; common.Own != nil {
			set = &inputSet{}
		}
		before, first := *r.plan, len(set.items)
		if err := r.readInput(input, set); err != nil {
			return nil, err
		}
		if len(set.items) == first && len(r.plan.Gaps) == len(before.Gaps) {
			return nil, emptyInputError(input, r.plan.Notes[len(before.Notes):])
		}
		r.plan.credit(before, own.Name)
		for _, item := range set.items[first:] {
			item.input = own
			items = append(items, item)
		}
		if err := set.checkFlags(own.Helm); err != nil && common.Own != nil {
			return nil, fmt.Errorf("the input %s: %w", own.Name, err)
		}
	}
	return items, set.checkFlags(r.options.Helm)
}

// checkFlags refuses a Helm flag that would have no effect, since the user believes that it has one.
func (s *inputSet) checkFlags(helm HelmOptions) error {
	var loaded []*source.Chart
	for _, item := range s.items {
		if item.chart != nil {
			loaded = append(loaded, item.chart)
		}
	}
	charts := len(loaded) + s.unfetched
	if flag := helm.flagForCharts(); flag != "" && charts == 0 {
		return fmt.Errorf("%s is for a Helm chart, and no input is one", flag)
	}
	if flag := helm.flagForOneChart(); flag != "" && charts > 1 {
		return fmt.Errorf("%s is for one Helm chart, and the inputs hold %d; check them one at a time", flag, charts)
	}
	if helm.Repo != "" && !s.usedRepo {
		return errors.New("--repo is for a chart's name, and no input is one")
	}
	if helm.Version != "" && !s.usedVersion && len(loaded) == 1 && !loaded[0].Satisfies(helm.Version) {
		return fmt.Errorf("--version %s: the chart in %s is at %s", helm.Version, loaded[0].Path, loaded[0].Metadata.Version)
	}
	return nil
}

func emptyInputError(input string, notes []string) error {
	if input == "-" {
		input = stdinName
	}
	if len(notes) > 0 {
		return fmt.Errorf("%s: it holds no Kubernetes object. %s", input, notes[0])
	}
	return fmt.Errorf("%s: it holds no Kubernetes object", input)
}

var repoAndChart = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)

func (r *renderer) readInput(input string, set *inputSet) error {
	if input == "-" {
		data, err := r.stdin()
		if err != nil {
			return err
		}
		return r.readData(stdinName, data, set)
	}
	if strings.Contains(input, "://") {
		return r.readURL(input, set)
	}
	info, err := os.Stat(input)
	missing := errors.Is(err, fs.ErrNotExist)
	if err == nil {
		r.fetcher.AddCheckoutOf(input)
	}
	switch repo := r.options.Helm.Repo; {
	case repo != "" && (missing || err == nil && info.IsDir() && !strings.ContainsAny(input, `./\`)):
		// As in Helm, --repo makes a bare name mean the repository's chart even if a folder has that name.
		set.usedRepo = true
		return r.readRemoteChart(source.ChartRef{Repository: repo, Name: input}, set)
	case missing && repoAndChart.MatchString(input) && !manifest.HasManifestExtension(input):
		alias, name, _ := strings.Cut(input, "/")
		if !r.fetcher.HasRepository(alias) {
			return fmt.Errorf("%s: no such file or folder, and Helm knows no repository named %q", input, alias)
		}
		return r.readRemoteChart(source.ChartRef{Repository: "@" + alias, Name: name}, set)
	case err != nil:
		return manifest.PathError(err)
	case info.IsDir():
		return r.readFolder(input, false, set)
	case filepath.Base(input) == chartFile || isKustomizationFile(input) && !isFluxKustomization(input):
		return r.readFolder(filepath.Dir(input), true, set)
	}
	if tool := toolOf(input); tool != nil {
		return fmt.Errorf("%s: %s", input, tool.why())
	}
	data, err := r.readFile(input)
	if err != nil {
		return err
	}
	return r.readData(input, data, set)
}

func (r *renderer) readURL(url string, set *inputSet) error {
	if strings.HasPrefix(url, "oci://") {
		return r.readRemoteChart(source.OCIChartRef(url), set)
	}
	data, err := r.fetcher.File(r.ctx, url, r.options.Helm.Access)
	if errors.Is(err, source.ErrOffline) {
		set.unfetched++
		r.addGap(source.Redact(url), err.Error())
		return nil
	} else if err != nil {
		return fmt.Errorf("%s: %w", source.Redact(url), err)
	}
	return r.readData(source.Redact(url), data, set)
}

// readData takes a chart's archive or manifests, by what the bytes are and not by their name.
func (r *renderer) readData(name string, data []byte, set *inputSet) error {
	if source.IsArchive(data) {
		chart, err := source.LoadChartArchive(name, data)
		if err != nil {
			return err
		}
		set.addChart(chart)
		return nil
	}
	return r.addManifests(manifest.Reader{}, name, data, set)
}

func (r *renderer) addManifests(reader manifest.Reader, name string, data []byte, set *inputSet) error {
	objects, err := r.parseManifests(reader, name, data)
	if err != nil {
		return err
	}
	set.add(inputItem{path: name, objects: objects})
	return refuseUnrendered(objects)
}

func (r *renderer) readRemoteChart(ref source.ChartRef, set *inputSet) error {
	helm := r.options.Helm
	ref.Access = helm.Access
	switch {
	case helm.Version != "" && ref.Version != "" && helm.Version != ref.Version:
		return fmt.Errorf("%s: --version asks for %s", ref, helm.Version)
	case helm.Version != "":
		ref.Version, set.usedVersion = helm.Version, true
	case helm.Devel && ref.Version == "":
		ref.Version = ">0.0.0-0"
	}
	chart, err := r.fetcher.Chart(r.ctx, ref)
	if errors.Is(err, source.ErrOffline) {
		set.unfetched++
		set.add(inputItem{path: ref.String(), refused: cannotCheck(ref.String(), "%v", err), unfetched: true})
		return nil
	} else if err != nil {
		return fmt.Errorf("%s: %w", ref, err)
	}
	set.addChart(chart)
	return nil
}
