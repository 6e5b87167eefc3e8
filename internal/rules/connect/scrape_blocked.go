package connect

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var scrapeBlocked = finding.Define(finding.Entry{
	Code:    "scrape-blocked",
	Summary: "A network policy keeps Prometheus from the targets of a monitor.",
	Explanation: `Prometheus finds the targets, and shows each as down with "context deadline exceeded". The finding is given only ` +
		`if no Prometheus of the cluster can reach them.`,
	Advice: "Allow ingress from the Prometheus pods to the port of the metrics.",
})

func monitoringKind(kind string) schema.GroupKind {
	return schema.GroupKind{Group: "monitoring.coreos.com", Kind: kind}
}

var (
	scrapeKinds  = kinds(monitoringKind("ServiceMonitor"), monitoringKind("PodMonitor"))
	scraperKind  = monitoringKind("Prometheus")
	scraperImage = regexp.MustCompile(`(^|/)(mirrored-prometheus-)?prometheus$|vmagent$|grafana/(alloy|agent)$`)
)

func init() {
	Rules.Add(rule{Code: scrapeBlocked, Stage: finding.Connect, For: scrapeKinds, Check: reportBlocked(fromScrapers), Reads: scrapeReads()})
	Rules.Add(rule{
		Code: scrapeBlocked, Stage: finding.Connect, For: append(kinds(serviceRead.Kind), workloadKinds...),
		Check: reportBlocked(byAnnotation), Reads: scrapeReads(),
	})
}

func scrapeReads() []rules.Read {
	reads := append(networkReads(),
		rules.Read{Kind: scraperKind, Fields: []string{".spec.podMetadata.labels"}, As: redact.Names, IfUnread: rules.NoGap})
	for _, kind := range scrapeKinds {
		reads = append(reads, rules.Read{Kind: kind, As: redact.Names, IfUnread: rules.NoGap, Fields: []string{
			".spec.{selector,namespaceSelector}", ".spec.{endpoints,podMetricsEndpoints}.{port,portNumber,targetPort}",
		}})
	}
	return reads
}

type scrapeEndpoint struct {
	Port       string
	PortNumber int32
	TargetPort intstr.IntOrString
}

type scrapeMonitor struct {
	Spec struct {
		Selector          metav1.LabelSelector
		NamespaceSelector struct {
			Any        bool
			MatchNames []string
		}
		Endpoints, PodMetricsEndpoints []scrapeEndpoint
	}
}

// scrapeTarget is a port of a workload's pods, with the field that leads to it.
type scrapeTarget struct {
	workload *Workload
	port     int32
	field    string
}

func fromScrapers(v *rules.View, s *Subject) (connections []connection) {
	var monitor scrapeMonitor
	if !readCustom(s.Object, &monitor) {
		return nil
	}
	namespaces := monitor.Spec.NamespaceSelector.MatchNames
	// Of all namespaces, the monitor's own is the one that is surely meant.
	if len(namespaces) == 0 || monitor.Spec.NamespaceSelector.Any {
		namespaces = []string{s.ID.Namespace}
	}
	scrapers := s.scrapers(v)
	guarded := slices.Clone(namespaces)
	for _, w := range scrapers {
		guarded = append(guarded, w.ID.Namespace)
	}
	if len(scrapers) == 0 || !hasPolicies(v, guarded...) {
		return nil
	}
	n := s.network(v)
	for _, namespace := range namespaces {
		for _, target := range s.scrapeTargets(v, monitor, namespace) {
			c := connection{
				from: "Prometheus in namespace " + scrapers[0].ID.Namespace, to: "the pods of " + target.workload.ID.String(),
				field: target.field, isNeeded: s.programs(v).complete,
			}
			for _, w := range scrapers {
				c.attempts = append(c.attempts, attempt{
					from: n.partyOf(v, w), to: n.partyOf(v, target.workload), port: target.port, protocol: corev1.ProtocolTCP,
				})
				c.isNeeded = c.isNeeded && !w.Pod.Spec.HostNetwork
			}
			connections = append(connections, c)
		}
	}
	return connections
}

