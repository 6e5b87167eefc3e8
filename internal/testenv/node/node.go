// Package node runs tests on a real one-node cluster, with the kubelet, containerd and runc.
//
// Main runs the test program again in network, mount, PID, IPC, UTS and cgroup namespaces of its own. They have no route out,
// the machine's root is read-only in them, and everything in them ends with the tests. It needs Linux and root.
package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/testenv/controlplane"
)

const (
	// Name is the node's.
	Name = "node-1"
	// KubeletConfig is where kubeadm would have put it, so that kube-bench finds it.
	KubeletConfig = "/var/lib/kubelet/config.yaml"

	address = "10.88.0.1"
	// serviceAddress is that of the Service "kubernetes". There is no kube-proxy and no DNS, so it is the only one that answers.
	serviceAddress = controlplane.ServiceAddress
	bridge         = "cni0"
	runtimeSocket  = "/run/containerd/containerd.sock"

	// stateEnv names the folder that holds all that the node writes.
	stateEnv = "WILLRUN_NODE_STATE"
	// programEnv names a build of willrun. Without it, Main builds one.
	programEnv = "WILLRUN_TEST_PROGRAM"
)

// Cluster is a control plane with one real node.
type Cluster struct {
	*controlplane.ControlPlane
	// Willrun is the path of the program under test.
	Willrun string
}

var (
	// whySkipped is empty only in the node's namespaces.
	whySkipped = "TestMain must call node.Main"
	starting   sync.Once
	cluster    *Cluster
)

// Get starts the cluster at first use. It skips the test where no node can run.
func Get(t testing.TB) *Cluster {
	t.Helper()
	if whySkipped != "" {
		t.Skip(whySkipped)
	}
	starting.Do(func() { cluster = start(t) })
	if cluster == nil {
		t.Fatal("the node did not come up")
	}
	return cluster
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func statePath(name string) string { return filepath.Join(os.Getenv(stateEnv), name) }

// networkPlugins returns the folder of the CNI plugins, or "".
func networkPlugins() string {
	for _, folder := range []string{"/usr/lib/cni", "/usr/libexec/cni", "/opt/cni/bin"} {
		if _, err := os.Stat(filepath.Join(folder, "bridge")); err == nil {
			return folder
		}
	}
	return ""
}

const (
	// The plugins that are turned off would write to /opt, or load kernel modules.
	// With restrict_oom_score_adj, no container is safer from the machine's OOM killer than the test is.
	runtimeConfig = `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs", "io.containerd.snapshotter.v1.zfs"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "` + Registry + `/pause:1"
restrict_oom_score_adj = true
disable_apparmor = true
cni = {bin_dir = %q, conf_dir = %q}
`
	networkConfig = `{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "` + bridge + `",
"ipam": {"type": "host-local", "subnet": "10.88.0.0/16", "gateway": "` + address + `", "routes": [{"dst": "0.0.0.0/0"}]}}]}`

	// With protectKernelDefaults the kubelet writes no sysctl. The thresholds keep a full disk from evicting pods.
	// Get spares pods the "failed to sync cache" of a busy machine.
	kubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix://` + runtimeSocket + `
clusterDomain: cluster.local
clusterDNS: [10.96.0.10]
configMapAndSecretChangeDetectionStrategy: Get
evictionHard: {memory.available: 100Mi, nodefs.available: 100Mi}
failCgroupV1: false
failSwapOn: false
imageGCHighThresholdPercent: 100
makeIPTablesUtilChains: false
maxPods: 250
oomScoreAdj: %s
protectKernelDefaults: true
registryPullQPS: 0
serializeImagePulls: false
volumePluginDir: /var/lib/kubelet/volume-plugins
`
)

func start(t testing.TB) *Cluster {
	must(t, serveImages())
	oomScore, err := os.ReadFile("/proc/self/oom_score_adj")
	must(t, err)
	must(t, errors.Join(
		writeFile(statePath("containerd.toml"), fmt.Sprintf(runtimeConfig, networkPlugins(), statePath("cni"))),
		writeFile(statePath("cni/10-pods.conflist"), networkConfig),
		writeFile(KubeletConfig, fmt.Sprintf(kubeletConfig, strings.TrimSpace(string(oomScore)))),
	))
	runtime := startDaemon(t, "containerd", "--config", statePath("containerd.toml"))
	plane, err := controlplane.Start(controlplane.Options{
		APIServerArgs: []string{"--kubelet-preferred-address-types", "InternalIP", "--enable-priority-and-fairness=false"},
	})
	must(t, err)
	must(t, forward(net.JoinHostPort(serviceAddress, "443"), strings.TrimPrefix(plane.Config.Host, "https://")))
	runtime.await(t, func(context.Context) error {
		_, err := os.Stat(runtimeSocket)
		return err
	})
	program, err := controlplane.Tool("kubelet")
	must(t, err)
	kubeconfig := plane.User(t, "system:node:"+Name, "system:masters")
	startDaemon(t, program, "--config", KubeletConfig, "--kubeconfig", kubeconfig, "--node-ip", address).await(t,
		func(ctx context.Context) error { return nodeIsReady(ctx, plane) })
	return &Cluster{ControlPlane: plane, Willrun: os.Getenv(programEnv)}
}

func nodeIsReady(ctx context.Context, plane *controlplane.ControlPlane) error {
	node, err := plane.Client.CoreV1().Nodes().Get(ctx, Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue {
			return nil
		}
	}
	return errors.New("the node is not ready")
}

func writeFile(path, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o600))
}

// daemon is a program that ends with the PID namespace.
type daemon struct {
	name, log string
	ended     chan struct{}
}

func startDaemon(t testing.TB, program string, args ...string) daemon {
	t.Helper()
	name := filepath.Base(program)
	log, err := os.Create(statePath(name + ".log"))
	must(t, err)
	defer func() { _ = log.Close() }()
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.TempDir(), "TMPDIR=" + os.TempDir()}, log, log
	must(t, cmd.Start())
	d := daemon{name, log.Name(), make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Its log says more.
		close(d.ended)
	}()
	return d
}

func (d daemon) await(t testing.TB, ready func(context.Context) error) {
	t.Helper()
	logEnd := func() []byte {
		text, _ := os.ReadFile(d.log)
		return text[max(0, len(text)-4000):]
	}
	controlplane.Eventually(t, func(ctx context.Context) error {
		select {
		case <-d.ended:
			t.Fatalf("%s has ended:\n%s", d.name, logEnd())
		default:
		}
		if err := ready(ctx); err != nil {
			return fmt.Errorf("%s did not come up: %w\n%s", d.name, err, logEnd())
		}
		return nil
	})
}

// forward does kube-proxy's work for one Service.
func forward(from, to string) error {
	listener, err := net.Listen("tcp", from)
	if err != nil {
		return err
	}
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", to)
			if err != nil {
				_ = client.Close()
				continue
			}
			go pipe(server, client)
			go pipe(client, server)
		}
	}()
	return nil
}
