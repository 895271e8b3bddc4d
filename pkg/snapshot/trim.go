package snapshot

import (
	"bytes"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/util/podutils"
)

// Objects are trimmed as they are decoded, which is what keeps memory flat on
// large clusters.

// Written is when the API server last saw the object change, on its own clock.
// It is zero for an object without managedFields.
func Written(object metav1.Object) time.Time {
	var latest time.Time
	for _, entry := range object.GetManagedFields() {
		if entry.Time != nil && entry.Time.After(latest) {
			latest = entry.Time.Time
		}
	}
	return latest
}

// SpecWritten is like Written, but ignores writes of the status.
// With template set, it counts only writers that own part of the template.
func SpecWritten(object metav1.Object, template bool) time.Time {
	var latest time.Time
	for _, entry := range object.GetManagedFields() {
		if entry.Time != nil && entry.Time.After(latest) && entry.Subresource != "status" &&
			(!template || entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:template"`))) {
			latest = entry.Time.Time
		}
	}
	return latest
}

func keepStamp[T metav1.Object](object T) {
	if written := Written(object); !written.IsZero() {
		object.SetManagedFields([]metav1.ManagedFieldsEntry{{Time: &metav1.Time{Time: written}}})
	}
}

// keepWriters keeps who wrote and when, but not what.
func keepWriters[T metav1.Object](object T) {
	entries := object.GetManagedFields()
	for i := range entries {
		entries[i].FieldsV1 = nil
	}
}

func keepSpecStamp[T metav1.Object](T) {}

func keepName(object *metav1.PartialObjectMetadata) { object.ObjectMeta = identity(object.ObjectMeta) }

// identity also drops annotations, where kubectl apply leaves a copy of a Secret.
func identity(meta metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: meta.Name, Namespace: meta.Namespace, Labels: meta.Labels,
		UID: meta.UID, ResourceVersion: meta.ResourceVersion, CreationTimestamp: meta.CreationTimestamp,
	}
}

func keepRevision(set *appsv1.ReplicaSet) {
	keepWriters(set)
	set.Labels, set.Spec.Selector = nil, nil
}

func keepHeartbeat(lease *coordinationv1.Lease) {
	keepStamp(lease)
	lease.OwnerReferences, lease.Spec = nil, coordinationv1.LeaseSpec{RenewTime: lease.Spec.RenewTime}
}

func keepScheduling(node *corev1.Node) {
	keepStamp(node)
	node.Annotations = nil
	node.Status = corev1.NodeStatus{
		Allocatable: node.Status.Allocatable,
		Images:      slices.Clone(node.Status.Images),
		NodeInfo:    corev1.NodeSystemInfo{ContainerRuntimeVersion: node.Status.NodeInfo.ContainerRuntimeVersion},
		Conditions:  only(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady }),
	}
}

// keepPod keeps all of a pod that may need a diagnosis. Of a Ready one it keeps
// what bears on room, images and traffic.
func keepPod(pod *corev1.Pod) {
	keepStamp(pod)
	if pod.Annotations = nil; !podutils.IsPodReady(pod) {
		return
	}
	pod.Spec.Volumes = only(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Image != nil })
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i, c := range containers {
			containers[i] = corev1.Container{
				Name: c.Name, Image: c.Image, ImagePullPolicy: c.ImagePullPolicy, Resources: c.Resources, Ports: c.Ports, RestartPolicy: c.RestartPolicy,
			}
		}
	}
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i, c := range statuses {
			statuses[i] = corev1.ContainerStatus{
				Name: c.Name, ImageID: c.ImageID, Ready: c.Ready, RestartCount: c.RestartCount, State: c.State, LastTerminationState: c.LastTerminationState,
			}
		}
	}
}

func keepFootprint(pod *corev1.Pod) {
	keepPod(pod)
	pod.Spec.Tolerations = nil
	pod.Status = corev1.PodStatus{Phase: pod.Status.Phase, ContainerStatuses: pod.Status.ContainerStatuses}
}

// only returns the items to keep in a slice of their own, which lets the rest be freed.
func only[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
