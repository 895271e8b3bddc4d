package snapshot

import (
	"bytes"
	"slices"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// SpecWritten is like Written for a workload, but ignores its controller's
// writes. With template set, it counts only writers that own part of the template.
func SpecWritten(object metav1.Object, template bool) time.Time {
	var latest time.Time
	for _, entry := range object.GetManagedFields() {
		if entry.Time != nil && entry.Time.After(latest) && entry.Subresource != "status" && entry.FieldsV1 != nil &&
			(!template || bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:template"`))) {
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

func keepSpecStamp[T metav1.Object](T) {}

// keepName also drops annotations, where kubectl apply leaves a copy of a Secret.
func keepName(object *metav1.PartialObjectMetadata) {
	object.ObjectMeta = metav1.ObjectMeta{
		Name: object.Name, Namespace: object.Namespace, UID: object.UID,
		ResourceVersion: object.ResourceVersion, CreationTimestamp: object.CreationTimestamp,
	}
}

func keepScheduling(node *corev1.Node) {
	keepStamp(node)
	node.Annotations = nil
	node.Status = corev1.NodeStatus{
		Allocatable: node.Status.Allocatable,
		Images:      node.Status.Images,
		NodeInfo:    corev1.NodeSystemInfo{ContainerRuntimeVersion: node.Status.NodeInfo.ContainerRuntimeVersion},
		Conditions: slices.Clone(slices.DeleteFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type != corev1.NodeReady
		})),
	}
	// Nodes mostly hold the same images, so they can share the strings.
	for _, image := range node.Status.Images {
		for i, name := range image.Names {
			image.Names[i] = unique.Make(name).Value()
		}
	}
}

func keepFootprint(pod *corev1.Pod) {
	keepStamp(pod)
	pod.Annotations = nil
	pod.Spec.Tolerations = nil
	pod.Spec.Volumes = slices.Clone(slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim == nil
	}))
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i, c := range containers {
			containers[i] = corev1.Container{Name: c.Name, Image: c.Image, Resources: c.Resources, Ports: c.Ports, RestartPolicy: c.RestartPolicy}
		}
	}
	for i, c := range pod.Status.ContainerStatuses {
		pod.Status.ContainerStatuses[i] = corev1.ContainerStatus{Name: c.Name, Image: c.Image, State: corev1.ContainerState{Running: c.State.Running}}
	}
	pod.Status = corev1.PodStatus{Phase: pod.Status.Phase, ContainerStatuses: pod.Status.ContainerStatuses}
}
