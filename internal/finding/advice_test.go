package finding

import (
	"strings"
	"testing"
)

func TestAdviceFitsTheKind(t *testing.T) {
	for _, test := range []struct {
		code           Code
		kind, has, not string
	}{
		{InsufficientResources, "Deployment", "add a node", "DaemonSet"},
		{InsufficientResources, "DaemonSet", "each node", "add a node"},
		{PodAntiAffinity, "Job", "preferred", "replicas"},
		{PodAntiAffinity, "Deployment", "replicas", "avoids"},
		{VolumeOnOneNode, "StatefulSet", "volumeClaimTemplates", "maxSurge"},
		{ImmutableField, "Service", "delete", "pods"},
		{ImmutableField, "PersistentVolumeClaim", "data", "pods"},
		{ObjectTooLarge, "ConfigMap", "Split", "CRD"},
		{UnknownField, "Deployment", "spelling", "CRD"},
		{SourcePathMissing, "Kustomization", "path", "Application"},
		{SourcePathMissing, "Application", "$NAME", "Flux"},
		{ManifestUnreadable, "Application", "directory.exclude", "sourceignore"},
	} {
		advice := Finding{Code: test.code, Object: Object{Kind: test.kind}}.generalAdvice()
		if !strings.Contains(advice, test.has) || strings.Contains(advice, test.not) {
			t.Errorf("%s in a %s: %s", test.code, test.kind, advice)
		}
	}
}

func TestAFirstRevisionIsNotRolledBack(t *testing.T) {
	if advice := StuckReleaseAdvice("shop", "web", "pending-install", 1); !strings.Contains(advice, "helm uninstall web -n shop") {
		t.Error(advice)
	}
	if advice := StuckReleaseAdvice("shop", "web", "pending-upgrade", 4); !strings.Contains(advice, "helm rollback web") {
		t.Error(advice)
	}
}
