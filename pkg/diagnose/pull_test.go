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

// The times are a kubelet's: two tries fail at 2 s and 15 s, and the third begins at 40 s.
func TestALateStatusIsNoFailedPull(t *testing.T) {
	at := func(seconds int) metav1.Time { return metav1.NewTime(began.Add(time.Duration(seconds) * time.Second)) }
	event := func(reason, message string, count int32, last int) snapshot.Document {
		return snapshot.Document{Resource: snapshot.Events.Resource, Object: &corev1.Event{
			Name: reason, InvolvedObject: corev1.ObjectReference{Name: "app-1"},
			Reason: reason, Message: message, Count: count, FirstTimestamp: at(2), LastTimestamp: at(last),
		}}
	}
	s := snapshot.FromDocuments([]snapshot.Document{
		event("Failed", `Failed to pull image "app:2": not found`, 2, 15),
		event("Pulling", `Pulling image "app:2"`, 3, 40),
	})
	for written, wantFailed := range map[int]bool{40: false, 45: false, 51: true} {
		s.Now = at(written + 1).Time
		l := liveAt(0, &Memory{})
		l.Input = check.NewInput(s, l.Options).For(l.Workload)
		pod := &workload.Pod{Pod: &corev1.Pod{
			Name: "app-1", ManagedFields: []metav1.ManagedFieldsEntry{
				{Manager: "kubelet", Subresource: "status", Time: new(at(written))},
				{Manager: "kubectl-annotate", Time: new(at(55))},
			},
		}}
		b := &blocker{since: began}
		countPulls(l, b, pod, "app:2")
		if failed := b.errorAfter == "" && b.excuse == ""; failed != wantFailed {
			t.Errorf("with a status written at %d s, the try has failed: %t, want %t", written, failed, wantFailed)
		}
	}
}
