package controlplane

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"
)

// AuditMemory runs Gatekeeper's audit, with more arguments, until it has ended a run. It returns the most memory that the
// process had resident, and the most of it that was anonymous, which a container's limit cannot reclaim. It needs Linux,
// and what StartGatekeeper installs.
func (c *ControlPlane) AuditMemory(t testing.TB, args ...string) (resident, anonymous int64) {
	t.Helper()
	ports, err := freePorts(1)
	must(t, err)
	kubeconfig, err := c.kubeconfigFor("system:serviceaccount:"+gatekeeperNamespace+":gatekeeper-admin", mastersGroup)
	must(t, err)
	health := loopback(ports[0])
	// GOGC is Go's default, as in the chart, and not the one that the other programs get here.
	environment := []string{"POD_NAME=gatekeeper", "POD_NAMESPACE=" + gatekeeperNamespace, "GOGC=100"}
	audit, err := c.run("gatekeeper", environment, slices.Concat([]string{
		"--kubeconfig", kubeconfig, "--health-addr", health, "--operation=audit", "--operation=status", "--audit-interval=3",
		"--api-cache-dir", t.TempDir(), "--cert-dir", c.dir, "--disable-cert-rotation", "--shutdown-delay", "0",
		"--metrics-addr", "0", "--metrics-backend", "opentelemetry", "--otlp-endpoint", health, "--otlp-metric-interval", "8760h",
	}, args)...)
	must(t, err)
	defer audit.kill()
	ended := regexp.MustCompile(`"event_type":"audit_finished"`)
	for deadline := time.Now().Add(timeout); ; time.Sleep(20 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", audit.cmd.Process.Pid))
		resident, anonymous = max(resident, statusBytes(status, "VmHWM")), max(anonymous, statusBytes(status, "RssAnon"))
		if log, _ := os.ReadFile(audit.log); ended.Match(log) {
			return resident, anonymous
		} else if time.Now().After(deadline) || len(status) == 0 {
			t.Fatalf("the audit ended no run:\n%s", log[max(0, len(log)-3000):])
		}
	}
}

func statusBytes(status []byte, field string) int64 {
	found := regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(status)
	if found == nil {
		return 0
	}
	kibibytes, _ := strconv.ParseInt(string(found[1]), 10, 64)
	return kibibytes << 10
}