// byAnnotation is for pods and Services with prometheus.io/scrape, which the operator's Prometheus does not look at.
func byAnnotation(v *rules.View, s *Subject) (connections []connection) {
	annotations, w := s.Object.GetAnnotations(), s.Workload(v)
	if w != nil {
		annotations = w.Pod.Annotations
	}
	port, err := strconv.ParseInt(annotations["prometheus.io/port"], 10, 32)
	if err != nil || annotations["prometheus.io/scrape"] != "true" || !hasPolicies(v, s.ID.Namespace) {
		return nil
	}
	targets := []*Workload{w}
	if service, isService := s.Object.(*corev1.Service); isService {
		targets = s.backends(v, service)
	}
	n, c := s.network(v), connection{to: ownPods, because: ", which prometheus.io/port names"}
	for _, scraper := range s.scrapers(v) {
		for _, target := range targets {
			if target != nil && scraper.Pod.Labels["prometheus"] == "" && strings.Contains(scraper.ID.Name, "prometheus") {
				c.from = "Prometheus in namespace " + scraper.ID.Namespace
				c.attempts = append(c.attempts, attempt{
					from: n.partyOf(v, scraper), to: n.partyOf(v, target), port: int32(port), protocol: corev1.ProtocolTCP,
				})
			}
		}
	}
	return []connection{c}
}

type scraperList []*Workload

// scrapers are the pods that run, and those that the operator will make for a Prometheus that has none yet.
func (in *Install) scrapers(v *rules.View) []*Workload {
	return rules.Memo(v, "scrapers", func() (all scraperList) {
		for _, p := range in.programs(v).running(scraperImage) {
			if !p.Predicted {
				all = append(all, p.Workload)
			}
		}
		declared, _ := v.List(scraperKind, "")
		for _, object := range declared {
			var prometheus struct {
				Spec struct {
					PodMetadata struct{ Labels map[string]string }
				}
			}
			id := cluster.IDOf(object)
			runs := func(w *Workload) bool { return w.ID.Namespace == id.Namespace && w.Pod.Labels["prometheus"] == id.Name }
			if slices.ContainsFunc(all, runs) || !readCustom(object, &prometheus) {
				continue
			}
			all = append(all, &Workload{ID: id, Pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
				Labels: labels.Merge(prometheus.Spec.PodMetadata.Labels, labels.Set{
					"app.kubernetes.io/name": "prometheus", "app.kubernetes.io/instance": id.Name, "prometheus": id.Name,
					"app.kubernetes.io/managed-by": "prometheus-operator", "operator.prometheus.io/name": id.Name,
				}),
			}}})
		}
		return all
	})
}

func (s *Subject) scrapeTargets(v *rules.View, monitor scrapeMonitor, namespace string) (targets []scrapeTarget) {
	selector, err := metav1.LabelSelectorAsSelector(&monitor.Spec.Selector)
	if err != nil {
		return nil
	}
	add := func(w *Workload, port corev1.ServicePort, field string) {
		port.Protocol = corev1.ProtocolTCP
		number := targetPort(port, w.Pod)
		isIt := func(t scrapeTarget) bool { return t.workload == w && t.port == number }
		if number != 0 && !w.Predicted && !rules.Finishes(w.ID) && !slices.ContainsFunc(targets, isIt) {
			targets = append(targets, scrapeTarget{w, number, field})
		}
	}
	for i, endpoint := range monitor.Spec.PodMetricsEndpoints {
		port := corev1.ServicePort{Port: endpoint.PortNumber, TargetPort: endpoint.TargetPort}
		if endpoint.Port != "" {
			port.TargetPort = intstr.FromString(endpoint.Port)
		}
		all, _ := s.Workloads(v, namespace)
		for _, w := range all {
			if selector.Matches(labels.Set(w.Pod.Labels)) {
				add(w, port, fmt.Sprintf("spec.podMetricsEndpoints[%d]", i))
			}
		}
	}
	for i, endpoint := range monitor.Spec.Endpoints {
		services, _ := rules.List[corev1.Service](v, namespace)
		for _, service := range services {
			port := &corev1.ServicePort{TargetPort: endpoint.TargetPort}
			if endpoint.Port != "" {
				port = servicePort(service, intstr.FromString(endpoint.Port))
			}
			if port == nil || !selector.Matches(labels.Set(service.Labels)) {
				continue
			}
			for _, w := range s.backends(v, service) {
				add(w, *port, fmt.Sprintf("spec.endpoints[%d]", i))
			}
		}
	}
	return targets
}
