package cli_test

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// webhook serves answer on loopback, and sets $WEBHOOK to a clientConfig for it.
func (l liveScript) webhook(t testing.TB, ts *testscript.TestScript, _ []string) {
	cert, key, authority := l.plane.ServingCertificate()
	pair, err := tls.X509KeyPair(cert, key)
	ts.Check(err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) == nil {
			review.Response = answer(review.Request)
			_ = json.NewEncoder(w).Encode(review)
		}
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	t.Cleanup(server.Close)
	ts.Setenv("WEBHOOK", fmt.Sprintf("{url: %q, caBundle: %s}", server.URL, base64.StdEncoding.EncodeToString(authority)))
}

// answer does what the object's label "hook" asks for.
func answer(request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	response := &admissionv1.AdmissionResponse{UID: request.UID, Allowed: true}
	deny := func(message string) { response.Allowed, response.Result = false, &metav1.Status{Message: message} }
	byController := strings.HasSuffix(request.UserInfo.Username, "-controller")
	switch hook := gjson.GetBytes(request.Object.Raw, "metadata.labels.hook").Str; {
	case hook == "deny":
		deny("images must be signed")
	case hook == "quote":
		deny("this is not allowed: " + gjson.GetBytes(request.Object.Raw, "data.a").Str)
	case hook == "deny-controllers" && byController, hook == "deny-people" && !byController:
		deny("not for " + request.UserInfo.Username)
	case hook == "warn":
		response.Warnings = []string{"this will be refused from May"}
	case hook == "linkerd" && request.Kind.Kind == "Pod":
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		response.Patch = []byte(`[{"op": "add", "path": "/spec/containers/-", "value": {"name": "linkerd-proxy", "image": "proxy"}}]`)
	case hook == "inject" && request.Kind.Kind == "Pod":
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		response.Patch = []byte(`[{"op": "add", "path": "/spec/containers/-",
			"value": {"name": "proxy", "image": "proxy", "resources": {"requests": {"cpu": "3"}}}}]`)
	}
	return response
}
