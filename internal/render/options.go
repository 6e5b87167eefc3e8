package render

import (
	"cmp"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/helmfile"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
	"github.com/willrun/willrun/internal/scrub"
)

// Options are the user's choices of how the inputs are read and installed.
type Options struct {
	// Namespace is the -n flag, or "" if it was not given.
	Namespace string
	Helm      helm.Options
	Helmfile  helmfile.Options
	// As is who installs the inputs. What an installer in the cluster sends for them has that installer's rights.
	As install.Identity
	// Applying says how Helm and kubectl apply the inputs.
	Applying install.Flags
	// Own, unless it is nil, has an entry for each input. Helm is then not used.
	Own []InputOptions
	// Shared, unless it is nil, spares the clusters of a fleet the renders that another has made.
	Shared *Shared
	// Revision, unless it is nil, spares a render the charts that are the same in another revision. Shared must then be nil.
	Revision *helm.Revision
	// Kept, unless it is nil, is shared with the renders of another revision.
	Kept *Kept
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
	// Alone keeps a resource that is named from being checked as its parents in the repository deliver it.
	Alone bool
	// Entries are the configuration's inputs for the cluster. Those parents are looked for there, if there are any.
	Entries []string
	// Stdin is read for the input "-", or for "-f -".
	Stdin io.Reader
	// ReadFile, unless it is nil, reads manifests, kustomizations and values files in place of os.ReadFile.
	ReadFile func(path string) ([]byte, error)

	// Scrubber, unless it is nil, is shown each object and value that is read or rendered.
	Scrubber *scrub.Scrubber
	// OnProgress, unless it is nil, is called before each application is rendered.
	OnProgress func(done, total int)

	// pipes keeps what can be read only once, for the copies of these options that each cluster of a fleet is rendered with.
	pipes map[string][]byte
}

// InputOptions are what a configuration says of one input.
type InputOptions struct {
	// Name is what reports call its plain objects.
	Name      string
	Namespace string
	Helm      helm.Options
	Helmfile  helmfile.Options
	Applying  install.Flags
}

// forInput returns the options with an input's own in their place.
func (o Options) forInput(index int, input string) InputOptions {
	if o.Own == nil {
		return InputOptions{Name: InputName(input), Namespace: o.Namespace, Helm: o.Helm, Helmfile: o.Helmfile, Applying: o.Applying}
	}
	own := o.Own[index]
	own.Name, own.Namespace = cmp.Or(own.Name, InputName(input)), cmp.Or(own.Namespace, o.Namespace)
	own.Applying, own.Helmfile = own.Applying.Over(o.Applying), o.Helmfile.Over(own.Helmfile)
	return own
}

// InputName is what reports call an input's plain objects.
func InputName(input string) string {
	switch {
	case input == "-":
		return manifest.StdinName
	case strings.Contains(input, "://"):
		return source.Redact(input)
	}
	return filepath.ToSlash(filepath.Clean(input))
}

// AddFlags defines every option but the namespace, which belongs to kubectl's flags.
// Options that have been through it can be given to Render more than once, though they read standard input.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	o.pipes = map[string][]byte{}
	flags.BoolVar(&o.Offline, "offline", false, "fetch nothing; what is neither local nor cached is a gap")
	flags.StringArrayVar(&o.Sources, "source", nil, "take a chart or a Git repository from a local folder, as `URL=DIR` (repeatable)")
	flags.StringVar(&o.Destination, "destination", "",
		"the `name` or server by which Argo CD knows the cluster, where Applications go to several")
	flags.BoolVar(&o.Alone, "alone", false, "check an application's file as it is written, without its parents in the repository")

	o.Helm.AddFlags(flags)
	o.Helmfile.AddFlags(flags)
	o.Applying.AddFlags(flags)
}
