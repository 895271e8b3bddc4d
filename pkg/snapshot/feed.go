package snapshot

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// The server ends each watch after watchSpan. One that outlives that by
	// watchGrace has gone silent.
	watchSpan  = 60 * time.Second
	watchGrace = 5 * time.Second
	// reconnectPause is short and does not grow, unlike an informer's, so that a
	// verdict is not late after an outage.
	reconnectPause = 500 * time.Millisecond
	// relistPause serves users who may list but not watch.
	relistPause = 2 * time.Second
)

// feed keeps the answer to one request up to date.
type feed struct {
	client  *Client
	request Request
	signal  chan struct{}
	stop    context.CancelFunc
	used    time.Time
	listed  chan struct{}

	mu      sync.Mutex
	objects map[key]Object
	gap     *Gap
}

func startFeed(ctx context.Context, client *Client, request Request, signal chan struct{}) *feed {
	ctx, stop := context.WithCancel(ctx)
	f := &feed{client: client, request: request, signal: signal, stop: stop, listed: make(chan struct{})}
	go f.run(ctx)
	return f
}

func (f *feed) answer(ctx context.Context) answer {
	select {
	case <-f.listed:
	case <-ctx.Done():
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return answer{request: f.request, objects: slices.Collect(maps.Values(f.objects)), read: read{gap: f.gap}}
}

func (f *feed) update(change func()) {
	f.mu.Lock()
	change()
	f.mu.Unlock()
	select {
	case f.signal <- struct{}{}:
	default:
	}
}

func (f *feed) run(ctx context.Context) {
	firstList := sync.OnceFunc(func() { close(f.listed) })
	for {
		version, gap := f.list(ctx)
		firstList()
		pause := reconnectPause
		switch {
		case gap != nil && gap.Lasting:
			pause = watchSpan
		case gap == nil:
			if err := f.follow(ctx, version); apierrors.IsForbidden(err) {
				pause = relistPause
			}
		}
		if !sleep(ctx, pause) {
			return
		}
	}
}

// selection is the request as a list, which gives a version to watch from.
func (f *feed) selection() Request {
	request := f.request
	if request.Name != "" {
		request.Name, request.Fields = "", fields.OneTermEqualSelector("metadata.name", request.Name).String()
	}
	return request
}

func (f *feed) list(ctx context.Context) (version string, gap *Gap) {
	result, err := f.client.fetch(ctx, f.selection())
	if apierrors.IsForbidden(err) && f.request.Name != "" {
		result, err = f.client.fetch(ctx, f.request)
	}
	objects := map[key]Object{}
	if err != nil {
		gap = gapFor(f.request, err)
	} else {
		for _, object := range result.objects {
			objects[key{object.GetNamespace(), object.GetName()}] = object
		}
	}
	f.update(func() { f.objects, f.gap = objects, gap })
	return result.ResourceVersion, gap
}

// follow watches for as long as it can go on without listing again.
func (f *feed) follow(ctx context.Context, version string) error {
	for {
		began := time.Now()
		if err := f.watch(ctx, &version); err != nil {
			return err
		}
		// client-go reports a refused connection as a watch that ends at once.
		if time.Since(began) < time.Second {
			return nil
		}
	}
}

func (f *feed) watch(ctx context.Context, version *string) error {
	ctx, cancel := context.WithTimeout(ctx, watchSpan+watchGrace)
	defer cancel()
	request := f.selection()
	call := f.client.rest.Get().AbsPath(request.Resource.path(request.Namespace, ""))
	params(call, "watch", "true", "allowWatchBookmarks", "true", "resourceVersion", *version,
		"timeoutSeconds", strconv.Itoa(int(watchSpan.Seconds())), "labelSelector", request.Labels, "fieldSelector", request.Fields)
	stream, err := accept(call, request.Resource, "PartialObjectMetadata").Watch(ctx)
	if err != nil {
		return err
	}
	defer stream.Stop()
	for event := range stream.ResultChan() {
		object, ok := event.Object.(Object)
		if !ok {
			return apierrors.FromObject(event.Object)
		}
		*version = object.GetResourceVersion()
		at := key{object.GetNamespace(), object.GetName()}
		switch event.Type {
		case watch.Added, watch.Modified:
			request.Resource.trim(object)
			f.update(func() { f.objects[at] = object })
		case watch.Deleted:
			f.update(func() { delete(f.objects, at) })
		}
	}
	return ctx.Err()
}
