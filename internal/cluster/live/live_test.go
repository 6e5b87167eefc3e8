package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

var shared = controlplane.Shared{Options: controlplane.Options{APIServerOnly: true}}

func TestMain(m *testing.M) {
	defer shared.Stop()
	m.Run()
}

var configMaps = schema.GroupKind{Kind: "ConfigMap"}

func connect(t *testing.T, kubeconfig string) *Client {
	t.Helper()
	client, err := Connect(t.Context(), "test", controlplane.RESTConfig(t, kubeconfig))
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// withConfigMaps returns a namespace that holds more ConfigMaps than two pages do, and their names.
func withConfigMaps(t *testing.T, plane *controlplane.ControlPlane) (namespace string, names []string) {
	namespace = plane.Namespace(t)
	for i := range 3*firstBulkPage + 5 {
		names = append(names, fmt.Sprintf("map-%03d", i))
		plane.Apply(t, namespace, "{apiVersion: v1, kind: ConfigMap, metadata: {name: "+names[i]+"}}")
	}
	return namespace, names
}

func listNames(t *testing.T, client *Client, namespace string) (names []string) {
	t.Helper()
	err := client.Each(t.Context(), cluster.Query{Kind: configMaps, Namespace: namespace}, func(item Item) error {
		object, err := item.Held()
		if err == nil {
			names = append(names, object.GetName())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func writeStatus(w http.ResponseWriter, code int, reason, metadata string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"reason":%q,"metadata":{%s}}`, code,
		reason, metadata)
}

func TestEveryObjectComesOnceWhateverTheServerDoes(t *testing.T) {
	plane := shared.Get(t)
	namespace, want := withConfigMaps(t, plane)
	for name, fault := range map[string]func(http.ResponseWriter, *http.Request){
		"the token expires":       func(w http.ResponseWriter, _ *http.Request) { writeStatus(w, http.StatusGone, "Expired", "") },
		"429 with no Retry-After": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) },
		"the connection drops":    func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"the token expires, another offered": func(w http.ResponseWriter, r *http.Request) {
			writeStatus(w, http.StatusGone, "Expired", fmt.Sprintf(`"continue":%q`, r.URL.Query().Get("continue")))
		},
		"429 with Retry-After": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "1")
			writeStatus(w, http.StatusTooManyRequests, "TooManyRequests", "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			var continued atomic.Int32
			client := connect(t, plane.Proxy(t, plane.Kubeconfig, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if r.URL.Query().Has("continue") && continued.Add(1) == 2 {
					fault(w, r)
					return
				}
				server.ServeHTTP(w, r)
			}))
			if got := listNames(t, client, namespace); !slices.Equal(got, want) || continued.Load() < 2 {
				t.Errorf("after %d continued requests: %v", continued.Load(), got)
			}
		})
	}
}

func TestProtobufAndJSONGiveTheSameObjects(t *testing.T) {
	plane := shared.Get(t)
	plane.AddNode(t, "worker", nil)
	var types sync.Map
	read := func(accept string) (any, any) {
		client := connect(t, plane.Proxy(t, plane.Kubeconfig, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if !strings.Contains(r.URL.Path, "/nodes") {
				server.ServeHTTP(w, r)
				return
			}
			if accept != "" {
				r.Header.Set("Accept", accept)
			}
			server.ServeHTTP(typeRecorder{w, func(contentType string) { types.Store(accept, contentType) }}, r)
		}))
		nodes := cluster.List[corev1.Node](client.Source(t.Context()).Cluster(), "")
		contentType, _ := types.Load(accept)
		return nodes, contentType
	}
	usual, usualType := read("")
	fromJSON, _ := read("application/json")
	if usualType != "application/vnd.kubernetes.protobuf" || len(usual.([]*corev1.Node)) != 1 || !reflect.DeepEqual(usual, fromJSON) {
		t.Errorf("as %v: %v\nas JSON: %v", usualType, usual, fromJSON)
	}
}

type typeRecorder struct {
	http.ResponseWriter
	record func(string)
}

func (r typeRecorder) WriteHeader(code int) {
	r.record(r.Header().Get("Content-Type"))
	r.ResponseWriter.WriteHeader(code)
}

func TestFailuresAreExplainedAndEndTheReading(t *testing.T) {
	plane := shared.Get(t)
	for want, fault := range map[string]http.HandlerFunc{
		"did not answer within 2s while reading configmaps": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"kept answering 429":               func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) },
		"refused the credentials":          func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"failed while reading configmaps":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"not a list of Kubernetes objects": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>Log in</html>")) },
	} {
		t.Run(want, func(t *testing.T) {
			var nodeRequests atomic.Int32
			client := connect(t, plane.Proxy(t, plane.Kubeconfig, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if strings.HasSuffix(r.URL.Path, "/configmaps") {
					fault(w, r)
					return
				} else if strings.HasSuffix(r.URL.Path, "/nodes") {
					nodeRequests.Add(1)
				}
				server.ServeHTTP(w, r)
			}))
			client, err := reconnect(t, client, 2*time.Second)
			if err != nil {
				t.Fatal(err)
			}
			c := client.Source(t.Context()).Cluster()
			c.List(configMaps, "")
			cluster.List[corev1.Node](c, "")
			if c.Err() == nil || !strings.Contains(c.Err().Error(), want) || nodeRequests.Load() > 0 {
				t.Errorf("got %v, and %d later requests", c.Err(), nodeRequests.Load())
			}
		})
	}
}

// reconnect tries again when a busy machine makes the short time limit hit discovery.
func reconnect(t *testing.T, client *Client, timeout time.Duration) (_ *Client, err error) {
	config := client.Config()
	config.Timeout, config.WrapTransport = timeout, nil
	for range 10 {
		if client, err = Connect(t.Context(), "test", config); err == nil {
			break
		}
	}
	return client, err
}

func TestServersThatAreNoGood(t *testing.T) {
	hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer hanging.Close()
	defer hanging.CloseClientConnections()
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()
	for host, want := range map[string]string{
		closed.URL:    "cannot reach the API server at " + closed.URL + " (context prod): connect: connection refused",
		hanging.URL:   "did not answer within 1s",
		untrusted.URL: "cannot trust the API server",
	} {
		if _, err := Connect(t.Context(), "prod", &rest.Config{Host: host, Timeout: time.Second}); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(10*time.Millisecond, cancel)
	if _, err := Connect(ctx, "prod", &rest.Config{Host: hanging.URL, Timeout: time.Hour}); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancellation: %v", err)
	}
}

func TestBrokenAddOnAPIIsAGap(t *testing.T) {
	plane := shared.Get(t)
	plane.Apply(t, "", `
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.broken.example.com}
spec:
  group: broken.example.com
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {namespace: default, name: absent}
`)
	controlplane.Eventually(t, func(context.Context) error {
		gaps := DiscoveryGaps(connect(t, plane.Kubeconfig).Undiscovered)
		if len(gaps) != 1 || !strings.Contains(gaps[0].What, "broken.example.com/v1") || gaps[0].Blocking {
			return fmt.Errorf("the gaps are %v", gaps)
		}
		return nil
	})
}

func TestOnlyWhatIsReadIsFetchedAndChangesSurviveIt(t *testing.T) {
	plane := shared.Get(t)
	namespace, names := withConfigMaps(t, plane)
	var mutex sync.Mutex
	var paths []string
	client := connect(t, plane.Proxy(t, plane.Kubeconfig, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if _, path, found := strings.Cut(r.URL.Path, namespace); found {
			mutex.Lock()
			paths = append(paths, path)
			mutex.Unlock()
		}
		server.ServeHTTP(w, r)
	}))
	c := client.Source(t.Context()).Cluster()
	changed := cluster.Get[corev1.ConfigMap](c, namespace, names[0]).DeepCopy()
	changed.Data = map[string]string{"changed": "yes"}
	c.Put(changed)
	c.Delete(configMaps, namespace, names[1])
	if c.Get(configMaps, namespace, names[1]) != nil || c.Unlisted(configMaps, namespace) != "" {
		t.Error("a deleted object came back, or the kind counts as unlisted")
	}
	mutex.Lock()
	if want := []string{"/configmaps/" + names[0], "/configmaps/" + names[1]}; !slices.Equal(paths, want) {
		t.Errorf("requested %v, want %v", paths, want)
	}
	mutex.Unlock()
	all := cluster.List[corev1.ConfigMap](c, namespace)
	if len(all) != len(names)-1 || all[0] != changed || len(c.Altered(func(schema.GroupKind) bool { return true })) != 2 {
		t.Errorf("the list undid a change: %d objects, the first %v", len(all), all[0])
	}
}

func TestKindThatIsServedAndNotFoundIsUnread(t *testing.T) {
	plane := shared.Get(t)
	for name, fault := range map[string]http.HandlerFunc{
		"a Status":    func(w http.ResponseWriter, _ *http.Request) { writeStatus(w, http.StatusNotFound, "NotFound", "") },
		"a bare page": http.NotFound,
	} {
		client := connect(t, plane.Proxy(t, plane.Kubeconfig, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/resourcequotas") {
				fault(w, r)
				return
			}
			server.ServeHTTP(w, r)
		}))
		c := client.Source(t.Context()).Cluster()
		c.Get(configMaps, "default", "absent")
		cluster.List[corev1.ResourceQuota](c, "default")
		if gaps := c.UnreadGaps(); c.Err() != nil || len(gaps) != 1 || gaps[0].What != "ResourceQuota" || !gaps[0].Blocking {
			t.Errorf("%s gives %v, %v", name, gaps, c.Err())
		}
	}
}
