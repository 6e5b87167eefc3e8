// Command willrun says whether an add-on will run on a Kubernetes cluster, and why not.
package main

import (
	"os"

	"github.com/willrun/willrun/internal/cli"
)

func main() { os.Exit(cli.Main()) }
