package netpol_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/netpol"
)

func listerOf(objects []kube.Object) netpol.Lister {
	return func(kind schema.GroupKind, namespace string) []kube.Object {
		return slices.DeleteFunc(slices.Clone(objects), func(object kube.Object) bool {
			return kube.KindOf(object) != kind || namespace != "" && object.GetNamespace() != namespace
		})
	}
}

// heads start the policies of a test, which are written as "HEAD: SPEC".
var heads = map[string]string{
	"k8s":      "apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: p%d, namespace: shop}",
	"cilium":   "apiVersion: cilium.io/v2, kind: CiliumNetworkPolicy, metadata: {name: p%d, namespace: shop}",
	"cilium*":  "apiVersion: cilium.io/v2, kind: CiliumClusterwideNetworkPolicy, metadata: {name: p%d}",
	"calico":   "apiVersion: projectcalico.org/v3, kind: NetworkPolicy, metadata: {name: p%d, namespace: shop}",
	"calico*":  "apiVersion: crd.projectcalico.org/v1, kind: GlobalNetworkPolicy, metadata: {name: p%d}",
	"tier":     "apiVersion: crd.projectcalico.org/v1, kind: Tier, metadata: {name: security, labels: {n: n%d}}",
	"set":      "apiVersion: crd.projectcalico.org/v1, kind: GlobalNetworkSet, metadata: {name: s%d, labels: {role: api}}",
	"admin":    "apiVersion: policy.networking.k8s.io/v1alpha1, kind: AdminNetworkPolicy, metadata: {name: p%d}",
	"baseline": "apiVersion: policy.networking.k8s.io/v1alpha1, kind: BaselineAdminNetworkPolicy, metadata: {name: p%d}",
	"cluster":  "apiVersion: policy.networking.k8s.io/v1alpha2, kind: ClusterNetworkPolicy, metadata: {name: p%d}",
	"antrea":   "apiVersion: crd.antrea.io/v1beta1, kind: ClusterNetworkPolicy, metadata: {name: p%d}",
}

func parse(t *testing.T, policies []string) (objects []kube.Object) {
	t.Helper()
	for i, policy := range policies {
		head, spec, _ := strings.Cut(policy, ": ")
		written, err := (&manifest.Reader{}).Parse("test", []byte("---\n{"+fmt.Sprintf(heads[head], i)+", spec: {"+spec+"}}"))
		if err != nil {
			t.Fatal(err)
		}
		object, err := cluster.Decode(written[0])
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, object)
	}
	return objects
}

// asInSnapshot keeps of custom resources only the fields that their kinds declare, or with an old snapshot none.
func asInSnapshot(objects []kube.Object, isOld bool) (kept []kube.Object) {
	var reads []redact.Read
	for _, kind := range netpol.Kinds() {
		if !isOld {
			reads = append(reads, redact.Read{Kinds: []string{kind.String()}, Fields: kind.Fields(), As: redact.Names})
		}
	}
	for _, object := range objects {
		if custom, isCustom := object.(*unstructured.Unstructured); isCustom {
			content := runtime.DeepCopyJSON(custom.Object)
			redact.New().Object(content, redact.Keep{Table: redact.Compile(reads...)})
			object = &unstructured.Unstructured{Object: content}
		}
		kept = append(kept, object)
	}
	return kept
}

func pod(namespace, app, ip string) netpol.Endpoint {
	return netpol.Endpoint{
		Namespace: namespace, Labels: map[string]string{"app": app}, ServiceAccount: app, Addresses: netpol.Ranges(ip),
		NamespaceLabels: map[string]string{corev1.LabelMetadataName: namespace},
		Ports:           []corev1.ContainerPort{{Name: "sql", ContainerPort: 5432, Protocol: corev1.ProtocolTCP}},
	}
}

// flows all start at the pod web in namespace shop.
var flows = map[string]netpol.Flow{
	"db":  {To: pod("shop", "db", "10.1.0.2"), Port: 5432, Service: types.NamespacedName{Namespace: "shop", Name: "db"}},
	"far": {To: pod("data", "db", "10.1.0.3"), Port: 5432},
	"dns": {To: pod("kube-system", "dns", "10.1.0.4"), Port: 53, Protocol: corev1.ProtocolUDP},
	"api": {
		To:   netpol.Endpoint{Place: netpol.Node, IsAPIServer: true, Addresses: netpol.Ranges("192.0.2.1")},
		Port: 6443, Service: types.NamespacedName{Namespace: "default", Name: "kubernetes"},
	},
	"unknown": {To: netpol.Endpoint{Place: netpol.NodeOrOutside, IsAPIServer: true}, Port: 6443},
}

