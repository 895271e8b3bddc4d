package relay

import (
	"bytes"
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/rest"

	"rollplan/test/cluster"
)

// Request is what a client asked for.
type Request struct {
	Method, Path, Accept string
	// Resource is a plural such as "pods". It is empty for discovery.
	Resource, Name string
	Query          url.Values
}

// IsWatch reports whether the request opens a watch.
func (r Request) IsWatch() bool { return r.Query.Get("watch") == "true" }

func (r Request) String() string { return r.Method + " " + r.Path + "?" + r.Query.Encode() }

// Describe reads a request as the API server would.
func Describe(r *http.Request) Request {
	request := Request{Method: r.Method, Path: r.URL.Path, Accept: r.Header.Get("Accept"), Query: r.URL.Query()}
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	switch {
	case parts[0] == "api" && len(parts) > 2:
		parts = parts[2:]
	case parts[0] == "apis" && len(parts) > 3:
		parts = parts[3:]
	default:
		return request
	}
	if parts[0] == "namespaces" && len(parts) > 2 {
		parts = parts[2:]
	}
	request.Resource, request.Name = parts[0], strings.Join(parts[1:], "/")
	return request
}

// A Rule handles a request. It may answer by itself, or change the request or its answer on the way to server.
type Rule func(w http.ResponseWriter, r *http.Request, server http.Handler)

// HTTP relays requests to a cluster, with the client's own bearer token.
type HTTP struct {
	front *httptest.Server
	proxy *httputil.ReverseProxy

	mu       sync.Mutex
	rule     Rule
	requests []Request
	watches  int
}

// NewHTTP starts a relay that shows the cluster's own certificate.
func NewHTTP(c *cluster.Cluster) (*HTTP, error) {
	certificate, err := tls.LoadX509KeyPair(filepath.Join(c.Dir, "tls.crt"), filepath.Join(c.Dir, "tls.key"))
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(&rest.Config{TLSClientConfig: c.Config.TLSClientConfig, DisableCompression: true})
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0) // broken connections are the point
	h := &HTTP{proxy: httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: c.Address})}
	h.proxy.Transport, h.proxy.FlushInterval, h.proxy.ErrorLog = transport, -1, quiet
	h.front = httptest.NewUnstartedServer(http.HandlerFunc(h.serve))
	h.front.EnableHTTP2, h.front.Config.ErrorLog = true, quiet
	h.front.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	h.front.StartTLS()
	return h, nil
}

// URL is the server to put in a kubeconfig.
func (h *HTTP) URL() string { return h.front.URL }

// Address is the relay's host:port, for a TCP relay in front of it.
func (h *HTTP) Address() string { return h.front.Listener.Addr().String() }

// SetRule applies a rule to all later requests. With nil, they pass unchanged.
func (h *HTTP) SetRule(rule Rule) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.rule = rule
}

// Requests lists all requests so far, as they came in.
func (h *HTTP) Requests() []Request {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.requests)
}

// Watches counts the watches that are open.
func (h *HTTP) Watches() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.watches
}

// Close ends the relay, without waiting for open requests.
func (h *HTTP) Close() { _ = h.front.Config.Close() }

func (h *HTTP) serve(w http.ResponseWriter, r *http.Request) {
	// If the server refused before the client had sent its body, the client would send no more and the proxy wait for it.
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	request := Describe(r)
	h.mu.Lock()
	h.requests = append(h.requests, request)
	rule := h.rule
	h.mu.Unlock()
	if request.IsWatch() {
		h.countWatch(1)
		defer h.countWatch(-1)
	}
	if rule == nil {
		h.proxy.ServeHTTP(w, r)
		return
	}
	rule(w, r, h.proxy)
}

func (h *HTTP) countWatch(change int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.watches += change
}
