//go:build unix

package helmfile

import (
	"os/exec"
	"syscall"
)

// stopWithChildren gives helmfile a process group, so that the commands of its templates end with it.
func stopWithChildren(process *exec.Cmd) {
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
}
