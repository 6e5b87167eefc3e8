// Package v1 has the types of the JSON reports, which scripts rely on: a field is only ever added.
// docs/reference/reports.md describes them.
// Each is made from a result that has been scrubbed, and holds nothing that is not written.
package v1

import "github.com/willrun/willrun/internal/finding"

// SchemaVersion is in every report.
const SchemaVersion = 1

// Report is what check, why and wait write.
type Report struct {
	SchemaVersion int       `json:"schemaVersion"`
	Clusters      []Cluster `json:"clusters"`
}

// Cluster is the result for one cluster.
type Cluster struct {
	Name              string          `json:"name"`
	Verdict           finding.Verdict `json:"verdict"`
	KubernetesVersion string          `json:"kubernetesVersion,omitempty"`
	NodeCount         int             `json:"nodeCount"`
	Changes           *Changes        `json:"changes,omitempty"`
	Workloads         []Workload      `json:"workloads"`
	Findings          []Finding       `json:"findings"`
	Gaps              []Gap           `json:"gaps"`
	Removals          []Removal       `json:"removals,omitempty"`
	Outcomes          []Outcome       `json:"outcomes,omitempty"`
	Notes             []string        `json:"notes,omitempty"`
	Observed          bool            `json:"observed,omitempty"`
	Applications      []Application   `json:"applications,omitempty"`
	Pools             []Pool          `json:"pools,omitempty"`
	Error             string          `json:"error,omitempty"`
}

// Workload is something that makes pods, or a bare Pod.
type Workload struct {
	Object
	Verdict         finding.Verdict `json:"verdict"`
	Wanted          int             `json:"wanted"`
	Placed          int             `json:"placed"`
	Nodes           []string        `json:"nodes"`
	MissedNodes     []string        `json:"missedNodes"`
	AwaitingNodes   int             `json:"awaitingNodes,omitempty"`
	NodePools       []string        `json:"nodePools,omitempty"`
	MissedNodePools []string        `json:"missedNodePools,omitempty"`
	Ready           *int            `json:"ready,omitempty"`
	State           finding.State   `json:"state,omitempty"`
	CreatedBy       string          `json:"createdBy,omitempty"`
	PodGroups       []PodGroup      `json:"podGroups,omitempty"`
	Application     string          `json:"application,omitempty"`
}

// PodGroup is a set of like pods that one part of a custom resource describes.
type PodGroup struct {
	Field  string        `json:"field"`
	Basis  finding.Basis `json:"basis"`
	Wanted int           `json:"wanted"`
	Placed int           `json:"placed"`
}

// Finding is one thing that stands, or may stand, in an object's way.
type Finding struct {
	Code          finding.Code     `json:"code"`
	Severity      finding.Severity `json:"severity"`
	Stage         finding.Stage    `json:"stage"`
	Object        Object           `json:"object,omitzero"`
	Message       string           `json:"message"`
	Advice        string           `json:"advice"`
	Field         string           `json:"field,omitempty"`
	Value         string           `json:"value,omitempty"`
	Missing       Reference        `json:"missing,omitzero"`
	Constraint    Object           `json:"constraint,omitzero"`
	PolicyRule    string           `json:"policyRule,omitempty"`
	Fix           string           `json:"fix,omitempty"`
	CreatedBy     string           `json:"createdBy,omitempty"`
	Rule          string           `json:"rule,omitempty"`
	Nodes         []string         `json:"nodes,omitempty"`
	Reasons       []NodeReasons    `json:"reasons,omitempty"`
	Location      Location         `json:"location,omitzero"`
	Application   string           `json:"application,omitempty"`
	Fingerprint   string           `json:"fingerprint,omitempty"`
	Suppressed    Suppression      `json:"suppressed,omitzero"`
	Pods          []string         `json:"pods,omitempty"`
	Evidence      []string         `json:"evidence,omitempty"`
	Log           []string         `json:"log,omitempty"`
	LogLeftOut    string           `json:"logLeftOut,omitempty"`
	Effects       []string         `json:"effects,omitempty"`
	CausedBy      Object           `json:"causedBy,omitzero"`
	MayClear      string           `json:"mayClear,omitempty"`
	AtNextRestart bool             `json:"atNextRestart,omitempty"`
}

// Gap is something that could not be checked.
type Gap struct {
	Code        finding.Code `json:"code"`
	Subject     Object       `json:"subject"`
	What        string       `json:"what"`
	Why         string       `json:"why"`
	Blocking    bool         `json:"blocking"`
	Location    Location     `json:"location,omitzero"`
	Application string       `json:"application,omitempty"`
	Suppressed  Suppression  `json:"suppressed,omitzero"`
}

// Object names an object.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Reference names an object, or one key of its data.
type Reference struct {
	Object
	Key string `json:"key,omitempty"`
}

// Location is a place in a file.
type Location struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
}

// NodeReasons are the reasons for which some nodes do not take a pod.
type NodeReasons struct {
	Nodes   []string `json:"nodes"`
	Reasons []string `json:"reasons"`
}

// Suppression says why a finding or a gap leaves the exit code alone.
type Suppression struct {
	By       finding.Suppressor `json:"by"`
	Reason   string             `json:"reason,omitempty"`
	Expires  string             `json:"expires,omitempty"`
	Location Location           `json:"location,omitzero"`
}

// Removal is an object of the cluster that the install deletes.
type Removal struct {
	Object      Object               `json:"object"`
	Application string               `json:"application,omitempty"`
	Cause       finding.RemovalCause `json:"cause"`
	Recreated   bool                 `json:"recreated,omitempty"`
	With        Object               `json:"with,omitzero"`
	Presumed    bool                 `json:"presumed,omitempty"`
}

// Outcome says how far an add-on is with its work.
type Outcome struct {
	Object      Object   `json:"object"`
	Description string   `json:"description"`
	Total       int      `json:"total"`
	Missing     []string `json:"missing"`
	Unknown     string   `json:"unknown,omitempty"`
}

// Application is what is installed as one.
type Application struct {
	Name    string          `json:"name"`
	Verdict finding.Verdict `json:"verdict"`
}

// Pool is a group of nodes that are made alike.
type Pool struct {
	Name  string   `json:"name"`
	Nodes []string `json:"nodes"`
}
