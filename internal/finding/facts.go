package finding

import corev1 "k8s.io/api/core/v1"

// Facts are what a check knew when it made a finding. The finding's remedy works from them, and no report shows them.
type Facts struct {
	// Selected are the nodes that the pod selects and that do not take it.
	Selected []NodeTaints
	// Fitting are the platforms of the pod's nodes that an image is built for, and Lacking the others.
	Fitting, Lacking []Platform
	// Webhook is the name of the admission webhook that cannot be called.
	Webhook string
	// Enforced is the level of Pod Security that refuses the pod, as LEVEL:VERSION. It may be a platform's default.
	Enforced string
	// Controls are the checks of Pod Security that fail within a Kyverno rule.
	Controls []string
	// Required are what a quota demands of every container, such as limits.cpu.
	Required []corev1.ResourceName
	// OldPodsCount is set if pods that the rollout has yet to replace use the quota that is exceeded.
	OldPodsCount bool
	// Refused are the settings that the nearest of OpenShift's constraints refuses.
	Refused []Setting
	// Narrowest is the one of those constraints that would admit the pod as it is. Its name is empty if none would.
	Narrowest SecurityConstraint
	// Edit is the one right answer, where a rule knows it.
	Edit *Edit
	// StandIn is set for a finding about the pods of a custom resource that has no profile.
	StandIn StandIn
}

// Edit gives fields of an object of the input other values.
type Edit struct {
	// Summary is an instruction in a line, and Cost what it may break that no check can see.
	Summary, Cost string
	// Object is empty for the finding's own.
	Object Object
	Fields []FieldValue
	// Create are new objects for the cluster, in place of those. Allows says what they let through.
	Create []map[string]any
	Allows string
}

// FieldValue is a field, by its keys and indexes, with all that it should hold as plain content.
type FieldValue struct {
	Path  []any
	Value any
}

// NodeTaints are nodes with the taints that a pod would have to tolerate there. A pool's next node has the pool's title.
type NodeTaints struct {
	Nodes []string
	// Untolerated is empty where no taint is in the way, and where the nodes' state keeps the pod off anyway.
	Untolerated []corev1.Taint
}

// Platform is what a node runs and an image is built for.
type Platform struct {
	OS, Architecture string
}

// Setting is a field of a security context, such as runAsUser. Container is empty for the pod's own context.
type Setting struct {
	Container, Name string
}

// SecurityConstraint is one of OpenShift's. Width orders them by how much they allow.
type SecurityConstraint struct {
	Name  string
	Width int
}

// PodMetadata are labels and annotations for a pod, with an instruction to set them and what they take from it.
type PodMetadata struct {
	Labels, Annotations map[string]string
	Summary, Cost       string
}
