package snapshot

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
)

func TestARoundOfRequestsMakesOneConnection(t *testing.T) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"kind": "PodList", "items": [{"metadata": {"name": "a"}}]}`)
	}))
	server.EnableHTTP2 = true
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.StartTLS()
	defer server.Close()
	client, err := NewClient(&rest.Config{Host: server.URL, Insecure: true})
	if err != nil {
		t.Fatal(err)
	}
	var requests []Request
	for i := range 20 {
		requests = append(requests, Pods.All(fmt.Sprint("namespace-", i)))
	}
	_, err = client.Read(t.Context(), func(*Snapshot) (now, later []Request) { return requests, nil })
	if err != nil || client.Progress() != 20 || connections.Load() != 1 {
		t.Errorf("read %d pods over %d connections: %v", client.Progress(), connections.Load(), err)
	}
}
