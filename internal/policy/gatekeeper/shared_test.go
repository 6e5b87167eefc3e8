package gatekeeper

import (
	"fmt"
	"testing"
)

func TestClustersShareProgramsAndKeepTheirOwnVerdicts(t *testing.T) {
	policies := []string{
		celPolicy("Tier", `namespaceObject.metadata.annotations.tier == "gold"`,
			`"the tier is " + namespaceObject.metadata.annotations.tier`),
		regoPolicy("Foreign",
			`violation contains {"msg": "foreign"} if startswith(input.review.object.spec.containers[0].image, "elsewhere")`),
		regoPolicy("Taken", `violation contains {"msg": "taken"} if data.inventory.namespace.a.v1.Pod.twin`),
		`{apiVersion: config.gatekeeper.sh/v1alpha1, kind: Config, metadata: {name: config, namespace: gatekeeper-system}, spec: ` +
			`{sync: {syncOnly: [{version: v1, kind: Pod}]}}}`,
	}
	programs := map[*program]bool{}
	for _, cluster := range []struct {
		tier, neighbour, image string
		want                   []string
	}{
		{"gold", "other", ownImage, nil},
		{"iron", "other", ownImage, []string{"the tier is iron"}},
		{"gold", "twin", ownImage, []string{"taken"}},
		{"gold", "other", foreignImage, []string{"foreign"}},
		{"gold", "other", ownImage, nil},
	} {
		namespace := fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: a, annotations: {tier: %s}}}", cluster.tier)
		e := engineOf(t, parse(t, append([]string{namespace, pod("namespace: a, name: "+cluster.neighbour, ownImage)}, policies...)...))
		lines, _ := admit(t, e, creation(parse(t, pod("namespace: a, name: app", cluster.image))[0]))
		expect(t, lines, cluster.want...)
		for _, name := range []string{"tier", "foreign"} {
			p, err := e.rules[name].program()
			must(t, err)
			programs[p] = true
		}
	}
	if len(programs) != 2 {
		t.Errorf("two templates were compiled %d times", len(programs))
	}
}