func outcomes(plugin netpol.Plugin, objects []kube.Object) string {
	var words []string
	evaluator := netpol.New(plugin)
	for _, name := range []string{"db", "far", "dns", "api", "unknown"} {
		flow := flows[name]
		if flow.From = pod("shop", "web", "10.1.0.1"); flow.Protocol == "" {
			flow.Protocol = corev1.ProtocolTCP
		}
		list := listerOf(objects)
		switch min(evaluator.Check(list, &flow, netpol.Egress).Outcome, evaluator.Check(list, &flow, netpol.Ingress).Outcome) {
		case netpol.Allowed:
			words = append(words, name)
		case netpol.Unsure:
			words = append(words, name+"?")
		case netpol.Denied:
		}
	}
	return strings.Join(words, " ")
}

func TestWhatEachKindLetsThrough(t *testing.T) {
	const (
		all      = "db far dns api unknown"
		closed   = "k8s: podSelector: {}, policyTypes: [Egress]"
		open     = "k8s: podSelector: {}, policyTypes: [Egress], egress: [{}]"
		egress   = "k8s: podSelector: {}, policyTypes: [Egress], egress: "
		cilium   = "cilium: endpointSelector: {matchLabels: {app: web}}, "
		calico   = "calico: selector: app == 'web', egress: "
		everyone = "subject: {namespaces: {}}, "
	)
	for _, c := range []struct {
		plugin, want string
		policies     []string
	}{
		{"", "", []string{closed}},
		{"", all, []string{egress + "[{to: [{ipBlock: {cidr: 0.0.0.0/0}}]}]"}},
		{"", "api unknown?", []string{egress + "[{to: [{ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/8]}}]}]"}},
		{"", "db far dns", []string{egress + "[{to: [{podSelector: {matchExpressions: [{key: no-such, operator: NotIn, values: [a]}]}, " +
			"namespaceSelector: {}}]}]"}},
		{netpol.Calico, all, []string{cilium + "egress: [{}]"}},

		{netpol.Cilium, "unknown?", []string{egress + "[{to: [{ipBlock: {cidr: 0.0.0.0/0}}]}]"}},
		{netpol.Cilium, "", []string{cilium + "egress: [{}]"}},
		{netpol.Cilium, all, []string{cilium + "egress: []"}},
		{netpol.Cilium, all, []string{cilium + "egress: [{}], enableDefaultDeny: {egress: false}"}},
		{netpol.Cilium, "db", []string{cilium + "egress: [{toEndpoints: [{}]}]"}},
		{netpol.Cilium, "db far dns", []string{"cilium*: endpointSelector: {}, egress: [{toEndpoints: [{}]}]"}},
		{netpol.Cilium, "far", []string{cilium + "egress: [{toEndpoints: [{matchLabels: {'k8s:io.kubernetes.pod.namespace': data}}]}]"}},
		{netpol.Cilium, "db", []string{cilium + "egress: [{toEndpoints: [{matchLabels: {io.cilium.k8s.policy.serviceaccount: db}}]}]"}},
		{netpol.Cilium, "api unknown", []string{closed, cilium + "egress: [{toEntities: [kube-apiserver]}]"}},
		{netpol.Cilium, "unknown?", []string{cilium + "egress: [{toFQDNs: [{matchName: example.test}]}]"}},
		{netpol.Cilium, "dns", []string{cilium + "egress: [{toPorts: [{ports: [{port: '53', protocol: ANY}], rules: {dns: [{a: b}]}}]}]"}},
		{netpol.Cilium, "db far", []string{cilium +
			"egress: [{toEntities: [cluster], toPorts: [{ports: [{port: '5000', endPort: 6000}]}]}]"}},
		{netpol.Cilium, "db", []string{cilium + "egress: [{toServices: [{k8sService: {serviceName: db, namespace: shop}}]}]"}},
		{netpol.Cilium, "db far dns", []string{open, cilium + "egressDeny: [{toEntities: [kube-apiserver]}]"}},

		{netpol.Cilium, all, []string{calico + "[{action: Deny}]"}},
		{netpol.Calico, "db", []string{calico + `[{action: Log}, {action: Allow, destination: {selector: "app in {'db', 'x'}"}}]`}},
		{netpol.Calico, "far dns", []string{calico +
			`[{action: Allow, destination: {namespaceSelector: "!(projectcalico.org/name == 'shop')"}}]`}},
		{netpol.Calico, "db far", []string{calico + "[{action: Allow, protocol: TCP, destination: {ports: ['5000:6000']}}]"}},
		{netpol.Calico, "db far", []string{calico + "[{action: Allow, protocol: 6, destination: {ports: [sql]}}]"}},
		{netpol.Calico, "api", []string{calico + "[{action: Allow, destination: {services: {name: kubernetes, namespace: default}}}]"}},
		{netpol.Calico, "api unknown?", []string{calico + "[{action: Deny, destination: {nets: [10.0.0.0/8]}}, {action: Allow}]"}},
		{netpol.Calico, "api? unknown?", []string{"set: ", "calico*: egress: [{action: Allow, destination: {selector: has(role)}}]"}},
		{netpol.Calico, all, []string{open, "calico*: order: 2000, egress: [{action: Deny}]"}},
		{netpol.Calico, "", []string{open, "calico*: order: 10, egress: [{action: Deny}]"}},
		{netpol.Calico, all, []string{`calico*: selector: "app ends with 'x' || has(y) && all()", types: [Egress]`}},
		{netpol.Calico, "db? far? dns? api? unknown?", []string{`calico*: selector: "app == ", types: [Egress]`}},
		{netpol.Calico, "dns", []string{"tier: order: 100", "calico*: tier: security, egress: [{action: Pass, protocol: UDP}]"}},
		{netpol.Calico, "", []string{"tier: order: 100", "calico*: tier: security, egress: [{action: Pass}]", closed}},

		{"", "api unknown", []string{open, "admin: priority: 1, " + everyone + "egress: [{action: Deny, to: [{namespaces: {}}]}]"}},
		{"", "dns", []string{closed, "admin: priority: 1, " + everyone +
			"egress: [{action: Allow, to: [{namespaces: {}}], ports: [{portNumber: {protocol: UDP, port: 53}}]}]"}},
		{"", all, []string{
			"admin: priority: 2, " + everyone + "egress: [{action: Deny, to: [{namespaces: {}}]}]",
			"admin: priority: 1, " + everyone + "egress: [{action: Pass, to: [{namespaces: {}}]}]",
		}},
		{"", "api unknown", []string{"baseline: " + everyone + "egress: [{action: Deny, to: [{namespaces: {}}]}]"}},
		{"", all, []string{open, "baseline: " + everyone + "egress: [{action: Deny, to: [{namespaces: {}}]}]"}},
		{"", "dns api unknown", []string{"cluster: tier: Admin, priority: 1, " + everyone +
			"ingress: [{action: Deny, from: [{namespaces: {}}], protocols: [{tcp: {destinationPort: {number: 5432}}}]}]"}},

		{netpol.Antrea, "db? far? dns api unknown", []string{"antrea: appliedTo: [{podSelector: {matchLabels: {app: db}}}]"}},
	} {
		plugin, objects := netpol.Plugin{Name: c.plugin}, parse(t, c.policies)
		if got := outcomes(plugin, objects); got != c.want {
			t.Errorf("%s with %q lets through %q, want %q", c.plugin, c.policies, got, c.want)
		}
		if got := outcomes(plugin, asInSnapshot(objects, false)); got != c.want {
			t.Errorf("in a snapshot, %q lets through %q, want %q", c.policies, got, c.want)
		}
		if got := outcomes(netpol.Plugin{Enforcement: netpol.NotEnforced}, objects); got != all {
			t.Errorf("a plugin that enforces nothing lets through only %q", got)
		}
	}
}

func TestAPolicyThatASnapshotHasRedactedDecidesNothing(t *testing.T) {
	objects := asInSnapshot(parse(t, []string{"cilium: endpointSelector: {}, egress: [{toEntities: [all]}]"}), true)
	if got := outcomes(netpol.Plugin{Name: netpol.Cilium}, objects); got != "db? far? dns? api? unknown?" {
		t.Errorf("got %q", got)
	}
}
