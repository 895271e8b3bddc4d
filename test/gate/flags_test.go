package gate_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

func parallelStage(t *testing.T) *stage {
	t.Helper()
	t.Parallel()
	return newStage(t)
}

func (s *stage) verdict(result cluster.Result, want report.Verdict) report.Report {
	s.t.Helper()
	got := cluster.Decode[report.Report](s.t, expect(s.t, result, exitCode(want)))
	if got.Verdict != want {
		s.t.Fatalf("want %s, got %s", want, result)
	}
	return got
}

func TestTimeoutWhileAdvancingIsUndecided(t *testing.T) {
	s := parallelStage(t)
	s.running(28, strategy("1", "0"))
	s.newPodsFollow(cluster.ReadyAfter(3 * time.Second))
	s.release()
	s.awaitReady(v2, 1)
	result := s.judge(3, "deploy/app", "--timeout=5s", "-o", "json")
	got := s.verdict(result, report.TimedOut)
	if result.Elapsed < 5*time.Second || len(got.Plan.Steps) == 0 || got.Plan.SecondsLeft == nil {
		t.Errorf("want steps and time left after 5s, got %s", result)
	}
	mentions(t, result.Stderr, "of 28", "left")
}

func TestRevisionIsAwaited(t *testing.T) {
	s := parallelStage(t)
	s.running(2)
	s.startGate("deploy/app", "--revision=2", "-o", "json")
	s.holdsFor(2 * s.settle)
	s.release()
	if got := s.verdict(s.ends(0), report.Passed); got.Revision != 2 {
		t.Errorf("judged revision %d, want 2", got.Revision)
	}
	s.verdict(s.Run(s.gateArgs("deploy/app", "--revision=1", "-o", "json")...), report.Superseded)
	s.verdict(s.Run(s.gateArgs("deploy/app", "--revision=9", "--timeout=5s", "-o", "json")...), report.TimedOut)
}

func TestImageIsAwaitedPastABrokenRevision(t *testing.T) {
	s := parallelStage(t)
	releaseOf(cluster.ImageNotFound(v2))(s)
	s.judge(1, "deploy/app")
	s.startGate("deploy/app", "--image", v3, "-o", "json")
	s.holdsFor(s.patience)
	s.setImage(v3)
	if got := s.verdict(s.ends(0), report.Passed); got.Revision != 3 {
		t.Errorf("judged revision %d, want 3", got.Revision)
	}
	s.judge(0, "deploy/app", "--image", "docker.io/"+v3, "--watch=false")
}

func TestSettleCountsFromReadyTime(t *testing.T) {
	s := parallelStage(t)
	s.running(2)
	s.judge(0, "deploy/app", "--settle=5s")
	s.judge(0, "deploy/app", "--settle=5s", "--watch=false")
	s.judge(3, "deploy/app", "--settle=2h", "--timeout=5s")
}

func TestSettleStartsAgainAfterAFlap(t *testing.T) {
	s := parallelStage(t)
	s.patience, s.settle = defaultPatience, longSettle
	s.running(2)
	s.startGate("deploy/app")
	pod := s.Pods()[0]
	s.MakeUnready(pod)
	s.holdsFor(3 * time.Second)
	recovered := time.Now().Truncate(time.Second)
	s.MakeReady(pod)
	if result := s.ends(0); result.Ended.Before(recovered.Add(s.settle)) {
		t.Errorf("passed %s after the flap: %s", result.Ended.Sub(recovered), result)
	}
}

func TestLateStartDoesNotWaitAgain(t *testing.T) {
	s := parallelStage(t)
	releaseOf(cluster.ImageNotFound(v2))(s)
	s.judge(3, "deploy/app", "--patience=5m", "--timeout=5s")
	s.judge(1, "deploy/app")
	s.judge(1, "deploy/app", "--watch=false")
	s.judge(3, "deploy/app", "--patience=5m", "--watch=false")
}

func TestWatchFalseJudgesOnce(t *testing.T) {
	s := parallelStage(t)
	releaseOf(cluster.Creating())(s)
	s.verdict(s.Run(s.gateArgs("deploy/app", "--watch=false", "-o", "json")...), report.TimedOut)
	s.heal()
	s.judge(0, "deploy/app")
	s.verdict(s.Run(s.gateArgs("deploy/app", "--watch=false", "-o", "json")...), report.Passed)
}

func TestWaitDrained(t *testing.T) {
	s := parallelStage(t)
	s.running(2, slowToDrain)
	s.Linger(cluster.Forever)
	s.release()
	expect(t, s.judge(0, "deploy/app"), 0, "2 old pods draining until")
	s.startGate("deploy/app", "--wait-drained")
	s.holdsFor(2 * time.Second)
	s.Linger(0)
	s.ends(0)
}

