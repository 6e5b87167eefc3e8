package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Foresight is what check must say of a pod, if the pod turns out to fail. Whether it does is for the kubelet to say.
type Foresight int

const (
	// ByManifest needs an error.
	ByManifest Foresight = iota
	// ByRegistry needs an error from check --images.
	ByRegistry
	// Doubtful needs a warning from check --images, since the image's files or the node decide.
	Doubtful
	// Unforeseeable needs nothing, since only running it tells.
	Unforeseeable
)

// StartScenario is one workload of one pod, with what it needs, for the node of package node.
type StartScenario struct {
	Seed int
	// Name is that of its namespace.
	Name string
	// Input ends with the workload.
	Input     []*unstructured.Unstructured
	Traits    []string
	Foresight Foresight
	// MayClear means that a failure could end without an edit, so that wait need not stop at it.
	MayClear bool
}

// variation is one way to write a part of a pod. Its fields are the insides of YAML flow mappings.
type variation struct {
	trait string
	// container and pod are merged into the first container and the pod's spec.
	container, pod string
	foresight      Foresight
	mayClear       bool
	// rejected means that a kubelet may fail the pod at once. A ReplicaSet would make others without a pause.
	rejected bool
	// serves means that it is about a program that keeps running, and so not for a Job.
	serves bool
}

// topic is a part of a pod, with the ways to write it that are usual and those that are near a limit, on either side.
type topic struct {
	name         string
	weight       int
	usual, risky func(*startGenerator) variation
}

type startGenerator struct {
	generator
	scenario *StartScenario
	// serves and rejected are set by any of its variations.
	serves, rejected bool
}

const imagePrefix = "localhost:5000/"

// GenerateStart returns the scenario of a seed. One topic is risky, so that a failure has one cause; others add usual settings.
func GenerateStart(seed int) *StartScenario {
	g := &startGenerator{generator: generator{random: rand.New(rand.NewPCG(uint64(seed), 1)), id: fmt.Sprintf("k%d", seed)}}
	g.scenario = &StartScenario{Seed: seed, Name: g.id}
	g.template = newTree(`{metadata: {labels: {app: app}}, spec: {terminationGracePeriodSeconds: 1,
		containers: [{name: app, image: "%sweb:1", ports: [{name: http, containerPort: 8080}]}]}}`, imagePrefix)
	focus := g.pickTopic()
	for _, other := range startTopics {
		if other.name != focus.name && other.usual != nil && g.chance(30) {
			g.vary(other.name, other.usual(g))
		}
	}
	g.vary(focus.name, focus.risky(g))
	workload := g.workload()
	g.input = []tree{
		newObject("v1/Namespace", "", g.id, ""),
		newObject("v1/ConfigMap", g.id, "conf", `data: {a.conf: "x=1", run.sh: "#!/bin/sh\nexec %s\n"}, binaryData: {b.bin: AAEC}`, serve),
		newObject("v1/Secret", g.id, "login", `stringData: {user: someone}`),
	}
	g.input = append(append(g.input, g.optionalObjects(workload)...), workload)
	g.scenario.Input = objectsOf(g.input)
	return g.scenario
}

func (g *startGenerator) pickTopic() topic {
	var lots []topic
	for _, t := range startTopics {
		lots = append(lots, slices.Repeat([]topic{t}, t.weight)...)
	}
	return lots[g.random.IntN(len(lots))]
}

// oneOf makes a choice among variations.
func oneOf(variations ...variation) func(*startGenerator) variation {
	return func(g *startGenerator) variation { return variations[g.random.IntN(len(variations))] }
}

func (g *startGenerator) vary(topic string, v variation) {
	merge(g.container(), newTree("{%s}", v.container))
	merge(g.spec(), newTree("{%s}", v.pod))
	s := g.scenario
	s.Traits, s.Foresight, s.MayClear = append(s.Traits, topic+": "+v.trait), max(s.Foresight, v.foresight), s.MayClear || v.mayClear
	g.serves, g.rejected = g.serves || v.serves, g.rejected || v.rejected
}

// merge appends lists, and goes into mappings.
func merge(into, from map[string]any) {
	for key, value := range from {
		switch old := into[key].(type) {
		case []any:
			into[key] = append(old, value.([]any)...)
		case map[string]any:
			merge(old, value.(map[string]any))
		default:
			into[key] = value
		}
	}
}

func (g *startGenerator) workload() tree {
	kinds := []string{"Pod"}
	if !g.serves {
		kinds = append(kinds, "Job")
	}
	if !g.rejected {
		kinds = append(kinds, "Deployment", "Deployment", "Deployment", "StatefulSet", "DaemonSet")
	}
	kind := g.pick(kinds...)
	g.scenario.Traits = append(g.scenario.Traits, kind)
	var workload tree
	switch kind {
	case "Pod":
		workload = newObject("v1/Pod", g.id, "app", "")
		merge(workload, g.template)
		return workload
	case "Job":
		workload = newObject("batch/v1/Job", g.id, "app", "spec: {backoffLimit: 0}")
		g.spec().set("restartPolicy: Never")
		g.container().set(`command: ["true"]`)
	default:
		workload = newObject("apps/v1/"+kind, g.id, "app", "spec: {selector: {matchLabels: {app: app}}}")
	}
	workload.at("spec")["template"] = map[string]any(g.template)
	return workload
}
