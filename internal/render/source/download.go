package source

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"

	"helm.sh/helm/v4/pkg/getter"

	"github.com/willrun/willrun/internal/limit"
)

// get downloads through Helm's getters, plugins included. Credentials go only to the host of owner.
func (f *Fetcher) get(ctx context.Context, address, owner string, access Access) ([]byte, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("it is not a valid URL")
	}
	client, err := getter.All(f.helm).ByScheme(parsed.Scheme)
	if err != nil {
		return nil, fmt.Errorf("there is no way to fetch a URL of the scheme %q", parsed.Scheme)
	}
	config, err := access.tlsConfig()
	if err != nil {
		return nil, err
	}
	// Helm reads a body to its end, so the limit has to be on the connections.
	var received meter
	transport := &http.Transport{
		DisableCompression: true, Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DialContext: received.dial,
	}
	return limit.UnlessDone(ctx, func() ([]byte, error) {
		defer transport.CloseIdleConnections()
		body, err := client.Get(address,
			getter.WithURL(owner),
			getter.WithTimeout(requestTimeout),
			getter.WithTransport(transport),
			getter.WithBasicAuth(access.Username, access.Password),
			getter.WithPassCredentialsAll(access.PassCredentials),
			// Plugins take no transport.
			getter.WithTLSClientConfig(access.CertFile, access.KeyFile, access.CAFile),
			getter.WithInsecureSkipVerifyTLS(access.InsecureSkipTLSVerify))
		switch {
		case received.full():
			return nil, errDownloadTooLarge
		case err != nil:
			return nil, errors.New(Redact(err.Error()))
		}
		return body.Bytes(), nil
	})
}

var errDownloadTooLarge = limit.Exceeded("the download is larger than the limit of %s", limit.Size(limit.File))

// meter counts the bytes that the connections of one download bring.
type meter struct{ atomic.Int64 }

func (m *meter) full() bool { return m.Load() > limit.File }

func (m *meter) dial(ctx context.Context, network, address string) (net.Conn, error) {
	connection, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return meteredConnection{connection, m}, nil
}

type meteredConnection struct {
	net.Conn
	meter *meter
}

func (c meteredConnection) Read(p []byte) (int, error) {
	if c.meter.full() {
		return 0, errDownloadTooLarge
	}
	n, err := c.Conn.Read(p)
	c.meter.Add(int64(n))
	return n, err
}
