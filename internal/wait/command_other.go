//go:build !unix

package wait

import "os/exec"

func isolate(*exec.Cmd) {}

// terminate cannot ask first on this system.
func terminate(cmd *exec.Cmd) { kill(cmd) }

// kill fails only on a process that has ended.
func kill(cmd *exec.Cmd) { _ = cmd.Process.Kill() }
