package limit

import "context"

type scopeKey struct{}

// Within runs work that turns most errors into findings, and returns the error given to Stop in place of its result.
func Within[T any](ctx context.Context, work func(context.Context) (T, error)) (result T, err error) {
	// The result may keep the context, so only Stop ends it.
	scope, stop := context.WithCancelCause(ctx)
	result, err = work(context.WithValue(scope, scopeKey{}, stop))
	if cause := context.Cause(scope); IsExceeded(cause) {
		var none T
		return none, cause
	}
	return result, err
}

// Stop ends the nearest Within, if there is one and the error is that of a limit.
func Stop(ctx context.Context, err error) {
	if stop, found := ctx.Value(scopeKey{}).(context.CancelCauseFunc); found && IsExceeded(err) {
		stop(err)
	}
}
