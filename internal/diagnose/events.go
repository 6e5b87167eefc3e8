package diagnose

import (
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
)

// eventIndex reads a namespace's events when one of its objects is first asked about.
type eventIndex struct {
	cluster     *cluster.Cluster
	byNamespace map[string]map[finding.Object][]*corev1.Event
}

// of returns an object's events of some reasons, the latest first. Those of an earlier object of its name are left out.
func (x *eventIndex) of(object kube.Object, reasons ...string) []*corev1.Event {
	namespace := object.GetNamespace()
	if x.byNamespace[namespace] == nil {
		x.read(namespace)
	}
	return slices.DeleteFunc(slices.Clone(x.byNamespace[namespace][nameOf(object)]), func(event *corev1.Event) bool {
		uid := event.InvolvedObject.UID
		invented := object.GetUID() == cluster.UIDFor(kube.KindOf(object), namespace, object.GetName())
		return !slices.Contains(reasons, event.Reason) || uid != "" && !invented && uid != object.GetUID()
	})
}

func (x *eventIndex) latest(object kube.Object, reasons ...string) *corev1.Event {
	if events := x.of(object, reasons...); len(events) > 0 {
		return events[0]
	}
	return nil
}

func (x *eventIndex) read(namespace string) {
	events := cluster.List[corev1.Event](x.cluster, namespace)
	slices.Reverse(events) // Their names end in the time, which decides within one second.
	slices.SortStableFunc(events, func(a, b *corev1.Event) int { return lastSeen(b).Compare(lastSeen(a)) })
	index := map[finding.Object][]*corev1.Event{}
	for _, event := range events {
		about := finding.Object{Kind: event.InvolvedObject.Kind, Namespace: namespace, Name: event.InvolvedObject.Name}
		index[about] = append(index[about], event)
	}
	if x.byNamespace == nil {
		x.byNamespace = map[string]map[finding.Object][]*corev1.Event{}
	}
	x.byNamespace[namespace] = index
}

func lastSeen(event *corev1.Event) time.Time {
	times := []time.Time{event.LastTimestamp.Time, event.EventTime.Time, event.FirstTimestamp.Time}
	if event.Series != nil {
		times = append(times, event.Series.LastObservedTime.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

func nameOf(object kube.Object) finding.Object {
	return finding.Object{Kind: kube.KindOf(object).Kind, Namespace: object.GetNamespace(), Name: object.GetName()}
}

const longestQuote = 700

var (
	// packaging is what the cluster puts around a cause, and differs from one try to the next.
	packaging = regexp.MustCompile(`\(combined from similar events\): |rpc error: code = \w+ desc = | (no new claims to deallocate, )?preemption: .*`)
	// aboutConfig keeps "secret \"name\" not found" from passing for an assignment of a credential.
	aboutConfig = regexp.MustCompile(`(?i)(secret|token): ((?:secret|configmap|failed|timed|couldn't|object|unexpected|401|403)\b)`)
)

// quote makes the cluster's own words fit for a report: one line, of bounded length, with no credential.
func quote(text string) string {
	text = packaging.ReplaceAllString(prose.OneLine(text), "")
	return shorten(redact.Text(aboutConfig.ReplaceAllString(text, "$1, $2")), longestQuote)
}

func shorten(text string, longest int) string {
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}

// rule gives a code to the messages that match. The cluster reports these causes only in words.
type rule struct {
	pattern *regexp.Regexp
	code    finding.Code
}

func codeFor(message string, rules []rule, otherwise finding.Code) finding.Code {
	for _, r := range rules {
		if r.pattern.MatchString(message) {
			return r.code
		}
	}
	return otherwise
}
