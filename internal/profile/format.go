// Package profile knows what no manifest shows: the pods that an operator will make, and a platform's own rules.
// The knowledge is data, YAML files with CEL expressions, which docs/reference/writing-profiles.md describes.
package profile

import (
	"regexp"

	"github.com/Masterminds/semver/v3"
)

// APIVersion changes only when an older willrun would misread a profile.
const APIVersion = "profile.willrun/v1"

// The kinds of profile.
const (
	OperatorKind = "Operator"
	PlatformKind = "Platform"
	AddonKind    = "Addon"
	InjectorKind = "Injector"
)

// Header starts every profile. The tags of the format's types are also the source of its JSON schema.
type Header struct {
	APIVersion string            `yaml:"apiVersion" required:"" doc:"The version of this format."`
	Kind       string            `yaml:"kind" required:"" doc:"What the profile describes."`
	Name       string            `yaml:"name" required:"" doc:"Lower-case letters, digits, dots and dashes. A profile of your own replaces the built-in one of its name."`
	Summary    string            `yaml:"summary" required:"" doc:"One line on what the profile knows."`
	Sources    map[string]string `yaml:"sources" required:"" doc:"Where the facts come from, by the keys that the source fields name."`
	Reads      Reads             `yaml:"reads" doc:"What a snapshot must keep for this profile."`

	// File is where it was read from, and Text what stood there.
	File string `yaml:"-"`
	Text []byte `yaml:"-"`
}

// Reads are patterns with * as in a shell.
type Reads struct {
	Kinds       []string            `yaml:"kinds" doc:"Kinds, as KIND.GROUP. An input with such an object is judged by the operator that the cluster runs."`
	Env         []string            `yaml:"env" doc:"Environment variables whose values are needed."`
	ConfigMaps  []string            `yaml:"configMaps" doc:"ConfigMaps whose data is needed. An input with one is judged by the operator that the cluster runs."`
	Flags       []string            `yaml:"flags" doc:"Flags and bare arguments of the operator's pods that are needed, besides the flags that an expression spells out."`
	Annotations []string            `yaml:"annotations" doc:"Annotations that are needed, besides those whose whole key an expression spells out."`
	Fields      map[string][]string `yaml:"fields" doc:"For one of kinds, as KIND.GROUP or KIND.GROUP/NAME, the dotted paths that are needed; for one of configMaps, as ConfigMap/NAME, the keys. Without an entry, all are."`
	Excerpts    map[string][]string `yaml:"excerpts" doc:"For a YAML or JSON document in a ConfigMap, as NAME/KEY, the dotted paths that cluster.document needs."`
}

// Operator describes an add-on by the workload that runs it.
type Operator struct {
	Header    `yaml:",inline"`
	Detect    Detect              `yaml:"detect" required:"" doc:"How to recognise the add-on."`
	Versions  string              `yaml:"versions" doc:"The versions that the facts hold for, such as '>=1.2 <1.9'. For any other, errors become warnings."`
	Proved    string              `yaml:"proved" doc:"The version of the operator whose real pods were compared with the predicted ones."`
	ReadOnce  []ReadOnce          `yaml:"readOnce" doc:"ConfigMaps that the operator reads only when it starts."`
	UsesPages bool                `yaml:"usesPages" doc:"Its checks use cluster.pages, so --measure-pages runs them for the add-on that the cluster has."`
	Variables map[string]Template `yaml:"variables" doc:"Named values, each worked out when first used."`
	Settings  map[string]Setting  `yaml:"settings" doc:"Variables that the operator decodes from text. A workload that uses one that does not decode is never made."`
	Workloads []Workload          `yaml:"workloads" doc:"What the operator creates."`
	Checks    []Check             `yaml:"checks" doc:"Further findings about the add-on."`
	Remedies  []Remedy            `yaml:"remedies" doc:"What willrun fix changes in the add-on's container."`
	Outcome   *Outcome            `yaml:"outcome" doc:"What shows that the add-on does its work."`
	Wiring    `yaml:",inline"`
	Plain     `yaml:",inline"`

	versions *semver.Constraints
}

