package helmfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render/install"
)

// command runs helmfile for one of its files, away from the user's cluster, keys and Helm plugins.
type command struct {
	files *install.Files
	// name is the helmfile as the user named it, and dir a temporary folder.
	name, dir string
	environ   []string
	// wall stands where the cluster is, and with --offline the network. It refuses every request.
	wall    *http.Server
	stopped atomic.Bool
}

const kubeconfig = `{"apiVersion": "v1", "kind": "Config", "current-context": "none", "users": [{"name": "none"}],
"contexts": [{"name": "none", "context": {"cluster": "none", "user": "none"}}], "clusters": [{"name": "none", "cluster": {"server": %q}}]}`

// helpers are the files that helmfile is given.
var helpers = map[string]string{
	// With --chart, helmfile takes this one for each release, and so fetches none. It still prints the release's own.
	"chart/Chart.yaml":            "apiVersion: v2\nname: none\nversion: 0.0.0\n",
	"chart/templates/object.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: none}\n",
	// This takes the place of helm-secrets, which helmfile calls for an environment's secrets.
	"plugins/secrets/plugin.yaml": "name: secrets\nversion: 4.0.0\ncommand: $HELM_PLUGIN_DIR/run.sh\n",
	"plugins/secrets/run.sh":      "#!/bin/sh\nexec sed 's/ENC\\[AES256_GCM,[^]]*\\]/" + install.StandIn + "/g' \"$2\"\n",
}

func newCommand(files *install.Files, name string) (_ *command, err error) {
	c := &command{files: files, name: name}
	if c.dir, err = os.MkdirTemp("", "willrun-helmfile-"); err != nil {
		return nil, err
	}
	c.dir = install.RealPath(c.dir)
	c.wall = &http.Server{ReadHeaderTimeout: time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		c.stopped.Store(true)
		http.Error(w, "willrun lets no request through", http.StatusForbidden)
	})}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		c.close()
		return nil, err
	}
	go func() { _ = c.wall.Serve(listener) }() // It ends with close.
	wall := "http://" + listener.Addr().String()
	c.environ = c.environment(wall)
	err = writeFile(c.path("kubeconfig"), fmt.Appendf(nil, kubeconfig, wall), 0o600)
	for name, text := range helpers {
		err = errors.Join(err, writeFile(c.path(name), []byte(text), 0o700))
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *command) path(name string) string { return filepath.Join(c.dir, filepath.FromSlash(name)) }

func (c *command) close() {
	_ = c.wall.Close()
	_ = os.RemoveAll(c.dir)
}

func writeFile(path string, data []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, mode)
}

// withheld start the names of the variables that lead to a cluster, or that change what helmfile prints.
var withheld = []string{"KUBERNETES_", "HELM_KUBE", "HELMFILE_DEBUG", "HELMFILE_LOG_LEVEL", "HELMFILE_QUIET", "HELMFILE_TEMPDIR"}

// environment keeps the user's variables, since templates read them. Of two with one name the later counts.
func (c *command) environment(wall string) []string {
	environ := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc(withheld, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	environ = append(environ, "KUBECONFIG="+c.path("kubeconfig"), "HELM_PLUGINS="+c.path("plugins"), "TMPDIR="+c.dir,
		"HELMFILE_UPGRADE_NOTICE_DISABLED=true", "GIT_TERMINAL_PROMPT=0", "NO_COLOR=1")
	if c.files.Offline {
		environ = append(environ, "NO_PROXY=", "no_proxy=", "GIT_ALLOW_PROTOCOL=file:http:https", "AWS_EC2_METADATA_DISABLED=true")
		for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
			environ = append(environ, name+"="+wall, strings.ToLower(name)+"="+wall)
		}
	}
	return environ
}

// run returns what helmfile prints and what it logs. The log may hold secrets.
func (c *command) run(arguments ...string) (printed, logged []byte, err error) {
	ctx, cancel := context.WithTimeoutCause(c.files.Ctx, limit.RenderTime.Duration(), limit.RenderTime.Exceeded("helmfile for "+c.name))
	defer cancel()
	var out, log bytes.Buffer
	process := exec.CommandContext(ctx, "helmfile", arguments...)
	process.Env, process.Stdout, process.Stderr, process.WaitDelay = c.environ, &out, &log, time.Second
	stopWithChildren(process)
	// An interrupted willrun does not wait for close.
	defer context.AfterFunc(c.files.Ctx, c.close)()
	err = process.Run()
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		err = c.cannotCheck("it needs the helmfile command, which is not on PATH")
	case err != nil && c.files.Offline && (c.stopped.Load() || bytes.Contains(log.Bytes(), []byte("' not allowed"))):
		err = install.CannotCheck(finding.SourceUnavailable, c.name, "it needs the network or a cluster, and --offline is given")
	case err != nil && c.stopped.Load():
		err = c.cannotCheck("a command in its templates needs the cluster, which willrun keeps helmfile away from")
	case err != nil:
		err = &failure{c.name, cmp.Or(c.complaint(log.String()), err.Error())}
	}
	return out.Bytes(), log.Bytes(), err
}

func (c *command) cannotCheck(why string) error {
	return install.CannotCheck(finding.NotRendered, c.name, "%s", why)
}

// failure is helmfile's own error.
type failure struct{ name, message string }

func (f *failure) Error() string { return f.name + ": helmfile failed: " + f.message }

// complaint leaves out warnings, and what helmfile quotes of a command that failed: its arguments and output may be secrets.
func (c *command) complaint(log string) string {
	var kept []string
	for line := range strings.Lines(log) {
		if slices.Contains([]string{"PATH:", "ARGS:", "ERROR:", "STDERR:", "COMBINED OUTPUT:"}, strings.TrimSpace(line)) {
			break
		} else if !strings.HasPrefix(line, "WARNING") && !strings.HasPrefix(line, "Decrypting") && !strings.HasPrefix(line, "skipping") {
			kept = append(kept, line)
		}
	}
	return strings.TrimSuffix(prose.OneLine(c.restore(strings.Join(kept, ""))), ":")
}
