package fit

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	scheduling "k8s.io/component-helpers/scheduling/corev1"

	"rollplan/pkg/snapshot"
)

// ClusterPodsRequest asks for every pod that takes up room on a node.
var ClusterPodsRequest = snapshot.Request{
	Resource: snapshot.ClusterPods.Resource, Fields: "status.phase!=Succeeded,status.phase!=Failed",
}

// PodsOutside is ClusterPodsRequest for a reader that lists the pods of one namespace anyway.
func PodsOutside(namespace string) snapshot.Request {
	request := ClusterPodsRequest
	request.Fields += ",metadata.namespace!=" + namespace
	return request
}

// RoomRequests ask for the nodes, and for the pods on them that a Snapshot does not hold yet.
func (c *Cluster) RoomRequests() []snapshot.Request {
	if c.snap.Has(snapshot.Pods.All("")) {
		return []snapshot.Request{snapshot.Nodes.All("")}
	}
	return []snapshot.Request{snapshot.Nodes.All(""), ClusterPodsRequest}
}

// RoomErr says why the room on the nodes is unknown to a workload of a namespace, or returns nil.
func (c *Cluster) RoomErr(namespace string) *snapshot.ReadError {
	s := c.snap
	if err := s.Err(snapshot.Nodes.All("")); err != nil {
		return err
	}
	if s.Has(snapshot.Pods.All("")) {
		return nil
	}
	if s.Tried(PodsOutside(namespace)) {
		return cmp.Or(s.Err(PodsOutside(namespace)), s.Err(snapshot.Pods.All(namespace)))
	}
	return s.Err(ClusterPodsRequest)
}

// podIndex is what all Simulators need of the pods that exist. It is built once for a Cluster.
type podIndex struct {
	// requested has each node's total for a resource.
	requested map[corev1.ResourceName][]int64
	// free is what that leaves, for the resources that have been asked about.
	free map[corev1.ResourceName][]int64
	// everyNode lists the positions of the nodes.
	everyNode []int
	// lowestPriority is that of the pods on each node.
	lowestPriority []int32
	terminating    []*corev1.Pod
	// byNamespace holds the pods that have a node, and withHostPorts those of them that hold a port.
	byNamespace   map[string][]*corev1.Pod
	withHostPorts []*corev1.Pod
	// byLabel splits byNamespace by the values of the labels that have been asked about.
	byLabel map[labelIn]map[string][]*corev1.Pod
	// antiAffinity has the terms of those pods, by the namespace that a term covers. "" stands for all.
	antiAffinity map[string][]ownedTerm
	rollouts     []*otherRollout
}

type labelIn struct{ namespace, key string }

type ownedTerm struct {
	affinityTerm
	owner *corev1.Pod
}

// pod finds a pod that has not finished, or returns nil.
func (c *Cluster) pod(namespace, name string) *corev1.Pod {
	pod := snapshot.Pods.Get(c.snap, namespace, name)
	if pod == nil {
		pod = snapshot.ClusterPods.Get(c.snap, namespace, name)
	}
	if pod == nil || finished(pod) {
		return nil
	}
	return pod
}

// pods lists every pod that was read and has not finished.
func (c *Cluster) pods() []*corev1.Pod {
	others := slices.DeleteFunc(slices.Clone(snapshot.ClusterPods.In(c.snap, "")), func(pod *corev1.Pod) bool {
		return snapshot.Pods.Get(c.snap, pod.Namespace, pod.Name) != nil
	})
	return slices.DeleteFunc(slices.Concat(snapshot.Pods.In(c.snap, ""), others), finished)
}

