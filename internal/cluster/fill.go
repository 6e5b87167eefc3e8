package cluster

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"
	schedulingdefaults "k8s.io/kubernetes/pkg/apis/scheduling/v1"

	"github.com/willrun/willrun/internal/kube"
)

// RootCAConfigMap is the ConfigMap that the controller manager puts in every namespace.
const RootCAConfigMap = "kube-root-ca.crt"

// FillIn adds what every cluster has and a snapshot may leave out, and settles the version. The notes say what it had to guess.
func (c *Cluster) FillIn() (notes []string) {
	if c.Fetches() {
		c.fillAssumedNamespaces()
		return nil
	}
	if c.fillVersion(); c.Version == nil {
		c.Version = kube.Embedded
		notes = []string{fmt.Sprintf("No node gives a version, so Kubernetes %s is assumed; set it with --kube-version.", kube.Embedded)}
	}
	namespaces := []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease}
	for _, kind := range c.Kinds() {
		for namespace := range c.objects[kind] {
			namespaces = append(namespaces, namespace)
		}
	}
	for _, namespace := range List[corev1.Namespace](c, "") {
		namespaces = append(namespaces, namespace.Name)
	}
	for _, namespace := range sets.List(sets.New(namespaces...).Delete("")) {
		c.FillNamespace(namespace)
	}
	for _, class := range schedulingdefaults.SystemPriorityClasses() {
		c.putIfAbsent(class)
	}
	c.fillPriorities()
	return notes
}

// fillAssumedNamespaces does for a fetched cluster, which lacks nothing else, what controllers would do for what was assumed.
func (c *Cluster) fillAssumedNamespaces() {
	for _, assumed := range c.Altered(func(schema.GroupKind) bool { return true }) {
		name := assumed.Namespace
		if assumed.Kind == KindFor[corev1.Namespace]() {
			name = assumed.Name
		}
		if name != "" && assumed.Added && c.Stored(KindFor[corev1.Namespace](), "", name) == nil {
			c.FillNamespace(name)
		}
	}
}

// FillNamespace makes sure of a namespace, its default service account and its root CA ConfigMap.
func (c *Cluster) FillNamespace(name string) {
	c.putIfAbsent(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	for _, object := range standardObjects(name) {
		c.putIfAbsent(object)
	}
}

// standardObjects are those that the controller manager puts in every namespace.
func standardObjects(namespace string) []kube.Object {
	return []kube.Object{
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "default"}},
		&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: RootCAConfigMap},
			Data:       map[string]string{"ca.crt": ""},
		},
	}
}

// FillUnread adds what every cluster has for the pods of a namespace, where its kind could not be read.
func (c *Cluster) FillUnread(namespace string) {
	objects := standardObjects(namespace)
	for _, class := range schedulingdefaults.SystemPriorityClasses() {
		objects = append(objects, class.DeepCopy())
	}
	for _, object := range objects {
		kind := kube.KindOf(object)
		if c.Get(kind, object.GetNamespace(), object.GetName()) == nil && c.Unlisted(kind, object.GetNamespace()) != "" {
			kube.Scheme.Default(object)
			c.store(object)
		}
	}
}

func (c *Cluster) putIfAbsent(object kube.Object) {
	if c.Get(kube.KindOf(object), object.GetNamespace(), object.GetName()) == nil {
		kube.Scheme.Default(object)
		c.Put(object)
	}
}

// fillVersion takes the newest kubelet's, since no kubelet may be newer than its API server.
func (c *Cluster) fillVersion() {
	if c.Version != nil {
		return
	}
	for _, node := range List[corev1.Node](c, "") {
		kubelet, err := version.ParseGeneric(node.Status.NodeInfo.KubeletVersion)
		if err == nil && (c.Version == nil || kubelet.GreaterThan(c.Version)) {
			// A vendor's suffix, which a chart's kubeVersion takes for a pre-release, is the same on its API server.
			c.Version, c.GitVersion = kubelet, node.Status.NodeInfo.KubeletVersion
		}
	}
}

// fillPriorities gives a pod that was written by hand the priority that admission would have.
func (c *Cluster) fillPriorities() {
	classes := map[string]*schedulingv1.PriorityClass{}
	for _, class := range List[schedulingv1.PriorityClass](c, "") {
		classes[class.Name] = class
		if class.GlobalDefault {
			classes[""] = class
		}
	}
	for _, pod := range List[corev1.Pod](c, "") {
		if class := classes[pod.Spec.PriorityClassName]; class != nil && pod.Spec.Priority == nil {
			ranked := *pod
			ranked.Spec.Priority = &class.Value
			c.Put(&ranked)
		}
	}
}
