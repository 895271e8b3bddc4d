package snapshot

import (
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
)

// oneHandshake holds back requests until the first has a connection, which over
// HTTP/2 they all share. Otherwise each request of the first round would open its own.
type oneHandshake struct {
	next      http.RoundTripper
	begun     atomic.Bool
	connected chan struct{}
}

func (t *oneHandshake) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.begun.CompareAndSwap(false, true) {
		release := sync.OnceFunc(func() { close(t.connected) })
		defer release()
		trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { release() }}
		return t.next.RoundTrip(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	}
	select {
	case <-t.connected:
	case <-request.Context().Done():
	}
	return t.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go reach the connections underneath.
func (t *oneHandshake) WrappedRoundTripper() http.RoundTripper { return t.next }
