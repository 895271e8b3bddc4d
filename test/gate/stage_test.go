// Package gate_test judges diagnosis and the gate from outside, through the binary, on a real control plane.
package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

func TestMain(m *testing.M) {
	// A webhook that is down holds a worker for seconds, and must not slow the other scenarios.
	cluster.Main(m, cluster.Options{ControllerFlags: []string{"--concurrent-replicaset-syncs=20", "--concurrent-deployment-syncs=20"}})
}

const (
	v1, v2, v3 = "shop/app:1", "shop/app:2", "shop/app:3"

	defaultPatience, defaultSettle = 30 * time.Second, 10 * time.Second
	shortPatience, shortSettle     = 3 * time.Second, 2 * time.Second
	// These leave a busy machine time to act before they are over. The scheduler may take 10 s to retry.
	roomyPatience, longSettle = 12 * time.Second, 20 * time.Second
)

// stage is a scenario with one workload called app, and the gate on it.
type stage struct {
	*cluster.Scenario
	t                *testing.T
	nodes            []string
	patience, settle time.Duration
	target           string
	// user is the kubeconfig of whoever runs the gate.
	user string
	// released is when the change under judgement was made.
	released time.Time
	gate     *cluster.Process
	// webhookUp ends the refusals of the stage's webhook.
	webhookUp atomic.Bool
}

func newStage(t *testing.T) *stage {
	t.Helper()
	s := cluster.New(t)
	return &stage{Scenario: s, t: t, patience: shortPatience, settle: shortSettle, target: "deploy/app", user: s.Kubeconfig}
}

// app builds the Deployment at its first version.
func (s *stage) app(replicas int32, edits ...edit) *appsv1.Deployment {
	d := s.Deployment("app", replicas, v1)
	quickProbe(&d.Spec.Template)
	for _, edit := range edits {
		edit(d)
	}
	return d
}

// running brings up the Deployment and its Service, on one node unless the stage has some.
func (s *stage) running(replicas int32, edits ...edit) {
	s.t.Helper()
	s.create(s.app(replicas, edits...), s.Service("app"))
	s.awaitComplete()
}

func (s *stage) create(objects ...runtime.Object) {
	s.t.Helper()
	if s.nodes == nil {
		s.nodes = s.AddNodes(1)
	}
	s.released = time.Now()
	s.Create(objects...)
}

// release changes the Deployment to the second version.
func (s *stage) release(edits ...edit) {
	s.t.Helper()
	s.released = time.Now()
	s.EditDeployment("app", func(d *appsv1.Deployment) {
		container(d).Image = v2
		for _, edit := range edits {
			edit(d)
		}
	})
}

// runningStatefulSet brings up three replicas, and makes them the gate's target.
func (s *stage) runningStatefulSet(edit func(*appsv1.StatefulSetSpec)) {
	s.t.Helper()
	set := s.StatefulSet("app", 3, v1)
	if edit != nil {
		edit(&set.Spec)
	}
	s.target = "statefulset/app"
	s.create(set, s.Service("app"))
	s.awaitReady(v1, 3)
}

// runningDaemonSet brings up a pod on each of three nodes, and makes them the gate's target.
func (s *stage) runningDaemonSet(edit func(*appsv1.DaemonSetSpec)) {
	s.t.Helper()
	set := s.DaemonSet("app", v1)
	if edit != nil {
		edit(&set.Spec)
	}
	s.target, s.nodes = "daemonset/app", s.AddNodes(3)
	s.create(set)
	s.awaitReady(v1, 3)
}

// setImage changes the target, whatever its kind.
func (s *stage) setImage(image string) {
	s.t.Helper()
	s.released = time.Now()
	s.Kubectl("set", "image", s.target, "app="+image)
}

// newPods says what the kubelet reports about pods of the second version.
func (s *stage) newPods(state cluster.State) { s.newPodsFollow(cluster.Always(state)) }

func (s *stage) newPodsFollow(rule cluster.Rule) {
	s.SetRule(func(pod *corev1.Pod) cluster.State {
		if cluster.Image(pod) == v2 {
			return rule(pod)
		}
		return cluster.Ready()
	})
}

// heal lets every pod become ready.
func (s *stage) heal() { s.SetRule(cluster.Always(cluster.Ready())) }

func (s *stage) live() *appsv1.Deployment {
	s.t.Helper()
	d, err := s.Client.AppsV1().Deployments(s.Namespace).Get(s.Ctx, "app", metav1.GetOptions{})
	s.Must(err)
	return d
}

func (s *stage) complete() bool {
	s.t.Helper()
	d := s.live()
	want, got := *d.Spec.Replicas, d.Status
	return got.ObservedGeneration == d.Generation && got.Replicas == want && got.UpdatedReplicas == want && got.AvailableReplicas == want
}

func (s *stage) awaitComplete() {
	s.t.Helper()
	s.WaitFor("the Deployment to be complete", s.complete)
}

func (s *stage) awaitPods(image string, n int, holds func(*corev1.Pod) bool) []corev1.Pod {
	s.t.Helper()
	var pods []corev1.Pod
	s.WaitFor("pods of "+image, func() bool {
		pods = slices.DeleteFunc(s.PodsWithImage(image), func(pod corev1.Pod) bool { return !holds(&pod) })
		return len(pods) >= n
	})
	return pods
}

