package surroundings

import (
	"context"

	"github.com/willrun/willrun/internal/kube"
)

// DryRunner puts a request to the real API server, which admits it and stores nothing.
type DryRunner func(context.Context, DryRunRequest) (DryRunResult, error)

// DryRunRequest creates Object, or with Update replaces the stored one.
type DryRunRequest struct {
	API    kube.API
	Object kube.Object
	Update bool
	// As is the service account's user who would really ask, or "" for the user of willrun.
	As string
}

// DryRunResult has one of Unsent, Refusal and Object.
type DryRunResult struct {
	// Unsent says why the request was not made.
	Unsent string
	// Refusal is the API server's message.
	Refusal string
	// Object is what would be stored.
	Object   kube.Object
	Warnings []string
	// WrongUser says why the request was not made as the user who would really ask, or is "".
	WrongUser string
}
