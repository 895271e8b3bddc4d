package inspect_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"rollplan/pkg/check"
	"rollplan/pkg/inspect"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// These tests change the example dump in ways that the test cluster cannot.

func exampleDump(t testing.TB) *snapshot.Snapshot {
	t.Helper()
	documents, err := snapshot.Files{Paths: []string{"../../examples/stuck-rollout.yaml"}}.Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return snapshot.FromDocuments(documents)
}

func reportOnExample(t testing.TB, s *snapshot.Snapshot) *report.Report {
	t.Helper()
	result, err := inspect.Inspect(s, workload.Query{Kinds: workload.Kinds, Selector: labels.Everything()}, inspect.Options{Patience: check.DefaultPatience})
	if err != nil {
		t.Fatal(err)
	}
	return result.Items[0]
}

func TestAdmissionChangesWhatIsPulled(t *testing.T) {
	for name, test := range map[string]struct {
		admit func(*corev1.PodSpec)
		want  report.Pull
	}{
		"nothing":          {func(*corev1.PodSpec) {}, report.PullNone},
		"AlwaysPullImages": {func(spec *corev1.PodSpec) { spec.Containers[0].ImagePullPolicy = corev1.PullAlways }, report.PullAlways},
		"a mirror":         {func(spec *corev1.PodSpec) { spec.Containers[0].Image = "mirror.example/" + spec.Containers[0].Image }, report.PullUnknown},
		"a sidecar": {func(spec *corev1.PodSpec) {
			spec.InitContainers = append(spec.InitContainers, corev1.Container{Name: "proxy", Image: "mesh/proxy:1"})
		}, report.PullNeeded},
	} {
		s := exampleDump(t)
		for _, pod := range snapshot.Pods.In(s, "") {
			test.admit(&pod.Spec)
		}
		// Revision 1 has no pod of its own to go by.
		if got := reportOnExample(t, s).Revisions[3].Pull; got != test.want {
			t.Errorf("%s: %s, want %s", name, got, test.want)
		}
	}
}

//nolint:staticcheck // v1 Endpoints are what is tested.
func TestEndpointsThatLackAPod(t *testing.T) {
	for name, test := range map[string]struct {
		edit     func(*corev1.Endpoints, time.Time)
		mismatch bool
	}{
		"for minutes": {func(*corev1.Endpoints, time.Time) {}, true},
		"for seconds": {func(e *corev1.Endpoints, now time.Time) { e.ManagedFields[0].Time.Time = now.Add(-9 * time.Second) }, false},
		"truncated": {func(e *corev1.Endpoints, _ time.Time) {
			e.Annotations = map[string]string{corev1.EndpointsOverCapacity: "truncated"}
		}, false},
	} {
		s := exampleDump(t)
		endpoints := snapshot.Endpoints.Get(s, "shop", "app")
		endpoints.Subsets[0].Addresses = endpoints.Subsets[0].Addresses[3:]
		test.edit(endpoints, s.Now)
		r := reportOnExample(t, s)
		if got := slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Code == report.EndpointMismatch }); got != test.mismatch {
			t.Errorf("%s: mismatch is %t", name, got)
		}
	}
}

// FuzzMessages puts any text where the kubelet, the scheduler and admission put theirs.
func FuzzMessages(f *testing.F) {
	for _, seed := range []string{
		`Back-off pulling image "a": ErrImagePull: a: not found`, `secret "x" not found`, "0/3 nodes are available: 3 Insufficient cpu. preemption: x",
		`pods "a" is forbidden: exceeded quota: q, requested: pods=1, used: pods=5, limited: pods=5`, "Multi-Attach error", ": ",
		"exceeded quota: q, requested: cpu=1e999999999, used: =, limited: ",
	} {
		f.Add(seed)
	}
	s := exampleDump(f)
	fresh := slices.DeleteFunc(snapshot.Pods.In(s, ""), func(pod *corev1.Pod) bool { return !strings.HasSuffix(pod.Spec.Containers[0].Image, ":1.9") })
	fresh[0].Spec.NodeName, fresh[1].Status.Phase = "", corev1.PodSucceeded
	f.Fuzz(func(t *testing.T, message string) {
		if message == "" {
			t.Skip("no refusal is without a message")
		}
		fresh[0].Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable, Message: message}}
		for i, reason := range []string{"ImagePullBackOff", "CreateContainerConfigError"} {
			fresh[2+i].Status.ContainerStatuses[0].State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
		}
		for _, event := range snapshot.Events.In(s, "") {
			event.Message = message
		}
		for _, set := range snapshot.ReplicaSets.In(s, "") {
			set.Status.Conditions = []appsv1.ReplicaSetCondition{{Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate", Message: message}}
		}
		blockers := 0
		for _, finding := range reportOnExample(t, s).Findings {
			if finding.Message == "" || finding.Fix == "" {
				t.Fatalf("incomplete: %+v", finding)
			}
			if finding.Blocker {
				blockers++
			}
		}
		if blockers != 5 {
			t.Fatalf("%d blockers for five kinds of trouble", blockers)
		}
	})
}
