package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

// These end a request unless --request-timeout is set.
const (
	// silenceLimit is for a server that sends nothing.
	silenceLimit = 20 * time.Second
	// loginLimit is for a credential plugin, which may be waiting for a person.
	loginLimit = 2 * time.Minute
)

type silenceError struct {
	limit     time.Duration
	loggingIn bool
}

func (e *silenceError) Error() string {
	if e.loggingIn {
		return fmt.Sprintf("getting credentials: timed out after %s", e.limit)
	}
	return fmt.Sprintf("timed out after %s", e.limit)
}

// limited makes a call that ends at --request-timeout, or else after a long
// silence, which the call puts off with alive.
func (c *Client) limited(ctx context.Context, call func(ctx context.Context, alive func()) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var connecting atomic.Bool
	timer := time.AfterFunc(cmp.Or(c.timeout, loginLimit), func() {
		if connecting.Load() {
			cancel(&silenceError{limit: cmp.Or(c.timeout, silenceLimit)})
		} else {
			cancel(&silenceError{limit: cmp.Or(c.timeout, loginLimit), loggingIn: true})
		}
	})
	defer timer.Stop()
	alive := func() {
		if connecting.Store(true); c.timeout == 0 {
			timer.Reset(silenceLimit)
		}
	}
	err := call(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GetConn: func(string) { alive() }}), alive)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// interruptible returns when ctx ends even if call does not: client-go runs a credential plugin with no context.
func interruptible[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = call(ctx)
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// stream makes a call and hands the body of its response to consume.
func (c *Client) stream(ctx context.Context, call *rest.Request, consume func(io.Reader) error) error {
	return c.limited(ctx, func(ctx context.Context, alive func()) error {
		body, err := interruptible(ctx, call.MaxRetries(0).Stream)
		if err != nil {
			return err
		}
		return errors.Join(consume(heard{body, alive}), body.Close())
	})
}

// heard reports each sign of life on a response.
type heard struct {
	io.Reader
	alive func()
}

func (h heard) Read(p []byte) (int, error) {
	h.alive()
	return h.Reader.Read(p)
}
