//go:build unix

package wait

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the command a process group, so that a script's children stop with it. Where there is a
// terminal it stays in ours, since only that group may prompt on it.
func isolate(cmd *exec.Cmd) {
	if terminal, err := os.Open("/dev/tty"); err == nil {
		_ = terminal.Close()
		return
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
}

func terminate(cmd *exec.Cmd) { signal(cmd, syscall.SIGTERM) }

func kill(cmd *exec.Cmd) { signal(cmd, syscall.SIGKILL) }

// signal fails only on a process that has ended.
func signal(cmd *exec.Cmd, which syscall.Signal) {
	if cmd.SysProcAttr == nil {
		_ = cmd.Process.Signal(which)
		return
	}
	_ = syscall.Kill(-cmd.Process.Pid, which)
}
