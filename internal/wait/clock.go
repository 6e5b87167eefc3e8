package wait

import (
	"net/http"
	"sync/atomic"
	"time"
)

// serverClock tells the API server's time from the dates of its answers. By this machine's clock, if that is ahead,
// a pod that has just started would have been ready for long.
type serverClock struct {
	// ahead errs low, since a date has no fractions and takes time to arrive.
	ahead atomic.Int64
}

func (c *serverClock) now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

// dateReader sets a clock by the answers that pass through it.
type dateReader struct {
	http.RoundTripper
	clock *serverClock
}

func (c *serverClock) readDates(next http.RoundTripper) http.RoundTripper { return dateReader{next, c} }

func (r dateReader) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.RoundTripper.RoundTrip(request)
	if err == nil {
		if date, unreadable := http.ParseTime(response.Header.Get("Date")); unreadable == nil {
			r.clock.ahead.Store(int64(time.Until(date)))
		}
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport beneath.
func (r dateReader) WrappedRoundTripper() http.RoundTripper { return r.RoundTripper }
