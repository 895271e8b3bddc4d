package faults

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/test/relay"
)

// when applies a rule to the requests that match.
func when(matches func(relay.Request) bool, rule relay.Rule) relay.Rule {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if matches(relay.Describe(r)) {
			rule(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}
}

func of(resource string) func(relay.Request) bool {
	return func(r relay.Request) bool { return r.Resource == resource }
}

// first matches the first n of each distinct request.
func first(n int) func(relay.Request) bool {
	var mu sync.Mutex
	seen := map[string]int{}
	return func(r relay.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		seen[r.String()]++
		return seen[r.String()] <= n
	}
}

// during matches for a time, counted from the first request.
func during(d time.Duration) func(relay.Request) bool {
	began := sync.OnceValue(time.Now)
	return func(relay.Request) bool { return time.Since(began()) < d }
}

func statusOf(err *apierrors.StatusError) metav1.Status {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	return status
}

// fail answers as the API server does.
func fail(code int) relay.Rule {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(metav1.Status{
			APIVersion: "v1", Kind: "Status", Status: metav1.StatusFailure, Code: int32(code), Message: http.StatusText(code),
		})
	}
}

// errorPage answers as a proxy in front of the API server does.
func errorPage(code int) relay.Rule {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(code)
		_, _ = w.Write([]byte("<html>\n<h1>" + http.StatusText(code) + "</h1>\n</html>\n"))
	}
}

// throttle answers as the API server's priority and fairness does.
func throttle(retryAfter string) relay.Rule {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", retryAfter)
		http.Error(w, "Too many requests", http.StatusTooManyRequests)
	}
}

// expireWatch ends a watch as the API server does once its version has been compacted.
func expireWatch(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"type": "ERROR", "object": statusOf(apierrors.NewResourceExpired("too old resource version"))})
}

func neverAnswer(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }

// halfAnswer sends half of the body of a response that is not a watch, and goes on with rest.
func halfAnswer(rest relay.Rule) relay.Rule {
	return when(isRead, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		whole := httptest.NewRecorder()
		r.Header.Del("Accept-Encoding")
		server.ServeHTTP(whole, r)
		w.Header().Set("Content-Type", whole.Header().Get("Content-Type"))
		w.WriteHeader(whole.Code)
		_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
		w.(http.Flusher).Flush()
		rest(w, r, server)
	})
}

func abort(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }
func end(http.ResponseWriter, *http.Request, http.Handler)   {}

// withParam changes a parameter of the requests that have it.
func withParam(name string, change func(string) string, next relay.Rule) relay.Rule {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if query := r.URL.Query(); query.Has(name) {
			query.Set(name, change(query.Get(name)))
			r.URL.RawQuery = query.Encode()
		}
		next(w, r, server)
	}
}

func pass(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) }

// smallPages makes the server cut a namespace's lists into pages of two.
func smallPages(next relay.Rule) relay.Rule {
	inNamespace := func(r relay.Request) bool { return strings.Contains(r.Path, "/namespaces/") && r.Resource != "leases" }
	return when(inNamespace, withParam("limit", func(limit string) string {
		if limit == "0" {
			return limit
		}
		return "2"
	}, next))
}

func continues(r relay.Request) bool { return r.Query.Has("continue") }

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)

// shiftClock moves the Date header and every timestamp, as if the whole cluster's clock were off.
func shiftClock(by time.Duration) relay.Rule {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		r.Header.Set("Accept", strings.ReplaceAll(r.Header.Get("Accept"), "vnd.kubernetes.protobuf", "json"))
		r.Header.Del("Accept-Encoding")
		shifted := &shifter{ResponseWriter: w, by: by}
		server.ServeHTTP(shifted, r)
		_, _ = w.Write(shifted.pending) // an error ends with no newline
	}
}

// shifter passes JSON on a line at a time.
type shifter struct {
	http.ResponseWriter
	by      time.Duration
	pending []byte
}

func (s *shifter) WriteHeader(code int) {
	s.Header().Set("Date", time.Now().Add(s.by).UTC().Format(http.TimeFormat))
	s.ResponseWriter.WriteHeader(code)
}

func (s *shifter) Write(p []byte) (int, error) {
	const layout = "2006-01-02T15:04:05"
	s.pending = append(s.pending, p...)
	whole := strings.LastIndexByte(string(s.pending), '\n') + 1
	_, err := s.ResponseWriter.Write(timestamp.ReplaceAllFunc(s.pending[:whole], func(text []byte) []byte {
		t, _ := time.Parse(layout, string(text))
		return t.Add(s.by).AppendFormat(nil, layout)
	}))
	s.pending = s.pending[whole:]
	return len(p), err
}

func (s *shifter) Unwrap() http.ResponseWriter { return s.ResponseWriter }

// stall drops all further events of the watches that were opened before it began. Their connection stays alive.
type stall struct{ began chan struct{} }

func (s stall) rule(w http.ResponseWriter, r *http.Request, server http.Handler) {
	if relay.Describe(r).IsWatch() && !s.on() {
		w = stalled{w, s}
	}
	server.ServeHTTP(w, r)
}

func (s stall) on() bool {
	select {
	case <-s.began:
		return true
	default:
		return false
	}
}

type stalled struct {
	http.ResponseWriter
	stall
}

func (s stalled) Write(p []byte) (int, error) {
	if s.on() {
		return len(p), nil
	}
	return s.ResponseWriter.Write(p)
}

func (s stalled) Unwrap() http.ResponseWriter { return s.ResponseWriter }
