package diagnose

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/pkg/check"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// When a long hook returns, the kubelet reports a container that has run all that time and is not yet Ready.
func TestProbingBeginsWhenAPostStartHookEnds(t *testing.T) {
	reported := began.Add(3 * time.Minute)
	for lifecycle, want := range map[*corev1.Lifecycle]time.Time{
		nil:                                     began,
		{PreStop: &corev1.LifecycleHandler{}}:   began,
		{PostStart: &corev1.LifecycleHandler{}}: reported,
	} {
		pod := new(corev1.Pod)
		pod.ManagedFields = []metav1.ManagedFieldsEntry{{Subresource: "status", Time: new(metav1.NewTime(reported))}}
		containers := []corev1.Container{{Name: "app", Lifecycle: lifecycle}}
		running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(began)}}
		statuses := []corev1.ContainerStatus{{Name: "app", State: running}}
		withSidecar := pod.DeepCopy()
		pod.Spec.Containers, pod.Status.ContainerStatuses = containers, statuses
		withSidecar.Spec.InitContainers, withSidecar.Status.InitContainerStatuses = containers, statuses
		for name, pod := range map[string]*corev1.Pod{"container": pod, "sidecar": withSidecar} {
			if got := probedSince(liveAt(0, &Memory{}), &workload.Pod{Pod: pod}); !got.Equal(want) {
				t.Errorf("%s with %v: probed since %s, want %s", name, lifecycle, got, want)
			}
		}
	}
}

func TestLaterWritesDoNotMoveTheEndOfAHook(t *testing.T) {
	at := func(minutes int) *metav1.Time {
		return new(metav1.NewTime(began.Add(time.Duration(minutes) * time.Minute)))
	}
	pod := &workload.Pod{Pod: new(corev1.Pod)}
	pod.Spec.Containers = []corev1.Container{{Lifecycle: &corev1.Lifecycle{PostStart: &corev1.LifecycleHandler{}}}}
	running := &corev1.ContainerStateRunning{StartedAt: *at(0)}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Running: running}}}
	l := liveAt(0, &Memory{})
	want := func(after string, since *metav1.Time) {
		if got := probedSince(l, pod); !got.Equal(since.Time) {
			t.Errorf("after %s: probed since %s, want %s", after, got, since)
		}
	}
	pod.ManagedFields = []metav1.ManagedFieldsEntry{{Subresource: "status", Time: at(1)}, {Time: at(2)}}
	want("an annotation", at(1))
	pod.ManagedFields[0].Time = at(3)
	want("another status", at(1))
	running.StartedAt, pod.ManagedFields[0].Time = *at(4), at(5)
	want("another start", at(5))
}

// The probe fails 5 s after the pod became Ready, and is tried every 10 s.
func TestALateEventStillHoldsUpAPass(t *testing.T) {
	at := func(seconds int) metav1.Time { return metav1.NewTime(began.Add(time.Duration(seconds) * time.Second)) }
	for arrived, wantHeld := range map[int]bool{5: false, 16: true} {
		s := snapshot.FromDocuments([]snapshot.Document{{Resource: snapshot.Events.Resource, Object: &corev1.Event{
			Name: "failure", ManagedFields: []metav1.ManagedFieldsEntry{{Time: new(at(arrived))}},
			InvolvedObject: corev1.ObjectReference{Name: "app-1"}, LastTimestamp: at(5),
			Reason: "Unhealthy", Message: "Liveness probe failed: HTTP probe failed with statuscode: 404",
		}}})
		s.Now = at(20).Time
		l := liveAt(0, &Memory{})
		l.Input = check.NewInput(s, l.Options).For(l.Workload)
		pod := &workload.Pod{Pod: &corev1.Pod{Name: "app-1", CreationTimestamp: at(0)}, New: true, Ready: true}
		pod.Spec.Containers = []corev1.Container{{Name: "app", LivenessProbe: &corev1.Probe{PeriodSeconds: 10}}}
		if held := liveProbeOfReadyPod(l, pod, corev1.ContainerStatus{Name: "app"}) != nil; held != wantHeld {
			t.Errorf("with an event that arrived at %d s, the pass is held up at 20 s: %t, want %t", arrived, held, wantHeld)
		}
	}
}
