package kube

import (
	"slices"
	"strings"
	"testing"
)

func TestFieldTableIsOfTheEmbeddedRelease(t *testing.T) {
	if header, _, _ := strings.Cut(fieldTable, "\n"); !strings.Contains(header, " for "+Embedded.String()+". ") {
		t.Errorf("run `go generate ./internal/kube`: fields.txt starts with %q", header)
	}
}

func TestGatesNameFieldsThatCameBeforeThem(t *testing.T) {
	older := []string{".grpc", ".os", ".persistentVolumeClaimRetentionPolicy"}
	for field, gate := range gates {
		minor, dated := introduced()[field]
		if name := field[strings.LastIndex(field, "."):]; !dated && !slices.Contains(older, name) {
			t.Errorf("%s is not in the table", field)
		} else if gate.on != 0 && gate.on <= minor {
			t.Errorf("%s came in 1.%d, but is on from 1.%d", field, minor, gate.on)
		}
	}
}
