package kustomize

import (
	"cmp"
	"errors"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
)

// confined gives a refusal the namespace of the objects that were not built.
func (b *Build) confined(err error) error {
	if refused := (*install.Refusal)(nil); errors.As(err, &refused) {
		refused.Namespace = b.namespace
	}
	return err
}

// explain keeps the end of Kustomize's error, which repeats itself for each level of bases.
func (b *Build) explain(err error) *install.Refusal {
	name := b.shown(b.absolute)
	message := prose.OneLine(err.Error())
	if strings.Contains(message, "external plugins disabled") && !b.ForFlux {
		const why = "it needs a plugin, and willrun runs none; pipe in what `kustomize build` gives"
		return install.CannotCheck(finding.NotRendered, "kustomization "+name, why).About(name)
	}
	const level = "accumulating resources: "
	if last := strings.LastIndex(message, level); last >= 0 {
		message = message[last+len(level):]
	}
	if _, cause, found := strings.Cut(message, "must resolve to a file': "); found {
		message = cause
	}
	for _, aside := range []string{": must build at directory", " : lstat ", ": got file '"} {
		message, _, _ = strings.Cut(message, aside)
	}
	message = strings.NewReplacer("accumulation err='", "", "evalsymlink failure on", "there is no file or folder").Replace(message)
	for _, tree := range b.bases {
		message = tree.ShowIn(message)
	}
	if b.Tree != nil {
		message = b.Tree.ShowIn(message)
	}
	message = strings.ReplaceAll(message, b.absolute, b.Folder)
	var at manifest.Source
	if file := FileIn(b.absolute); file != "" || b.Tree == nil {
		at.File = b.shown(cmp.Or(file, b.absolute))
	}
	cause := withoutDumps(message)
	refused := install.Refuse(finding.KustomizeBuildFailed, at, "kustomization %s does not build: %s", name, cause)
	refused.Cause = cause
	return refused
}

// withoutDumps cuts a message where Kustomize starts to print a whole object or patch, which may be a Secret.
func withoutDumps(message string) string {
	if before, _, found := strings.Cut(message, "literal sources ["); found {
		return before + "one of a generator's literals is not KEY=VALUE"
	}
	if before, _, found := strings.Cut(message, "]: line ["); found {
		return before + "]: a line is not UTF-8"
	}
	for _, start := range []string{"map[", `{"`, "{{", "apiVersion:", "[patch:"} {
		if before, _, found := strings.Cut(message, start); found {
			message = before + "..."
		}
	}
	return helm.QuotedOutput.ReplaceAllString(message, "...")
}
