package main

import (
	"crypto/sha256"
	"fmt"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	registry      = "registry.example.com/"
	proxyImage    = registry + "platform/proxy:2.4.1"
	imagesPerNode = 50
	sharedImages  = 25
	zones         = 3
	nodeMilliCPU  = 32_000
)

func nodeName(i int) string { return fmt.Sprintf("worker-%04d.eu-west.internal", i) }

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func imageID(image string) string {
	repository, _, _ := strings.Cut(image, ":")
	return repository + "@sha256:" + digest(image)
}

// nodeImages puts the last two revisions of app and huge on every node, and the one before on every other node.
func nodeImages(i int) []corev1.ContainerImage {
	names := []string{proxyImage}
	for _, a := range []app{{namespace: shop, name: "app"}, {namespace: shop, name: "huge"}} {
		if names = append(names, a.image(revisions), a.image(revisions-1)); i%2 == 0 {
			names = append(names, a.image(revisions-2))
		}
	}
	for n := range sharedImages {
		names = append(names, fmt.Sprintf("%splatform/agent-%02d:v1.%d.0", registry, n, n))
	}
	for n := len(names); n < imagesPerNode; n++ {
		names = append(names, fmt.Sprintf("%steam-%02d/job-%03d:build-%d", registry, n, i%400, i*imagesPerNode+n))
	}
	images := make([]corev1.ContainerImage, len(names))
	for n, name := range names {
		images[n] = corev1.ContainerImage{Names: []string{imageID(name), name}, SizeBytes: int64(900-17*n) << 20}
	}
	return images
}

func newNode(i int) *corev1.Node {
	name, now := nodeName(i), metav1.Now()
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(nodeMilliCPU, resource.DecimalSI),
		corev1.ResourceMemory: resource.MustParse("128Gi"),
		corev1.ResourcePods:   resource.MustParse("110"), corev1.ResourceEphemeralStorage: resource.MustParse("200Gi"),
	}
	condition := func(kind corev1.NodeConditionType, status corev1.ConditionStatus, reason string) corev1.NodeCondition {
		return corev1.NodeCondition{Type: kind, Status: status, Reason: reason, Message: "kubelet reports " + reason, LastHeartbeatTime: now, LastTransitionTime: now}
	}
	return &corev1.Node{
		Name: name,
		Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64", corev1.LabelInstanceTypeStable: "standard-32",
			corev1.LabelTopologyRegion: "eu-west", corev1.LabelTopologyZone: fmt.Sprintf("eu-west-%d", i%zones),
		},
		Annotations: map[string]string{"node.alpha.kubernetes.io/ttl": "0", "volumes.kubernetes.io/controller-managed-attach-detach": "true"},
		Spec:        corev1.NodeSpec{ProviderID: "example://eu-west/" + digest(name)[:17]},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: capacity, Images: nodeImages(i),
			Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: nodeIP}, {Type: corev1.NodeHostName, Address: name}},
			Conditions: []corev1.NodeCondition{
				condition(corev1.NodeMemoryPressure, corev1.ConditionFalse, "KubeletHasSufficientMemory"),
				condition(corev1.NodeDiskPressure, corev1.ConditionFalse, "KubeletHasNoDiskPressure"),
				condition(corev1.NodePIDPressure, corev1.ConditionFalse, "KubeletHasSufficientPID"),
				condition(corev1.NodeReady, corev1.ConditionTrue, "KubeletReady"),
			},
			NodeInfo: corev1.NodeSystemInfo{
				MachineID: digest(name)[:32], SystemUUID: digest(name)[32:], BootID: digest(name + "boot")[:32], KernelVersion: "6.8.0", OSImage: "Linux",
				ContainerRuntimeVersion: "containerd://2.1.4", KubeletVersion: "v1.34.3", OperatingSystem: "linux", Architecture: "amd64",
			},
		},
	}
}

func newLease(node *corev1.Node) *coordinationv1.Lease {
	return &coordinationv1.Lease{
		Name: node.Name, OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}},
		Spec: coordinationv1.LeaseSpec{HolderIdentity: &node.Name, LeaseDurationSeconds: new(int32(40)), RenewTime: new(metav1.NowMicro())},
	}
}
