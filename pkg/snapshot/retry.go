package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

const (
	attempts   = 3
	retryPause = 200 * time.Millisecond
	// refusalGrace is how long a refusal of what was allowed before is taken for a
	// fault. An API server that has just started refuses all until it has loaded its roles.
	refusalGrace = 30 * time.Second
)

// retry makes a call again after a passing fault. It replaces client-go's own
// retries, which hide a cut connection for ten seconds and wait out any Retry-After.
func (c *Client) retry(ctx context.Context, call func() error) error {
	giveUp := time.Now().Add(cmp.Or(c.timeout, silenceLimit))
	for attempt := 1; ; attempt++ {
		err := call()
		code := statusCode(err)
		if err == nil || code == http.StatusTooManyRequests || code >= http.StatusInternalServerError {
			c.reached.Store(true)
		}
		if apierrors.IsUnexpectedServerError(err) && !passing(err) {
			// A proxy's 404 does not mean that an object is gone, nor its 403 that a manifest is refused.
			err = fmt.Errorf("HTTP %d from something other than the API server", code)
		}
		pause, last := time.Duration(attempt)*retryPause, attempt >= attempts
		if seconds, _ := apierrors.SuggestsClientDelay(err); seconds > 0 {
			asked, left := time.Duration(seconds)*time.Second, time.Until(giveUp)
			if pause, last = asked, asked > left; last {
				sleep(ctx, left) // so that a caller who loops does not come straight back
			}
		}
		if last || !passing(err) || !sleep(ctx, pause) {
			return err
		}
	}
}

// statusCode is 0 for an error that is not a response.
func statusCode(err error) int32 {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return status.Status().Code
	}
	return 0
}

// passing includes 401, after which client-go runs an exec plugin again. It
// leaves out what has taken long already, or would only fail in the same way.
func passing(err error) bool {
	switch code := statusCode(err); {
	case err == nil, strings.Contains(err.Error(), "failed calling webhook"), strings.Contains(err.Error(), "getting credentials"):
		return false
	case code != 0:
		return code >= http.StatusInternalServerError || code == http.StatusUnauthorized || code == http.StatusTooManyRequests
	}
	return !errors.As(err, new(*silenceError)) && !utilnet.IsTimeout(err) && !utilnet.IsConnectionRefused(err)
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// grants remembers the requests that have been allowed.
type grants struct {
	mu sync.Mutex
	// refusedSince is zero for a request that was allowed last time.
	refusedSince map[Request]time.Time
	// downAt is when the server last refused a connection, as it does while it restarts.
	downAt time.Time
}

// review notes the outcome of a request, and turns a sudden refusal into a passing fault.
func (g *grants) review(request Request, err error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if utilnet.IsConnectionRefused(err) {
		g.downAt = time.Now()
	}
	since, granted := g.refusedSince[request]
	switch {
	case !granted && apierrors.IsForbidden(err) && time.Since(g.downAt) < refusalGrace:
		return errors.New("forbidden by a server that has only just started")
	case err == nil, granted && !apierrors.IsForbidden(err):
		g.refusedSince[request] = time.Time{}
	case granted:
		if since.IsZero() {
			since = time.Now()
			g.refusedSince[request] = since
		}
		if time.Since(since) < refusalGrace {
			return errors.New("forbidden, though it was allowed before")
		}
		delete(g.refusedSince, request)
	}
	return err
}
