package kustomize

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// Builds keeps the last result of each build, for the other passes over the inputs and for another revision of them.
//
// Kustomize learns all that it knows through two methods of its file system. So a build that gives the same answers to the
// same questions has the same result, and only those need asking again. It is not safe for concurrent use.
type Builds map[string]keptBuild

type keptBuild struct {
	dialogue  []exchange
	resources []builtResource
}

// question has a path from the build's folder, since each revision has that in another place.
type question struct {
	path  string
	reads bool
}

type exchange struct {
	question
	answer [sha256.Size]byte
}

// answer holds what CleanedAbs or ReadFile has returned.
type answer struct {
	folder filesys.ConfirmedDir
	name   string
	text   []byte
	err    error
}

// recorder is a file system that notes what it is asked.
type recorder struct {
	filesys.FileSystem
	root     string
	dialogue []exchange
	// early are the answers from a replay that has failed. Reading may render a chart or add a finding, so it is not done twice.
	early map[question][]answer
}

func (r *recorder) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	got := r.ask(path, false)
	return got.folder, got.name, got.err
}

func (r *recorder) ReadFile(path string) ([]byte, error) {
	got := r.ask(path, true)
	return got.text, got.err
}

func (r *recorder) ask(path string, reads bool) (got answer) {
	asked := question{r.fromRoot(path), reads}
	switch early := r.early[asked]; {
	case len(early) > 0:
		got, r.early[asked] = early[0], early[1:]
	case reads:
		got.text, got.err = r.FileSystem.ReadFile(path)
	default:
		got.folder, got.name, got.err = r.FileSystem.CleanedAbs(path)
	}
	told := fmt.Appendf(nil, "%q %q %t %s", r.fromRoot(string(got.folder)), got.name, got.err != nil, got.text)
	r.dialogue = append(r.dialogue, exchange{asked, sha256.Sum256(told)})
	return got
}

func (r *recorder) fromRoot(path string) string {
	if relative, err := filepath.Rel(r.root, path); err == nil {
		return relative
	}
	return path
}

// replay reports whether the answers are those of another build. It stops at the first that is not, so it asks nothing that
// Kustomize would not.
func (r *recorder) replay(dialogue []exchange) bool {
	early := map[question][]answer{}
	differs := slices.ContainsFunc(dialogue, func(was exchange) bool {
		path := was.path
		if !filepath.IsAbs(path) {
			path = filepath.Join(r.root, path)
		}
		early[was.question] = append(early[was.question], r.ask(path, was.reads))
		return r.dialogue[len(r.dialogue)-1] != was
	})
	r.dialogue, r.early = nil, early
	return !differs
}

// run is Kustomize's build, unless its result is kept.
func (kept Builds) run(key string, files *recorder, build func() ([]builtResource, error)) ([]builtResource, error) {
	if last, isKept := kept[key]; isKept && files.replay(last.dialogue) {
		return last.resources, nil
	}
	resources, err := build()
	if err == nil && kept != nil {
		kept[key] = keptBuild{files.dialogue, resources}
	}
	return resources, err
}
