package fit

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	scheduling "k8s.io/component-helpers/scheduling/corev1"

	"rollplan/pkg/podspec"
	"rollplan/pkg/snapshot"
)

// Rollout is a set of old pods to be replaced by new ones.
type Rollout struct {
	// Replicas is how many new pods there are to be, Started included.
	Replicas int32
	// Pod is a new pod, after admission if that is known.
	Pod *corev1.Pod
	// Started are the new pods that have a node, and Waiting those that have none.
	Started, Waiting []*corev1.Pod
	Old              []*corev1.Pod
	// Placements is set if each new pod must run in a given place. Old is then in the order
	// of replacement; otherwise any old pod may be deleted next.
	Placements []Placement
	// Owed is how many more old pods their controller will create. A Deployment that is
	// scaled up and changed at once first scales up its old ReplicaSet.
	Owed int32
	// Imagined is how many more old pods to assume, each like Predecessor, for a size that the workload does not have.
	Imagined    int32
	Predecessor *corev1.Pod
	// Leaving are pods that will be deleted whatever this rollout does, and Arrivals those that will be created.
	Leaving  []*corev1.Pod
	Arrivals []Arrival
	// Refused holds the limits that the API server named when it last refused a pod.
	Refused []QuotaLine
}

// Placement limits a new pod to one node, or to the nodes that can use its claims.
type Placement struct {
	Node   string
	Claims []string
}

// Simulator answers whether the new pods of one rollout fit the nodes and the quotas.
type Simulator struct {
	// NodesErr and QuotaErr say what could not be checked. It is assumed to have room.
	NodesErr, QuotaErr *snapshot.ReadError
	// QuotaOnly takes the nodes to have room, whatever is known of them.
	QuotaOnly bool
	// Preempts is true if the new pod may preempt a pod of lower priority.
	Preempts bool

	cluster *Cluster
	rollout Rollout

	// What the new pod needs. insufficient has the Cause for each of resources.
	resources    []corev1.ResourceName
	insufficient []Cause
	hostPorts    []corev1.ContainerPort
	antiAffinity []affinityTerm
	singlePodPVC []string
	spreads      []spread
	// free is what the Snapshot's pods leave of each of resources, on each node.
	free [][]int64
	// uses is a cache, which all Simulators of the same resources share.
	uses map[*corev1.Pod]nodeUse
	// filtered says for each node why it cannot take the new pod even when empty, or "".
	filtered []Cause
	// placements has the nodes for each of Rollout.Placements.
	placements []NodeSet
	// relatedPods may keep the new pod away by more than their requests.
	relatedPods map[*corev1.Pod]bool

	newPod                podInfo
	old                   []podInfo
	owed                  pendingPod
	arrivals              []pendingPod
	now, afterTerminating *state
	// walking is the clone of afterTerminating that every order of a Walk uses.
	walking *state
	// ordered is the memory for their old pods.
	ordered []podInfo
}

// nodeUse is where a pod runs, and how much it takes of each resource that the new pod needs.
type nodeUse struct {
	// node is a position in Cluster.Nodes, or -1.
	node int
	// requests are shared, and must not be changed.
	requests []int64
}

// podInfo is what a pod uses of the things that the new pod needs.
type podInfo struct {
	nodeUse
	charges []resource.Quantity
	// antiAffinityKeys are the topology keys whose domain it cannot share with a new pod.
	antiAffinityKeys []string
	// inSpread says which of the new pod's spread constraints count it.
	inSpread              []bool
	holdsPort, holdsClaim bool
	// Old pods are deleted by class, and within a class by rank.
	deletionClass, deletionRank int
}

// Simulate prepares the Simulator for a rollout.
func (c *Cluster) Simulate(rollout Rollout) *Simulator {
	if c.podIndex == nil {
		c.podIndex = c.indexPods()
	}
	rollout.Pod = withoutNodePin(rollout.Pod, rollout.Placements)
	pod := rollout.Pod
	s := &Simulator{cluster: c, rollout: rollout, hostPorts: hostPorts(pod), antiAffinity: antiAffinityTerms(pod)}
	s.QuotaErr = c.snap.Err(snapshot.Quotas.All(pod.Namespace))
	s.NodesErr = c.RoomErr(pod.Namespace)
	s.resources = append(slices.Sorted(maps.Keys(Requests(pod))), corev1.ResourcePods)
	s.uses = c.usesOf(s.resources)
	for _, name := range s.resources {
		s.insufficient = append(s.insufficient, Cause(insufficientPrefix+name))
		s.free = append(s.free, c.free(name))
	}
	for _, claim := range c.Claims(pod) {
		if slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) {
			s.singlePodPVC = append(s.singlePodPVC, claim.Name)
		}
	}
	s.spreads = c.hardSpreads(pod)
	s.filterNodes()

	lines := rollout.Refused
	if s.QuotaErr == nil {
		lines = quotaLines(c.snap, pod, rollout.Refused)
	}
	s.now = newState(s, lines)
	s.newPod = s.podInfo(pod)
	for i, line := range lines {
		s.newPod.charges[i] = line.Requested
	}
	s.addExistingPods()
	s.addArrivals()
	s.Preempts = s.mayPreempt()
	return s
}