func TestServiceFlag(t *testing.T) {
	s := parallelStage(t)
	s.running(2)
	s.Create(s.Service("storefront"))
	s.judge(0, "deploy/app")
	got := s.verdict(s.Run(s.gateArgs("deploy/app", "--service=storefront", "-o", "json")...), report.Failed)
	if find(got, report.SelectorMismatch) == nil {
		t.Errorf("want SelectorMismatch, got %+v", got.Findings)
	}
	s.judge(0, "deploy/app", "--service=app")
	if result := s.Run(s.gateArgs("deploy/app", "--service=typo")...); result.ExitCode == 0 || !strings.Contains(result.Stdout+result.Stderr, "typo") {
		t.Errorf("a Service that does not exist must be named, and must not pass: %s", result)
	}
}

func TestFailureEndsWithCauseServingAndUndo(t *testing.T) {
	s := parallelStage(t)
	s.running(4)
	s.newPods(cluster.Creating())
	s.release()
	s.awaitPods(v2, 2, reported)
	s.patience = roomyPatience
	s.startGate("deploy/app")
	s.newPods(cluster.ImageNotFound(v2))
	result := s.ends(1, "step 1 of 2", "warning", "not found", "3 of 4 serving")
	_, undo, found := strings.Cut(result.Stdout, "kubectl rollout undo")
	if !found {
		t.Fatalf("no undo command: %s", result)
	}
	undo, _, _ = strings.Cut(undo, "\n")
	s.paste("kubectl rollout undo" + undo)
	s.judge(0, "deploy/app", "--image", v1)
}

func TestQuietMinuteHasALine(t *testing.T) {
	s := parallelStage(t)
	releaseOf(cluster.Creating())(s)
	s.WaitForRest()
	s.patience = defaultPatience
	s.startGate("deploy/app")
	s.holdsFor(5 * time.Second)
	before := s.gate.Stdout() + s.gate.Stderr()
	s.WaitFor("another line", func() bool { return s.gate.Stdout()+s.gate.Stderr() != before })
	s.holdsFor(time.Second)
	if after := s.gate.Stdout() + s.gate.Stderr(); strings.Count(after, "\n") != strings.Count(before, "\n")+1 {
		t.Errorf("want one more line than\n%s\ngot\n%s", before, after)
	}
}

func TestMarkdown(t *testing.T) {
	s := parallelStage(t)
	releaseOf(cluster.ImageNotFound(v2))(s)
	result := s.judge(1, "deploy/app", "-o", "markdown")
	mentions(t, result.Stdout, "deployment/app", "not found", "|---|", "kubectl rollout undo")
	if !strings.HasPrefix(result.Stdout, "#") {
		t.Errorf("stdout should hold the summary alone, under a heading: %s", result)
	}
}

// serveLogs puts a proxy before the API server that answers for pod logs, as no kubelet does. It returns their queries.
func (s *stage) serveLogs(log string) (queries func() []url.Values) {
	s.t.Helper()
	upstream, err := url.Parse(s.Config.Host)
	s.Must(err)
	proxy := httputil.NewSingleHostReverseProxy(upstream)
	proxy.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(s.Config))
	s.Must(err)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	var mu sync.Mutex
	var asked []url.Values
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/log") {
			proxy.ServeHTTP(w, r)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		asked = append(asked, r.URL.Query())
		_, _ = fmt.Fprint(w, log) // the gate's output shows whether it arrived
	}))
	s.t.Cleanup(server.Close)
	s.user = s.EditKubeconfig(s.user, func(c *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		c.Server, c.CertificateAuthorityData = server.URL, certificate(server)
	})
	return func() []url.Values {
		mu.Lock()
		defer mu.Unlock()
		return asked
	}
}

func TestLogsOnlyWhenAskedFor(t *testing.T) {
	s := parallelStage(t)
	queries := s.serveLogs("opening the database\n::error::panic: no such table\n")
	releaseOf(exits(3).In("migrate"), migration)(s)
	if s.judge(1, "deploy/app"); len(queries()) > 0 {
		t.Errorf("logs were read without --logs: %v", queries())
	}
	result := expect(t, s.judge(1, "deploy/app", "--logs=2"), 1, "opening the database", "panic: no such table")
	if q := queries(); len(q) != 1 || q[0].Get("container") != "migrate" || q[0].Get("tailLines") != "2" || q[0].Get("previous") != "true" {
		t.Errorf("want the last 2 lines of migrate's previous run, asked for %v", q)
	}
	for line := range strings.Lines(result.Stdout + result.Stderr) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			t.Errorf("a container's log became a CI command: %q", line)
		}
	}
}

func TestForbiddenLogsDoNotChangeTheVerdict(t *testing.T) {
	s := parallelStage(t)
	s.asNamespaceUser()
	releaseOf(exits(3))(s)
	expect(t, s.judge(1, "deploy/app", "--logs=5"), 1, "pods/log")
}

func TestTooFewServingDoesNotPass(t *testing.T) {
	s := parallelStage(t)
	s.nodes = s.AddNodes(3)
	s.running(3, hostPort, func(d *appsv1.Deployment) { d.Spec.Strategy = cluster.RollingUpdate("1", "0") })
	s.judge(0, "deploy/app")
	s.EditNode(s.nodes[0], cluster.WithReady(corev1.ConditionFalse))
	s.startGate("deploy/app")
	s.awaitLog(s.nodes[0])
	s.holdsFor(s.patience)
	s.Revive(s.nodes[0])
	s.ends(0)
}
