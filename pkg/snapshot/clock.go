package snapshot

import (
	"net/http"
	"sync"
	"time"
)

// clock tells the API server's time, from the Date headers of its responses.
type clock struct {
	mu sync.Mutex
	// The server is ahead of this machine by at least low and at most high.
	low, high time.Duration
	set       bool
}

// at converts a time on this machine. A Date has whole seconds, so the local
// clock is kept where it agrees with every response.
func (c *clock) at(local time.Time) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return local.Add(min(max(0, c.low), c.high)).Round(0)
}

func (c *clock) observe(sent, received, date time.Time) {
	low, high := date.Sub(received), date.Add(time.Second).Sub(sent)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.set || low > c.high || high < c.low {
		c.low, c.high, c.set = low, high, true
	}
	c.low, c.high = max(c.low, low), min(c.high, high)
}

type clockTransport struct {
	next  http.RoundTripper
	clock *clock
}

func (t clockTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	sent := time.Now()
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		t.clock.observe(sent, time.Now(), date)
	}
	return response, nil
}

// WrappedRoundTripper lets client-go reach the connections underneath.
func (t clockTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
