package kyverno

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// phase is when a rule acts.
type phase int

const (
	mutating phase = iota
	validating
	// generating rules act once the object is stored.
	generating
)

// Action is what follows from a violation, in the words of an audit.
type Action string

// The actions.
const (
	Deny   Action = "deny"
	Warn   Action = "warn"
	DryRun Action = "dryrun"
)

// heldPolicy is one policy of any kind.
type heldPolicy struct {
	name   finding.Object
	source kube.Object
	// classic marks a ClusterPolicy or Policy, as against a CEL kind.
	classic bool
	// inBackgroundOnly marks a policy that no request is put to.
	inBackgroundOnly bool
	// generated marks one from which Kyverno has made an admission policy of Kubernetes, which acts in its place.
	generated bool
	// conditions are those of its own webhook.
	conditions []registrationv1.MatchCondition
	rules      []*rule
	// documents are what the command is given, by phase. One is nil if the command has nothing to evaluate.
	documents [generating]*document
}

// key names a policy as exceptions and reports do.
func (p *heldPolicy) key() string {
	if p.name.Namespace == "" {
		return p.name.Name
	}
	return p.name.Namespace + "/" + p.name.Name
}

// rule is one of a classic policy's, or all of a CEL policy.
type rule struct {
	policy *heldPolicy
	// name is "" for a CEL policy.
	name  string
	phase phase
	// isAbout is true of every kind that it can match.
	isAbout func(kind schema.GroupKind, resource string) bool
	matches func(*request) match
	action  func(*request) Action
	needs
	// probed means that it has an obstacle, and that the command is given a rule that fails wherever this one applies.
	probed bool
	// makesHarmless marks a generating rule whose objects can refuse nothing.
	makesHarmless bool
	// allowsExisting means that an update may go on violating it.
	allowsExisting bool
}

func (r *rule) String() string {
	if r.name == "" {
		return r.policy.name.String()
	}
	return fmt.Sprintf("%s (rule %s)", r.policy.name, r.name)
}

// reportedAs returns the names that the command gives the rule: Kyverno's getAutogenRuleName, the longest first.
func reportedAs(name string) []string {
	const longest = 63
	names := []string{"autogen-cronjob-" + name, "autogen-" + name}
	for i, generated := range names {
		names[i] = generated[:min(len(generated), longest)]
	}
	return append(names, name)
}

func (r *rule) gave(o ruleResult) bool {
	return r.name == "" || slices.Contains(reportedAs(r.name), o.Rule)
}

// document is a policy or an exception as the command reads it.
type document struct {
	// id tells apart what the command cannot, or must not, be given twice.
	id     documentID
	text   []byte
	digest [sha256.Size]byte
}

type documentID struct {
	classic bool
	key     string
}

func newDocument(source kube.Object, id documentID, annotations map[string]string, spec map[string]any) *document {
	kind := source.GetObjectKind().GroupVersionKind()
	metadata := map[string]any{"name": source.GetName()}
	if isNamespaced(kind.Kind) {
		metadata["namespace"] = namespaceOf(source)
	}
	if len(annotations) > 0 {
		metadata["annotations"] = annotations
	}
	text := encode(map[string]any{"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind, "metadata": metadata, "spec": spec})
	return &document{id: id, text: text, digest: sha256.Sum256(text)}
}

func namespaceOf(source kube.Object) string {
	switch {
	case !isNamespaced(kube.KindOf(source).Kind):
		return ""
	case source.GetNamespace() == "":
		return "default"
	}
	return source.GetNamespace()
}

// newPolicy reads a policy. One that cannot be read has a single rule, which matches everything and has an obstacle.
func newPolicy(source kube.Object, policyContext policyContext) *heldPolicy {
	kind := kube.KindOf(source)
	p := &heldPolicy{
		name:   finding.Object{Kind: kind.Kind, Namespace: namespaceOf(source), Name: source.GetName()},
		source: source, classic: kind.Group == classicGroup,
	}
	read := p.readCEL
	if p.classic {
		read = p.readClassic
	}
	if err := read(encode(source), policyContext); err != nil {
		why := "it cannot be read: " + err.Error()
		if wrong := (*json.UnmarshalTypeError)(nil); errors.As(err, &wrong) {
			why = fmt.Sprintf("it cannot be read: %s is of the wrong type, %s", strings.ToLower(wrong.Field), wrong.Value)
		}
		p.documents = [generating]*document{}
		p.rules = []*rule{{
			policy: p, phase: validating, needs: needs{obstacle: why},
			isAbout: func(schema.GroupKind, string) bool { return true },
			matches: func(*request) match { return perhaps }, action: always(Deny),
		}}
	}
	return p
}

func always(action Action) func(*request) Action { return func(*request) Action { return action } }

// encode is for what was decoded from JSON, or is made of plain values, and so cannot fail.
func encode(value any) []byte {
	text, _ := json.Marshal(value)
	return text
}

// refusingKinds finds, in a generating rule, a kind or a resource whose objects can refuse a pod.
var refusingKinds = regexp.MustCompile(`(?i)\b(ResourceQuota|LimitRange)s?\b|"kind":"(Policy|ClusterPolicy|\w*ValidatingPolicy)"`)
