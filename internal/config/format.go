// Package config reads .willrun.yaml: which inputs go to which clusters, and what no object of a cluster shows.
package config

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/willrun/willrun/internal/manifest"
)

// Version changes only when an older willrun would misread a file.
const Version = 1

// Config is one file. Its types are also the published schema: see schema.go for their tags.
type Config struct {
	Version         int              `json:"version" required:"" doc:"The format's version: 1."`
	Clusters        []Cluster        `json:"clusters" doc:"The fleet, in the order of the report."`
	Inputs          []Input          `json:"inputs" doc:"What a bare willrun check installs, in this order, and where."`
	Apply           Apply            `json:"apply" doc:"How Helm and kubectl apply the inputs."`
	Sources         []Source         `json:"sources" doc:"Chart and Git repositories to take from local folders, as --source does."`
	Profiles        []string         `json:"profiles" doc:"Files or folders of your own profiles, as --profiles."`
	PolicyLibraries []string         `json:"policyLibraries" doc:"Folders of Azure Policy definitions, as --policy-library."`
	Ignore          []Ignore         `json:"ignore" doc:"Findings and gaps that leave the exit code alone."`
	TrustedWebhooks []TrustedWebhook `json:"trustedWebhooks" doc:"Webhooks that are known to admit your objects."`
	EveryNode       []EveryNode      `json:"everyNode" doc:"DaemonSets for which a node without a pod is an error."`
	NodePools       []NodePool       `json:"nodePools" doc:"Pools that can add nodes, such as those that scale from zero."`
	APIServer       []APIServer      `json:"apiServer" doc:"Settings of the API server that no object shows. A later entry is laid over an earlier."`

	// File is the file's path, or "" where there is no configuration.
	File     string `json:"-"`
	document manifest.Document
}

// Scope limits an entry to some clusters.
type Scope struct {
	Clusters []string `json:"clusters" doc:"The names of the clusters that this is for, in which * stands for any text. Without it, all."`
}

// Cluster is one of the fleet.
type Cluster struct {
	Name        string   `json:"name" required:"" doc:"What reports, --only and the other entries call it."`
	Snapshot    string   `json:"snapshot" doc:"Its snapshot's file or folder. check and fix prefer it to the context."`
	Context     string   `json:"context" doc:"Its context in the kubeconfig. why and wait prefer it to the snapshot."`
	ArgoCD      *ArgoCD  `json:"argocd" doc:"How Argo CD knows it."`
	KubeVersion string   `json:"kubeVersion" doc:"The Kubernetes version to suppose, as --kube-version. Write it in quotes."`
	Platforms   []string `json:"platforms" doc:"The platforms whose rules apply, as --platform."`
	Assume      []string `json:"assume" doc:"Files or folders to lay over it, as --assume."`
}

// ArgoCD is what Argo CD's Secret for a cluster says.
type ArgoCD struct {
	Name        string            `json:"name" doc:"Its destination.name; in-cluster for the cluster that Argo CD runs in. Without it, the cluster's name."`
	Server      string            `json:"server" doc:"Its destination.server."`
	Labels      map[string]string `json:"labels" doc:"The labels by which an ApplicationSet's clusters generator selects it."`
	Annotations map[string]string `json:"annotations" doc:"The annotations that an ApplicationSet's template reads. They take the place of the Secret's, and snapshot keeps those with these keys."`
}

