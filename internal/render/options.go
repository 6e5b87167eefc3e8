package render

import (
	"cmp"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"helm.sh/helm/v4/pkg/cli/values"

	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
	"github.com/willrun/willrun/internal/scrub"
)

// Options are the user's choices of how the inputs are read and installed.
type Options struct {
	// Namespace is the -n flag, or "" if it was not given.
	Namespace string
	Helm      HelmOptions
	// Own, unless it is nil, has an entry for each input. Helm is then not used.
	Own []InputOptions
	// Shared, unless it is nil, spares the clusters of a fleet the renders that another has made.
	Shared *Shared
	// Place is Target.Place.
	Place func() install.Place
	// Offline forbids fetching. What is neither local nor cached is a gap.
	Offline bool
	// Sources holds each --source URL=DIR.
	Sources []string
	// OfferedSources are the configuration's, which Sources override and no input need use.
	OfferedSources []string
	// Destination picks the Applications to check, by their destination's name or server.
	Destination string
	// Stdin is read for the input "-", or for "-f -".
	Stdin io.Reader
	// ReadFile, unless it is nil, reads manifests, kustomizations and values files in place of os.ReadFile.
	ReadFile func(path string) ([]byte, error)

	// Scrubber, unless it is nil, is shown each object and value that is read or rendered.
	Scrubber *scrub.Scrubber

	// pipes keeps what can be read only once, for the copies of these options that each cluster of a fleet is rendered with.
	pipes map[string][]byte
}

// InputOptions are what a configuration says of one input.
type InputOptions struct {
	// Name is what reports call its plain objects.
	Name      string
	Namespace string
	Helm      HelmOptions
}

// forInput returns the options with an input's own in their place.
func (o Options) forInput(index int, input string) InputOptions {
	if o.Own == nil {
		return InputOptions{Name: InputName(input), Namespace: o.Namespace, Helm: o.Helm}
	}
	own := o.Own[index]
	own.Name, own.Namespace = cmp.Or(own.Name, InputName(input)), cmp.Or(own.Namespace, o.Namespace)
	return own
}

// InputName is what reports call an input's plain objects.
func InputName(input string) string {
	switch {
	case input == "-":
		return stdinName
	case strings.Contains(input, "://"):
		return source.Redact(input)
	}
	return filepath.ToSlash(filepath.Clean(input))
}

// HelmOptions are the flags of `helm install`, for the chart among the inputs.
type HelmOptions struct {
	Values                 values.Options
	Version, Repo, Release string
	Access                 source.Access

	CreateNamespace      bool
	Devel                bool
	SkipCRDs             bool
	SkipSchemaValidation bool
	NoHooks              bool
	TakeOwnership        bool
	DependencyUpdate     bool
}

