// Package fakeapi is an API server in memory, for unit tests of reading and waiting. It speaks JSON,
// runs no controller and opens no socket, so it works under testing/synctest.
package fakeapi

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

// Rule answers in the server's place, unless it returns neither a response nor an error.
type Rule func(*http.Request) (*http.Response, error)

// Server holds objects of any kind.
type Server struct {
	t  *testing.T
	mu sync.Mutex
	// changes are all writes. A resourceVersion is a length of it.
	changes []change
	// changed is closed and replaced at each write.
	changed  chan struct{}
	rule     Rule
	requests []string
	watches  map[*http.Request]bool
	sent     atomic.Int64
}

type change struct {
	Type   watch.EventType            `json:"type"`
	Object *unstructured.Unstructured `json:"object"`
}

// New returns a Server that holds some objects, given as YAML.
func New(t *testing.T, objects ...string) *Server {
	s := &Server{t: t, changed: make(chan struct{}), watches: map[*http.Request]bool{}}
	for _, object := range objects {
		s.Put(object)
	}
	return s
}

// Config reaches the Server.
func (s *Server) Config() *rest.Config {
	return &rest.Config{Host: "http://api.test", Transport: s, WarningHandler: rest.NoWarnings{}}
}

// Put creates or replaces an object.
func (s *Server) Put(object string) { s.write(watch.Modified, object) }

// Delete removes an object.
func (s *Server) Delete(object string) { s.write(watch.Deleted, object) }

func (s *Server) write(kind watch.EventType, text string) {
	object := new(unstructured.Unstructured)
	if err := yaml.Unmarshal([]byte(text), object); err != nil {
		s.t.Error(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	object.SetResourceVersion(strconv.Itoa(len(s.changes) + 1))
	s.changes = append(s.changes, change{kind, object})
	close(s.changed)
	s.changed = make(chan struct{})
}

// SetRule applies to later requests. nil removes the rule.
func (s *Server) SetRule(rule Rule) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rule = rule
}

// Requests returns the method and URL of each request so far that contains a text.
func (s *Server) Requests(text string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r string) bool { return !strings.Contains(r, text) })
}

// Watches returns the URL of each open watch that contains a text, in order. It leaves out those of a Rule.
func (s *Server) Watches(text string) (urls []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for r := range s.watches {
		if strings.Contains(r.URL.RequestURI(), text) {
			urls = append(urls, r.URL.RequestURI())
		}
	}
	slices.Sort(urls)
	return urls
}

// Sent counts the objects in all lists and watches so far.
func (s *Server) Sent() int64 { return s.sent.Load() }

// RoundTrip serves a get, a list or a watch.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	if trace := httptrace.ContextClientTrace(r.Context()); trace != nil && trace.GetConn != nil {
		trace.GetConn(r.Host)
	}
	s.mu.Lock()
	s.requests = append(s.requests, r.Method+" "+r.URL.RequestURI())
	rule, changes := s.rule, s.changes
	s.mu.Unlock()
	if rule != nil {
		if response, err := rule(r); response != nil || err != nil {
			return response, err
		}
	}
	if IsWatch(r) {
		return s.watch(r), nil
	}
	found := map[string]*unstructured.Unstructured{}
	for _, c := range changes {
		if collection, name := place(r, c.Object); name {
			return s.get(changes, c.Object), nil
		} else if collection {
			found[id(c.Object)] = c.Object
			if c.Type == watch.Deleted {
				delete(found, id(c.Object))
			}
		}
	}
	if isGet(r) {
		return Status(http.StatusNotFound), nil
	}
	items := []*unstructured.Unstructured{}
	for _, id := range slices.Sorted(maps.Keys(found)) {
		items = append(items, found[id])
	}
	list := metav1.ListMeta{ResourceVersion: strconv.Itoa(len(changes))}
	first, _ := strconv.Atoi(r.URL.Query().Get("continue"))
	items = items[first:]
	if limit, _ := strconv.Atoi(r.URL.Query().Get("limit")); limit > 0 && limit < len(items) {
		items, list.Continue = items[:limit], strconv.Itoa(first+limit)
	}
	s.sent.Add(int64(len(items)))
	return JSON(http.StatusOK, map[string]any{"kind": "List", "metadata": list, "items": items}), nil
}