// Input is one argument of check, with its flags.
type Input struct {
	Path string `json:"path" required:"" doc:"A file, folder or chart, a URL, oci://, REPO/NAME, a chart's name in repo, or addon:NAME."`
	Scope
	Namespace        string   `json:"namespace" doc:"The namespace of the release, or of objects that name none."`
	Release          string   `json:"release" doc:"The Helm release's name."`
	Repo             string   `json:"repo" doc:"The URL of the repository that holds the chart."`
	Version          string   `json:"version" doc:"The chart's version, or a range. Write it in quotes."`
	Values           []string `json:"values" doc:"Values files, as -f."`
	Set              []string `json:"set" doc:"Values as key=value, as --set."`
	CreateNamespace  bool     `json:"createNamespace" doc:"Helm creates the release's namespace."`
	SkipCRDs         bool     `json:"skipCRDs" doc:"Helm leaves out the chart's crds folder."`
	NoHooks          bool     `json:"noHooks" doc:"Helm runs no hooks."`
	DependencyUpdate bool     `json:"dependencyUpdate" doc:"Fetch the chart's missing dependencies."`
	Apply            Apply    `json:"apply" doc:"How Helm or kubectl applies this input, over what the file says for all."`
	Helmfile         Helmfile `json:"helmfile" doc:"The flags of helmfile, if the path is a helmfile."`
}

// Helmfile holds flags of helmfile.
type Helmfile struct {
	Environment      string   `json:"environment" doc:"The environment, as --environment."`
	Selectors        []string `json:"selectors" doc:"The labels of the releases to check, as --selector."`
	StateValues      []string `json:"stateValues" doc:"Values for its templates as key=value, as --state-values-set."`
	StateValuesFiles []string `json:"stateValuesFiles" doc:"Files of values for its templates, as --state-values-file."`
}

// Apply holds flags of Helm and kubectl.
type Apply struct {
	HelmVersion    int    `json:"helmVersion" doc:"Helm's major version, 3 or 4, as --helm-version."`
	ServerSide     *bool  `json:"serverSide" doc:"Whether Helm or kubectl applies server-side, as --server-side."`
	ForceConflicts bool   `json:"forceConflicts" doc:"Server-side apply takes the fields that another manager owns, as --force-conflicts."`
	Force          bool   `json:"force" doc:"Helm replaces each object, and kubectl deletes one that it cannot change, as --force."`
	FieldManager   string `json:"fieldManager" doc:"The name of kubectl's field manager, as --field-manager."`
}

// Source takes a repository from a folder.
type Source struct {
	URL  string `json:"url" required:"" doc:"The repository's URL, or a Flux source as KIND/NAME."`
	Path string `json:"path" required:"" doc:"The folder."`
}

// Objects matches objects by their names.
type Objects struct {
	Kind      string `json:"kind" doc:"The kind, such as Deployment."`
	Namespace string `json:"namespace" doc:"The namespace, in which * stands for any text."`
	Name      string `json:"name" doc:"The name, in which * stands for any text."`
}

// Ignore keeps findings or gaps from the exit code. Everything that it states must match.
type Ignore struct {
	Code    string   `json:"code" doc:"A finding's code; willrun explain lists them."`
	Object  *Objects `json:"object" doc:"The object that the finding is about."`
	Message string   `json:"message" doc:"A text that the finding's message holds, such as a constraint's name."`
	Gap     string   `json:"gap" doc:"In place of a finding: what a gap says was not checked, in which * stands for any text."`
	Scope
	Commands []string `json:"commands" enum:"check,fix,why,wait" doc:"The commands that it is for. Without it, all."`
	Reason   string   `json:"reason" required:"" doc:"Why it is ignored. Reports show it."`
	Expires  string   `json:"expires" doc:"The last day on which it holds, as YYYY-MM-DD, in UTC."`
}

// TrustedWebhook is one whose answer willrun need not wait for.
type TrustedWebhook struct {
	Name string `json:"name" required:"" doc:"The webhook's own name, as its gap gives it, in which * stands for any text."`
	Scope
	Reason string `json:"reason" doc:"Why it is trusted, for whoever reads this file."`
}

// EveryNode names DaemonSets that must reach every node.
type EveryNode struct {
	Namespace string `json:"namespace" doc:"The DaemonSet's namespace, in which * stands for any text. Without it, any."`
	Name      string `json:"name" required:"" doc:"Its name, in which * stands for any text."`
	Nodes     string `json:"nodes" doc:"A label selector for the nodes that it must reach, such as kubernetes.io/os=linux. Without it, all."`
	Scope
}

