package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
)

const (
	// pageSize is large because pages are decoded as they stream in, and each
	// further one costs a round trip.
	pageSize = 5000
	// silenceLimit ends a request that sends nothing, unless --request-timeout is set.
	silenceLimit = 20 * time.Second
	attempts     = 3
	retryPause   = 200 * time.Millisecond
)

// Client reads from an API server. It needs no discovery.
type Client struct {
	rest    *rest.RESTClient
	clock   clock
	timeout time.Duration
	objects atomic.Int64
}

// NewClient connects lazily. The config's Timeout limits each request but watches.
func NewClient(config *rest.Config) (*Client, error) {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, core)
	if err := metav1.AddMetaToScheme(scheme); err != nil {
		return nil, err
	}
	for _, resource := range resources {
		if !resource.metadataOnly {
			scheme.AddKnownTypes(resource.GroupVersion, resource.new())
		}
	}
	c := &Client{timeout: config.Timeout}
	config = rest.CopyConfig(config)
	config.Timeout, config.QPS = 0, -1
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return clockTransport{next, &c.clock} })
	var err error
	c.rest, err = rest.UnversionedRESTClientFor(config)
	return c, err
}

// Now is the time on the API server.
func (c *Client) Now() time.Time { return c.clock.at(time.Now()) }

// Progress is the number of objects read so far.
func (c *Client) Progress() int64 { return c.objects.Load() }

// Read takes a Snapshot. Every read is consistent, so it is never older than a
// write that came before it.
func (c *Client) Read(ctx context.Context, plan Planner) (*Snapshot, error) {
	began := time.Now()
	s, err := gather(ctx, plan, func(ctx context.Context, request Request) answer {
		page, err := c.fetch(ctx, request)
		if err != nil {
			return answer{request: request, read: read{gap: gapFor(request, err)}}
		}
		return answer{request: request, objects: page.objects, read: read{more: page.Continue != ""}}
	})
	if err != nil {
		return nil, err
	}
	// Dating it from the start keeps a slow read from making heartbeats look old.
	s.Now = c.clock.at(began)
	return s, nil
}

// fetch answers a request, trying again after a passing fault.
func (c *Client) fetch(ctx context.Context, request Request) (page, error) {
	size := pageSize
	for attempt := 1; ; attempt++ {
		result, err := c.pages(ctx, request, size)
		switch {
		case request.Name != "" && apierrors.IsNotFound(err):
			return page{}, nil
		case attempt == attempts || !passing(err):
			return result, err
		case expired(err):
			size = 0
		}
		if !sleep(ctx, time.Duration(attempt)*retryPause) {
			return page{}, err
		}
	}
}

func expired(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }

// passing includes 401, after which client-go runs an exec plugin again.
func passing(err error) bool {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return status.Status().Code >= http.StatusInternalServerError || expired(err) || apierrors.IsUnauthorized(err) || apierrors.IsTooManyRequests(err)
	}
	var silence *silenceError
	return err != nil && !errors.As(err, &silence) && !utilnet.IsConnectionRefused(err)
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func (c *Client) pages(ctx context.Context, request Request, size int) (page, error) {
	var all page
	if request.Limit > 0 {
		size = request.Limit
	}
	for {
		call, as := c.rest.Get().AbsPath(request.Resource.path(request.Namespace, request.Name)), "PartialObjectMetadata"
		if request.Name == "" {
			as += "List"
			params(call, "labelSelector", request.Labels, "fieldSelector", request.Fields, "limit", strconv.Itoa(size), "continue", all.Continue)
		}
		err := c.stream(ctx, accept(call, request.Resource, as), func(body io.Reader) error {
			all.ListMeta = metav1.ListMeta{}
			return decode(body, request.Resource, request.Name == "", &all.ListMeta, func(object Object) {
				all.objects = append(all.objects, object)
				c.objects.Add(1)
			})
		})
		if err != nil || all.Continue == "" || request.Limit > 0 {
			return all, err
		}
	}
}

type page struct {
	metav1.ListMeta
	objects []Object
}

func params(call *rest.Request, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			call.Param(pairs[i], pairs[i+1])
		}
	}
}

func accept(call *rest.Request, resource *Resource, metadataKind string) *rest.Request {
	as := ""
	if resource.metadataOnly {
		as = ";as=" + metadataKind + ";g=meta.k8s.io;v=v1"
	}
	return call.SetHeader("Accept", runtime.ContentTypeProtobuf+as+","+runtime.ContentTypeJSON+as)
}

type silenceError struct{ limit time.Duration }

func (e *silenceError) Error() string { return fmt.Sprintf("timed out after %s", e.limit) }

// limit ends a request at --request-timeout, or else after a long silence.
// Calling alive puts off the second.
func (c *Client) limit(ctx context.Context) (limited context.Context, alive, done func()) {
	limited, cancel := context.WithCancelCause(ctx)
	limit := c.timeout
	if limit == 0 {
		limit = silenceLimit
	}
	timer := time.AfterFunc(limit, func() { cancel(&silenceError{limit}) })
	alive = func() {
		if c.timeout == 0 {
			timer.Reset(limit)
		}
	}
	return limited, alive, func() { timer.Stop(); cancel(nil) }
}

// stream makes a call and hands the body of its response to consume.
func (c *Client) stream(ctx context.Context, call *rest.Request, consume func(io.Reader) error) error {
	ctx, alive, done := c.limit(ctx)
	defer done()
	body, err := call.Stream(ctx)
	if err == nil {
		err = errors.Join(consume(heard{body, alive}), body.Close())
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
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
