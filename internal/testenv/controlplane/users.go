package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// ContextName is the name of the one context in every kubeconfig.
const ContextName = "test"

// ServiceAddress is that of the Service "kubernetes", by which pods know the API server.
const ServiceAddress = "10.96.0.1"

const (
	// Gatekeeper's certificate folder must use these three names.
	authorityCert = "ca.crt"
	servingCert   = "tls.crt"
	servingKey    = "tls.key"
	accountKey    = "accounts.key"

	mastersGroup = "system:masters"
	auditedGroup = "audited"
)

// User returns the path of a kubeconfig for a user who has only the rights that the test binds to it.
func (c *ControlPlane) User(t testing.TB, name string, groups ...string) string {
	t.Helper()
	path, err := c.kubeconfigFor(name, append(groups, auditedGroup)...)
	must(t, err)
	return path
}

// RESTConfig loads a kubeconfig that this package wrote.
func RESTConfig(t testing.TB, kubeconfig string) *rest.Config {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	must(t, err)
	return config
}

// ServingCertificate returns, as PEM, a certificate and key for 127.0.0.1 and the authority that signed them,
// for a webhook that a test serves.
func (c *ControlPlane) ServingCertificate() (cert, key, authority []byte) {
	return c.authority.servingCert, c.authority.servingKey, c.authority.pem
}

func (c *ControlPlane) kubeconfigFor(user string, groups ...string) (string, error) {
	config, err := c.authority.config(c.Config.Host, user, groups...)
	if err != nil {
		return "", err
	}
	return c.writeKubeconfig(config)
}

func (c *ControlPlane) writeKubeconfig(config *rest.Config) (string, error) {
	dir, err := os.MkdirTemp(c.dir, "user-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "kubeconfig")
	return path, clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: ContextName,
		Contexts:       map[string]*clientcmdapi.Context{ContextName: {Cluster: ContextName, AuthInfo: ContextName}},
		Clusters:       map[string]*clientcmdapi.Cluster{ContextName: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{ContextName: {
			ClientCertificateData: config.CertData, ClientKeyData: config.KeyData,
		}},
	}, path)
}

// authority signs the servers' and the users' certificates, so users can be added while the server runs.
type authority struct {
	cert                    *x509.Certificate
	key                     *ecdsa.PrivateKey
	pem                     []byte
	servingCert, servingKey []byte
}

func newAuthority(dir string) (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	cert, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "willrun tests"}, key)
	if err != nil {
		return nil, err
	}
	a := &authority{cert: cert, key: key, pem: encodeCert(cert.Raw)}
	if a.servingCert, a.servingKey, err = a.issue(pkix.Name{CommonName: localhost}, x509.ExtKeyUsageServerAuth); err != nil {
		return nil, err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	for name, content := range map[string][]byte{
		authorityCert: a.pem, servingCert: a.servingCert, servingKey: a.servingKey, accountKey: signingKey,
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return a, err
}

func (a *authority) config(host, user string, groups ...string) (*rest.Config, error) {
	cert, key, err := a.issue(pkix.Name{CommonName: user, Organization: groups}, x509.ExtKeyUsageClientAuth)
	return &rest.Config{Host: host, TLSClientConfig: rest.TLSClientConfig{CAData: a.pem, CertData: cert, KeyData: key}}, err
}

func (a *authority) issue(subject pkix.Name, usage x509.ExtKeyUsage) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     subject,
		IPAddresses: []net.IP{net.ParseIP(localhost), net.ParseIP(ServiceAddress)},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().Add(7 * 24 * time.Hour),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{usage},
	}, a.cert, key.Public(), a.key)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return encodeCert(der), keyPEM, err
}

func encodeCert(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: der})
}
