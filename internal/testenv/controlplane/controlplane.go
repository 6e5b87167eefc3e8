// Package controlplane runs a real Kubernetes control plane on 127.0.0.1 for tests: etcd, the API server,
// the controller manager, the scheduler and, on request, Gatekeeper. There is no kubelet; see RunKubelet.
//
// `make tools` builds the programs into .tools/. WILLRUN_TEST_BIN names a folder that is searched first,
// so the same tests can run against another release of Kubernetes.
package controlplane

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// Options choose what runs beside etcd and the API server.
type Options struct {
	// Audit makes the API server log every request of the users that Kubeconfig and User hand out.
	Audit bool
	// Gatekeeper starts Gatekeeper and registers its webhooks. StartGatekeeper does so for one test.
	Gatekeeper bool
	// APIServerOnly leaves out the controller manager and the scheduler.
	APIServerOnly bool
	// APIServerArgs are further flags for kube-apiserver.
	APIServerArgs []string
	// RetryUnschedulable has the scheduler try every waiting pod again each half minute, and not after five minutes.
	RetryUnschedulable bool
}

// ControlPlane is a running cluster with no nodes.
type ControlPlane struct {
	// Config, Client and Dynamic act as the tests' own administrator, whose requests are not audited.
	Config  *rest.Config
	Client  kubernetes.Interface
	Dynamic dynamic.Interface
	// Kubeconfig is the path of a kubeconfig for the administrator "admin", to give to the program under test.
	Kubeconfig string
	// Version is the API server's.
	Version *version.Version

	dir       string
	authority *authority
	processes []*process
}

// New starts a control plane for one test. Starting takes seconds of CPU, so prefer Shared.
func New(t testing.TB, options Options) *ControlPlane {
	t.Helper()
	shared := &Shared{Options: options}
	t.Cleanup(shared.Stop)
	return shared.Get(t)
}

// Shared is one control plane for the tests of a package. TestMain calls Stop after the tests have run.
type Shared struct {
	Options Options

	once  sync.Once
	plane *ControlPlane
	err   error
}

// Get starts the control plane at first use. Under -short it skips the test.
func (s *Shared) Get(t testing.TB) *ControlPlane {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a control plane, which -short leaves out")
	}
	s.once.Do(func() { s.plane, s.err = Start(s.Options) })
	if s.err != nil {
		t.Fatal(s.err)
	}
	return s.plane
}

// Stop stops the control plane if it was started.
func (s *Shared) Stop() {
	if s.plane != nil {
		s.plane.Stop()
	}
}

// Start starts an empty cluster and waits until it is ready.
func Start(options Options) (*ControlPlane, error) {
	dir, err := os.MkdirTemp("", "willrun-controlplane-")
	if err != nil {
		return nil, err
	}
	plane := &ControlPlane{dir: dir}
	if err := plane.start(options); err != nil {
		plane.Stop()
		return nil, err
	}
	return plane, nil
}

// Stop ends every program and removes the cluster's files.
func (c *ControlPlane) Stop() {
	for _, process := range slices.Backward(c.processes) {
		process.kill()
	}
	c.processes = nil
	_ = os.RemoveAll(c.dir)
}

// AtLeast reports whether the API server is of Kubernetes 1.minor or later.
func (c *ControlPlane) AtLeast(minor uint) bool { return c.Version.Minor() >= minor }

func (c *ControlPlane) path(name string) string { return filepath.Join(c.dir, name) }

func (c *ControlPlane) start(options Options) (err error) {
	if c.authority, err = newAuthority(c.dir); err != nil {
		return err
	}
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	etcdURL := "http://" + loopback(ports[0])
	if err := c.startEtcd(etcdURL, "http://"+loopback(ports[1])); err != nil {
		return err
	}
	if err := c.startAPIServer(etcdURL, ports[2], options); err != nil {
		return err
	}
	if !options.APIServerOnly {
		if err := c.startControllers(options); err != nil {
			return err
		}
	}
	if options.Gatekeeper {
		_, err = c.startGatekeeper()
	}
	return err
}

func (c *ControlPlane) startEtcd(clientURL, peerURL string) error {
	etcd, err := c.run("etcd", nil,
		"--data-dir", c.path("etcd"), "--unsafe-no-fsync", "--log-level", "warn",
		"--listen-client-urls", clientURL, "--advertise-client-urls", clientURL,
		"--listen-peer-urls", peerURL, "--initial-advertise-peer-urls", peerURL,
		"--initial-cluster", "default="+peerURL)
	if err != nil {
		return err
	}
	return etcd.await(answers(clientURL + "/health"))
}