// Detect picks a container of a workload.
type Detect struct {
	Kinds      []string `yaml:"kinds" enum:"Deployment,DaemonSet,StatefulSet,Job,CronJob,Pod" doc:"The kinds of workload that may run it. The default is the first three."`
	Image      string   `yaml:"image" required:"" doc:"A regular expression for the last part of the image's name, without the tag. It must match whole."`
	Repository string   `yaml:"repository" doc:"Text that the image's whole name must contain."`
	Argument   Words    `yaml:"argument" doc:"Words of which one must be in the container's command or arguments. A * is any text."`
	When       Template `yaml:"when" is:"boolean" doc:"A further condition."`
	Version    Template `yaml:"version" is:"string" doc:"The version, if it is neither the image's tag nor the label app.kubernetes.io/version."`

	image *regexp.Regexp
}

// ReadOnce is a ConfigMap in the operator's namespace.
type ReadOnce struct {
	ConfigMap string `yaml:"configMap" required:"" doc:"Its name."`
	Source    string `yaml:"source" required:"" doc:"A key of sources."`
}

// Setting is text that the operator decodes.
type Setting struct {
	Text    Template `yaml:"text" required:"" is:"string" doc:"The text. Empty text gives null."`
	As      string   `yaml:"as" required:"" enum:"affinity,pairs,podSecurityContext,quantity,securityContext,stringMap,tolerations,volumeMounts,volumes" doc:"What it must decode to: JSON of a Kubernetes type, a quantity, or pairs as in k=v,k=v."`
	Written Template `yaml:"written" required:"" is:"string" doc:"Where it is written, in words."`
	Value   Template `yaml:"value" is:"string" doc:"The Helm value that fills it."`
	Source  string   `yaml:"source" required:"" doc:"A key of sources."`
}

// Workload is something that the operator creates.
type Workload struct {
	ForEach   Template            `yaml:"forEach" is:"array" doc:"Make one for each item of this list, which is then the variable item."`
	Variables map[string]Template `yaml:"variables" doc:"Named values that may use item."`
	When      Template            `yaml:"when" is:"boolean" doc:"Whether it is made."`
	Owner     Template            `yaml:"owner" is:"object" doc:"The object that it is made for, if not the operator itself: a custom resource."`
	Doubt     Template            `yaml:"doubt" is:"string" doc:"If not empty, why it may not be made after all. Its errors are then warnings."`
	PerNode   *PerNode            `yaml:"perNode" doc:"Make the Job or Pod once for each node."`
	Object    Template            `yaml:"object" required:"" is:"object" doc:"The workload. Its kind, name and namespace must not depend on a setting."`
	Fields    []Field             `yaml:"fields" doc:"What drives each field, for the advice."`
	Source    string              `yaml:"source" required:"" doc:"A key of sources."`
}

// Pin is how a pod is tied to its node.
type Pin string

// The ways to pin a pod.
const (
	ByHostname Pin = "hostname"
	ByNodeName Pin = "nodeName"
	Unpinned   Pin = "none"
)

// PerNode says which nodes an operator means to cover.
type PerNode struct {
	When Template `yaml:"when" is:"boolean" doc:"Whether the variable node gets a pod."`
	Pin  Template `yaml:"pin" required:"" is:"string" doc:"hostname (a node selector for the node's name), nodeName, or none."`
}

// Field ties a field of a predicted workload to what the user can change.
type Field struct {
	Field  string   `yaml:"field" required:"" doc:"A path in the pod's spec, without indexes, such as containers.resources; or storage, for its claims."`
	Value  Template `yaml:"value" is:"string" doc:"The Helm value."`
	From   string   `yaml:"from" doc:"The field of the owner."`
	Syntax string   `yaml:"syntax" doc:"How the value is written, where that differs from the field."`
}

// Remark is a finding, and when it is made.
type Remark struct {
	Name     string   `yaml:"name" required:"" doc:"Names the rule in findings."`
	ForEach  Template `yaml:"forEach" is:"array" doc:"Judge each item of this list, which is then the variable item."`
	When     Template `yaml:"when" is:"boolean" doc:"Whether there is a finding."`
	Severity Template `yaml:"severity" required:"" is:"string" doc:"error, warning or info."`
	Message  Template `yaml:"message" required:"" is:"string" doc:"What is wrong."`
	Advice   Template `yaml:"advice" required:"" is:"string" doc:"What to do."`
	Field    Template `yaml:"field" is:"string" doc:"The field at fault."`
	Source   string   `yaml:"source" required:"" doc:"A key of sources."`
}

