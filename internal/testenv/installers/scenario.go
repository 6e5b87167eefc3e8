package installers

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// Scenario is a repository with two commits, and what happens around them.
type Scenario struct {
	Seed int
	// Name is that of its namespace, which exists. The names of its cluster-scoped objects begin with it and a dash.
	Name string
	// Setup is applied by an administrator before the first commit.
	Setup Objects
	// Commits hold no namespace in their objects.
	Commits [2]Objects
	// Edits are made between the commits.
	Edits []Edit
	// Account, unless it is "", is the service account in the namespace as which the installer must act. Setup gives it its rights.
	Account string
	// Traits name what the scenario has, for the counts and for a disagreement's message.
	Traits []string

	random *rand.Rand
}

// Edit is a change by other hands. One whose object does not exist is passed over.
type Edit struct {
	// Manager is the field manager, such as kubectl-edit.
	Manager     string
	Kind, Name  string
	Subresource string
	// Type says what Patch is. Without a Patch, the object is deleted.
	Type  types.PatchType
	Patch string
}

// Chance is true once in so many times. Like Pick, it follows from the seed.
func (s *Scenario) Chance(oneIn int) bool { return s.random.IntN(oneIn) == 0 }

// Pick returns one of the choices.
func Pick[T any](s *Scenario, choices ...T) T { return choices[s.random.IntN(len(choices))] }

// Has gives the scenario a trait once in so many times, and reports whether it did.
func (s *Scenario) Has(trait string, oneIn int) bool {
	if !s.Chance(oneIn) {
		return false
	}
	s.Traits = append(s.Traits, trait)
	return true
}

// Add puts an object into both commits.
func (s *Scenario) Add(object Object) {
	for i := range s.Commits {
		s.Commits[i] = append(s.Commits[i], object.Copy())
	}
}

// Generate returns the scenario of a seed.
func Generate(seed int) *Scenario {
	s := &Scenario{Seed: seed, Name: fmt.Sprint("s", seed), random: rand.New(rand.NewPCG(uint64(seed), 16))}
	s.Setup = Objects{Parse(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, s.Name)}
	s.Commits[0], s.Commits[1] = base(), base()
	s.choose(harmless, 1+s.random.IntN(3))
	s.choose(risky, Pick(s, 0, 1, 1))
	s.choose(byOthers, Pick(s, 0, 1, 1, 2))
	s.choose(rights, Pick(s, 0, 0, 0, 1))
	s.choose(removals, Pick(s, 0, 0, 0, 0, 0, 0, 0, 1))
	return s
}

// trait is one way in which a scenario differs from the base.
type trait struct {
	name string
	give func(s *Scenario)
}

// choose gives some traits, in the order of their list.
func (s *Scenario) choose(from []trait, count int) {
	for _, i := range slices.Sorted(slices.Values(s.random.Perm(len(from))[:count])) {
		s.Traits = append(s.Traits, from[i].name)
		from[i].give(s)
	}
}

// owns reports whether an object of the cluster is this scenario's.
func (s *Scenario) owns(namespace, name string) bool {
	return namespace == s.Name || namespace == "" && strings.HasPrefix(name, s.Name+"-")
}

func (s *Scenario) String() string {
	return fmt.Sprintf("# setup\n%s# commit 0\n%s# edits\n%+v\n# commit 1\n%s",
		s.Setup.YAML(), s.Commits[0].YAML(), s.Edits, s.Commits[1].YAML())
}
