package cli_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// contexts gives the script a kubeconfig with these contexts, of which the first is current. Each is the control
// plane, but for "down", whose server refuses every request.
func (l liveScript) contexts(t testing.TB, ts *testscript.TestScript, names []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	t.Cleanup(server.Close)
	config, err := clientcmd.LoadFromFile(l.plane.Kubeconfig)
	ts.Check(err)
	working := config.Contexts[config.CurrentContext]
	config.Contexts, config.CurrentContext, config.Clusters["down"] = map[string]*clientcmdapi.Context{}, names[0],
		&clientcmdapi.Cluster{Server: server.URL}
	for _, name := range names {
		if config.Contexts[name] = working; name == "down" {
			config.Contexts[name] = &clientcmdapi.Context{Cluster: name}
		}
	}
	ts.Check(clientcmd.WriteToFile(*config, ts.MkAbs(".contexts")))
	ts.Setenv("KUBECONFIG", ts.MkAbs(".contexts"))
}
