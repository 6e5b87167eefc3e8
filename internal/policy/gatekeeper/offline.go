package gatekeeper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/types"

	"github.com/willrun/willrun/internal/limit"
)

const externalData = "external_data"

// isolate keeps policy code off the network. OPA's table of functions belongs to the process, and the constraint
// framework offers no other way to replace one. Every engine needs the same table.
var isolate = sync.OnceFunc(func() {
	ast.RegisterBuiltin(&ast.Builtin{Name: externalData, Decl: types.NewFunction(types.Args(types.A), types.A)})
	for _, name := range []string{externalData, ast.HTTPSend.Name, ast.NetLookupIPAddr.Name} {
		topdown.RegisterBuiltinFunc(name, func(call topdown.BuiltinContext, _ []*ast.Term, _ func(*ast.Term) error) error {
			return refuseNetwork(call, name)
		})
	}
	ast.JSONSchemaVerify.CanSkipBctx = false // Its replacement needs the context.
	for name, position := range map[string]int{ast.JSONSchemaVerify.Name: 0, ast.JSONMatchSchema.Name: 1} {
		original := topdown.GetBuiltin(name)
		topdown.RegisterBuiltinFunc(name, func(call topdown.BuiltinContext, operands []*ast.Term, next func(*ast.Term) error) error {
			if isRemoteSchema(operands[position].Value) {
				return refuseNetwork(call, name+" with a schema that refers to a URL")
			}
			return original(call, operands, next)
		})
	}
})

// abortKey carries a way to end the evaluation into those functions, to which OPA hands nothing else of its caller's.
type abortKey struct{}

func refuseNetwork(call topdown.BuiltinContext, what string) error {
	err := fmt.Errorf("its Rego calls %s, and willrun lets no policy reach the network", what)
	if abort, found := call.Context.Value(abortKey{}).(context.CancelCauseFunc); found {
		abort(err)
	}
	return topdown.Halt{Err: err}
}

// isRemoteSchema reports whether a JSON schema may make its validator load another.
func isRemoteSchema(schema ast.Value) bool {
	decoded, _ := ast.JSON(schema)
	if text, isText := decoded.(string); isText {
		// The validator, too, reads the first value and no more.
		_ = json.NewDecoder(strings.NewReader(text)).Decode(&decoded)
	}
	var refers, namesURL bool
	var visit func(key string, value any)
	visit = func(key string, value any) {
		switch value := value.(type) {
		case string:
			refers = refers || key == "$ref"
			namesURL = namesURL || (key == "$ref" || key == "$id" || key == "id") && strings.Contains(value, ":")
		case []any:
			for _, item := range value {
				visit("", item)
			}
		case map[string]any:
			for name, member := range value {
				visit(name, member)
			}
		}
	}
	visit("", decoded)
	return refers && namesURL
}

var errTooSlow = errors.New("its evaluation was stopped")

// guarded runs an evaluation, and returns why its result means nothing if it was cut short. The framework would
// pass that off as a violation.
func guarded(ctx context.Context, allowed time.Duration, evaluate func(context.Context) error) (err error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	timer := time.AfterFunc(allowed, func() {
		abort(fmt.Errorf("%w at the time limit of %s; %s sets another", errTooSlow, allowed, limit.PolicyTime.Variable))
	})
	defer timer.Stop()
	defer limit.OnGrowth(ctx, func() { abort(fmt.Errorf("%w at the memory limit of %s", errTooSlow, limit.Size(limit.Memory))) })()
	defer recoverInto(&err)
	err = evaluate(context.WithValue(ctx, abortKey{}, abort))
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// recoverInto turns a panic into an error. Gatekeeper's code counts on an API server having checked its input.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the object is malformed: %v", cause)
	}
}
