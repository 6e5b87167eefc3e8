package helmfile

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

// state is one helmfile, as `helmfile build` prints it: with its bases, templates and environment applied.
type state struct {
	Releases           []*release     `json:"releases"`
	Defaults           settings       `json:"helmDefaults"`
	Repositories       []repository   `json:"repositories"`
	Hooks              []hook         `json:"hooks"`
	MissingFileHandler string         `json:"missingFileHandler"`
	Values             map[string]any `json:"renderedvalues"`
	Environments       map[string]struct {
		Secrets []any `json:"secrets"`
	} `json:"environments"`

	// file is absolute.
	file    string
	written written
}

// settings are what a release has, or else takes from helmDefaults.
type settings struct {
	CreateNamespace       *bool    `json:"createNamespace"`
	Wait                  *bool    `json:"wait"`
	Atomic                *bool    `json:"atomic"`
	Force                 *bool    `json:"force"`
	ForceConflicts        *bool    `json:"forceConflicts"`
	TakeOwnership         *bool    `json:"takeOwnership"`
	ReuseValues           *bool    `json:"reuseValues"`
	Devel                 *bool    `json:"devel"`
	SkipCRDs              *bool    `json:"skipCRDs"`
	SkipSchemaValidation  *bool    `json:"skipSchemaValidation"`
	InsecureSkipTLSVerify bool     `json:"insecureSkipTLSVerify"`
	PlainHTTP             bool     `json:"plainHttp"`
	HistoryMax            *int     `json:"historyMax"`
	PostRenderer          string   `json:"postRenderer"`
	Args                  []string `json:"args"`
	SyncArgs              []string `json:"syncArgs"`
}

type release struct {
	settings
	Name        string   `json:"name"`
	Namespace   string   `json:"namespace"`
	KubeContext string   `json:"kubeContext"`
	Chart       string   `json:"chart"`
	Directory   string   `json:"directory"`
	Version     string   `json:"version"`
	Installed   *bool    `json:"installed"`
	Condition   string   `json:"condition"`
	Needs       []string `json:"needs"`
	Hooks       []hook   `json:"hooks"`

	// Values and Secrets hold paths and mappings.
	Values             []any        `json:"values"`
	Secrets            []any        `json:"secrets"`
	Set                []assignment `json:"set"`
	SetString          []assignment `json:"setString"`
	Env                []assignment `json:"env"`
	ValuesPathPrefix   string       `json:"valuesPathPrefix"`
	MissingFileHandler string       `json:"missingFileHandler"`

	JSONPatches           []any  `json:"jsonPatches"`
	StrategicMergePatches []any  `json:"strategicMergePatches"`
	Transformers          []any  `json:"transformers"`
	Dependencies          []any  `json:"dependencies"`
	ForceNamespace        string `json:"forceNamespace"`

	state *state
	// embedded has a mapping for each of Values that exists, if some of them need helmfile.
	embedded []any
}

type assignment struct {
	Name   string   `json:"name"`
	Value  string   `json:"value"`
	File   string   `json:"file"`
	Values []string `json:"values"`
}

type repository struct {
	Name            string `json:"name"`
	URL             string `json:"url"`
	OCI             bool   `json:"oci"`
	Username        string `json:"username"`
	Password        string `json:"password"`
	CAFile          string `json:"caFile"`
	CertFile        string `json:"certFile"`
	KeyFile         string `json:"keyFile"`
	SkipTLSVerify   bool   `json:"skipTLSVerify"`
	PlainHTTP       bool   `json:"plainHttp"`
	PassCredentials bool   `json:"passCredentials"`
}

type hook struct {
	Events  []string `json:"events"`
	Command string   `json:"command"`
}

func sourceNamed(path string) finding.Object { return finding.SourceNamed(filepath.ToSlash(path)) }

func (s *state) hasEnvironmentSecrets() bool { return holdsStandIn(s.Values) }

// path finds a file that the state names.
func (s *state) path(name string) string {
	if filepath.IsAbs(name) || name == "" {
		return name
	}
	return filepath.Join(filepath.Dir(s.written.file), name)
}

// id is the form in which helmfile prints needs.
func (r *release) id() string {
	if r.KubeContext != "" {
		return r.KubeContext + "/" + r.Namespace + "/" + r.Name
	}
	return strings.TrimPrefix(r.Namespace+"/"+r.Name, "/")
}

func (r *release) isInstalled() bool { return r.Installed == nil || *r.Installed }

func (r *release) isEnabled() bool {
	enabled, _ := values.PathOf(strings.Split(r.Condition, ".")...).In(r.state.Values)
	return r.Condition == "" || enabled == true
}

// inOrder returns the enabled releases in the order of `helmfile sync`: first those to uninstall, then each after those that it
// needs. If isPart is set, a selector may have left a need out. The refusal is that of a need which cannot be met.
func (s *state) inOrder(isPart bool) (ordered []*release, refused *install.Refusal) {
	pending, defined := map[string]bool{}, map[string]bool{}
	var waiting []*release
	for _, one := range s.Releases {
		switch defined[one.id()] = true; {
		case !one.isEnabled():
		case one.isInstalled():
			pending[one.id()], waiting = true, append(waiting, one)
		default:
			ordered = append(ordered, one)
		}
	}
	refuse := func(one *release, format string, args ...any) {
		refused = cmp.Or(refused, install.Refuse(finding.InstallerSpecInvalid, one.locate("needs"), format, args...))
	}
	for _, one := range waiting {
		for _, need := range one.Needs {
			if !defined[need] && !isPart {
				refuse(one, "release %s needs %s, which this helmfile does not define", one.Name, need)
			}
		}
	}
	isHeld := func(one *release) bool {
		return slices.ContainsFunc(one.Needs, func(need string) bool { return pending[need] })
	}
	for len(waiting) > 0 {
		ready := slices.DeleteFunc(slices.Clone(waiting), isHeld)
		if len(ready) == 0 {
			refuse(waiting[0], "the needs of release %s lead into a cycle", waiting[0].Name)
			ready = []*release{waiting[0]}
		}
		for _, one := range ready {
			delete(pending, one.id())
		}
		ordered = append(ordered, ready...)
		waiting = slices.DeleteFunc(waiting, func(one *release) bool { return !pending[one.id()] })
	}
	return ordered, refused
}
