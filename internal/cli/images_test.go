package cli_test

import (
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/willrun/willrun/internal/testenv/imagestest"
)

func startRegistry(ts *testscript.TestScript, _ bool, args []string) {
	registry, err := imagestest.Start(ts.ReadFile(args[0]))
	ts.Check(err)
	ts.Defer(registry.Close)
	ts.Setenv("REGISTRY", registry.Host)
}
