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
			if got := probedSince(&workload.Pod{Pod: pod}); !got.Equal(want) {
				t.Errorf("%s with %v: probed since %s, want %s", name, lifecycle, got, want)
			}
		}
	}
}
