package start

import (
	"bytes"
	"fmt"
	"slices"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/schedule"
)

func init() {
	Rules.Add(rule{
		Code: finding.CSIDriverMissing, Stage: finding.Start, Check: csiDriverMissing,
		Reads: append(driverReads(), rules.Read{Kind: cluster.KindFor[storagev1.CSINode](), IfUnread: rules.NoGap}),
	})
}

func csiDriverMissing(v *rules.View, pod *Pod) {
	if len(pod.Replicas) == 0 {
		return
	}
	first := &Pod{Pod: pod.Replicas[0]}
	for volume, field := range first.mountedVolumes() {
		driver, user := DriverOf(v, v.Minor(), first.Pod, volume)
		if driver == "" || installsDriver(v.Input(), driver) {
			continue
		}
		csiNodes, complete := rules.List[storagev1.CSINode](v, "")
		if len(csiNodes) == 0 {
			// Every kubelet makes its CSINode, so they were left out.
			v.AddGap(finding.Gap{
				Code: finding.NotRead, Subject: finding.Object{Kind: "CSIDriver", Name: driver}, Blocking: !complete,
				What: "CSI driver " + driver, Why: "the snapshot holds no CSINode, which would show that it runs",
			})
			continue
		}
		runsOn := map[string]bool{}
		for _, node := range csiNodes {
			if slices.ContainsFunc(node.Spec.Drivers, func(listed storagev1.CSINodeDriver) bool { return listed.Name == driver }) {
				runsOn[node.Name] = true
			}
		}
		lacking := slices.DeleteFunc(slices.Clone(pod.Nodes), func(node string) bool { return runsOn[node] })
		needs := fmt.Sprintf("%s needs the CSI driver %s", user, driver)
		if len(runsOn) == 0 {
			v.Add(finding.Finding{Severity: finding.Error, Field: field, Nodes: lacking, Message: needs + ", which no CSINode lists"})
		} else if len(lacking) > 0 {
			v.Add(finding.Finding{
				Severity: finding.Warning, Field: field, Nodes: lacking,
				Message: needs + ", which does not run on " + schedule.Abridge(lacking, ", "),
				Advice:  "Let the driver's DaemonSet reach those nodes, or keep the pods off them.",
			})
		}
	}
}

// installsDriver reports whether the input brings a driver: its CSIDriver, or a DaemonSet that registers it.
func installsDriver(input rules.Input, driver string) bool {
	return slices.ContainsFunc(input.Objects(), func(sent rules.Sent) bool {
		registers := sent.ID.Kind == "DaemonSet" && bytes.Contains(sent.Written.JSON, []byte("/plugins/"+driver))
		return registers || sent.ID.Kind == "CSIDriver" && sent.ID.Name == driver
	})
}
