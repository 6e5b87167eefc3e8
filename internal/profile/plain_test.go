package profile

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

const plainHead = `apiVersion: profile.willrun/v1
kind: Operator
name: shop
summary: A shop.
sources: {s: invented}
detect: {image: shop}
files: {config: {path: /shop.yaml}, loop: {configMap: <loop name>, key: a}}
rules:
  - {name: a, message: b, advice: c, source: s, `

func TestMistakesInRulesAreNamed(t *testing.T) {
	for rule, want := range map[string]string{
		"when: {flg a: set}":                         `:9: "flg a": it is no subject`,
		"when: {flag a: {abov: 1}}":                  ":9: there is no test abov",
		"when: {flag a: {above: many}}":              ":9: above takes a number",
		"when: {flag a: {not: set}}":                 "set is a test of its own",
		"when: {flag a: }":                           ":9: a word or a list of words belongs here",
		"when: {flag a: set, flag a: unset}":         "flag a stands twice",
		"when: {version: newest}":                    `"newest" is no range of versions`,
		"when: {item a: set}":                        "item needs each",
		"when: {flag a: {matches: '('}}":             "missing closing )",
		"when: {Store: set}":                         "give the profile a group",
		"when: {flag a: set}, component: agent":      "rule a: components has no agent",
		"when: {flag a: set}, fix: {version: 1.2.3}": "rule a: fix cannot set version",
		"severity: warning":                          "rule a: it has no condition",
	} {
		if _, err := parse("shop.yaml", []byte(plainHead+rule+"}\n")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", rule, err, want)
		}
	}
}

func runningImage(image string) *appsv1.Deployment {
	workload := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "web"}}
	workload.Spec.Template.Spec.Containers = []corev1.Container{{Name: "main", Image: image}}
	return workload
}

func TestASubjectThatDependsOnItselfIsAGap(t *testing.T) {
	set := &Set{}
	set.put(ownEntry(must(parse("shop.yaml", []byte(plainHead+"when: {loop a: set}}\n")))))
	judge := set.Judge(NewView(cluster.New("test"), nil))
	expect(t, "the findings", len(judge.Installed([]kube.Object{runningImage("shop")})), 0)
	expect(t, "that a gap says why", len(judge.Gaps) == 1 && strings.Contains(judge.Gaps[0].Why, "depends on itself"), true)
}

func TestAnUnknownProgramNeedsNoRules(t *testing.T) {
	set := &Set{}
	for _, e := range BuiltIn().entries {
		spy := *e
		spy.load = func() Profile {
			t.Errorf("%s was parsed", e.name)
			return e.load()
		}
		set.entries = append(set.entries, &spy)
	}
	c, meta := cluster.New("test"), metav1.ObjectMeta{Namespace: "a", Name: "web"}
	view := NewView(c, nil)
	for _, object := range []kube.Object{runningImage("our-web"), &corev1.ConfigMap{ObjectMeta: meta}, &corev1.Service{ObjectMeta: meta}} {
		c.Put(object)
		view.Send(object, nil)
	}
	expect(t, "the findings", len(set.Judge(view).Input()), 0)
	expect(t, "the platforms", len(set.Sites(view)), 0)
}

func TestAWildcardIsAnyText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(letters string) (text string) {
		for range random.IntN(6) {
			text += string(letters[random.IntN(len(letters))])
		}
		return text
	}
	for range 2000 {
		pattern, text := word("ab/*"), word("ab/")
		want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(text)
		expect(t, pattern+" on "+text, fits(pattern, text), want)
	}
}
