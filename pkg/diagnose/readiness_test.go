package diagnose

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	at := func(minutes time.Duration) *metav1.Time { return new(metav1.NewTime(began.Add(minutes * time.Minute))) }
	pod := &workload.Pod{Pod: new(corev1.Pod)}
	pod.Spec.Containers = []corev1.Container{{Lifecycle: &corev1.Lifecycle{PostStart: &corev1.LifecycleHandler{}}}}
	running := &corev1.ContainerStateRunning{StartedAt: *at(0)}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Running: running}}}
	l := liveAt(0, &Memory{})
	check := func(after string, want *metav1.Time) {
		if got := probedSince(l, pod); !got.Equal(want.Time) {
			t.Errorf("after %s: probed since %s, want %s", after, got, want)
		}
	}
	pod.ManagedFields = []metav1.ManagedFieldsEntry{{Subresource: "status", Time: at(1)}, {Time: at(2)}}
	check("an annotation", at(1))
	pod.ManagedFields[0].Time = at(3)
	check("another status", at(1))
	running.StartedAt, pod.ManagedFields[0].Time = *at(4), at(5)
	check("another start", at(5))
}
