package snapshot

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/testenv/mangle"
)

const handWritten = `
{apiVersion: v1, kind: Node, metadata: {name: a}, spec: {taints: [{key: a, effect: NoSchedule}]}, status: {allocatable: {cpu: "4"},
  nodeInfo: {kubeletVersion: v1.34.1}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: shop, resourceVersion: "1"}, spec: {nodeName: a, containers: [{name: a,
  resources: {requests: {cpu: 1}}}]}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: a, namespace: shop}, spec: {hard: {pods: "3"}, scopes: [BestEffort]}}
---
{apiVersion: v1, kind: Secret, type: helm.sh/release.v1, metadata: {name: sh.helm.release.v1.app.v1, namespace: shop,
  labels: {owner: helm, name: app, version: "1"}}, data: {release: e30=}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a.b.c}, spec: {group: b.c, scope: Cluster,
  names: {kind: A, plural: a}, versions: [{name: v1, served: true}]}}
---
{apiVersion: b.c/v1, kind: A, metadata: {name: a, labels: {a: b}}}
`

func TestADamagedSnapshotIsReadOrRefusedByName(t *testing.T) {
	mangle.Each(t, 400, []string{string(frozen(t)), handWritten}, func(text string) error {
		c, _, err := Load("-", strings.NewReader(text))
		if err != nil {
			if message := err.Error(); !strings.Contains(message, "<stdin>") && !strings.Contains(message, "snapshot") {
				return errors.Join(errors.New("the error names no input"), err)
			}
			return nil
		}
		// Much is decoded only when it is asked for.
		c.FillIn()
		cluster.List[corev1.Pod](c, "shop")
		_, _ = helmstore.Latest(c, "shop", "app")
		return nil
	})
}
