package node

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const cgroupRoot = "/sys/fs/cgroup"

// isUnified reports whether the machine has cgroup v2 alone.
func isUnified() bool {
	var info unix.Statfs_t
	return unix.Statfs(cgroupRoot, &info) == nil && info.Type == unix.CGROUP2_SUPER_MAGIC
}

// ownCgroups returns this process's cgroup by each hierarchy's controllers, which are "" for v2.
func ownCgroups() (map[string]string, error) {
	text, err := os.ReadFile("/proc/self/cgroup")
	paths := map[string]string{}
	for line := range strings.Lines(string(text)) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 {
			paths[fields[1]] = fields[2]
		}
	}
	return paths, err
}

func hierarchyFolder(controllers string) string {
	return filepath.Join(cgroupRoot, strings.TrimPrefix(controllers, "name="))
}

// cgroupParents returns the cgroups that the node's own go under. With v1 they are the caller's, whose limits then hold for it.
func cgroupParents() (parents []string, err error) {
	own, err := ownCgroups()
	if err != nil {
		return nil, err
	}
	if isUnified() {
		parent, err := delegatingAncestor(cgroupRoot, own[""])
		if err != nil {
			return nil, err
		}
		parents = []string{parent}
	}
	for controllers, path := range own {
		if controllers != "" && !isUnified() {
			parents = append(parents, filepath.Join(hierarchyFolder(controllers), path))
		}
	}
	if len(parents) == 0 {
		return nil, errors.New("no cgroups are mounted at " + cgroupRoot)
	}
	for _, parent := range parents {
		if err := unix.Access(parent, unix.W_OK); err != nil {
			return nil, fmt.Errorf("no cgroup can be made in %s: %w", parent, err)
		}
	}
	return parents, nil
}

// delegatingAncestor returns the nearest v2 cgroup whose children get the controllers that a kubelet needs.
// To enable them in another would change a setting of the machine.
func delegatingAncestor(root, path string) (string, error) {
	for ; ; path = filepath.Dir(path) {
		text, _ := os.ReadFile(filepath.Join(root, path, "cgroup.subtree_control"))
		enabled := strings.Fields(string(text))
		if slices.Contains(enabled, "cpu") && slices.Contains(enabled, "memory") && slices.Contains(enabled, "pids") {
			return filepath.Join(root, path), nil
		} else if path == filepath.Dir(path) {
			return "", errors.New("no cgroup above this process has cpu, memory and pids in its cgroup.subtree_control")
		}
	}
}

// makeCgroups returns those that it has made, even with an error.
func makeCgroups(parents []string, name string) (made []string, err error) {
	for _, parent := range parents {
		cgroup := filepath.Join(parent, name)
		if err := os.Mkdir(cgroup, 0o755); err != nil {
			return made, err
		}
		made = append(made, cgroup)
		// A new cgroup gets the processor time of one process, and this one holds a cluster.
		settings := map[string]string{"cpu.shares": "6144", "cpu.weight": "600"}
		// A new v1 cpuset takes no process until it has processors and memory.
		for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
			if value, err := os.ReadFile(filepath.Join(parent, file)); err == nil && !isUnified() {
				settings[file] = string(value)
			}
		}
		for file, value := range settings {
			if _, absent := os.Stat(filepath.Join(cgroup, file)); absent == nil {
				err = errors.Join(err, os.WriteFile(filepath.Join(cgroup, file), []byte(value), 0))
			}
		}
	}
	return made, err
}

func join(cgroup string, pid int) error {
	return os.WriteFile(filepath.Join(cgroup, "cgroup.procs"), []byte(strconv.Itoa(pid)), 0)
}

// removeCgroups tries for a while, since the kernel takes its time to end their processes.
func removeCgroups(cgroups []string) (err error) {
	for range 300 {
		var folders []string
		for _, cgroup := range cgroups {
			_ = filepath.WalkDir(cgroup, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.IsDir() {
					folders = append(folders, path)
				}
				return err
			})
		}
		err = nil
		for _, folder := range slices.Backward(folders) {
			err = errors.Join(err, os.Remove(folder))
		}
		if err == nil {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return err
}

// mountCgroups mounts the hierarchies again. In a cgroup namespace, a new mount shows only the namespace's own subtree.
func (s *steps) mountCgroups() {
	unified := isUnified()
	own, err := ownCgroups()
	s.do(func() error { return err })
	// The kubelet would find the machine's hierarchies in the mount table even if they were covered.
	s.do(func() error {
		return os.NewSyscallError("unmount "+cgroupRoot, syscall.Unmount(cgroupRoot, syscall.MNT_DETACH))
	})
	s.mount("sysfs", "/sys", "sysfs", syscall.MS_RDONLY, "")
	if unified {
		s.mountUnified()
		return
	}
	s.mount("tmpfs", cgroupRoot, "tmpfs", 0, "mode=755")
	for controllers := range own {
		if controllers == "" {
			continue
		}
		s.mount("cgroup", s.folder(hierarchyFolder(controllers)), "cgroup", 0, strings.Replace(controllers, "name=", "none,name=", 1))
	}
}

// mountUnified moves the processes to a leaf, since a v2 cgroup either has processes or gives controllers to its children.
func (s *steps) mountUnified() {
	// In a cgroup namespace, a mount leaves the hierarchy's options as they are.
	s.mount("cgroup2", cgroupRoot, "cgroup2", 0, "")
	leaf := s.folder(filepath.Join(cgroupRoot, "daemons"))
	s.do(func() error { return errors.Join(join(leaf, 1), join(leaf, os.Getpid())) })
	s.do(func() error {
		controllers, err := os.ReadFile(filepath.Join(cgroupRoot, "cgroup.controllers"))
		if err != nil {
			return err
		}
		all := "+" + strings.Join(strings.Fields(string(controllers)), " +")
		return os.WriteFile(filepath.Join(cgroupRoot, "cgroup.subtree_control"), []byte(all), 0)
	})
}
