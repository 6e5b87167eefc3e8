package controlplane

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"k8s.io/client-go/rest"
)

// Proxy puts a server on 127.0.0.1 in front of the API server, which it calls as the user of kubeconfig, and
// returns a kubeconfig for it. Each request goes to handle, which may pass it on to server, delay it, or
// answer it with a fault.
func (c *ControlPlane) Proxy(
	t testing.TB, kubeconfig string, handle func(w http.ResponseWriter, r *http.Request, server http.Handler),
) string {
	t.Helper()
	target, err := url.Parse(c.Config.Host)
	must(t, err)
	server := httputil.NewSingleHostReverseProxy(target)
	server.FlushInterval, server.ErrorLog = -1, log.New(io.Discard, "", 0)
	server.Transport, err = rest.TransportFor(RESTConfig(t, kubeconfig))
	must(t, err)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, server) }))
	t.Cleanup(proxy.Close)
	t.Cleanup(proxy.CloseClientConnections)
	path, err := c.writeKubeconfig(&rest.Config{Host: proxy.URL})
	must(t, err)
	return path
}
