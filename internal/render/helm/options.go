package helm

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	"helm.sh/helm/v4/pkg/cli/values"

	"github.com/willrun/willrun/internal/render/source"
)

// Options are the flags of `helm install`, for the chart among the inputs.
type Options struct {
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

// AddFlags defines the flags.
func (h *Options) AddFlags(flags *pflag.FlagSet) {
	set, access := &h.Values, &h.Access
	flags.StringSliceVarP(&set.ValueFiles, "values", "f", nil, "a chart's values, from a YAML `file` or URL (repeatable)")
	flags.StringArrayVar(&set.Values, "set", nil, "a chart's value, as `key=value` (repeatable)")
	flags.StringArrayVar(&set.StringValues, "set-string", nil, "a value that stays a string, as `key=value`")
	flags.StringArrayVar(&set.JSONValues, "set-json", nil, "a value in JSON, as `key=json`")
	flags.StringArrayVar(&set.FileValues, "set-file", nil, "a value that is a file's text, as `key=path`")
	flags.StringArrayVar(&set.LiteralValues, "set-literal", nil, "a value taken letter for letter, as `key=value`")
	flags.StringVar(&h.Release, "release", "", "the Helm release's `name` (default: the chart's name)")
	flags.StringVar(&h.Version, "version", "", "the chart's version, or a `range` such as ^2.0 (default: the latest)")
	flags.StringVar(&h.Repo, "repo", "", "the `URL` of the repository that holds the chart")
	flags.BoolVar(&h.Devel, "devel", false, "count pre-releases when no --version is given")
	flags.BoolVar(&h.CreateNamespace, "create-namespace", false, "Helm creates the release's namespace")
	flags.BoolVar(&h.SkipCRDs, "skip-crds", false, "Helm leaves out the chart's crds folder")
	flags.BoolVar(&h.SkipSchemaValidation, "skip-schema-validation", false, "Helm ignores the chart's values.schema.json")
	flags.BoolVar(&h.NoHooks, "no-hooks", false, "Helm runs no hooks")
	flags.BoolVar(&h.TakeOwnership, "take-ownership", false, "Helm adopts objects that exist already")
	flags.BoolVar(&h.DependencyUpdate, "dependency-update", false, "fetch the chart's missing dependencies (its folder is not changed)")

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
	insecure := name("insecure-skip-tls-verify")
	flags.BoolVar(&access.InsecureSkipTLSVerify, insecure, false, "do not check the certificate of the chart's server")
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

// FlagForOneChart names a flag in use that cannot be shared between charts, or returns "".
func (h *Options) FlagForOneChart() string {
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
func (h *Options) flagForCharts() string {
	one := h.FlagForOneChart()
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

// CheckFlags refuses a flag that would have no effect, since the user believes that it has one.
func (i *Installer) CheckFlags() error {
	flags, charts := i.options, len(i.loaded)+i.unread
	if flag := flags.flagForCharts(); flag != "" && charts == 0 {
		return fmt.Errorf("%s is for a Helm chart, and no input is one", flag)
	}
	if flag := flags.FlagForOneChart(); flag != "" && charts > 1 {
		return fmt.Errorf("%s is for one Helm chart, and the inputs hold %d; check them one at a time", flag, charts)
	}
	if flags.Repo != "" && !i.usedRepo {
		return errors.New("--repo is for a chart's name, and no input is one")
	}
	if flags.Version != "" && !i.usedVersion && len(i.loaded) == 1 && !i.loaded[0].Satisfies(flags.Version) {
		return fmt.Errorf("--version %s: the chart in %s is at %s", flags.Version, i.loaded[0].Path, i.loaded[0].Metadata.Version)
	}
	return nil
}
