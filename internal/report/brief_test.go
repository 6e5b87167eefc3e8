package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
)

// hundredApplications each have a workload, a warning, two gaps and a note of their own.
func hundredApplications() *finding.Cluster {
	cluster := &finding.Cluster{Name: "home", KubernetesVersion: "1.36.0", NodeCount: 3}
	for i := range 100 {
		name := fmt.Sprint("app-", i)
		object := func(kind string) finding.Object { return finding.Object{Kind: kind, Namespace: "shop", Name: name} }
		cluster.Workloads = append(cluster.Workloads, finding.Workload{Object: object("Deployment"), Verdict: finding.Runs})
		cluster.Findings = append(cluster.Findings, finding.Finding{
			Code: finding.ConfigMissing, Severity: finding.Warning, Object: object("Ingress"), Message: "it lacks the Secret " + name,
		})
		cluster.Gaps = append(cluster.Gaps,
			finding.Gap{Code: finding.NotRead, Subject: object("Secret"), What: "Secret " + name, Why: "it may come from " + name},
			finding.Gap{Code: finding.SourceUnavailable, Subject: object("Chart"), What: name, Why: "no chart " + name, Blocking: true})
		cluster.Notes = append(cluster.Notes, "ApplicationSet argocd/"+name+" matches no cluster.")
	}
	return cluster
}

func TestAHundredApplicationsFitOneScreen(t *testing.T) {
	text := textOf(t, hundredApplications(), Style{})
	if lines := strings.Count(text, "\n"); lines > screenLines {
		t.Errorf("%d lines", lines)
	}
	for _, want := range []string{
		"config-missing (100)", "Fix:", "100 workloads will run", "99 more with this code", "not-read (100)", "99 more notes", "--all",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("it does not say %q:\n%s", want, text)
		}
	}
}

func TestAllFoldsNothing(t *testing.T) {
	text := textOf(t, hundredApplications(), Style{All: true})
	for _, part := range []string{"✓ Deployment", "it lacks the Secret", "it may come from", "no chart", "matches no cluster"} {
		if count := strings.Count(text, part); count != 100 {
			t.Errorf("%q is there %d times", part, count)
		}
	}
}

func TestErrorsAreNeverFolded(t *testing.T) {
	cluster := hundredApplications()
	for i := range cluster.Findings {
		cluster.Findings[i].Severity = finding.Error
	}
	if count := strings.Count(textOf(t, cluster, Style{}), "it lacks the Secret"); count != 100 {
		t.Errorf("%d errors are told", count)
	}
}
