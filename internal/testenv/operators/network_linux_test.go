package operators

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

const isolatedEnv = "WILLRUN_TEST_ISOLATED"

// isolated runs the tests in a network namespace that has only the loopback interface. Some operators listen on every
// interface whatever their flags say, and some download things.
func isolated(run func() int) (int, error) {
	if os.Getenv(isolatedEnv) != "" {
		if err := raiseLoopback(); err != nil {
			return 0, err
		}
		return run(), nil
	}
	again := exec.Command("/proc/self/exe", os.Args[1:]...)
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), isolatedEnv+"=1"), os.Stdout, os.Stderr
	again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if attributes := again.SysProcAttr; os.Geteuid() != 0 {
		attributes.Cloneflags |= syscall.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	// The kernel ties a child to the thread that started it.
	runtime.LockOSThread()
	if err := again.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return 0, err
	}
	return again.ProcessState.ExitCode(), nil
}

func raiseLoopback() error {
	// In a new namespace no interface has an address. So a stray variable runs no operator on the machine's network.
	if addresses, err := net.InterfaceAddrs(); err != nil || len(addresses) > 0 {
		return errors.Join(err, errors.New(isolatedEnv+" is set outside a new network namespace"))
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
