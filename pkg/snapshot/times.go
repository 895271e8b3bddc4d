package snapshot

import (
	"bytes"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Latest returns the latest of some times, or the zero time.
func Latest(times ...time.Time) time.Time {
	var latest time.Time
	for _, t := range times {
		if t.After(latest) {
			latest = t
		}
	}
	return latest
}

// Written is when the API server last saw the object change, on its own clock.
// It is zero for an object without managedFields.
func Written(object metav1.Object) time.Time {
	return lastWrite(object, func(metav1.ManagedFieldsEntry) bool { return true })
}

// SpecWritten is like Written, but ignores writes of the status. With template set, it counts
// only writers that own part of the template, which is on record only for workloads and Jobs.
func SpecWritten(object metav1.Object, template bool) time.Time {
	return lastWrite(object, func(entry metav1.ManagedFieldsEntry) bool {
		ownsTemplate := entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:template"`))
		return entry.Subresource != "status" && (ownsTemplate || !template)
	})
}

// StatusWritten is like Written, but counts only writes of the status. A new label or annotation is none.
func StatusWritten(object metav1.Object) time.Time {
	return lastWrite(object, func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "status" })
}

func lastWrite(object metav1.Object, counts func(metav1.ManagedFieldsEntry) bool) (last time.Time) {
	for _, entry := range object.GetManagedFields() {
		if entry.Time != nil && entry.Time.After(last) && counts(entry) {
			last = entry.Time.Time
		}
	}
	return last
}

// DeletedAt is when deletion was asked for. deletionTimestamp is the end of the
// grace period, which may lie in the future.
func DeletedAt(object metav1.Object) time.Time {
	end, grace := object.GetDeletionTimestamp(), object.GetDeletionGracePeriodSeconds()
	if end == nil || grace == nil {
		return time.Time{}
	}
	return end.Add(-time.Duration(*grace) * time.Second)
}

// Renewed is a Lease's last heartbeat: on the API server's clock if it is on
// record, else on the node's.
func Renewed(lease *coordinationv1.Lease) time.Time {
	if written := Written(lease); !written.IsZero() || lease.Spec.RenewTime == nil {
		return written
	}
	return lease.Spec.RenewTime.Time
}

// FirstSeen is when an event first happened.
func FirstSeen(event *corev1.Event) time.Time {
	for _, t := range []time.Time{event.FirstTimestamp.Time, event.EventTime.Time, event.LastTimestamp.Time} {
		if !t.IsZero() {
			return t
		}
	}
	return event.CreationTimestamp.Time
}

// LastSeen is when an event last happened. Its writers fill in different fields.
func LastSeen(event *corev1.Event) time.Time {
	last := Latest(FirstSeen(event), event.LastTimestamp.Time)
	if event.Series != nil {
		return Latest(last, event.Series.LastObservedTime.Time)
	}
	return last
}

// ContainerStatuses lists a pod's init containers, then its others.
func ContainerStatuses(pod *corev1.Pod) []corev1.ContainerStatus {
	if len(pod.Status.InitContainerStatuses) == 0 {
		return pod.Status.ContainerStatuses
	}
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}
