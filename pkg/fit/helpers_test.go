package fit_test

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"rollplan/pkg/fit"
	"rollplan/pkg/snapshot"
)

var now = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

func sizedNode(name string, size int64) *corev1.Node {
	allocatable := cpus(size)
	allocatable[corev1.ResourcePods] = resource.MustParse("110")
	return &corev1.Node{
		Name: name, Labels: map[string]string{corev1.LabelHostname: name},
		Status: corev1.NodeStatus{Allocatable: allocatable},
	}
}

func on(node string) func(*corev1.Pod) { return func(pod *corev1.Pod) { pod.Spec.NodeName = node } }

func snapshotOf(objects ...snapshot.Object) *snapshot.Snapshot {
	// A finished pod takes no room. It makes the pods known, and known for more than one namespace.
	objects = append(objects, &corev1.Pod{
		Namespace: "kube-system", Name: "done",
		Status: corev1.PodStatus{Phase: corev1.PodSucceeded},
	})
	var documents []snapshot.Document
	for _, object := range objects {
		document := snapshot.Document{Resource: snapshot.Pods.Resource, Object: object}
		switch object.(type) {
		case *corev1.Node:
			document.Resource = snapshot.Nodes.Resource
		case *corev1.ResourceQuota:
			document.Resource = snapshot.Quotas.Resource
		case *corev1.PersistentVolumeClaim:
			document.Resource = snapshot.Claims.Resource
		}
		documents = append(documents, document)
	}
	s := snapshot.FromDocuments(documents)
	s.Now = now
	return s
}

func clusterOf(objects ...snapshot.Object) *fit.Cluster {
	return fit.NewCluster(snapshotOf(objects...))
}

// simulateOne is a rollout of one new pod and no old one.
func simulateOne(pod *corev1.Pod, objects ...snapshot.Object) *fit.Simulator {
	return clusterOf(objects...).Simulate(fit.Rollout{Replicas: 1, Pod: pod})
}
