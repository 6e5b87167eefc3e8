//go:build !linux

package controlplane

import "os/exec"

// dieWithParent needs Linux. Elsewhere the program ends with Stop, or with its process group on Ctrl-C.
func dieWithParent(*exec.Cmd) {}
