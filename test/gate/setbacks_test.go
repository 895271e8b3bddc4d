package gate_test

import (
	"fmt"
	"net/http"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

// checkSetbackIsNoError judges the stage at a time at which a blocker without its excuse would be an error.
func (s *stage) checkSetbackIsNoError() {
	s.t.Helper()
	s.WaitForRest()
	time.Sleep(time.Second)
	s.checkNoError(cluster.Decode[report.Report](s.t, s.Run(s.target, "--patience=0s", "-o", "json")))
}

func (s *stage) checkNoError(got report.Report) {
	s.t.Helper()
	for _, code := range []report.Code{report.CrashLoop, report.ImagePull, report.VolumeMount} {
		if f := find(got, code); f != nil && f.Severity == report.Error {
			s.t.Errorf("an error, even with no patience: %+v", f)
		}
	}
	if got.State == report.Complete {
		s.t.Errorf("there was no setback")
	}
}

func TestSiblingHasPulledTheLateImage(t *testing.T) {
	s := parallelStage(t)
	s.running(2, onePerNode, strategy("0", "2"))
	s.SetProgram(v2, cluster.Serves(cluster.Forever))
	var servedNode atomic.Value
	s.setRegistry(v2, func(request cluster.PullRequest) cluster.Pull {
		if request.Node == servedNode.Load() {
			return cluster.Pull{}
		}
		return cluster.Pull{Error: cluster.PullNotFound}
	})
	s.release()
	servedNode.Store(s.awaitPods(v2, 2, cannotPull)[0].Spec.NodeName)
	s.awaitPods(v2, 1, started)
	s.checkSetbackIsNoError()
}

func TestNoRouteToTheTokenService(t *testing.T) {
	s := parallelStage(t)
	releaseOf(tokenServiceFails("connect: no route to host"))(s)
	s.awaitPods(v2, 1, cannotPull)
	s.checkSetbackIsNoError()
}

// A run of three days cannot be waited for, so this puts them into a dump, before the last crash.
func TestOneCrashInALongLife(t *testing.T) {
	s := parallelStage(t)
	s.SetProgram(v1, cluster.Program{Main: func(c *cluster.Container) cluster.Exit {
		if c.Restarts == 3 {
			c.Listen(cluster.Answer(http.StatusOK))
			c.Await(s.broken.done)
		}
		if c.Restarts > 3 {
			return c.RunUntilStopped()
		}
		return cluster.Exit{Code: 1}
	}})
	s.create(s.app(1))
	s.endTurn()
	s.awaitComplete()
	time.Sleep(time.Second) // timestamps are whole seconds
	crashed := time.Now().Truncate(time.Second)
	s.broken.send()
	s.awaitPods(v1, 1, crashLooping)
	s.WaitForRest()
	time.Sleep(time.Second)

	dump := s.dump()
	reportOn := func(dump string) report.Report {
		result := s.RunWithInput(dump, s.target, "--local", "-f", "-", "--patience=0s", "-o", "json")
		return cluster.Decode[report.Report](t, result)
	}
	if f := find(reportOn(dump), report.CrashLoop); f == nil || f.Severity != report.Error {
		t.Errorf("four short runs are a crash loop, got %+v", f)
	}
	s.checkNoError(reportOn(moveBack(dump, crashed, 72*time.Hour)))
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]{8}Z`)

// moveBack moves every timestamp that is before a moment further into the past.
func moveBack(dump string, before time.Time, by time.Duration) string {
	return timestamp.ReplaceAllStringFunc(dump, func(text string) string {
		stamp, err := time.Parse(time.RFC3339, text)
		if err != nil || !stamp.Before(before) {
			return text
		}
		return stamp.Add(-by).Format(time.RFC3339)
	})
}

func TestAPodIsReplacedWhileAnotherWorkloadIsAwaited(t *testing.T) {
	const limit = 30 * time.Second
	s := parallelStage(t)
	s.running(2, alwaysPulls)
	s.EditDeployment("app", deadline(limit))
	// The replacement waits for its image, as a container that has just started would be excused anyway.
	s.pullSlowly(v1)
	s.SetProgram(v3, s.warmingServer())
	s.create(s.Deployment("slow", 1, v3))
	s.startGate("deploy/app", "deploy/slow")
	s.holdsFor(limit + s.settle + 5*time.Second)
	s.deletePods(s.PodsWithImage(v1)[0])
	s.holdsFor(2 * time.Second)
	s.heal()
	s.ends(0)
}

// Some programs keep their state in an annotation of their own pod.
func TestAnnotationsDoNotRestartASlowStart(t *testing.T) {
	s := parallelStage(t)
	releaseOf(warmsUp, postStart(corev1.LifecycleHandler{HTTPGet: httpGet(readyPath)}))(s)
	pod := s.awaitPods(v2, 1, started)[0]
	s.startGate(s.target)
	s.await("a verdict", func() bool {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"state":%q}}}`, time.Now())
		_, err := s.Client.CoreV1().Pods(s.Namespace).Patch(s.Ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		s.Must(err)
		return !s.gate.Running()
	})
	s.ends(1, string(report.ReadinessFailing))
}
