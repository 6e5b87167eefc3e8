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
	path, stop, err := c.StartProxy(RESTConfig(t, kubeconfig), handle)
	must(t, err)
	t.Cleanup(stop)
	return path
}

// StartProxy is Proxy outside a test.
func (c *ControlPlane) StartProxy(
	user *rest.Config, handle func(w http.ResponseWriter, r *http.Request, server http.Handler),
) (kubeconfig string, stop func(), err error) {
	target, err := url.Parse(c.Config.Host)
	if err != nil {
		return "", nil, err
	}
	server := httputil.NewSingleHostReverseProxy(target)
	server.FlushInterval, server.ErrorLog = -1, log.New(io.Discard, "", 0)
	if server.Transport, err = rest.TransportFor(user); err != nil {
		return "", nil, err
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, server) }))
	stop = func() {
		proxy.CloseClientConnections()
		proxy.Close()
	}
	if kubeconfig, err = c.writeKubeconfig(&rest.Config{Host: proxy.URL}); err != nil {
		stop()
	}
	return kubeconfig, stop, err
}
