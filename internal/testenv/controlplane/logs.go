package controlplane

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ServeLogs plays the log endpoint of kubelets on 127.0.0.1 until the test ends. It returns an edit for AddNode
// that makes the API server ask it.
func (c *ControlPlane) ServeLogs(t testing.TB, logOf func(*corev1.Pod) ([]byte, error)) func(*corev1.Node) {
	t.Helper()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		var log []byte
		pod, err := c.Client.CoreV1().Pods(r.PathValue("namespace")).Get(r.Context(), r.PathValue("pod"), metav1.GetOptions{})
		if err == nil {
			log, err = logOf(pod)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_, _ = w.Write(log)
	})
	listener, err := net.Listen("tcp", loopback(0))
	must(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: routes}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return func(node *corev1.Node) {
		node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: localhost}}
		node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(listener.Addr().(*net.TCPAddr).Port)
	}
}
