package live

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Explain rewords the failure of a request, made while doing something such as "listing pods", for the user.
func (c *Client) Explain(doing string, err error) error {
	var (
		network     net.Error
		operation   *net.OpError
		certificate *tls.CertificateVerificationError
		request     *url.Error
	)
	switch {
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.Is(err, context.DeadlineExceeded), errors.As(err, &network) && network.Timeout(), apierrors.IsTimeout(err):
		return fmt.Errorf("%s did not answer within %s while %s; check the connection, or raise --request-timeout",
			c.server(), c.config.Timeout, doing)
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s refused the credentials; log in again, or choose another --context", c.server())
	case apierrors.IsTooManyRequests(err):
		return fmt.Errorf("%s is overloaded: it kept answering 429 Too Many Requests while %s; try later, or raise --request-timeout",
			c.server(), doing)
	case errors.As(err, &certificate):
		return fmt.Errorf("cannot trust %s: %w", c.server(), certificate.Err)
	case errors.As(err, &operation):
		return fmt.Errorf("cannot reach %s: %w", c.server(), operation.Err)
	case errors.As(err, &request):
		err = request.Err
	}
	return fmt.Errorf("%s failed while %s: %w", c.server(), doing, err)
}

func (c *Client) server() string {
	host := c.config.Host
	if parsed, err := url.Parse(host); err == nil {
		host = parsed.Redacted()
	}
	return fmt.Sprintf("the API server at %s (context %s)", host, c.Name)
}

// retryTransport repeats a request that is answered with 429 until its time is up. client-go alone
// gives up after ten tries, and at once if there is no Retry-After header.
type retryTransport struct{ next http.RoundTripper }

// WrappedRoundTripper lets client-go find the transport beneath.
func (t retryTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t retryTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	for backoff := 100 * time.Millisecond; ; backoff = min(2*backoff, 5*time.Second) {
		response, err := t.next.RoundTrip(request)
		if err != nil || response.StatusCode != http.StatusTooManyRequests {
			return response, err
		}
		asked, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		pause := max(backoff, time.Duration(asked)*time.Second)
		if deadline, limited := ctx.Deadline(); limited && time.Until(deadline) < pause+backoff {
			response.Header.Del("Retry-After")
			return response, nil
		}
		_, _ = io.Copy(io.Discard, io.LimitReader(response.Body, 1<<16))
		_ = response.Body.Close()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
		if request = request.Clone(ctx); request.GetBody != nil {
			if request.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}
