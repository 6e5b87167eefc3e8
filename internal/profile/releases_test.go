package profile

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// The lists are those of pkg/rke2/psa.go at each tag, on both sides of every change. A question mark is for what is left open.
func TestRKE2ExemptsByRelease(t *testing.T) {
	platform := BuiltIn().Lookup("rke2-cis").(*Platform)
	for versions, want := range map[string]string{
		"v1.25.0+rke2r1":                 "kube cis",
		"v1.25.2+rke2r1":                 "kube tigera cis",
		"v1.31.14+rke2r2":                "kube tigera cis",
		"v1.32.13+rke2r1":                "kube tigera cis",
		"v1.32.13+rke2r2":                "kube tigera cis compliance",
		"v1.33.0+rke2r1":                 "kube tigera cis",
		"v1.33.9+rke2r1":                 "kube tigera cis",
		"v1.33.10-rc1+rke2r1":            "kube tigera compliance",
		"v1.33.10+rke2r1":                "kube tigera compliance",
		"v1.34.1+rke2r1":                 "kube tigera cis",
		"v1.34.5+rke2r1":                 "kube tigera cis",
		"v1.34.6+rke2r1":                 "kube tigera compliance",
		"v1.35.0+rke2r1":                 "kube tigera cis",
		"v1.35.2+rke2r1":                 "kube tigera cis",
		"v1.35.3+rke2r1":                 "kube tigera compliance",
		"v1.36.0+rke2r1":                 "kube tigera compliance",
		"1.31":                           "kube tigera cis",
		"1.32":                           "kube tigera cis compliance?",
		"1.32.12":                        "kube tigera cis",
		"1.32.13":                        "kube tigera cis compliance?",
		"1.34":                           "kube tigera cis? compliance?",
		"1.36":                           "kube tigera compliance",
		"v1.33.10+rke2r1 v1.34.6+rke2r1": "kube tigera compliance",
		"v1.33.10+rke2r1 v1.34.5+rke2r1": "kube tigera cis? compliance?",
		"":                               "kube cis? compliance? tigera?",
	} {
		exempt, undecided := (&Site{Platform: platform, versions: strings.Split(versions, " ")}).Exemptions()
		for _, namespace := range slices.Sorted(maps.Keys(undecided)) {
			exempt = append(exempt, namespace+"?")
		}
		got := strings.NewReplacer("-operator", "", "-system", "").Replace(strings.Join(exempt, " "))
		expect(t, "the exemptions of "+versions, got, want)
	}
}

func TestMistakenReleasesAreNamed(t *testing.T) {
	const header = "{apiVersion: profile.willrun/v1, kind: Platform, name: p, title: P, summary: S, sources: {s: S}, detect: [{name: a}], "
	const security = "podSecurity: {enforce: baseline, source: s, "
	for _, c := range []struct{ text, want string }{
		{security + "releases: [{from: new}]}", "podSecurity.releases: new is not a version"},
		{security + "releases: []}", "podSecurity.releases: it is empty"},
		{security + "exemptIn: [{namespace: a}]}", "exemptIn[0].releases is missing"},
		{security + "exemptIn: [{namespace: a, releases: [{}]}]}", "exemptIn[0].releases: a range needs from or before"},
		{"paths: [{of: kubelet, path: /k, source: s, releases: [{from: 1.30, before: 1.4}]}]", "paths[0].releases: a range needs"},
	} {
		if _, err := parse("p.yaml", []byte(header+c.text+"}")); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.text, err, c.want)
		}
	}
}
