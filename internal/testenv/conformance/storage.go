package conformance

import (
	"fmt"
	"slices"
)

// addStorage gives the pods one claim: a shared one, or one each.
func (g *generator) addStorage() {
	likelihood := 18
	if g.kind == "StatefulSet" {
		likelihood = 60
	}
	if !g.chance(likelihood) {
		return
	}
	claim := newTree("{accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}", g.pick("1Gi", "5Gi", "5Gi", "12Gi"))
	switch {
	case g.kind == "StatefulSet" && g.has("claim template", 85):
		g.addClass(claim, true)
		g.claimTemplate = tree{"metadata": map[string]any{"name": "data"}, "spec": map[string]any(claim)}
	case g.has("ephemeral volume", 35):
		g.addClass(claim, true)
		g.spec()["volumes"] = []any{
			map[string]any{
				"name": "data", "ephemeral": map[string]any{"volumeClaimTemplate": map[string]any{"spec": map[string]any(claim)}},
			},
		}
	default:
		g.traits = append(g.traits, "shared claim")
		// Race: which of a DaemonSet's pods, or of a parallel rollout's, gets a claim that only one can have.
		if g.minor >= 27 && g.kind != "DaemonSet" && !g.roomy && g.has("ReadWriteOncePod", 25) {
			claim.set("accessModes: [ReadWriteOncePod]")
		}
		g.addClass(claim, false)
		object := newObject("v1/PersistentVolumeClaim", g.id, "data", "")
		object["spec"] = map[string]any(claim)
		g.provide(object)
		g.spec().add("volumes", "{name: data, persistentVolumeClaim: {claimName: data}}")
	}
	g.container().add("volumeMounts", "{name: data, mountPath: /data}")
}

func (g *generator) addClass(claim tree, perPod bool) {
	name, mode := g.own("disks"), g.pick("WaitForFirstConsumer", "WaitForFirstConsumer", "Immediate")
	switch {
	case g.has("default storage class", 18):
		return
	case g.has("no storage class", 4):
		claim.set("storageClassName: ''")
		return
	// Race: in a rollout, whether the old pod that goes first is on a node with a volume to spare.
	case g.roomy || perPod && g.upgrade.sameShape && g.kind != "StatefulSet" || g.chance(40):
		g.traits = append(g.traits, "provisioned volume")
		class := newObject("storage.k8s.io/v1/StorageClass", "", name, "provisioner: %s, volumeBindingMode: %s", Provisioner, mode)
		// Race: a volume that exists is usable everywhere, so the first pod would open the other zones for the rest.
		if perPod && !g.upgrade.exists && g.has("allowed topologies", 30) {
			class.add("allowedTopologies", "{matchLabelExpressions: [{key: %s, values: [a, b]}]}", g.zoneKey())
		}
		g.provide(class)
	default:
		g.traits = append(g.traits, "local volume")
		// Race: claims that bind at once take volumes in no fixed order, which matters where pods are not interchangeable.
		if perPod && (g.kind == "DaemonSet" || g.parallel) {
			mode = "WaitForFirstConsumer"
		}
		g.cluster = append(g.cluster,
			newObject("storage.k8s.io/v1/StorageClass", "", name, "provisioner: kubernetes.io/no-provisioner, volumeBindingMode: %s", mode))
		g.addLocalVolumes(claim, perPod)
	}
	claim.set("storageClassName: %s", name)
}

// addLocalVolumes makes volumes of different sizes, so that the best match is never a tie.
func (g *generator) addLocalVolumes(claim tree, perPod bool) {
	// Race: the first pod would choose among several volumes for all that share the claim.
	count := 1
	if perPod {
		count = g.between(0, 6)
	}
	for i := range count {
		volume := newObject("v1/PersistentVolume", "", g.own(fmt.Sprintf("disk%d", i)),
			`spec: {storageClassName: %s, capacity: {storage: %dGi}, local: {path: /mnt/disk},
			nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In,
				values: [%s]}]}]}}}`, g.own("disks"), 10+i, g.anyNode())
		volume.at("spec")["accessModes"] = slices.Clone(claim["accessModes"].([]any))
		if g.chance(12) {
			volume.at("spec").set("%s",
				g.pick("accessModes: [ReadOnlyMany]", "volumeMode: Block", "claimRef: {namespace: "+g.own("other")+", name: theirs}"))
		}
		g.cluster = append(g.cluster, volume)
	}
	if !perPod && g.has("claim names its volume", 25) {
		claim.set("volumeName: %s", g.own("disk0"))
	}
}
