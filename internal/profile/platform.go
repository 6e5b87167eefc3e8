package profile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// noPlatform is the name that turns all platforms off.
const noPlatform = "none"

func (p *Platform) prepare() error {
	for i, mark := range p.Detect {
		if _, err := mark.compile(); err != nil {
			return fmt.Errorf("detect[%d]: %w", i, err)
		}
	}
	if err := p.PodSecurity.verify(); err != nil {
		return err
	}
	for i, path := range p.Paths {
		if err := path.Releases.verify(); err != nil {
			return fmt.Errorf("paths[%d].releases: %w", i, err)
		}
	}
	p.host.Name, p.host.File = p.Name, p.File
	for i := range p.Rules {
		if err := p.Rules[i].prepare(&p.host); err != nil {
			return within("rule "+p.Rules[i].Name, err)
		}
	}
	return nil
}

func (m Mark) compile() (matches func(kube.Object) bool, err error) {
	if m == (Mark{}) {
		return nil, errors.New("it is empty")
	}
	selector, err := labels.Parse(m.Label)
	var patterns [5]*regexp.Regexp
	for i, pattern := range []string{m.Name, m.OSImage, m.KubeletVersion, m.ProviderID, m.Has} {
		var patternErr error
		patterns[i], patternErr = regexp.Compile(pattern)
		err = errors.Join(err, patternErr)
	}
	return func(object kube.Object) bool {
		node, isNode := object.(*corev1.Node)
		if !isNode {
			node = &corev1.Node{}
		}
		info, annotation := node.Status.NodeInfo, object.GetAnnotations()[m.Annotation]
		return selector.Matches(labels.Set(object.GetLabels())) &&
			patterns[0].MatchString(object.GetName()) && patterns[1].MatchString(info.OSImage) &&
			patterns[2].MatchString(info.KubeletVersion) && patterns[3].MatchString(node.Spec.ProviderID) &&
			(m.Annotation == "" || annotation != "" && patterns[4].MatchString(annotation)) &&
			(m.Lacks == "" || !strings.Contains(annotation, m.Lacks))
	}, err
}

func (s *Set) name(platforms []string) error {
	for i := 0; i < len(platforms); i++ {
		platform, known := s.Lookup(platforms[i]).(*Platform)
		if !known && platforms[i] != noPlatform {
			return fmt.Errorf("--platform %s: there is no such platform; there are %s, and %s",
				platforms[i], namesOf[*Platform](s), noPlatform)
		}
		if known && !slices.Contains(s.named, platforms[i]) {
			platforms = slices.Concat(platforms, platform.Implies)
		}
		s.named = append(s.named, platforms[i])
	}
	return nil
}

// Site is a platform that a cluster is, in whole or in part.
type Site struct {
	*Platform
	set  *Set
	view *View
	// nodes are the platform's. Where no node shows it, all are.
	nodes map[string]bool
	// evidence says how it was recognised.
	evidence string
	// versions are those that its servers and nodes run.
	versions []string
}

// Sites are a cluster's platforms.
type Sites []*Site

// Sites returns the platforms that the user has named, or else those that the cluster shows.
func (s *Set) Sites(v *View) (sites Sites) {
	for _, e := range s.entries {
		if e.kind != PlatformKind || s.named != nil && !slices.Contains(s.named, e.name) {
			continue
		}
		site := &Site{set: s, view: v, nodes: map[string]bool{}}
		site.recognise(e.marks())
		if s.named != nil {
			site.evidence = "named by --platform"
		}
		if site.evidence != "" {
			site.Platform, site.versions = e.load().(*Platform), versionsOf(v.cluster, site.nodes)
			sites = append(sites, site)
		}
	}
	return sites
}

func (s *Site) recognise(marks []Mark) {
	for _, mark := range marks {
		matches, _ := mark.compile()
		kind := nodeKind
		if mark.Kind != "" {
			kind = schema.ParseGroupKind(mark.Kind)
		}
		for _, object := range s.view.cluster.List(kind, "") {
			if !matches(object) {
				continue
			}
			if s.evidence == "" {
				s.evidence = "recognised by " + cluster.ObjectOf(object).String()
			}
			if kind == nodeKind {
				s.nodes[object.GetName()] = true
			}
		}
	}
}

func (s *Site) has(node string) bool { return len(s.nodes) == 0 || s.nodes[node] }

// Note says which platforms' rules were applied.
func (sites Sites) Note() []string {
	var names []string
	for _, site := range sites {
		if site.Advice == nil || site.Rules != nil || site.Paths != nil || site.PodSecurity != nil {
			names = append(names, site.Title+" ("+site.evidence+")")
		}
	}
	if names == nil {
		return nil
	}
	return []string{"The default rules of " + strings.Join(names, " and of ") + " apply; --platform changes that."}
}

// Advise adds to findings how a user of the platforms gets what is lacking.
func (sites Sites) Advise(findings []finding.Finding) {
	for _, site := range sites {
		for _, advice := range site.Advice {
			for i := range findings {
				found := &findings[i]
				if string(found.Code) == advice.Code && (&reading{scope: site.scope(nil, nil, false)}).holds(advice.When) {
					entry, _ := finding.Lookup(found.Code)
					found.Advice = cmp.Or(found.Advice, entry.Advice) + " " + advice.Text
				}
			}
		}
	}
}

func (s *Site) scope(object, old kube.Object, elsewhere bool) *scope {
	scope := newScope(s.File)
	scope.define(s.Variables)
	scope.set("cluster", handle{s.view})
	scope.set("elsewhere", elsewhere)
	scope.lazy["object"] = func() (any, error) { return s.view.content(object), nil }
	scope.lazy["oldObject"] = func() (any, error) { return s.view.content(old), nil }
	scope.lazy["containers"] = func() (any, error) { return containersOf(podSpecOf(object)) }
	scope.lazy["oldestKubelet"] = func() (any, error) { return s.view.oldestKubelet().String(), nil }
	return scope
}