func (c *Cluster) indexPods() *podIndex {
	pods := c.pods()
	x := &podIndex{
		requested:      map[corev1.ResourceName][]int64{},
		free:           map[corev1.ResourceName][]int64{},
		lowestPriority: slices.Repeat([]int32{math.MaxInt32}, len(c.Nodes)),
		byNamespace:    map[string][]*corev1.Pod{},
		byLabel:        map[labelIn]map[string][]*corev1.Pod{},
		antiAffinity:   map[string][]ownedTerm{},
		rollouts:       findRollouts(pods, c.snap.Now),
	}
	for i := range c.Nodes {
		x.everyNode = append(x.everyNode, i)
	}
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			x.terminating = append(x.terminating, pod)
		}
		node := c.position(pod.Spec.NodeName)
		if node < 0 {
			continue
		}
		for name, request := range nodeRequests(pod) {
			if x.requested[name] == nil {
				x.requested[name] = make([]int64, len(c.Nodes))
			}
			x.requested[name][node] += amount(name, request)
		}
		x.lowestPriority[node] = min(x.lowestPriority[node], scheduling.PodPriority(pod))
		x.byNamespace[pod.Namespace] = append(x.byNamespace[pod.Namespace], pod)
		if len(hostPorts(pod)) > 0 {
			x.withHostPorts = append(x.withHostPorts, pod)
		}
		for _, term := range antiAffinityTerms(pod) {
			for _, namespace := range term.namespaces {
				x.antiAffinity[namespace] = append(x.antiAffinity[namespace], ownedTerm{term, pod})
			}
		}
	}
	return x
}

// free returns what each node has left of a resource.
func (c *Cluster) free(name corev1.ResourceName) []int64 {
	x := c.podIndex
	if x.free[name] != nil {
		return x.free[name]
	}
	free := make([]int64, len(c.Nodes))
	for i, node := range c.Nodes {
		free[i] = amount(name, node.Status.Allocatable[name])
		if len(node.Status.Allocatable) == 0 {
			free[i] = math.MaxInt64 / 2
		}
	}
	for i, requested := range x.requested[name] {
		free[i] -= requested
	}
	x.free[name] = free
	return free
}

// nodeRequests is Requests, with the pod itself as one of the node's pods.
func nodeRequests(pod *corev1.Pod) corev1.ResourceList {
	requests := Requests(pod)
	requests[corev1.ResourcePods] = onePod
	return requests
}

// usesOf returns the cache for some resources. Each workload of an input asks about the pods of all the others.
func (c *Cluster) usesOf(resources []corev1.ResourceName) map[*corev1.Pod]nodeUse {
	key := fmt.Sprint(resources)
	if c.uses[key] == nil {
		c.uses[key] = map[*corev1.Pod]nodeUse{}
	}
	return c.uses[key]
}

// near returns the pods of a namespace that a selector matches, among as few others as it can.
func (x *podIndex) near(namespace string, selector labels.Selector) []*corev1.Pod {
	fewest := x.byNamespace[namespace]
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		value, isExact := selector.RequiresExactMatch(requirement.Key())
		if !isExact {
			continue
		}
		at := labelIn{namespace, requirement.Key()}
		if x.byLabel[at] == nil {
			x.byLabel[at] = map[string][]*corev1.Pod{}
			for _, pod := range x.byNamespace[namespace] {
				x.byLabel[at][pod.Labels[at.key]] = append(x.byLabel[at][pod.Labels[at.key]], pod)
			}
		}
		if pods := x.byLabel[at][value]; len(pods) < len(fewest) {
			fewest = pods
		}
	}
	return fewest
}

// related finds the pods on nodes that may keep the new pod away by more than their requests.
func (s *Simulator) related() map[*corev1.Pod]bool {
	x, newPod := s.cluster.podIndex, s.rollout.Pod
	found := map[*corev1.Pod]bool{}
	collect := func(pods []*corev1.Pod, matches func(*corev1.Pod) bool) {
		for _, pod := range pods {
			if matches(pod) {
				found[pod] = true
			}
		}
	}
	if len(s.hostPorts) > 0 {
		collect(x.withHostPorts, s.holdsPort)
	}
	if len(s.singlePodPVC) > 0 {
		collect(x.byNamespace[newPod.Namespace], s.holdsClaim)
	}
	for _, constraint := range s.spreads {
		collect(x.near(newPod.Namespace, constraint.selector), constraint.counts)
	}
	for _, term := range s.antiAffinity {
		for namespace := range x.byNamespace {
			if term.covers(namespace) {
				collect(x.near(namespace, term.selector), term.matches)
			}
		}
	}
	for _, namespace := range []string{newPod.Namespace, corev1.NamespaceAll} {
		for _, term := range x.antiAffinity[namespace] {
			if term.matches(newPod) {
				found[term.owner] = true
			}
		}
	}
	return found
}
