package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// BinEnv names the environment variable that points at a folder of other builds of the programs.
const BinEnv = "WILLRUN_TEST_BIN"

const (
	localhost = "127.0.0.1"
	// timeout is long because the tests of several packages share few cores.
	timeout = 2 * time.Minute
)

// Tool returns the path of a file that `make tools` provides, such as gator.
func Tool(name string) (string, error) {
	folders := []string{toolsFolder}
	if other := os.Getenv(BinEnv); other != "" {
		folders = []string{other, toolsFolder}
		// Falling back would pass the tests on a release that was not asked for.
		if strings.HasPrefix(name, "kube-") {
			folders = folders[:1]
		}
	}
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
			return filepath.Join(folder, name), nil
		}
	}
	return "", fmt.Errorf("%s is not in %s: build it with `make tools`, point %s at a folder that has it, "+
		"or leave these tests out with `make test-quick`", name, strings.Join(folders, " or "), BinEnv)
}

// toolsFolder is found at start-up, while the working directory is still the package's.
var toolsFolder = func() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "tools", "tools.mk")); err == nil {
			return filepath.Join(dir, ".tools")
		}
		dir = filepath.Dir(dir)
	}
	return ".tools"
}()

type process struct {
	name   string
	log    string
	cmd    *exec.Cmd
	exited chan struct{}
}

// run starts a program with an environment of its own, so that no kubeconfig or proxy of the machine reaches it.
func (c *ControlPlane) run(name string, env []string, args ...string) (*process, error) {
	path, err := Tool(name)
	if err != nil {
		return nil, err
	}
	return c.runProgram(name, path, env, args...)
}

func (c *ControlPlane) runProgram(name, path string, env []string, args ...string) (*process, error) {
	log, err := os.CreateTemp(c.dir, filepath.Base(name)+"-*.log")
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = c.dir, append([]string{"HOME=" + c.dir, "TMPDIR=" + c.dir, "GOGC=200"}, env...)
	cmd.Stdout, cmd.Stderr = log, log
	dieWithParent(cmd)

	p := &process{name: name, log: log.Name(), cmd: cmd, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The kernel ties a child to the thread that started it, so that thread must outlive it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait()
		}
		close(p.exited)
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	c.processes = append(c.processes, p)
	return p, nil
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// await waits until ready returns nil, and gives the end of the program's log if it never does.
func (p *process) await(ready func(context.Context) error) error {
	err := poll(func(ctx context.Context) error {
		select {
		case <-p.exited:
			return final{errors.New(p.cmd.ProcessState.String())}
		default:
			return ready(ctx)
		}
	})
	if err != nil {
		text, _ := os.ReadFile(p.log)
		return fmt.Errorf("%s did not come up: %w\n%s", p.name, err, text[max(0, len(text)-3000):])
	}
	return nil
}

// final marks an error that waiting will not cure.
type final struct{ error }

// poll calls try until it returns nil, and returns its last error if that takes too long.
func poll(try func(context.Context) error) error {
	deadline := time.Now().Add(timeout)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		err := try(ctx)
		cancel()
		if err == nil || errors.As(err, &final{}) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

// answers makes a check that a URL gives 200.
func answers(url string) func(context.Context) error {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s", url, response.Status)
		}
		return nil
	}
}

func loopback(port int) string { return net.JoinHostPort(localhost, strconv.Itoa(port)) }

// freePorts holds all its listeners until the last is open, so that the ports differ.
func freePorts(count int) ([]int, error) {
	var ports []int
	for range count {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(localhost)})
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}
