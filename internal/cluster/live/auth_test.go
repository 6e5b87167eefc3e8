package live

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

func TestAuthPlugin(t *testing.T) {
	admin := controlplane.RESTConfig(t, shared.Get(t).Kubeconfig)
	const version = "client.authentication.k8s.io/v1"
	credential, _ := json.Marshal(map[string]any{
		"apiVersion": version, "kind": "ExecCredential",
		"status": map[string]string{"clientCertificateData": string(admin.CertData), "clientKeyData": string(admin.KeyData)},
	})
	path := filepath.Join(t.TempDir(), "credential.json")
	if err := os.WriteFile(path, credential, 0o600); err != nil {
		t.Fatal(err)
	}
	through := func(command string) (*Client, error) {
		config := rest.AnonymousClientConfig(admin)
		config.ExecProvider = &clientcmdapi.ExecConfig{APIVersion: version, Command: command, Args: []string{path},
			InteractiveMode: clientcmdapi.NeverExecInteractiveMode}
		return Connect(t.Context(), "test", config)
	}
	client, err := through("cat")
	if err == nil {
		err = client.Each(t.Context(), cluster.Query{Kind: configMaps}, func(Item) error { return nil })
	}
	if err != nil {
		t.Error(err)
	}
	if _, err := through("absent-login-helper"); err == nil || !strings.Contains(err.Error(), "absent-login-helper not found") {
		t.Errorf("with a plugin that is not installed: %v", err)
	}
}
