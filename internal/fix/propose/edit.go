package propose

import (
	"cmp"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/remedy"
)

// edit is the remedy that a rule has put into its finding. It is dropped if the object to change is not the user's.
func (in Input) edit(found finding.Finding) []remedy.Remedy {
	if len(found.Edit.Create) > 0 {
		exception := &remedy.Exception{Namespace: found.Object.Namespace, Allows: found.Edit.Allows, Objects: found.Edit.Create}
		return []remedy.Remedy{{Summary: found.Edit.Summary, Cost: found.Edit.Cost, Exception: exception}}
	}
	object := cmp.Or(found.Edit.Object, found.Object)
	if in.Object(object) == nil {
		return nil
	}
	var goals []remedy.Goal
	for _, field := range found.Edit.Fields {
		goals = append(goals, remedy.Goal{Field: field.Path, Want: field.Value})
	}
	return []remedy.Remedy{{Object: object, Summary: found.Edit.Summary, Cost: found.Edit.Cost, Ways: [][]remedy.Goal{goals}}}
}
