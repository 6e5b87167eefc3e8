package cli

import (
	"io"
	"os"
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/scrub"
)

// newScrubber returns the one scrubber of a run. Standard error writes through it, and each result is written from the copy
// that scrub.Value makes of it.
func newScrubber(arguments []string) *scrub.Scrubber {
	scrubber := scrub.New()
	scrubber.LearnArguments(arguments)
	for _, entry := range finding.Catalogue() {
		scrubber.Public(string(entry.Code))
	}
	for kind := range kube.Scheme.AllKnownTypes() {
		scrubber.Public(kind.Kind)
	}
	return scrubber
}

// unscrubbed returns the file behind standard error, to ask whether it is a terminal or to hand it to the user's own command.
func unscrubbed(w io.Writer) io.Writer {
	if scrubbing, wraps := w.(scrub.Writer); wraps {
		return scrubbing.To
	}
	return w
}

func inPipeline() bool {
	return slices.ContainsFunc([]string{"CI", "TF_BUILD", "JENKINS_URL", "TEAMCITY_VERSION"}, func(name string) bool {
		return os.Getenv(name) != "" && os.Getenv(name) != "false"
	})
}
