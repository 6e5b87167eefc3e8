//go:build !unix

package helmfile

import "os/exec"

func stopWithChildren(*exec.Cmd) {}
