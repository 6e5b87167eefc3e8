package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
)

// ArgoCDNamespace is where Argo CD runs.
const ArgoCDNamespace = "argocd"

// ArgoCDPath is the PATH on which Argo CD finds git, and the helm and kustomize that `make tools` has built.
func ArgoCDPath(t testing.TB) string {
	t.Helper()
	var folders []string
	for _, name := range []string{"argocd/kustomize", "helm"} {
		path, err := Tool(name)
		must(t, err)
		folders = append(folders, filepath.Dir(path))
	}
	return strings.Join(append(folders, os.Getenv("PATH")), string(filepath.ListSeparator))
}

// ArgoCD says how Argo CD is installed.
type ArgoCD struct {
	// Settings is the data of argocd-cm, in YAML.
	Settings string
	// Schemas names the CRDs that get their real schema, such as application. The others accept anything, which is much cheaper.
	Schemas []string
}

// StartArgoCD runs Argo CD's repo server and two controllers until the control plane stops. There is no API server of
// Argo CD's, so a manual sync is an Application's `operation`.
//
// The application controller listens on every interface, and has no flag against that. So the test must run in a
// network namespace that has only lo.
func (c *ControlPlane) StartArgoCD(t testing.TB, options ArgoCD) {
	t.Helper()
	interfaces, err := net.Interfaces()
	must(t, err)
	if len(interfaces) != 1 || interfaces[0].Flags&net.FlagLoopback == 0 {
		t.Fatal("Argo CD needs a network namespace that has only lo")
	}
	c.installArgoCD(t, options)
	must(t, c.startArgoCD(ArgoCDPath(t)))
}

func (c *ControlPlane) installArgoCD(t testing.TB, options ArgoCD) {
	text := "{apiVersion: v1, kind: Namespace, metadata: {name: " + ArgoCDNamespace + "}}\n"
	for kind, subresources := range map[string]string{"Application": "{}", "ApplicationSet": "{status: {}}", "AppProject": "{}"} {
		name := strings.ToLower(kind)
		if !slices.Contains(options.Schemas, name) {
			text += fmt.Sprintf(schemalessCRD, name, kind, subresources)
			continue
		}
		path, err := Tool("argocd/crds/" + name + "-crd.yaml")
		must(t, err)
		crd, err := os.ReadFile(path)
		must(t, err)
		text += "---\n" + string(crd)
	}
	// Argo CD's API server would make the Secret and the project.
	text += fmt.Sprintf(`
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}, data: %s}
---
{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}},
  stringData: {server.secretkey: made-up-for-a-test}}
---
{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default}, spec: {sourceRepos: ['*'],
  destinations: [{server: '*', namespace: '*'}], clusterResourceWhitelist: [{group: '*', kind: '*'}]}}
`, options.Settings)
	c.Apply(lasting{t}, ArgoCDNamespace, text)
	// The ApplicationSet controller ends at once if a kind is not in discovery yet.
	Eventually(t, func(context.Context) error {
		_, lists, err := c.Client.Discovery().ServerGroupsAndResources()
		served := 0
		for _, list := range lists {
			for _, resource := range list.APIResources {
				if list.GroupVersion == "argoproj.io/v1alpha1" && !strings.Contains(resource.Name, "/") {
					served++
				}
			}
		}
		if served < 3 {
			return errors.Join(errors.New("the kinds of Argo CD are not served yet"), err)
		}
		return nil
	})
}

const schemalessCRD = `---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %ss.argoproj.io},
  spec: {group: argoproj.io, scope: Namespaced, names: {kind: %s, plural: %[1]ss}, versions: [{name: v1alpha1, served: true,
  storage: true, subresources: %[3]s, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
`

// lasting is a test whose objects are left to end with the control plane.
type lasting struct{ testing.TB }

func (lasting) Cleanup(func()) {}

func (c *ControlPlane) startArgoCD(path string) error {
	ports, portsErr := freePorts(7)
	kubeconfig, configErr := c.argoCDKubeconfig()
	redisProgram, redisErr := exec.LookPath("redis-server")
	if err := errors.Join(portsErr, configErr, redisErr); err != nil {
		return err
	}
	port := func(i int) string { return strconv.Itoa(ports[i]) }
	redis, repo, none := loopback(ports[0]), loopback(ports[1]), c.path("none")
	if err := os.Mkdir(none, 0o700); err != nil {
		return err
	}
	cache, err := c.runProgram("redis-server", redisProgram, nil, "--bind", localhost, "--port", port(0), "--save", "", "--dir", c.dir)
	if err != nil {
		return err
	}
	err = cache.await(func(ctx context.Context) error {
		connection, err := (&net.Dialer{}).DialContext(ctx, "tcp", redis)
		if err != nil {
			return err
		}
		return connection.Close()
	})
	if err != nil {
		return err
	}
	env := []string{
		"PATH=" + path, "KUBECONFIG=" + kubeconfig, "GIT_CONFIG_NOSYSTEM=1", "ARGOCD_GPG_ENABLED=false",
		// The destination kubernetes.default.svc then means the kubeconfig's cluster.
		"ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_K8S_CLIENT_QPS=1000", "GOGC=400",
		"ARGOCD_ASK_PASS_SOCK=" + c.path("ask.sock"), "ARGOCD_PLUGINSOCKFILEPATH=" + none,
		"ARGOCD_TLS_DATA_PATH=" + none, "ARGOCD_SSH_DATA_PATH=" + none,
	}
	servers := []struct {
		health string
		args   []string
	}{
		{loopback(ports[2]) + "/healthz", []string{
			"argocd-repo-server", "--address", localhost, "--port", port(1), "--metrics-address", localhost, "--metrics-port", port(2),
			"--redis", redis, "--disable-tls", "--client-ca-path", "",
		}},
		{loopback(ports[3]) + "/healthz", []string{
			"argocd-application-controller", "--repo-server", repo, "--repo-server-plaintext", "--redis", redis,
			"--commit-server", loopback(ports[4]), "--metrics-port", port(3), "--repo-error-grace-period-seconds", "0",
			"--operation-processors", "20",
		}},
		{loopback(ports[5]) + "/metrics", []string{
			"argocd-applicationset-controller", "--argocd-repo-server", repo, "--repo-server-plaintext", "--enable-scm-providers=false",
			"--metrics-addr", loopback(ports[5]), "--probe-addr", "0", "--webhook-addr", loopback(ports[6]),
		}},
	}
	started := make([]*process, len(servers))
	for i, server := range servers {
		if started[i], err = c.run("argocd/argocd", env, append(server.args, "--loglevel", "warn")...); err != nil {
			return err
		}
	}
	for i, server := range servers {
		if err := started[i].await(answers("http://" + server.health)); err != nil {
			return err
		}
	}
	return nil
}

func (c *ControlPlane) argoCDKubeconfig() (string, error) {
	path, err := c.kubeconfigFor("argocd", mastersGroup)
	if err != nil {
		return "", err
	}
	config, err := clientcmd.LoadFromFile(path)
	if err != nil {
		return "", err
	}
	config.Contexts[ContextName].Namespace = ArgoCDNamespace
	config.Clusters[ContextName].DisableCompression = true
	return path, clientcmd.WriteToFile(*config, path)
}
