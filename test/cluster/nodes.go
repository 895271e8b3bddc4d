package cluster

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"time"

	"github.com/distribution/reference"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// NodeLabel marks a scenario's nodes; its value is the namespace.
const NodeLabel = "pool"

const (
	kubeletManager = "kubelet"
	leaseInterval  = 8 * time.Second // a little under the kubelet's 10 s, as tests run on busy machines
)

// NodeSelector keeps pods on the scenario's nodes, or on the shared ones after UseHollowPool.
func (s *Scenario) NodeSelector() map[string]string { return map[string]string{NodeLabel: s.pool} }

// A NodeOption adjusts a node's metadata, spec or status.
type NodeOption func(*corev1.Node)

// WithImages adds images to a node's list, under the names that containerd gives them.
func WithImages(images ...string) NodeOption {
	return func(node *corev1.Node) {
		for _, image := range images {
			tagged, digested := imageNames(image)
			node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{digested, tagged}, SizeBytes: 48 << 20})
		}
	}
}

// WithAllocatable sets a node's CPU and memory, which are otherwise 16 and 64Gi.
func WithAllocatable(cpu, memory string) NodeOption {
	return func(node *corev1.Node) {
		node.Status.Allocatable = corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory),
			corev1.ResourcePods: resource.MustParse("110"),
		}
		node.Status.Capacity = node.Status.Allocatable.DeepCopy()
	}
}

// WithLabels adds labels to a node.
func WithLabels(labels map[string]string) NodeOption {
	return func(node *corev1.Node) { maps.Copy(node.Labels, labels) }
}

// WithTaints adds taints to a node.
func WithTaints(taints ...corev1.Taint) NodeOption {
	return func(node *corev1.Node) { node.Spec.Taints = append(node.Spec.Taints, taints...) }
}

// WithReady sets a node's Ready condition.
func WithReady(status corev1.ConditionStatus) NodeOption {
	return func(node *corev1.Node) {
		ready := corev1.NodeCondition{
			Type: corev1.NodeReady, Status: status, Reason: "KubeletReady", LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
		}
		if status != corev1.ConditionTrue {
			ready.Reason = "KubeletNotReady"
		}
		node.Status.Conditions = []corev1.NodeCondition{ready}
	}
}

// AddNodes adds Ready nodes for the stand-in kubelet, and returns their names: NAMESPACE-node-1 and so on.
func (s *Scenario) AddNodes(n int, options ...NodeOption) []string {
	s.T.Helper()
	names := make([]string, n)
	for i := range names {
		node := newNode(s.nextNodeName(), s.Namespace, options)
		node, err := s.Client.CoreV1().Nodes().Create(s.Ctx, node, metav1.CreateOptions{FieldManager: kubeletManager})
		s.Must(err)
		_, err = s.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Create(s.Ctx, &coordinationv1.Lease{
			Name: node.Name, OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}},
			Spec: coordinationv1.LeaseSpec{HolderIdentity: &node.Name, LeaseDurationSeconds: new(int32(40)), RenewTime: new(metav1.NowMicro())},
		}, metav1.CreateOptions{FieldManager: kubeletManager})
		s.Must(err)
		s.kubelet.setSilent(node.Name, false)
		names[i] = node.Name
	}
	return names
}

func (s *Scenario) nextNodeName() string {
	return fmt.Sprintf("%s-node-%d", s.Namespace, s.kubelet.nodeCount.Add(1))
}

func newNode(name, pool string, options []NodeOption) *corev1.Node {
	node := &corev1.Node{
		Name: name, Labels: map[string]string{
			NodeLabel: pool, corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
		},
		Status: corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: nodeIP}}},
	}
	WithAllocatable("16", "64Gi")(node)
	WithReady(corev1.ConditionTrue)(node)
	for _, option := range options {
		option(node)
	}
	return node
}

// EditNode changes a node's metadata, spec and status.
func (s *Scenario) EditNode(name string, edit NodeOption) {
	s.T.Helper()
	nodes := s.Client.CoreV1().Nodes()
	s.Must(Update[*corev1.Node](s.Ctx, nodes, name, edit))
	s.Must(update(s.Ctx, nodes.Get, nodes.UpdateStatus, name, metav1.UpdateOptions{FieldManager: kubeletManager}, edit))
}

// Silence stops a node's kubelet: no Lease renewal, pod status or pod removal. The Lease is made to look as if
// that happened some time ago; the node controller keeps its own clock, and reacts about 50 s from now.
// The programs of a hollow node run on.
func (s *Scenario) Silence(node string, ago time.Duration) {
	s.T.Helper()
	if s.hollowNode(node) != nil {
		s.Must(s.ownHollowNode(node).setSilent(true))
	} else {
		s.kubelet.setSilent(node, true)
	}
	last := time.Now().Add(-ago)
	s.Must(s.RenewLease(node, last))
	// The API server keeps a stamp that we give it only if more than stamps change, so rename the manager and back.
	for _, manager := range []string{"backdating", kubeletManager} {
		s.Must(Update(s.Ctx, s.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease), node, func(lease *coordinationv1.Lease) {
			lease.ManagedFields[0].Manager, lease.ManagedFields[0].Time = manager, &metav1.Time{Time: last}
		}))
	}
}

// Revive ends a node's silence.
func (s *Scenario) Revive(node string) {
	s.T.Helper()
	if s.hollowNode(node) != nil {
		s.Must(s.ownHollowNode(node).setSilent(false))
		return
	}
	s.Must(s.RenewLease(node, time.Now()))
	s.EditNode(node, WithReady(corev1.ConditionTrue))
	s.kubelet.setSilent(node, false)
}

// RenewLease renews a node's Lease once, with the time that the node's clock shows.
func (s *Scenario) RenewLease(node string, clock time.Time) error {
	patch := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, clock.UTC().Format(metav1.RFC3339Micro))
	_, err := s.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease).
		Patch(s.Ctx, node, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: kubeletManager})
	return err
}

// imageNames gives an image's full name, and its name by a digest that is made up from the full name.
func imageNames(image string) (tagged, digested string) {
	named, err := reference.ParseDockerRef(image)
	if err != nil {
		return image, image
	}
	if _, pinned := named.(reference.Digested); pinned {
		return named.String(), named.String()
	}
	return named.String(), fmt.Sprintf("%s@sha256:%x", named.Name(), sha256.Sum256([]byte(named.String())))
}
