// Package fit answers whether a pod could run, and on which nodes. It checks
// the scheduler's hard rules, and never guesses which node it would prefer.
package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"rollplan/pkg/podspec"
	"rollplan/pkg/snapshot"
)

// Cluster is the nodes of a Snapshot, indexed for repeated questions.
type Cluster struct {
	Nodes []*corev1.Node

	snap      *snapshot.Snapshot
	positions map[string]int
	// The rest are caches.
	eligible    map[string]NodeSet
	filtered    map[string][]Cause
	topologies  map[string]*topology
	volumes     map[*corev1.PersistentVolume]NodeSet
	uses        map[string]map[*corev1.Pod]nodeUse
	unscheduled map[*corev1.Pod]unscheduled
	images      *imageIndex
	podIndex    *podIndex
	growth      *Growth
}

// NewCluster indexes the nodes that a Snapshot holds, which may be only some. It keeps
// what it works out, so make a new Cluster after more nodes or pods have been read.
func NewCluster(s *snapshot.Snapshot) *Cluster {
	c := &Cluster{
		Nodes: snapshot.Nodes.In(s, ""), snap: s,
		positions: map[string]int{}, eligible: map[string]NodeSet{}, volumes: map[*corev1.PersistentVolume]NodeSet{},
		uses: map[string]map[*corev1.Pod]nodeUse{}, unscheduled: map[*corev1.Pod]unscheduled{},
		filtered: map[string][]Cause{}, topologies: map[string]*topology{},
	}
	for i, node := range c.Nodes {
		c.positions[node.Name] = i + 1
	}
	return c
}

// position returns a node's index in Nodes, or -1. The map holds one more, so that its zero value means absent.
func (c *Cluster) position(node string) int { return c.positions[node] - 1 }

// Names lists the nodes of a set.
func (c *Cluster) Names(set NodeSet) (names []string) {
	for i, node := range c.Nodes {
		if set.has(i) {
			names = append(names, node.Name)
		}
	}
	return names
}

func (c *Cluster) where(matches func(*corev1.Node) bool) (set NodeSet) {
	for i, node := range slices.Backward(c.Nodes) {
		if matches(node) {
			set.add(i)
		}
	}
	return set
}

// Eligible returns the nodes on which any of the pods could run if nothing else did.
func (c *Cluster) Eligible(pods ...*corev1.Pod) (set NodeSet) {
	for _, pod := range pods {
		set = set.or(c.nodesForSpec(pod).and(c.nodesForClaims(pod.Namespace, podspec.ClaimNames(&pod.Spec))))
	}
	return set
}

// rulesOf is a key for caches: a spec with only the fields that filterNode reads. Overhead carries the requests.
func rulesOf(pod *corev1.Pod, requests corev1.ResourceList) string {
	rules := corev1.PodSpec{
		NodeName: pod.Spec.NodeName, NodeSelector: pod.Spec.NodeSelector, Tolerations: pod.Spec.Tolerations,
		Overhead: requests,
	}
	if pod.Spec.Affinity != nil {
		rules.Affinity = &corev1.Affinity{NodeAffinity: pod.Spec.Affinity.NodeAffinity}
	}
	key, _ := rules.Marshal()
	return string(key)
}

// filter is filterNode for each node. The result is shared, and must not be changed.
func (c *Cluster) filter(pod *corev1.Pod) []Cause {
	key := rulesOf(pod, nil)
	if c.filtered[key] == nil {
		affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
		causes := make([]Cause, len(c.Nodes))
		for i, node := range c.Nodes {
			causes[i] = filterNode(pod, affinity, node)
		}
		c.filtered[key] = causes
	}
	return c.filtered[key]
}

func (c *Cluster) nodesForSpec(pod *corev1.Pod) NodeSet {
	requests := Requests(pod)
	key := rulesOf(pod, requests)
	set, known := c.eligible[key]
	if !known {
		affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
		set = c.where(func(node *corev1.Node) bool {
			return filterNode(pod, affinity, node) == "" && largeEnough(node, requests)
		})
		c.eligible[key] = set
	}
	return set
}

// Accepting returns the nodes whose labels and taints let a pod on, whatever its size.
func (c *Cluster) Accepting(pod *corev1.Pod) []string {
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	return c.Names(c.where(func(node *corev1.Node) bool { return filterNode(pod, affinity, node) == "" }))
}

// filterNode says why a node's labels, taints or state keep a pod off it, or returns "".
func filterNode(pod *corev1.Pod, affinity nodeaffinity.RequiredNodeAffinity, node *corev1.Node) Cause {
	noSchedule := func(key string) corev1.Taint { return corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule} }
	switch matches, _ := affinity.Match(node); {
	case !matches || pod.Spec.NodeName != "" && pod.Spec.NodeName != node.Name:
		return CauseSelector
	case pod.Spec.NodeName != "":
		// A template that names its node bypasses the scheduler, so cordons and taints do not apply.
	case node.Spec.Unschedulable && !tolerates(pod, noSchedule(corev1.TaintNodeUnschedulable)):
		return CauseCordon
	case !NodeReady(node) && !tolerates(pod, noSchedule(corev1.TaintNodeNotReady)):
		return CauseNotReady
	case !tolerates(pod, node.Spec.Taints...):
		return CauseTaint
	}
	return ""
}

func tolerates(pod *corev1.Pod, taints ...corev1.Taint) bool {
	_, found := scheduling.FindMatchingUntoleratedTaint(klog.Background(), taints, pod.Spec.Tolerations,
		func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }, true)
	return !found
}

func largeEnough(node *corev1.Node, requests corev1.ResourceList) bool {
	for name, request := range requests {
		if len(node.Status.Allocatable) > 0 && request.Cmp(node.Status.Allocatable[name]) > 0 {
			return false
		}
	}
	return true
}

// NodeReady is false only for a node that says it is not Ready, or is Unknown.
func NodeReady(node *corev1.Node) bool {
	return ReadyCondition(node).Status == corev1.ConditionTrue
}

// ReadyCondition is true, with no time, for a node that has none.
func ReadyCondition(node *corev1.Node) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue}
}

// withResizes counts a pod that is being resized in place as the scheduler does: at the
// most of what it asks for and what it has, or only at what it has if the kubelet finds the resize infeasible.
var withResizes = resourcehelper.PodResourcesOptions{
	UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true,
}

// Requests is what the scheduler reserves for a pod.
func Requests(pod *corev1.Pod) corev1.ResourceList {
	return resourcehelper.PodRequests(pod, withResizes)
}
