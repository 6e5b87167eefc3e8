package redact

import (
	"encoding/json"
	"reflect"
)

// Part is a field of a custom resource that holds one of Kubernetes' own. It keeps what that one would.
type Part struct {
	// Field is the one of Kubernetes, as a Read has it.
	Field string
	Type  reflect.Type
}

// holds reports whether a value has the part's type. Any other could hide free text where a quantity is expected.
func (p Part) holds(value any) bool {
	text, err := json.Marshal(value)
	return err == nil && json.Unmarshal(text, reflect.New(p.Type).Interface()) == nil
}