// NodePool is a surroundings.NodeTemplate.
type NodePool struct {
	Name string `json:"name" required:"" doc:"What reports call the pool."`
	Scope
	Labels       map[string]string                         `json:"labels" required:"" doc:"The labels that each of its nodes has."`
	Requirements []Requirement                             `json:"requirements" doc:"The labels that differ between its nodes, such as the zone."`
	Taints       []Taint                                   `json:"taints" doc:"The taints that stay once a node has started."`
	Allocatable  map[corev1.ResourceName]resource.Quantity `json:"allocatable" doc:"The room of one node: cpu, memory, pods and any other resource."`
	MaxNodes     *int                                      `json:"maxNodes" doc:"The most nodes that it may have, with those of today."`
}

// Requirement gives the values that a label of a pool's nodes can have.
type Requirement struct {
	Key      string   `json:"key" required:"" doc:"The label."`
	Operator string   `json:"operator" required:"" enum:"In,NotIn,Exists,DoesNotExist,Gt,Lt" doc:"As in a node affinity."`
	Values   []string `json:"values" doc:"The values."`
}

// Taint is one of a pool's nodes.
type Taint struct {
	Key    string `json:"key" required:"" doc:"Its key."`
	Value  string `json:"value" doc:"Its value."`
	Effect string `json:"effect" required:"" enum:"NoSchedule,PreferNoSchedule,NoExecute" doc:"Its effect."`
}

// APIServer holds flags of kube-apiserver.
type APIServer struct {
	Scope
	PodSecurity *PodSecurity `json:"podSecurity" doc:"The PodSecurityConfiguration of --admission-control-config-file. It replaces a platform's."`
	// A test holds these two lists against the plugins that admission has.
	EnableAdmissionPlugins  []string `json:"enableAdmissionPlugins" enum:"LimitPodHardAntiAffinityTopology,AlwaysPullImages,PodNodeSelector,PodTolerationRestriction,ExtendedResourceToleration,DenyServiceExternalIPs" doc:"Those of --enable-admission-plugins that bear on workloads."`
	DisableAdmissionPlugins []string `json:"disableAdmissionPlugins" enum:"LimitRanger,ServiceAccount,Priority,DefaultTolerationSeconds,DefaultStorageClass,StorageObjectInUseProtection,PersistentVolumeClaimResize,RuntimeClass,DefaultIngressClass,PodSecurity" doc:"Those of --disable-admission-plugins that bear on workloads."`
	ServiceNodePortRange    string   `json:"serviceNodePortRange" doc:"--service-node-port-range, such as 30000-32767."`
}

// PodSecurity has the fields of a PodSecurityConfiguration.
type PodSecurity struct {
	Defaults   PodSecurityDefaults   `json:"defaults" doc:"What holds in a namespace that lacks the label."`
	Exemptions PodSecurityExemptions `json:"exemptions" doc:"What is not judged at all."`
}

// PodSecurityDefaults are the levels of namespaces without labels.
type PodSecurityDefaults struct {
	Enforce        string `json:"enforce" enum:"privileged,baseline,restricted" doc:"The level that is enforced."`
	EnforceVersion string `json:"enforce-version" doc:"Its version: latest, or such as v1.34."`
	Warn           string `json:"warn" enum:"privileged,baseline,restricted" doc:"The level that is warned at."`
	WarnVersion    string `json:"warn-version" doc:"Its version."`
	Audit          string `json:"audit" enum:"privileged,baseline,restricted" doc:"The level that is audited."`
	AuditVersion   string `json:"audit-version" doc:"Its version."`
}

// PodSecurityExemptions leave out the exempt users, since controllers create the pods.
type PodSecurityExemptions struct {
	Namespaces     []string `json:"namespaces" doc:"Exempt namespaces."`
	RuntimeClasses []string `json:"runtimeClasses" doc:"Exempt runtime classes."`
}
