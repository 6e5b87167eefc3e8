package node

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const (
	// roleEnv tells the test program which of its three runs it is.
	roleEnv = "WILLRUN_NODE_ROLE"
	// cgroupsEnv lists the folders of the node's cgroups.
	cgroupsEnv = "WILLRUN_NODE_CGROUPS"
	// requiredEnv turns a skip into a failure, for CI.
	requiredEnv = "WILLRUN_NODE_REQUIRED"

	namespaces = syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWIPC | syscall.CLONE_NEWUTS
)

// Main takes the place of m.Run in TestMain, and returns the exit code.
func Main(m *testing.M) int {
	code, err := play(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "node:", err)
		return 1
	}
	return code
}

func play(m *testing.M) (int, error) {
	// The process IDs prove the PID namespace, so that a stray variable mounts nothing on the machine.
	switch role := os.Getenv(roleEnv); {
	case role == "init" && os.Getpid() == 1:
		return runInit()
	case role == "tests" && os.Getppid() == 1:
		if err := prepare(); err != nil {
			return 0, err
		}
		whySkipped = ""
		return m.Run(), nil
	}
	flag.Parse()
	if testing.Short() {
		whySkipped = "needs a kubelet, which -short leaves out"
		return m.Run(), nil
	}
	parents, err := requirements()
	if err == nil {
		return runInNamespaces(parents)
	} else if os.Getenv(requiredEnv) != "" {
		return 0, err
	}
	whySkipped = err.Error()
	fmt.Println("Skipping the tests on a real kubelet:", whySkipped)
	return m.Run(), nil
}

// requirements returns the cgroups that the node's own can go under, or what the machine lacks.
func requirements() (parents []string, err error) {
	const install = "on Debian, install containerd, runc, containernetworking-plugins, busybox-static and iproute2"
	if os.Geteuid() != 0 {
		return nil, errors.New("they need root")
	}
	for _, program := range []string{"containerd", "runc", "busybox", "ip"} {
		if _, err := exec.LookPath(program); err != nil {
			return nil, fmt.Errorf("%s is not on PATH; %s", program, install)
		}
	}
	if networkPlugins() == "" {
		return nil, errors.New("there are no CNI plugins; " + install)
	}
	probe := exec.Command("busybox", "true")
	probe.SysProcAttr = &syscall.SysProcAttr{Cloneflags: namespaces | syscall.CLONE_NEWCGROUP}
	if err := probe.Run(); err != nil {
		return nil, fmt.Errorf("this process may not make namespaces: %w", err)
	}
	return cgroupParents()
}

// again is the test program's next run.
func again(role string, cloneFlags uintptr, env ...string) *exec.Cmd {
	// Without its log of files, `go test` does not cache a result that depends on the machine and on another program.
	args := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-test.testlogfile") })
	cmd := exec.Command("/proc/self/exe", args...)
	cmd.Env = slices.Concat(os.Environ(), env, []string{roleEnv + "=" + role})
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: cloneFlags}
	return cmd
}

func runInNamespaces(parents []string) (code int, err error) {
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGHUP)
	state, err := os.MkdirTemp("", "willrun-node-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(state)) }()
	program, err := buildWillrun(state)
	if err != nil {
		return 0, err
	}
	cgroups, err := makeCgroups(parents, filepath.Base(state))
	defer func() { err = errors.Join(err, removeCgroups(cgroups)) }()
	if err != nil {
		return 0, err
	}
	first := again("init", namespaces, stateEnv+"="+state, programEnv+"="+program, cgroupsEnv+"="+strings.Join(cgroups, "\n"))
	// The kernel ties a child to the thread that started it.
	runtime.LockOSThread()
	first.SysProcAttr.Pdeathsig = syscall.SIGKILL
	if err := first.Start(); err != nil {
		return 0, err
	}
	go func() {
		<-interrupted
		// The end of a PID namespace's first process ends the others, and with them go the mounts and the network.
		_ = first.Process.Kill()
	}()
	if err := first.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return 0, err
	}
	return first.ProcessState.ExitCode(), nil
}

func buildWillrun(state string) (string, error) {
	if program := os.Getenv(programEnv); program != "" {
		return filepath.Abs(program)
	}
	program := filepath.Join(state, "willrun")
	output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "github.com/willrun/willrun/cmd/willrun").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building willrun: %w\n%s", err, output)
	}
	return program, nil
}

// runInit is process 1. It starts the tests, and reaps the shims that containerd leaves to it.
func runInit() (int, error) {
	for cgroup := range strings.SplitSeq(os.Getenv(cgroupsEnv), "\n") {
		if err := join(cgroup, 1); err != nil {
			return 0, err
		}
	}
	// A cgroup namespace has its root where its first process is, so it is made only now.
	tests := again("tests", syscall.CLONE_NEWCGROUP, "TMPDIR="+statePath("tmp"))
	if err := tests.Start(); err != nil {
		return 0, err
	}
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if pid == tests.Process.Pid {
			return status.ExitStatus(), nil
		} else if err != nil && !errors.Is(err, syscall.EINTR) {
			return 0, err
		}
	}
}
