package argocd

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// isolatedEnv marks the run of the test program that has a network namespace of its own.
const isolatedEnv = "WILLRUN_TEST_ISOLATED"

// TestMain runs the tests again with only lo, since Argo CD's application controller listens on every interface.
func TestMain(m *testing.M) {
	flag.Parse()
	if os.Getenv(isolatedEnv) != "" {
		whySkipped = ""
	} else if err := canIsolate(); err != nil {
		whySkipped = err.Error()
	} else {
		os.Exit(runIsolated())
	}
	os.Exit(m.Run())
}

func inNewNetwork(command *exec.Cmd) *exec.Cmd {
	command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() != 0 {
		command.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		command.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		command.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return command
}

func canIsolate() error {
	if testing.Short() {
		return errors.New("needs Argo CD, which -short leaves out")
	}
	for _, program := range []string{"git", "ip", "redis-server"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%s is not on PATH; on Debian, install git, iproute2 and redis-server", program)
		}
	}
	if err := inNewNetwork(exec.Command("ip", "link", "set", "lo", "up")).Run(); err != nil {
		return fmt.Errorf("this process may not make a network namespace: %w", err)
	}
	return nil
}

func runIsolated() int {
	// Without its log of files, `go test` does not cache a result that depends on other programs.
	args := slices.DeleteFunc(slices.Clone(os.Args), func(arg string) bool { return strings.HasPrefix(arg, "-test.testlogfile") })
	command := inNewNetwork(exec.Command("sh", append([]string{"-c", `ip link set lo up && exec "$@"`, "sh"}, args...)...))
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), isolatedEnv+"=1"), os.Stdout, os.Stderr
	// The kernel ties a child to the thread that started it.
	runtime.LockOSThread()
	if err := command.Run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}