func (c *ControlPlane) startAPIServer(etcdURL string, port int, options Options) error {
	host := "https://" + loopback(port)
	args := []string{
		"--etcd-servers", etcdURL,
		"--bind-address", localhost, "--advertise-address", localhost, "--secure-port", strconv.Itoa(port),
		"--cert-dir", c.dir, "--tls-cert-file", c.path(servingCert), "--tls-private-key-file", c.path(servingKey),
		"--client-ca-file", c.path(authorityCert), "--authorization-mode", "RBAC",
		"--service-account-issuer", host,
		"--service-account-key-file", c.path(accountKey), "--service-account-signing-key-file", c.path(accountKey),
		"--service-cluster-ip-range", "10.96.0.0/16", "--allow-privileged", "--profiling=false",
		// A loopback address is no valid endpoint for the kubernetes Service.
		"--endpoint-reconciler-type", "none",
		// A webhook's Service then resolves to its endpoints, so the server never dials a cluster IP.
		"--enable-aggregator-routing",
		// It would taint every new Node as not ready, and no controller would lift the taint.
		"--disable-admission-plugins", "TaintNodesByCondition",
	}
	if options.Audit {
		if err := os.WriteFile(c.path(auditPolicyFile), []byte(auditPolicy), 0o600); err != nil {
			return err
		}
		args = append(args, "--audit-policy-file", c.path(auditPolicyFile), "--audit-log-path", c.path(auditLogFile),
			"--audit-log-mode", "blocking", "--audit-log-maxsize", "1000")
	}
	server, err := c.run("kube-apiserver", nil, append(args, options.APIServerArgs...)...)
	if err != nil {
		return err
	}
	if err := c.connect(host); err != nil {
		return err
	}
	return server.await(func(ctx context.Context) error {
		if err := c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		if _, err := c.Client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{}); err != nil {
			return err
		}
		info, err := c.Client.Discovery().ServerVersion()
		if err == nil {
			c.Version, err = version.ParseGeneric(info.GitVersion)
		}
		return err
	})
}

func (c *ControlPlane) connect(host string) (err error) {
	if c.Config, err = c.authority.config(host, "test-harness", mastersGroup); err != nil {
		return err
	}
	c.Config.QPS, c.Config.WarningHandler = -1, rest.NoWarnings{}
	if c.Client, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}
	if c.Dynamic, err = dynamic.NewForConfig(c.Config); err != nil {
		return err
	}
	c.Kubeconfig, err = c.kubeconfigFor("admin", mastersGroup, auditedGroup)
	return err
}

func (c *ControlPlane) startControllers(options Options) error {
	start := func(name string, args ...string) (*process, error) {
		kubeconfig, err := c.kubeconfigFor("system:" + name)
		if err != nil {
			return nil, err
		}
		return c.run(name, nil, append(args, "--kubeconfig", kubeconfig, "--leader-elect=false",
			"--bind-address", localhost, "--secure-port", "0", "--kube-api-qps", "500", "--kube-api-burst", "1000")...)
	}
	manager, err := start("kube-controller-manager",
		// With no heartbeats, the node lifecycle controller would mark every Node unreachable.
		// The TTL controller only annotates Nodes for their kubelets.
		"--controllers", "*,-nodelifecycle,-ttl",
		// Pods are then created by the controllers' own users, as on a real cluster.
		"--use-service-account-credentials", "--service-account-private-key-file", c.path(accountKey),
		"--root-ca-file", c.path(authorityCert), "--flex-volume-plugin-dir", c.path("flex"))
	if err != nil {
		return err
	}
	var schedulerArgs []string
	if options.RetryUnschedulable && c.AtLeast(24) {
		schedulerArgs = []string{"--pod-max-in-unschedulable-pods-duration", "5s"}
	}
	scheduler, err := start("kube-scheduler", schedulerArgs...)
	if err != nil {
		return err
	}
	if err := manager.await(func(ctx context.Context) error { return c.namespaceReady(ctx, metav1.NamespaceDefault) }); err != nil {
		return err
	}
	return scheduler.await(func(context.Context) error { return nil })
}

// namespaceReady returns nil once the controller manager has made what pods in a namespace need.
func (c *ControlPlane) namespaceReady(ctx context.Context, namespace string) error {
	if _, err := c.Client.CoreV1().ServiceAccounts(namespace).Get(ctx, "default", metav1.GetOptions{}); err != nil {
		return fmt.Errorf("namespace %s: %w", namespace, err)
	}
	_, err := c.Client.CoreV1().ConfigMaps(namespace).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{})
	return err
}
