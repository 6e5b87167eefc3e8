package node

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// kernelSettings are the machine-wide sysctls that a kubelet insists on. It is shown private files with these values.
var kernelSettings = map[string]string{
	"vm/overcommit_memory": "1", "vm/panic_on_oom": "0", "kernel/panic": "10", "kernel/panic_on_oops": "1",
	"kernel/keys/root_maxkeys": "1000000", "kernel/keys/root_maxbytes": "25000000",
}

// steps does nothing more after a failure, since a later step could then reach the machine's own files.
type steps struct{ err error }

func (s *steps) do(step func() error) {
	if s.err == nil {
		s.err = step()
	}
}

func (s *steps) mount(source, target, kind string, flags uintptr, options string) {
	s.do(func() error {
		return os.NewSyscallError("mount "+target, syscall.Mount(source, target, kind, flags, options))
	})
}

func (s *steps) bind(source, target string) { s.mount(source, target, "", syscall.MS_BIND, "") }

func (s *steps) makeReadOnly(target string) {
	s.mount("", target, "", syscall.MS_REMOUNT|syscall.MS_BIND|syscall.MS_RDONLY, "")
}

func (s *steps) folder(path string) string {
	s.do(func() error { return os.MkdirAll(path, 0o755) })
	return path
}

// replace writes a file, and not the one that a link in its place leads to.
func (s *steps) replace(path, text string) {
	s.do(func() error { return os.RemoveAll(path) })
	s.do(func() error { return os.WriteFile(path, []byte(text), 0o644) })
}

// prepare makes a node of the new namespaces.
func prepare() error {
	s := &steps{}
	s.mountFiles()
	s.mountCgroups()
	// The kubelet wants shared mounts. They were all made private first, so they are shared within this namespace alone.
	s.mount("", "/", "", syscall.MS_REC|syscall.MS_SHARED, "")
	s.makeNetwork()
	return s.err
}

func (s *steps) mountFiles() {
	s.mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, "")
	s.bind(statePath(""), statePath(""))
	s.makeReadOnly("/")
	s.folder(statePath("tmp"))
	s.mount("proc", "/proc", "proc", 0, "")
	s.mount("tmpfs", "/run", "tmpfs", 0, "mode=755")
	s.bind(s.folder(statePath("lib")), "/var/lib")
	s.bind(s.folder(statePath("log")), "/var/log")
	s.mount("overlay", "/etc", "overlay", 0,
		fmt.Sprintf("lowerdir=/etc,upperdir=%s,workdir=%s", s.folder(statePath("etc")), s.folder(statePath("etc.work"))))
	s.mount("tmpfs", s.folder("/etc/kubernetes"), "tmpfs", 0, "mode=755")
	for name, value := range kernelSettings {
		private := filepath.Join(s.folder(statePath("sysctl")), filepath.Base(name))
		s.replace(private, value+"\n")
		s.bind(private, "/proc/sys/"+name)
		s.makeReadOnly("/proc/sys/" + name)
	}
}

func (s *steps) makeNetwork() {
	s.do(func() error { return syscall.Sethostname([]byte(Name)) })
	s.replace("/etc/resolv.conf", "nameserver 127.0.0.1\n")
	s.replace("/etc/hosts", "127.0.0.1 localhost\n"+address+" "+Name+"\n")
	s.do(func() error {
		ip := exec.Command("ip", "-batch", "-")
		ip.Stdin = strings.NewReader(strings.Join([]string{
			"link set lo up", "address add " + serviceAddress + "/32 dev lo",
			// Without an address of its own, a bridge changes it as pods come and go, and the others lose their packets.
			"link add " + bridge + " address 02:00:00:00:00:01 type bridge",
			"address add " + address + "/16 dev " + bridge, "link set " + bridge + " up", "",
		}, "\n"))
		if output, err := ip.CombinedOutput(); err != nil {
			return fmt.Errorf("ip: %w: %s", err, output)
		}
		return nil
	})
}