// Check is a finding about an add-on.
type Check struct {
	Remark       `yaml:",inline"`
	Only         string   `yaml:"only" enum:"check,why" doc:"The one command that it is for."`
	Code         string   `yaml:"code" enum:"addon-misconfigured,addon-coverage,memory-ceiling" doc:"The finding's code. The default is addon-misconfigured."`
	Value        Template `yaml:"value" is:"string" doc:"The Helm value at fault."`
	Nodes        Template `yaml:"nodes" is:"array" doc:"The names of the nodes concerned."`
	StopsOutcome bool     `yaml:"stopsOutcome" doc:"As an error, this is why the outcome does not come."`
}

// Outcome is a list of things, each of which is done or not.
type Outcome struct {
	Description string   `yaml:"description" required:"" doc:"Such as 'a report for every node'."`
	When        Template `yaml:"when" is:"boolean" doc:"Whether the add-on, as configured, has this outcome."`
	Unknown     Template `yaml:"unknown" is:"string" doc:"If not empty, why it cannot be seen."`
	ForEach     Template `yaml:"forEach" required:"" is:"array" doc:"The objects that should each have a result. Each is then the variable item."`
	Done        Template `yaml:"done" required:"" is:"boolean" doc:"Whether item has its result."`
	Missing     string   `yaml:"missing" required:"" doc:"Reads on from '2 of 5', such as 'nodes were never scanned'."`
	Workload    string   `yaml:"workload" doc:"The name of the per-node workload that brings the result, if the items are nodes."`
	Advice      Template `yaml:"advice" required:"" is:"string" doc:"What to do when no cause is found."`
	Source      string   `yaml:"source" required:"" doc:"A key of sources."`
}

// Platform holds the rules of a Kubernetes distribution that are in no API object.
type Platform struct {
	Header      `yaml:",inline"`
	Title       string              `yaml:"title" required:"" doc:"The platform's name in messages."`
	Detect      []Mark              `yaml:"detect" required:"" doc:"Any one of these shows the platform."`
	Implies     []string            `yaml:"implies" doc:"Platforms that --platform turns on with this one."`
	AddsNodes   string              `yaml:"addsNodes" doc:"When the platform makes a node for a pod that fits none. Reads on from 'it runs only if'."`
	PodSecurity *PodSecurity        `yaml:"podSecurity" doc:"The API server's Pod Security defaults."`
	Variables   map[string]Template `yaml:"variables" doc:"Named values, which may use object."`
	Defaults    *Defaults           `yaml:"defaults" doc:"What the platform fills in on a new pod."`
	Paths       []NodePath          `yaml:"paths" doc:"What its nodes keep in another place than usual."`
	Rules       []Rule              `yaml:"rules" doc:"What the platform refuses."`
	Advice      []Advice            `yaml:"advice" doc:"How a user of the platform gets what it lacks by default."`
	Unchecked   []Unchecked         `yaml:"unchecked" doc:"What could refuse a new pod and is not evaluated. Each is a blocking gap."`

	// host is what the plain format takes its subjects for a part of.
	host Operator
}

// Mark is a sign of a platform. All its fields must hold.
type Mark struct {
	Label          string `yaml:"label" doc:"A label selector."`
	Name           string `yaml:"name" doc:"A regular expression for the node's name."`
	OSImage        string `yaml:"osImage" doc:"A regular expression for the node's OS image."`
	KubeletVersion string `yaml:"kubeletVersion" doc:"A regular expression for the kubelet's version."`
	ProviderID     string `yaml:"providerID" doc:"A regular expression for the node's provider ID."`
	Annotation     string `yaml:"annotation" doc:"The key of an annotation that the node has."`
	Has            string `yaml:"has" doc:"A regular expression for that annotation's value."`
	Lacks          string `yaml:"lacks" doc:"Text that the value does not contain."`
	Kind           string `yaml:"kind" doc:"Look for the label on objects of this KIND.GROUP, and not on nodes."`
}