func (s *stage) awaitReady(image string, n int) {
	s.t.Helper()
	s.awaitPods(image, n, cluster.IsReady)
}

// reported is true once the scheduler has refused a pod, or the kubelet has described it.
func reported(pod *corev1.Pod) bool {
	return len(pod.Status.ContainerStatuses) > 0 || pod.Spec.NodeName == "" && len(pod.Status.Conditions) > 0
}

// timedOut reports whether the Deployment's condition says that a progress deadline has passed.
func (s *stage) timedOut() bool {
	return slices.ContainsFunc(s.live().Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Reason == "ProgressDeadlineExceeded"
	})
}

// gateArgs are the arguments of a gate at the stage's pace; later flags override earlier ones.
func (s *stage) gateArgs(args ...string) []string {
	all := []string{"gate", "--kubeconfig", s.user}
	if s.patience != defaultPatience {
		all = append(all, "--patience", s.patience.String())
	}
	if s.settle != defaultSettle {
		all = append(all, "--settle", s.settle.String())
	}
	return append(all, args...)
}

// startGate returns once the gate has printed its first line, and so has seen the cluster.
func (s *stage) startGate(args ...string) {
	s.t.Helper()
	s.gate = s.Start(s.gateArgs(args...)...)
	s.awaitLog("\n")
}

// awaitLog waits for the gate to print a text, or to end.
func (s *stage) awaitLog(text string) {
	s.t.Helper()
	s.WaitFor("the gate to print "+text, func() bool {
		return !s.gate.Running() || strings.Contains(s.gate.Stdout()+s.gate.Stderr(), text)
	})
}

// holdsFor fails the test if the gate gives a verdict within this time.
func (s *stage) holdsFor(d time.Duration) {
	s.t.Helper()
	select {
	case <-s.gate.Done():
		s.t.Fatalf("the gate should still be waiting: %s", s.gate.Wait(0))
	case <-time.After(d):
	}
}

// warnsOf waits until the blocker is diagnosed, which proves that a near miss came near.
func (s *stage) warnsOf(code report.Code) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; s.holdsFor(time.Second) {
		result := s.Run(s.gateArgs(s.target, "--watch=false", "-o", "json")...)
		if finding := find(cluster.Decode[report.Report](s.t, result), code); finding != nil && finding.Severity == report.Warning {
			return
		}
		if result.ExitCode != 3 || time.Now().After(deadline) {
			s.t.Fatalf("want exit 3 and a %s warning, got %s", code, result)
		}
	}
}

// outlasts holds a blocker for longer than the given number of patiences, after which it would be an error without its excuse.
func (s *stage) outlasts(code report.Code, patiences int) {
	s.t.Helper()
	s.warnsOf(code)
	s.holdsFor(time.Duration(patiences)*s.patience + s.patience/3 + 2*time.Second)
}

// find returns the worst finding with a code.
func find(r report.Report, code report.Code) *report.Finding {
	var found *report.Finding
	for i, finding := range r.Findings {
		if finding.Code == code && (found == nil || finding.Severity == report.Error && found.Severity != report.Error) {
			found = &r.Findings[i]
		}
	}
	return found
}

// ends waits for the gate, and checks its exit code and that it printed each text.
func (s *stage) ends(exitCode int, texts ...string) cluster.Result {
	s.t.Helper()
	return expect(s.t, s.gate.Wait(cluster.Timeout), exitCode, texts...)
}

// judge runs a gate to its end, with the checks of ends.
func (s *stage) judge(exitCode int, args ...string) cluster.Result {
	s.t.Helper()
	return expect(s.t, s.Run(s.gateArgs(args...)...), exitCode)
}

func expect(t *testing.T, result cluster.Result, exitCode int, texts ...string) cluster.Result {
	t.Helper()
	if result.ExitCode != exitCode {
		t.Fatalf("want exit %d, got %s", exitCode, result)
	}
	mentions(t, result.Stdout+result.Stderr, texts...)
	return result
}

// mentions ignores how the output is wrapped.
func mentions(t *testing.T, output string, texts ...string) {
	t.Helper()
	unwrapped := strings.Join(strings.Fields(output), " ")
	for _, text := range texts {
		if !strings.Contains(unwrapped, text) {
			t.Errorf("want %q in:\n%s", text, output)
		}
	}
}

// cutBackOffShort wakes each ReplicaSet whose pods were refused, until the gate ends.
// Left alone, one waits twice as long after each refusal, which can outlast the test.
func (s *stage) cutBackOffShort() {
	sets := s.Client.AppsV1().ReplicaSets(s.Namespace)
	for attempt := 0; ; attempt++ {
		select {
		case <-s.gate.Done():
			return
		case <-time.After(5 * time.Second):
		}
		list, err := sets.List(s.Ctx, metav1.ListOptions{})
		if err != nil {
			continue
		}
		for _, set := range list.Items {
			if len(set.Status.Conditions) > 0 {
				_, _ = sets.Patch(s.Ctx, set.Name, types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{"retry":"%d"}}}`, attempt), metav1.PatchOptions{})
			}
		}
	}
}
