// Package faults runs the plugin through a relay that breaks things, in front of a real control plane.
// A run may end in the right answer, a stated unknown, or exit 2 with one line, and in nothing else.
package faults

import (
	"strings"
	"testing"
	"time"

	"rollplan/test/cluster"
	"rollplan/test/relay"
)

func TestMain(m *testing.M) { cluster.Main(m, cluster.Options{}) }

// A crowd is dozens of programs at once, which can hold up any process for seconds. Two at once starve the
// API server until it gives up. So these tests are not parallel, and have ended when the others go on.
func TestCrowdThatWaits(t *testing.T) {
	t.Run("faults", faultsWhileWaiting)
	t.Run("the API server restarts", apiServerRestarts)
}

func TestCrowdThatReads(t *testing.T) {
	t.Run("faults", faultsInReads)
	t.Run("a change between reads", changeBetweenReads)
}

// within lets a subtest use its parent's scenario.
func within(t *testing.T, s *cluster.Scenario) *cluster.Scenario {
	own := *s
	own.T = t
	return &own
}

// route leads from a kubeconfig through a TCP relay and an HTTP relay to the API server.
type route struct {
	*relay.HTTP
	wire       *relay.TCP
	kubeconfig string
}

// newRoute also checks, when the test ends, the rules that every request must keep.
func newRoute(t *testing.T, s *cluster.Scenario, kubeconfig string, rule relay.Rule) route {
	t.Helper()
	s = within(t, s)
	front, err := relay.NewHTTP(s.Cluster)
	s.Must(err)
	front.SetRule(rule)
	wire, err := relay.NewTCP(front.Address(), 0)
	s.Must(err)
	t.Cleanup(func() {
		wire.Close()
		front.Close()
		for _, request := range front.Requests() {
			if broken := brokenRule(request); broken != "" {
				t.Errorf("%s: %s", request, broken)
			}
		}
	})
	return route{front, wire, s.KubeconfigVia(kubeconfig, wire.URL())}
}

func brokenRule(r relay.Request) string {
	switch {
	case r.Method != "GET" && r.Query.Get("dryRun") != "All":
		return "a write that is not a dry run"
	// Pods may come from the cache only as TestALaggingCache shows.
	case r.Resource != "pods" && r.Resource != "nodes" && r.Query.Has("resourceVersion") && !r.IsWatch(),
		r.IsWatch() && r.Query.Get("resourceVersion") == "0":
		return "a read that may be stale"
	case r.IsWatch() && !strings.Contains(r.Path, "/namespaces/") && !strings.Contains(r.String(), "metadata.name"):
		return "a watch on the whole cluster"
	case r.Resource == "secrets" && strings.Count(r.Accept, ";as=PartialObjectMetadata") != len(strings.Split(r.Accept, ",")):
		return "accepts more of a Secret than its metadata: " + r.Accept
	}
	return ""
}

// count says how many requests so far match.
func (r route) count(matches func(relay.Request) bool) (n int) {
	for _, request := range r.Requests() {
		if matches(request) {
			n++
		}
	}
	return n
}

// awaitRest returns once the commands on some routes have opened their watches and gone quiet.
func awaitRest(s *cluster.Scenario, routes ...route) {
	seen := make([]int, len(routes))
	s.WaitFor("the watches", func() bool {
		time.Sleep(2 * time.Second)
		quiet := true
		for i, r := range routes {
			reads := r.count(isRead)
			quiet, seen[i] = quiet && reads == seen[i] && r.Watches() > 0, reads
		}
		return quiet
	})
}

func isRead(r relay.Request) bool { return !r.IsWatch() }

// wantError wants exit 2, no answer, and one line that holds each of the words.
func wantError(t *testing.T, got cluster.Result, words ...string) {
	t.Helper()
	ok := got.ExitCode == 2 && got.Stdout == "" && strings.HasPrefix(got.Stderr, "error: ") && strings.Count(got.Stderr, "\n") == 1
	for _, word := range words {
		ok = ok && strings.Contains(got.Stderr, word)
	}
	if !ok {
		t.Errorf("want exit 2 and one line with %q, got %s", words, got)
	}
}

// wantLastError is wantError for a command that may have logged before.
func wantLastError(t *testing.T, got cluster.Result, words ...string) {
	t.Helper()
	if at := strings.LastIndex(got.Stderr, "\nerror: "); at >= 0 {
		got.Stderr = got.Stderr[at+1:]
	}
	got.Stdout = ""
	wantError(t, got, words...)
}