// AddFlags defines every option but the namespace, which belongs to kubectl's flags.
// Options that have been through it can be given to Render more than once, though they read standard input.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	o.pipes = map[string][]byte{}
	flags.BoolVar(&o.Offline, "offline", false, "fetch nothing; what is neither local nor cached is a gap")
	flags.StringArrayVar(&o.Sources, "source", nil, "take a chart or a Git repository from a local folder, as `URL=DIR` (repeatable)")
	flags.StringVar(&o.Destination, "destination", "", "the `name` or server by which Argo CD knows the cluster, where Applications go to several")

	helm, set, access := &o.Helm, &o.Helm.Values, &o.Helm.Access
	flags.StringSliceVarP(&set.ValueFiles, "values", "f", nil, "a chart's values, from a YAML `file` or URL (repeatable)")
	flags.StringArrayVar(&set.Values, "set", nil, "a chart's value, as `key=value` (repeatable)")
	flags.StringArrayVar(&set.StringValues, "set-string", nil, "a value that stays a string, as `key=value`")
	flags.StringArrayVar(&set.JSONValues, "set-json", nil, "a value in JSON, as `key=json`")
	flags.StringArrayVar(&set.FileValues, "set-file", nil, "a value that is a file's text, as `key=path`")
	flags.StringArrayVar(&set.LiteralValues, "set-literal", nil, "a value taken letter for letter, as `key=value`")
	flags.StringVar(&helm.Release, "release", "", "the Helm release's `name` (default: the chart's name)")
	flags.StringVar(&helm.Version, "version", "", "the chart's version, or a `range` such as ^2.0 (default: the latest)")
	flags.StringVar(&helm.Repo, "repo", "", "the `URL` of the repository that holds the chart")
	flags.BoolVar(&helm.Devel, "devel", false, "count pre-releases when no --version is given")
	flags.BoolVar(&helm.CreateNamespace, "create-namespace", false, "Helm creates the release's namespace")
	flags.BoolVar(&helm.SkipCRDs, "skip-crds", false, "Helm leaves out the chart's crds folder")
	flags.BoolVar(&helm.SkipSchemaValidation, "skip-schema-validation", false, "Helm ignores the chart's values.schema.json")
	flags.BoolVar(&helm.NoHooks, "no-hooks", false, "Helm runs no hooks")
	flags.BoolVar(&helm.TakeOwnership, "take-ownership", false, "Helm adopts objects that exist already")
	flags.BoolVar(&helm.DependencyUpdate, "dependency-update", false, "fetch the chart's missing dependencies (its folder is not changed)")

	// kubectl has flags of some of these names for the cluster. Where it got there first, Helm's take a prefix.
	name := func(helmName string) string {
		if flags.Lookup(helmName) != nil {
			return "repo-" + helmName
		}
		return helmName
	}
	flags.StringVar(&access.Username, name("username"), "", "the user `name` for the chart's repository or registry")
	flags.StringVar(&access.Password, name("password"), "", "the `password` for the chart's repository or registry")
	flags.StringVar(&access.CAFile, "ca-file", "", "a `file` of certificates that the chart's server is checked against")
	flags.StringVar(&access.CertFile, "cert-file", "", "the client certificate's `file` for the chart's server")
	flags.StringVar(&access.KeyFile, "key-file", "", "the client key's `file` for the chart's server")
	flags.BoolVar(&access.InsecureSkipTLSVerify, name("insecure-skip-tls-verify"), false, "do not check the certificate of the chart's server")
	flags.BoolVar(&access.PlainHTTP, "plain-http", false, "reach the chart's registry without TLS")
	flags.BoolVar(&access.PassCredentials, "pass-credentials", false, "send the repository's credentials to any host that its index names")
}

type flagUse struct {
	name string
	used bool
}

func firstUsed(flags []flagUse) string {
	for _, flag := range flags {
		if flag.used {
			return flag.name
		}
	}
	return ""
}

// flagForOneChart names a flag in use that cannot be shared between charts, or returns "".
func (h HelmOptions) flagForOneChart() string {
	return firstUsed([]flagUse{
		{"--values", len(h.Values.ValueFiles) > 0},
		{"--set", len(h.Values.Values) > 0},
		{"--set-string", len(h.Values.StringValues) > 0},
		{"--set-json", len(h.Values.JSONValues) > 0},
		{"--set-file", len(h.Values.FileValues) > 0},
		{"--set-literal", len(h.Values.LiteralValues) > 0},
		{"--release", h.Release != ""},
		{"--version", h.Version != ""},
	})
}

// flagForCharts names any flag in use that means nothing without a chart, or returns "".
func (h HelmOptions) flagForCharts() string {
	one := h.flagForOneChart()
	return firstUsed([]flagUse{
		{one, one != ""},
		{"--repo", h.Repo != ""},
		{"--create-namespace", h.CreateNamespace},
		{"--devel", h.Devel},
		{"--skip-crds", h.SkipCRDs},
		{"--skip-schema-validation", h.SkipSchemaValidation},
		{"--no-hooks", h.NoHooks},
		{"--take-ownership", h.TakeOwnership},
		{"--dependency-update", h.DependencyUpdate},
		{"a flag for a chart repository's credentials or TLS", h.Access != source.Access{}},
	})
}
