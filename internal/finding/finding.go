// Package finding holds what willrun has to say: findings, gaps and verdicts, and the catalogue of codes.
// Its types are the JSON contract, so a field is only ever added.
package finding

import "slices"

// Severity says how sure and how bad a finding is.
type Severity string

const (
	// Error means that it will fail.
	Error Severity = "error"
	// Warning means that it may fail, or runs on less than was meant.
	Warning Severity = "warning"
	// Info is worth knowing and needs no action.
	Info Severity = "info"
)

// Stage is a step on the way from a user's file to a running pod.
type Stage string

// The stages, in the order in which they happen.
const (
	Render   Stage = "render"
	Apply    Stage = "apply"
	Create   Stage = "create"
	Schedule Stage = "schedule"
	Start    Stage = "start"
	Run      Stage = "run"
)

// Stages lists the stages in order.
var Stages = []Stage{Render, Apply, Create, Schedule, Start, Run}

// Object names what the user wrote: the Deployment, not its ReplicaSet.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (o Object) String() string {
	if o.Namespace == "" {
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// Location is a place in a user's file or a chart's template. A manifest.Source converts to it.
type Location struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
}

// Finding is one thing that stands, or may stand, in an object's way.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	Stage    Stage    `json:"stage"`
	Object   Object   `json:"object,omitzero"`
	Message  string   `json:"message"`
	// Advice is what to do. Where it is left empty, the report takes the catalogue's.
	Advice string `json:"advice"`
	// Field is the path of the field at fault, in the object that the user wrote.
	Field string `json:"field,omitempty"`
	// Value is the dotted path of the Helm value at fault, as --set takes it.
	Value string `json:"value,omitempty"`
	// Constraint is the Gatekeeper constraint or Kyverno policy that is violated, or the nearest of OpenShift's.
	Constraint Object `json:"constraint,omitzero"`
	// PolicyRule is the rule of a Kyverno policy.
	PolicyRule string `json:"policyRule,omitempty"`
	// Controls are the checks of Pod Security that fail within that rule, with commas between them.
	Controls string `json:"-"`
	// Enforced is the level of Pod Security that refuses the pods, which may be a platform's default.
	Enforced string `json:"-"`
	// Platforms are the nodes' that an image is built for, as OS/ARCHITECTURE.
	Platforms []string `json:"-"`
	// PodMetadata is the cure that a profile names.
	PodMetadata *PodMetadata `json:"-"`
	// Fix says in a line what `willrun fix` would try. It is not proved yet.
	Fix string `json:"fix,omitempty"`
	// FixOn is the cluster that `willrun fix` must be told, in a report on several.
	FixOn string `json:"-"`
	// CreatedBy names the operator that will make the object, which is in no manifest.
	CreatedBy string `json:"createdBy,omitempty"`
	// Rule names the rule of a profile that the finding rests on, as PROFILE/RULE.
	Rule string `json:"rule,omitempty"`
	// Nodes are those on which this cause holds.
	Nodes []string `json:"nodes,omitempty"`
	// Reasons gives every reason of every node that was considered.
	Reasons  []NodeReasons `json:"reasons,omitempty"`
	Location Location      `json:"location,omitzero"`
	// Application names one of the cluster's Applications. It is empty for what is about the cluster itself.
	Application string `json:"application,omitempty"`
	// Fingerprint is the same for the same cause in the same object, on any cluster and at any line.
	Fingerprint string      `json:"fingerprint,omitempty"`
	Suppressed  Suppression `json:"suppressed,omitzero"`
	Observation
}

// Observation is what a finding about something that is installed has besides.
type Observation struct {
	// Pods are those in which it was seen.
	Pods []string `json:"pods,omitempty"`
	// Evidence is what the cluster itself has said, and Log the last lines that a container wrote.
	Evidence []string `json:"evidence,omitempty"`
	Log      []string `json:"log,omitempty"`
	// TerminalLog takes the place of Log where the pod was given values that could not be read, and so cannot be hidden.
	// Only a terminal gets it. LogLeftOut then tells every other reader why.
	TerminalLog []string `json:"-"`
	LogLeftOut  string   `json:"logLeftOut,omitempty"`
	// Effects are what follows from this cause, and goes away with it.
	Effects []string `json:"effects,omitempty"`
	// CausedBy is another object whose failure this finding follows from. That one's Effects tell of it.
	CausedBy Object `json:"causedBy,omitzero"`
	// MayClear says how it may end with nobody's help. It is empty if it will not.
	MayClear string `json:"mayClear,omitempty"`
	// AtNextRestart marks what does not hold for the pods that run, but will for those that replace them.
	AtNextRestart bool `json:"atNextRestart,omitempty"`
}

// NodeReasons are the reasons for which some nodes do not take a pod.
type NodeReasons struct {
	Nodes   []string `json:"nodes"`
	Reasons []string `json:"reasons"`
}

// IsError reports whether it will fail.
func (f Finding) IsError() bool { return f.Severity == Error }

// HasError reports whether any of the findings will fail.
func HasError(findings []Finding) bool { return slices.ContainsFunc(findings, Finding.IsError) }
