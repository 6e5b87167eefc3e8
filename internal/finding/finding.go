// Package finding holds what willrun has to say: findings, gaps and verdicts, and the catalogue of codes.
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
	Connect  Stage = "connect"
	Run      Stage = "run"
)

// Stages lists the stages in order.
var Stages = []Stage{Render, Apply, Create, Schedule, Start, Connect, Run}

// Object names what the user wrote: the Deployment, not its ReplicaSet.
type Object struct {
	Kind      string
	Namespace string
	Name      string
}

func (o Object) String() string {
	if o.Namespace == "" {
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// Reference names an object, or one key of its data.
type Reference struct {
	Object Object
	Key    string
}

// Location is a place in a user's file or a chart's template. A manifest.Source converts to it.
type Location struct {
	File string
	Line int
}

// Finding is one thing that stands, or may stand, in an object's way.
type Finding struct {
	Code     Code
	Severity Severity
	Stage    Stage
	Object   Object
	Message  string
	// Advice is what to do. Where it is left empty, the report takes the catalogue's.
	Advice string
	// Field is the path of the field at fault, in the object that the user wrote.
	Field string
	// Value is the dotted path of the Helm value at fault, as --set takes it.
	Value string
	// Missing is what is referred to and does not exist, or may not.
	Missing Reference
	// Constraint is the Gatekeeper constraint or Kyverno policy that is violated, or the nearest of OpenShift's.
	Constraint Object
	// PolicyRule is the rule of a Kyverno policy.
	PolicyRule string
	// PodMetadata is the remedy that a profile names.
	PodMetadata *PodMetadata
	// Fix says in a line what `willrun fix` would try. It is not proved yet.
	Fix string
	// FixOn is the cluster that `willrun fix` must be told, in a report on several.
	FixOn string
	// CreatedBy names the operator that will make the object, which is in no manifest.
	CreatedBy string
	// Rule names the rule of a profile that the finding rests on, as PROFILE/RULE.
	Rule string
	// Nodes are those on which this cause holds.
	Nodes []string
	// Reasons gives every reason of every node that was considered.
	Reasons  []NodeReasons
	Location Location
	// Application names one of the cluster's Applications. It is empty for what is about the cluster itself.
	Application string
	// Fingerprint is the same for the same cause in the same object, on any cluster and at any line.
	Fingerprint string
	Suppressed  Suppression
	Facts
	Observation
}

// Observation is what a finding about something that is installed has besides.
type Observation struct {
	// Pods are those in which it was seen.
	Pods []string
	// Evidence is what the cluster itself has said, and Log the last lines that a container wrote.
	Evidence []string
	Log      []string
	// TerminalLog takes the place of Log where the pod was given values that could not be read, and so cannot be hidden.
	// Only a terminal gets it. LogLeftOut then tells every other reader why.
	TerminalLog []string
	LogLeftOut  string
	// Effects are what follows from this cause, and goes away with it.
	Effects []string
	// CausedBy is another object whose failure this finding follows from. That one's Effects tell of it.
	CausedBy Object
	// MayClear says how it may end with nobody's help. It is empty if it will not.
	MayClear string
	// AtNextRestart marks what does not hold for the pods that run, but will for those that replace them.
	AtNextRestart bool
}

// NodeReasons are the reasons for which some nodes do not take a pod.
type NodeReasons struct {
	Nodes   []string
	Reasons []string
}

// IsError reports whether it will fail.
func (f Finding) IsError() bool { return f.Severity == Error }

// HasError reports whether any of the findings will fail.
func HasError(findings []Finding) bool { return slices.ContainsFunc(findings, Finding.IsError) }
