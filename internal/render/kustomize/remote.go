package kustomize

import (
	"bytes"
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// fetchRemotes replaces each URL in a kustomization by a path, so that Kustomize fetches nothing itself: it knows
// neither the cache, nor --offline, nor --source.
func (b *Build) fetchRemotes(k *types.Kustomization, folder string) error {
	var entries []*string
	addAll := func(list []string) {
		for i := range list {
			entries = append(entries, &list[i])
		}
	}
	for _, list := range [][]string{k.Resources, k.Components, k.Generators, k.Transformers, k.Validators, k.Crds, k.Configurations} {
		addAll(list)
	}
	for _, patches := range [][]types.Patch{k.Patches, k.PatchesJson6902} { //nolint:staticcheck // deprecated, and still in use
		for i := range patches {
			entries = append(entries, &patches[i].Path)
		}
	}
	for i := range k.PatchesStrategicMerge { //nolint:staticcheck // deprecated, and still in use
		entries = append(entries, (*string)(&k.PatchesStrategicMerge[i])) //nolint:staticcheck
	}
	for i := range k.Replacements {
		entries = append(entries, &k.Replacements[i].Path)
	}
	for _, generator := range generatorsOf(k) {
		addAll(generator.FileSources)
		addAll(generator.EnvSources)
	}
	schema := k.OpenAPI["path"]
	for _, entry := range append(entries, &schema) {
		match := remoteEntry.FindStringSubmatch(*entry)
		if match == nil {
			if b.leavesBase(folder, *entry) {
				at := manifest.Source{File: b.shown(folder)}
				return install.Refuse(finding.KustomizeBuildFailed, at, "%s leads outside the remote base's repository", *entry)
			}
			continue
		}
		if address, _, _ := strings.Cut(match[2], "?"); b.NoRemoteBases != nil && isGitBase(match[2], address) {
			return b.NoRemoteBases(source.Redact(match[2]))
		}
		local, err := b.fetchEntry(match[2], folder)
		if err != nil {
			address := source.Redact(match[2])
			what := address + ", which kustomization " + b.shown(folder) + " includes"
			return install.CannotCheck(finding.SourceUnavailable, what, "%v", err).About(address)
		}
		*entry = match[1] + local
	}
	if schema != "" {
		k.OpenAPI["path"] = schema
	}
	return nil
}

// leavesBase keeps a rule that Kustomize applies only to what it has cloned itself. An entry of several lines is a patch.
func (b *Build) leavesBase(folder, entry string) bool {
	return !strings.Contains(entry, "\n") && slices.ContainsFunc(b.bases, func(base *source.Tree) bool {
		return base.Holds(folder) && !base.Holds(b.absolute) && !base.Holds(filepath.Join(folder, entry))
	})
}

func generatorsOf(k *types.Kustomization) []types.GeneratorArgs {
	var generators []types.GeneratorArgs
	for _, generator := range k.ConfigMapGenerator {
		generators = append(generators, generator.GeneratorArgs)
	}
	for _, generator := range k.SecretGenerator {
		generators = append(generators, generator.GeneratorArgs)
	}
	return generators
}

// remoteEntry matches what Kustomize would fetch, after a generator's KEY= if there is one.
var remoteEntry = regexp.MustCompile(`(?i)^([\w.-]+=)?((?:git::)?(?:(?:https?|ssh|file)://|github\.com[/:]|[a-z][\w-]*@)\S+)$`)

// isGitBase is false for what may be a file that is downloaded.
func isGitBase(entry, address string) bool {
	_, _, marked := splitGitURL(address)
	return !manifest.HasManifestExtension(address) && (marked || strings.Contains(entry, "ref=") || !strings.HasPrefix(address, "http"))
}

func (b *Build) fetchEntry(entry, folder string) (string, error) {
	address, query, _ := strings.Cut(entry, "?")
	parameters, _ := url.ParseQuery(query)
	revision := cmp.Or(parameters.Get("ref"), parameters.Get("version"))
	repository, within, marked := splitGitURL(address)
	if strings.HasPrefix(address, "http") && !marked && !parameters.Has("ref") {
		// As Kustomize does, try it as a file before it is taken for a repository.
		text, err := b.Env.Files.Fetcher.File(b.Env.Files.Ctx, entry, source.Access{})
		if err == nil && !bytes.HasPrefix(bytes.TrimSpace(text), []byte("<")) {
			return b.addVirtual(folder, path.Base(address), virtualFile{text: text, name: source.Redact(entry)}), nil
		}
		if err != nil && manifest.HasManifestExtension(address) {
			return "", err
		}
	}
	tree, err := b.Env.Files.Fetcher.Git(b.Env.Files.Ctx, repository, revision)
	if err != nil {
		return "", err
	}
	base, err := tree.Path(within)
	if err != nil {
		return "", err
	}
	if !slices.Contains(b.bases, tree) {
		b.bases = append(b.bases, tree)
	}
	return filepath.Rel(folder, install.RealPath(base))
}

var (
	gitHost       = regexp.MustCompile(`^(?:\w+://[^/]*/|[^/:]*[/:])`)
	repositoryEnd = regexp.MustCompile(`_git/[^/]+|\.git(?:/|$)|//`)
)

// splitGitURL parts a repository from the folder in it, as Kustomize's git.NewRepoSpecFromURL does: at a marker,
// or else after the owner and the name.
func splitGitURL(address string) (repository, within string, marked bool) {
	address = strings.TrimPrefix(address, "git::")
	host := gitHost.FindString(address)
	rest := address[len(host):]
	if strings.HasPrefix(strings.ToLower(host), "github.com") {
		host = "https://github.com/"
	}
	if marker := repositoryEnd.FindStringIndex(rest); marker != nil {
		return host + strings.TrimRight(rest[:marker[1]], "/"), strings.TrimLeft(rest[marker[1]:], "/"), true
	}
	segments := strings.Split(rest, "/")
	ownerAndName := min(2, len(segments))
	return host + path.Join(segments[:ownerAndName]...), path.Join(segments[ownerAndName:]...), false
}