// withoutNodePin removes the affinity with which the DaemonSet controller ties a pod to its
// node. The pod stands for all new pods here, and the placements say where each one goes.
func withoutNodePin(pod *corev1.Pod, placements []Placement) *corev1.Pod {
	affinity := cmp.Or(cmp.Or(pod.Spec.Affinity, &corev1.Affinity{}).NodeAffinity, &corev1.NodeAffinity{})
	required := affinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil || len(required.NodeSelectorTerms) != 1 {
		return pod
	}
	term := required.NodeSelectorTerms[0]
	if len(term.MatchExpressions) > 0 || len(term.MatchFields) != 1 {
		return pod
	}
	field := term.MatchFields[0]
	pinned := func(p Placement) bool { return slices.Equal(field.Values, []string{p.Node}) }
	if field.Operator == corev1.NodeSelectorOpIn && slices.ContainsFunc(placements, pinned) {
		pod = pod.DeepCopy()
		pod.Spec.Affinity.NodeAffinity = nil
	}
	return pod
}

func (s *Simulator) filterNodes() {
	c, pod := s.cluster, s.rollout.Pod
	s.filtered = c.filter(pod)
	if claims := podspec.ClaimNames(&pod.Spec); len(claims) > 0 {
		withVolumes := c.nodesForClaims(pod.Namespace, claims)
		s.filtered = slices.Clone(s.filtered)
		for i, cause := range s.filtered {
			if cause == "" && !withVolumes.has(i) {
				s.filtered[i] = CauseVolume
			}
		}
	}
	for _, placement := range s.rollout.Placements {
		nodes := c.nodesForClaims(pod.Namespace, placement.Claims)
		if at := c.position(placement.Node); at >= 0 {
			nodes = setOf([]int32{int32(at)})
		}
		s.placements = append(s.placements, nodes)
	}
}

func (s *Simulator) addExistingPods() {
	c := s.cluster
	s.relatedPods = s.related()
	for pod := range s.relatedPods {
		info := s.podInfo(pod)
		info.requests = nil // newState has counted them.
		s.now.updateNode(info, add)
	}
	// The rollout's own pods count as the caller gives them, whatever the Snapshot has under their names.
	replaced := map[*corev1.Pod]bool{}
	for _, pod := range slices.Concat(s.rollout.Old, s.rollout.Started) {
		existing := c.pod(pod.Namespace, pod.Name)
		replaced[existing] = true
		if existing == pod {
			continue
		}
		if existing != nil {
			s.now.updateNode(s.podInfo(existing), remove)
		}
		s.now.updateNode(s.podInfo(pod), add)
	}
	for _, pod := range s.rollout.Old {
		s.old = append(s.old, s.podInfo(pod))
	}
	// The quotas already count a pod that waits for a node, and will be charged again when it is placed.
	for _, pod := range s.rollout.Waiting {
		s.now.updateQuota(s.podInfo(pod), remove)
	}
	s.afterTerminating = s.now.clone()
	s.afterTerminating.expect(len(s.rollout.Leaving))
	for _, pod := range slices.Concat(c.podIndex.terminating, s.rollout.Leaving) {
		if pod.DeletionTimestamp == nil || !replaced[pod] {
			s.afterTerminating.update(s.podInfo(pod), remove)
		}
	}
}

func (s *Simulator) mayPreempt() bool {
	pod := s.rollout.Pod
	requests := Requests(pod)
	for node, lowest := range s.cluster.podIndex.lowestPriority {
		if lowest < scheduling.PodPriority(pod) && s.filtered[node] == "" && largeEnough(s.cluster.Nodes[node], requests) {
			return !is(pod.Spec.PreemptionPolicy, corev1.PreemptNever)
		}
	}
	return false
}

func (s *Simulator) requestsOnly(pod *corev1.Pod) podInfo {
	use, known := s.uses[pod]
	if !known {
		use.node = s.cluster.position(pod.Spec.NodeName)
		requests := nodeRequests(pod)
		for _, name := range s.resources {
			use.requests = append(use.requests, amount(name, requests[name]))
		}
		s.uses[pod] = use
	}
	return podInfo{nodeUse: use}
}

func (s *Simulator) podInfo(pod *corev1.Pod) podInfo {
	newPod, info := s.rollout.Pod, s.requestsOnly(pod)
	info.charges = make([]resource.Quantity, len(s.now.quota))
	info.antiAffinityKeys = append(matchingKeys(s.antiAffinity, pod), matchingKeys(antiAffinityTerms(pod), newPod)...)
	info.holdsPort = s.holdsPort(pod)
	if pod.Namespace != newPod.Namespace {
		return info
	}
	info.holdsClaim = s.holdsClaim(pod)
	for _, constraint := range s.spreads {
		info.inSpread = append(info.inSpread, constraint.counts(pod))
	}
	for i, line := range s.now.quota {
		if holdsQuota(pod, s.cluster.snap.Now) {
			info.charges[i] = line.charge(pod)
		}
	}
	return info
}

func (s *Simulator) holdsPort(pod *corev1.Pod) bool {
	return len(s.hostPorts) > 0 && portsConflict(hostPorts(pod), s.hostPorts)
}

// holdsClaim reports whether a pod of the same namespace has a ReadWriteOncePod claim of the new pod.
func (s *Simulator) holdsClaim(pod *corev1.Pod) bool {
	return slices.ContainsFunc(podspec.ClaimNames(&pod.Spec), func(name string) bool {
		return slices.Contains(s.singlePodPVC, name)
	})
}

// amount converts a quantity to the scheduler's unit: millicores for CPU, and whole units for the rest.
func amount(name corev1.ResourceName, quantity resource.Quantity) int64 {
	if name == corev1.ResourceCPU {
		return quantity.MilliValue()
	}
	return quantity.Value()
}