// PodSecurity is the PodSecurity plugin's configuration.
type PodSecurity struct {
	Enforce  string      `yaml:"enforce" required:"" enum:"privileged,baseline,restricted" doc:"The level of a namespace that has no label."`
	Releases Releases    `yaml:"releases" doc:"The releases that have these defaults, if not all do."`
	Exempt   []string    `yaml:"exempt" doc:"Namespaces that are not judged at all."`
	ExemptIn []Exemption `yaml:"exemptIn" doc:"Namespaces that only some releases exempt."`
	Source   string      `yaml:"source" required:"" doc:"A key of sources."`
}

// Exemption is a namespace that some releases exempt from Pod Security.
type Exemption struct {
	Namespace string   `yaml:"namespace" required:"" doc:"The namespace's name."`
	Releases  Releases `yaml:"releases" required:"" doc:"The releases that exempt it."`
}

// Releases are those in any of some ranges. Nil stands for all.
type Releases []ReleaseRange

// ReleaseRange is a run of a platform's releases, by their versions of Kubernetes.
type ReleaseRange struct {
	From   string `yaml:"from" doc:"The first release, such as '1.34', 1.34.6 or 1.34.6+rke2r2."`
	Before string `yaml:"before" doc:"The first release that is no longer in the range."`
}

// NodePath is where a platform's nodes keep something that pods mount.
type NodePath struct {
	Of       string   `yaml:"of" required:"" enum:"kubelet,containerd,cniBin,cniConf" doc:"The kubelet's folder, containerd's socket, or a folder of the network plugins."`
	Path     Words    `yaml:"path" required:"" doc:"Where it is, and then any other path that leads there."`
	Releases Releases `yaml:"releases" doc:"The releases that keep it there, if not all do."`
	When     Template `yaml:"when" is:"boolean" doc:"Whether that holds in this cluster."`
	Source   string   `yaml:"source" required:"" doc:"A key of sources."`
}

// Advice is added to that of some findings.
type Advice struct {
	Code   string   `yaml:"code" required:"" doc:"The code of the findings."`
	When   Template `yaml:"when" is:"boolean" doc:"Whether it holds in this cluster."`
	Text   string   `yaml:"text" required:"" doc:"What to do on this platform."`
	Source string   `yaml:"source" required:"" doc:"A key of sources."`
}

// Defaults are a platform's changes to each new pod, before admission judges it.
type Defaults struct {
	Changes Template `yaml:"changes" required:"" is:"object" doc:"Fields to merge into the pod, which is the variable object. A list replaces the pod's."`
	Source  string   `yaml:"source" required:"" doc:"A key of sources."`
}

// Rule judges the variable object.
type Rule struct {
	Name     string    `yaml:"name" required:"" doc:"Names the rule in findings."`
	Each     Template  `yaml:"each" is:"string" doc:"A subject. Each of its values is judged alone, as the subject item."`
	ForEach  Template  `yaml:"forEach" is:"array" doc:"Judge each item of this list, which is then the variable item."`
	When     Condition `yaml:"when" doc:"Subjects with tests, which must all pass, or an expression."`
	Unless   Tests     `yaml:"unless" doc:"Subjects with tests, of which none may pass."`
	Severity Template  `yaml:"severity" is:"string" doc:"error, warning or info. The default is error."`
	Message  Template  `yaml:"message" required:"" is:"string" doc:"What is wrong."`
	Advice   Template  `yaml:"advice" required:"" is:"string" doc:"What to do."`
	Field    Template  `yaml:"field" is:"string" doc:"The field at fault, if it is not the first that is tested."`
	Source   string    `yaml:"source" required:"" doc:"A key of sources."`
	Stage    string    `yaml:"stage" required:"" enum:"admit,schedule,start" doc:"admit judges each request. schedule keeps a pod that is made for one node off the platform's nodes. start judges a pod that may land on them."`
	Kinds    []string  `yaml:"kinds" doc:"For admit, patterns of KIND.GROUP. The default is Pod."`

	// plain is set for a rule with tests.
	plain *AddonRule
}

// Addon stands in for manifests that an add-on's users never see.
type Addon struct {
	Header  `yaml:",inline"`
	Basis   string   `yaml:"basis" required:"" doc:"What the objects rest on, and from when. Every finding says it."`
	Known   []string `yaml:"known" doc:"Words for what is known to be true. An error that has none of them becomes a warning."`
	Objects Template `yaml:"objects" required:"" is:"array" doc:"The objects."`
	Source  string   `yaml:"source" required:"" doc:"A key of sources."`
}