func (s *Server) get(changes []change, object *unstructured.Unstructured) *http.Response {
	var latest change
	for _, c := range changes {
		if id(c.Object) == id(object) {
			latest = c
		}
	}
	if latest.Object == nil || latest.Type == watch.Deleted {
		return Status(http.StatusNotFound)
	}
	return JSON(http.StatusOK, latest.Object)
}

func (s *Server) watch(r *http.Request) *http.Response {
	seconds, _ := strconv.Atoi(r.URL.Query().Get("timeoutSeconds"))
	sent, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion"))
	ctx, cancel := context.WithTimeout(r.Context(), time.Duration(seconds)*time.Second)
	body, w := io.Pipe()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watches[r] = true
	context.AfterFunc(ctx, func() {
		_ = w.Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watches, r)
	})
	go func() {
		defer cancel()
		for ctx.Err() == nil {
			s.mu.Lock()
			changes, changed := s.changes[sent:], s.changed
			s.mu.Unlock()
			sent += len(changes)
			for _, c := range changes {
				if matches, _ := place(r, c.Object); matches {
					s.sent.Add(1)
					_ = json.NewEncoder(w).Encode(change{c.Type, asAccepted(r, c.Object)})
				}
			}
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}()
	return Response(http.StatusOK, "application/json", body)
}

func asAccepted(r *http.Request, object *unstructured.Unstructured) *unstructured.Unstructured {
	if !strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata;") {
		return object
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": object.Object["metadata"],
	}}
}

func id(object *unstructured.Unstructured) string {
	return path.Join(object.GetKind(), object.GetNamespace(), object.GetName())
}

// place reports whether a request lists or watches an object, and whether it gets it by name.
func place(r *http.Request, object *unstructured.Unstructured) (inCollection, byName bool) {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	rest := afterVersion(r)
	own := resource.Resource
	if object.GetNamespace() != "" {
		own = path.Join("namespaces", object.GetNamespace(), own)
	}
	selector, _ := labels.Parse(r.URL.Query().Get("labelSelector"))
	name, named := strings.CutPrefix(r.URL.Query().Get("fieldSelector"), "metadata.name=")
	selected := selector.Matches(labels.Set(object.GetLabels())) && (!named || name == object.GetName())
	return selected && (rest == own || rest == resource.Resource), rest == path.Join(own, object.GetName())
}

func afterVersion(r *http.Request) string {
	return versionPrefix.ReplaceAllString(r.URL.Path, "")
}

var versionPrefix = regexp.MustCompile(`^/(api|apis/[^/]+)/[^/]+/?`)

func isGet(r *http.Request) bool { return strings.Count(afterVersion(r), "/")%2 == 1 }

// IsWatch reports whether a request is for a watch.
func IsWatch(r *http.Request) bool { return r.URL.Query().Has("watch") }

// Response has a Date, as the API server's do.
func Response(code int, contentType string, body io.Reader) *http.Response {
	header := http.Header{"Content-Type": {contentType}, "Date": {time.Now().UTC().Format(http.TimeFormat)}}
	closer, closes := body.(io.ReadCloser)
	if !closes {
		closer = io.NopCloser(body)
	}
	return &http.Response{StatusCode: code, Header: header, Body: closer}
}

// JSON responds with a value.
func JSON(code int, value any) *http.Response {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return Response(code, "application/json", bytes.NewReader(text))
}

// Status fails as the API server does.
func Status(code int) *http.Response {
	return JSON(code, metav1.Status{
		APIVersion: "v1", Kind: "Status",
		Status: metav1.StatusFailure, Code: int32(code), Message: http.StatusText(code),
	})
}

// Fail is a Rule that answers with a Status wherever the URL contains a text.
func Fail(code int, text string) Rule {
	return func(r *http.Request) (*http.Response, error) {
		if strings.Contains(r.URL.String(), text) {
			return Status(code), nil
		}
		return nil, nil
	}
}

// Stall is a Rule under which watches open, and then send nothing and never end.
func Stall(r *http.Request) (*http.Response, error) {
	if !IsWatch(r) {
		return nil, nil
	}
	return Silent(r), nil
}

// Silent is a response whose body never comes.
func Silent(r *http.Request) *http.Response {
	body, w := io.Pipe()
	context.AfterFunc(r.Context(), func() { _ = w.CloseWithError(r.Context().Err()) })
	return Response(http.StatusOK, "application/json", body)
}
