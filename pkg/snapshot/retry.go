package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

const (
	attempts   = 3
	retryPause = 200 * time.Millisecond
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
				Sleep(ctx, left) // so that a caller who loops does not come straight back
			}
		}
		if last || !passing(err) || !Sleep(ctx, pause) {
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

// Sleep waits, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
