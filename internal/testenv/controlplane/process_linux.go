package controlplane

import (
	"os/exec"
	"syscall"
)

// dieWithParent ends the program even when the test binary panics or is killed.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