// Default returns a new pod as JSON with what the platforms fill in, or nil if none fills anything in.
func (sites Sites) Default(pod *corev1.Pod) (changed []byte, err error) {
	var content map[string]any
	for _, site := range sites {
		if site.Defaults == nil {
			continue
		}
		r := reading{scope: site.scope(pod, nil, false)}
		changes := r.object(site.Defaults.Changes)
		if r.err == nil && content == nil {
			r.err = kube.ConvertJSON(pod, &content)
		}
		if r.err != nil {
			return nil, errors.New(brief(r.err))
		}
		content = merge(content, changes)
	}
	if content == nil {
		return nil, nil
	}
	return json.Marshal(content)
}

// judge returns the findings of the rules of one stage.
func (s *Site) judge(stage string, object, old kube.Object, elsewhere bool) (findings []finding.Finding, gaps []finding.Gap) {
	kind, scope := kube.KindOf(object).String(), s.scope(object, old, elsewhere)
	if stage == "admit" && kind == "Pod" && old == nil {
		gaps = s.unchecked(scope)
	}
	for _, rule := range s.Rules {
		if rule.Stage != stage || !matchesAny(rule.Kinds, kind) && (rule.Kinds != nil || kind != "Pod") {
			continue
		}
		found, err := rule.findings(s, object, scope)
		if findings = append(findings, found...); err != nil {
			gaps = append(gaps, finding.Gap{
				Code: finding.ProfileUndecided, Subject: finding.ProfileNamed(s.Name + "/" + rule.Name),
				What: "the platform rule " + s.Name + "/" + rule.Name, Why: brief(err), Blocking: true,
			})
		}
	}
	return findings, gaps
}

func (s *Site) unchecked(scope *scope) (gaps []finding.Gap) {
	for i, u := range s.Unchecked {
		outer := reading{scope: scope}
		for _, item := range outer.each(u.ForEach) {
			r := reading{scope: scope.with("item", item)}
			if r.holds(u.When) {
				gaps = append(gaps, finding.Gap{
					Code: finding.ProfileUndecided, Subject: finding.ProfileNamed(s.Name + "/" + r.text(u.What)),
					What: r.text(u.What), Why: r.text(u.Why), Blocking: true,
				})
			}
			outer.err = cmp.Or(outer.err, r.err)
		}
		if outer.err != nil {
			gaps = append(gaps, finding.Gap{
				Code: finding.ProfileUndecided, Subject: finding.ProfileNamed(s.Name),
				What: fmt.Sprintf("unchecked[%d] of the profile %s", i, s.Name), Why: brief(outer.err), Blocking: true,
			})
		}
	}
	return gaps
}

// Admit judges a request. Old is nil unless it is an update.
func (sites Sites) Admit(object, old kube.Object) (findings []finding.Finding, gaps []finding.Gap) {
	for _, site := range sites {
		found, unchecked := site.judge("admit", object, old, false)
		findings, gaps = append(findings, found...), append(gaps, unchecked...)
	}
	return findings, gaps
}

// Bars returns a function that says why pods like this one never get onto a node.
func (sites Sites) Bars(pod *corev1.Pod) (bars func(node string) []finding.Finding, gaps []finding.Gap) {
	bySite := make([][]finding.Finding, len(sites))
	for i, site := range sites {
		var unchecked []finding.Gap
		bySite[i], unchecked = site.judge("schedule", pod, nil, false)
		gaps = append(gaps, unchecked...)
	}
	return func(node string) (findings []finding.Finding) {
		for i, site := range sites {
			if site.has(node) {
				findings = append(findings, bySite[i]...)
			}
		}
		return findings
	}, gaps
}

// Start judges a pod on the platform's nodes. Pinned names the nodes that get one each, and is nil
// where the scheduler chooses: then an error is only a warning if the pod may land elsewhere.
func (sites Sites) Start(pod *corev1.Pod, pinned []string) (findings []finding.Finding, gaps []finding.Gap) {
	for _, site := range sites {
		if site.Paths == nil && !slices.ContainsFunc(site.Rules, func(rule Rule) bool { return rule.Stage == "start" }) {
			continue
		}
		candidates, elsewhere := slices.Clone(pinned), false
		for _, node := range mayBeSelected(site.view.cluster, &pod.Spec) {
			selected := selects(&pod.Spec, node)
			elsewhere = elsewhere || selected && !site.has(node.Name)
			if pinned == nil && selected && tolerates(&pod.Spec, node) {
				candidates = append(candidates, node.Name)
			}
		}
		nodes := slices.DeleteFunc(slices.Clone(candidates), func(node string) bool { return !site.has(node) })
		if len(nodes) == 0 {
			continue
		}
		found, unchecked := site.judge("start", pod, nil, elsewhere)
		found = append(found, site.misplaced(pod)...)
		for i := range found {
			found[i].Nodes = nodes
		}
		if pinned == nil && len(nodes) < len(candidates) {
			Soften(found, "it may land on another kind of node")
		}
		findings, gaps = append(findings, found...), append(gaps, unchecked...)
	}
	return findings, gaps
}

// mayBeSelected spares a pod that is pinned by a node's name the walk over all the others.
func mayBeSelected(c *cluster.Cluster, pod *corev1.PodSpec) []*corev1.Node {
	if node := cluster.Get[corev1.Node](c, "", kube.PinnedNode(pod)); node != nil && pod.NodeName == "" {
		return []*corev1.Node{node}
	}
	return cluster.List[corev1.Node](c, "")
}
