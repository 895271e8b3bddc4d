package fit

import (
	corev1 "k8s.io/api/core/v1"
)

// Arrival is a number of identical pods of another workload that are yet to be created.
type Arrival struct {
	Pod  *corev1.Pod
	Pods int32
	// Placements is as in a Rollout.
	Placements []Placement
}

// pendingPod is a pod that is yet to be created, other than a new pod of the rollout.
type pendingPod struct {
	podInfo
	eligible NodeSet
	// avoidsItself is true if its anti-affinity matches its own labels.
	avoidsItself bool
}

// unscheduled is what a pendingPod is to every Simulator.
type unscheduled struct {
	pod          *corev1.Pod
	eligible     NodeSet
	avoidsItself bool
}

// pendingPod keeps what it works out in the Cluster, as each workload of an input asks about all the others.
func (s *Simulator) pendingPod(like *corev1.Pod) pendingPod {
	c := s.cluster
	u, known := c.unscheduled[like]
	if !known {
		pod := new(*like)
		pod.Spec.NodeName = ""
		u = unscheduled{pod, c.Eligible(pod), len(matchingKeys(antiAffinityTerms(pod), pod)) > 0}
		c.unscheduled[like] = u
	}
	return pendingPod{s.podInfo(u.pod), u.eligible, u.avoidsItself}
}

func (s *Simulator) addArrivals() {
	if s.rollout.Owed > 0 {
		s.owed = s.pendingPod(s.rollout.Old[0])
	}
	count := 0
	for _, arrival := range s.rollout.Arrivals {
		count += int(arrival.Pods)
	}
	s.arrivals = make([]pendingPod, 0, count)
	for _, arrival := range s.rollout.Arrivals {
		like := s.pendingPod(arrival.Pod)
		for i := range int(arrival.Pods) {
			pod := like
			if i < len(arrival.Placements) {
				pod.node = s.cluster.position(arrival.Placements[i].Node)
			}
			s.arrivals = append(s.arrivals, pod)
		}
	}
}

// addPending charges a pod to the quotas, and gives it a node if one fits. Only the rules that it shares with
// the new pod are checked, so it may get a node that the scheduler would refuse.
func (s *state) addPending(pod pendingPod, from int) podInfo {
	count := len(s.sim.filtered)
	for offset := 0; offset < count && pod.node < 0; offset++ {
		node := (from + offset) % count
		if pod.eligible.has(node) && s.takes(node, pod) {
			pod.node = node
		}
	}
	s.update(pod.podInfo, add)
	return pod.podInfo
}

func (s *state) takes(node int, pod pendingPod) bool {
	conflicts := pod.holdsPort && s.portUsers[node] > 0 || pod.avoidsItself && s.violatesAntiAffinity(node)
	return !conflicts && s.filterResources(node, pod.podInfo) == ""
}

// addAssumedOldPods schedules the pods of Rollout.Imagined as new pods, and then gives them the labels of old ones.
// It stops at the first that does not fit.
func (s *state) addAssumedOldPods(anyNode func() int) (old []podInfo) {
	for nth := range int(s.sim.rollout.Imagined) {
		pod, fits := s.place(nth, anyNode())
		if !fits {
			return old
		}
		old = append(old, pod)
	}
	if len(old) > 0 {
		like := s.sim.podInfo(s.sim.rollout.Predecessor)
		for i := range old {
			s.updateNode(old[i], remove)
			old[i].antiAffinityKeys, old[i].inSpread = like.antiAffinityKeys, like.inSpread
			s.updateNode(old[i], add)
		}
	}
	return old
}
