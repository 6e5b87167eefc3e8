package cluster

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

func TestALookedUpValueIsHiddenHoweverItIsQuoted(t *testing.T) {
	for _, value := range []string{`hunter"2\\x`, "hunter<2>&x", "hunter\n  two\n"} {
		c := New("test")
		c.Conceal(&corev1.Secret{Data: map[string][]byte{"password": []byte(value), "user": []byte("admin")}})
		asJSON, _ := json.Marshal(value)
		for _, quoted := range []string{value, strconv.Quote(value), string(asJSON), prose.OneLine(value)} {
			result := finding.Cluster{Findings: []finding.Finding{{Message: "admin: " + quoted}}, Gaps: []finding.Gap{{What: "image " + quoted}}}
			result.Reword(c.Hide)
			if said := result.Findings[0].Message + result.Gaps[0].What; strings.Contains(said, "hunter") || !strings.HasPrefix(said, "admin: ") {
				t.Errorf("%s becomes %s", quoted, said)
			}
		}
	}
}
