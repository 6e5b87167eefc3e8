// Package conformance generates clusters and workloads from seeds. Its test has each one predicted, applied
// to a real control plane and diagnosed, and requires the three to agree. See docs/contributing/conformance.md.
//
// The generator must never make a scenario whose real outcome is a race. Each rule to that end is a comment
// that starts with "Race:".
package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	// BatchSize is how many consecutive seeds can share a control plane.
	BatchSize = 250
	// Provisioner is the name under which the test provisions volumes.
	Provisioner = "conformance.test/volumes"
	// RevisionKey is the annotation that tells the pods of one template from those of another.
	RevisionKey = "revision"
	// FateKey is the annotation that asks the test's kubelet for a pod that has Finished or is Unready.
	FateKey  = "fate"
	Finished = "finished"
	Unready  = "unready"
)

// Scenario is a small cluster and an input for it. The name of each of its namespaces and cluster-wide
// objects is its own Name or starts with that and a dash, and its pods select only its own nodes.
type Scenario struct {
	Seed int
	Name string
	// Cluster, Installed and Later are created in this order, and each settles before the next.
	Cluster, Installed, Later []*unstructured.Unstructured
	// Input is what gets predicted and then applied.
	Input []*unstructured.Unstructured
	// Traits name what it exercises.
	Traits []string
}

// Defaults returns what a batch has in common, since a cluster has only one default of each kind of class.
func Defaults(batch int) []*unstructured.Unstructured {
	if batch%2 == 1 {
		return nil
	}
	return objectsOf([]tree{
		newObject("scheduling.k8s.io/v1/PriorityClass", "", "usual", "value: 100, globalDefault: true"),
		newObject("storage.k8s.io/v1/StorageClass", "", "usual",
			`metadata: {annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, provisioner: %s`, Provisioner),
	})
}

type generator struct {
	random *rand.Rand
	seed   int
	minor  uint
	// id is the scenario's name, and that of its workload's namespace.
	id                               string
	cluster, installed, later, input []tree
	traits                           []string

	kind     string
	replicas int
	parallel bool
	upgrade  upgrade
	// roomy means that nothing limits how many of the workload's pods a usable node takes.
	roomy bool
	// outranks means that the workload may preempt.
	outranks bool
	// limited means that a quota or a LimitRange is in force.
	limited bool

	namespace tree
	nodes     []tree
	template  tree
	// claimTemplate is a StatefulSet's, or nil.
	claimTemplate tree
}

// Generate returns the scenario of a seed, with only the features that Kubernetes 1.minor has.
func Generate(seed int, minor uint) *Scenario {
	g := &generator{random: rand.New(rand.NewPCG(uint64(seed), 0)), seed: seed, minor: minor, id: fmt.Sprintf("s%d", seed)}
	g.chooseWorkload()
	g.addNamespaces()
	g.addNodes()
	g.addResidents()
	g.addNeeds()
	g.addPlacement()
	g.addStorage()
	g.addSecurity()
	g.addRules()
	g.addCompanion()
	g.addOtherObjects()
	g.addWorkload()
	g.dropUnusedNamespace()
	slices.Sort(g.traits)
	return &Scenario{
		Seed: seed, Name: g.id, Traits: slices.Compact(g.traits),
		Cluster: objectsOf(g.cluster), Installed: objectsOf(g.installed), Later: objectsOf(g.later), Input: objectsOf(g.input),
	}
}

func objectsOf(trees []tree) (objects []*unstructured.Unstructured) {
	for _, t := range trees {
		objects = append(objects, t.object())
	}
	return objects
}

func (g *generator) chance(percent int) bool { return g.random.IntN(100) < percent }

// has decides by chance whether the scenario has a trait.
func (g *generator) has(trait string, percent int) bool {
	if !g.chance(percent) {
		return false
	}
	g.traits = append(g.traits, trait)
	return true
}

func (g *generator) between(least, most int) int { return least + g.random.IntN(most-least+1) }

func (g *generator) pick(choices ...string) string { return choices[g.random.IntN(len(choices))] }

// since returns the choices if the release has them.
func (g *generator) since(minor uint, choices ...string) []string {
	if g.minor < minor {
		return nil
	}
	return choices
}

// own returns a cluster-wide name that no other scenario has.
func (g *generator) own(name string) string { return g.id + "-" + name }

func (g *generator) spec() tree { return g.template.at("spec") }

func (g *generator) container() tree { return g.template.at("spec.containers.0") }

// provide puts something that the workload refers to in the cluster, in the input, or now and then nowhere.
func (g *generator) provide(object tree) {
	switch {
	case g.upgrade.exists || g.chance(55):
		g.cluster = append(g.cluster, object)
	case !g.has("missing reference", 25):
		g.input = append(g.input, object)
	}
}

func (g *generator) addNamespaces() {
	g.namespace = newObject("v1/Namespace", "", g.id, "metadata: {labels: {scenario: %s, tier: %s}}", g.id, g.pick("prod", "dev"))
	g.cluster = append(g.cluster, g.namespace, newObject("v1/Namespace", "", g.own("other"), "metadata: {labels: {neighbour: %s}}", g.id))
}

// dropUnusedNamespace spares the control plane the neighbours' namespace where nothing is in it.
func (g *generator) dropUnusedNamespace() {
	if !slices.ContainsFunc(g.cluster, func(t tree) bool { return t.object().GetNamespace() == g.own("other") }) {
		g.cluster = slices.DeleteFunc(g.cluster, func(t tree) bool { return t.object().GetName() == g.own("other") })
	}
}
