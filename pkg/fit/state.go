package fit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rollplan/pkg/words"
)

// state is the use of nodes and quotas at one moment of a rollout.
type state struct {
	sim   *Simulator
	quota []QuotaLine
	// taken is how much more is requested on each node than in the Snapshot. Only the nodes that have been updated
	// have a row, with a column for each of Simulator.resources. The others share row 0, which stays zero.
	taken []int64
	// rowOf is where each node's row starts.
	rowOf      []int32
	portUsers  map[int]int
	claimUsers int
	// antiAffinity counts the pods that keep a new pod out of each domain. topologyKeys lists the domains' keys.
	antiAffinity map[domain]int
	topologyKeys []string
	// spread counts the pods of each spread constraint, by domain.
	spread [][]int32
	// candidates are the nodes that findNode tries, in ascending order.
	candidates []int
	// changed are the nodes that have been updated since the last reset. Only a state that is reused keeps them.
	changed  []int
	isReused bool
}

type domain struct{ key, value string }

// The directions of an update.
const add, remove = 1, -1

// newState has the requests of the pods that exist taken off, but none of their other effects.
func newState(sim *Simulator, quota []QuotaLine) *state {
	s := &state{
		sim: sim, quota: slices.Clone(quota), candidates: sim.cluster.podIndex.everyNode,
		taken: make([]int64, len(sim.resources)), rowOf: make([]int32, len(sim.cluster.Nodes)),
		portUsers: map[int]int{}, antiAffinity: map[domain]int{},
	}
	for _, constraint := range sim.spreads {
		s.spread = append(s.spread, make([]int32, constraint.domains))
	}
	return s
}

func (s *state) clone() *state {
	c := *s
	c.quota, c.portUsers = slices.Clone(s.quota), maps.Clone(s.portUsers)
	c.taken, c.rowOf = slices.Clone(s.taken), slices.Clone(s.rowOf)
	c.antiAffinity, c.topologyKeys = maps.Clone(s.antiAffinity), slices.Clone(s.topologyKeys)
	c.spread, c.changed, c.isReused = nil, nil, false
	for _, counts := range s.spread {
		c.spread = append(c.spread, slices.Clone(counts))
	}
	return &c
}

// reset makes a clone equal to its original again. It visits only the nodes that have changed.
func (s *state) reset(original *state) {
	copy(s.quota, original.quota)
	s.claimUsers = original.claimUsers
	s.taken = append(s.taken[:0], original.taken...)
	clear(s.portUsers)
	maps.Copy(s.portUsers, original.portUsers)
	for _, node := range s.changed {
		s.rowOf[node] = original.rowOf[node]
		for _, key := range s.topologyKeys {
			at := domain{key, s.sim.cluster.Nodes[node].Labels[key]}
			s.antiAffinity[at] = original.antiAffinity[at]
		}
		for i, constraint := range s.sim.spreads {
			if at := constraint.domainOf[node]; at >= 0 {
				s.spread[i][at] = original.spread[i][at]
			}
		}
	}
	s.changed, s.isReused = s.changed[:0], true
}

// expect makes room for the updates of some pods at once.
func (s *state) expect(pods int) {
	s.taken = slices.Grow(s.taken, min(pods, len(s.rowOf))*len(s.sim.resources))
}

// update adds or removes a pod, on its node and in the quotas.
func (s *state) update(pod podInfo, direction int) {
	s.updateNode(pod, direction)
	s.updateQuota(pod, direction)
}

func (s *state) updateNode(pod podInfo, direction int) {
	if pod.node < 0 {
		return
	}
	if s.isReused {
		s.changed = append(s.changed, pod.node)
	}
	if s.rowOf[pod.node] == 0 {
		s.rowOf[pod.node] = int32(len(s.taken))
		s.taken = append(s.taken, make([]int64, len(s.sim.resources))...)
	}
	taken := s.taken[s.rowOf[pod.node]:]
	for i, request := range pod.requests {
		taken[i] += int64(direction) * request
	}
	if pod.holdsPort {
		s.portUsers[pod.node] += direction
	}
	if pod.holdsClaim {
		s.claimUsers += direction
	}
	for _, key := range pod.antiAffinityKeys {
		if value, has := s.sim.cluster.Nodes[pod.node].Labels[key]; has {
			s.antiAffinity[domain{key, value}] += direction
			if !slices.Contains(s.topologyKeys, key) {
				s.topologyKeys = append(s.topologyKeys, key)
			}
		}
	}
	for i, counted := range pod.inSpread {
		if at := s.sim.spreads[i].domainOf[pod.node]; counted && at >= 0 {
			s.spread[i][at] += int32(direction)
		}
	}
}

func (s *state) updateQuota(pod podInfo, direction int) {
	for i, charge := range pod.charges {
		used := s.quota[i].Used.DeepCopy()
		if direction == add {
			used.Add(charge)
		} else {
			used.Sub(charge)
		}
		s.quota[i].Used = used
	}
}

// exceededQuota returns the first limit that has no room for a pod, or nil.
func (s *state) exceededQuota(pod podInfo) *QuotaLine {
	for i, line := range s.quota {
		after := line.Used.DeepCopy()
		after.Add(pod.charges[i])
		if !pod.charges[i].IsZero() && after.Cmp(line.Limit) > 0 {
			return new(line)
		}
	}
	return nil
}

// findNode returns a node that takes the nth of the new pods that have none, or -1.
// It starts at position from. If causes is not nil, it counts there why nodes refuse.
func (s *state) findNode(nth, from int, causes map[Cause]int) int {
	sim := s.sim
	minimums := make([]int32, len(sim.spreads))
	for i, constraint := range sim.spreads {
		// With a domain for each node, an empty one is found much sooner than the least of all.
		if constraint.domains >= constraint.minDomains && !slices.Contains(s.spread[i], 0) {
			minimums[i] = slices.Min(s.spread[i])
		}
	}
	first, _ := slices.BinarySearch(s.candidates, from)
	for offset := range s.candidates {
		node := s.candidates[(first+offset)%len(s.candidates)]
		if nth < len(sim.placements) && !sim.placements[nth].has(node) {
			continue
		}
		cause := sim.filtered[node]
		if cause == "" {
			cause = s.filter(node, minimums)
		}
		if cause == "" {
			return node
		}
		if causes != nil {
			causes[cause]++
		}
	}
	return -1
}

// filter says why the pods that exist keep a new pod off a node, or returns "".
// minimums holds the count of the emptiest domain of each spread constraint.
func (s *state) filter(node int, minimums []int32) Cause {
	switch {
	case s.portUsers[node] > 0:
		return CauseHostPort
	case s.claimUsers > 0:
		return CauseClaimInUse
	}
	if cause := s.filterResources(node, s.sim.newPod); cause != "" {
		return cause
	}
	for i, constraint := range s.sim.spreads {
		if at := constraint.domainOf[node]; at < 0 || s.spread[i][at]-minimums[i] > constraint.maxSkewBefore {
			return CauseSpread
		}
	}
	if s.violatesAntiAffinity(node) {
		return CauseAntiAffinity
	}
	return ""
}

// filterResources names a resource of which a node has too little for a pod, or returns "".
func (s *state) filterResources(node int, pod podInfo) Cause {
	taken := s.taken[s.rowOf[node]:]
	for i, request := range pod.requests {
		if request > 0 && request > s.sim.free[i][node]-taken[i] {
			return s.sim.insufficient[i]
		}
	}
	return ""
}

func (s *state) violatesAntiAffinity(node int) bool {
	return slices.ContainsFunc(s.topologyKeys, func(key string) bool {
		value, has := s.sim.cluster.Nodes[node].Labels[key]
		return has && s.antiAffinity[domain{key, value}] > 0
	})
}

// place adds the nth of the new pods that have no node, if it fits.
func (s *state) place(nth, from int) (pod podInfo, fits bool) {
	pod = s.sim.newPod
	if s.exceededQuota(pod) != nil {
		return pod, false
	}
	pod.node = -1
	if s.sim.NodesErr == nil && !s.sim.QuotaOnly {
		if pod.node = s.findNode(nth, from, nil); pod.node < 0 {
			return pod, false
		}
	}
	s.update(pod, add)
	return pod, true
}

// withoutFullNodes is a copy that does not try the nodes which stay too full for a new pod even when the old pods go.
func (s *state) withoutFullNodes() *state {
	hasOld := make([]bool, len(s.sim.filtered))
	for _, pod := range s.sim.old {
		if pod.node >= 0 {
			hasOld[pod.node] = true
		}
	}
	c := *s
	c.candidates = slices.DeleteFunc(slices.Clone(s.candidates), func(node int) bool {
		return s.sim.filtered[node] != "" || s.filterResources(node, s.sim.newPod) != "" && !hasOld[node]
	})
	return &c
}

// shortage explains why place has failed.
func (s *state) shortage(nth int) *Shortage {
	shortage := &Shortage{Quota: s.exceededQuota(s.sim.newPod), Placed: int32(len(s.sim.rollout.Started) + nth)}
	if shortage.Quota == nil {
		shortage.Causes = map[Cause]int{}
		everyNode := *s
		everyNode.candidates = s.sim.now.candidates
		everyNode.findNode(nth, 0, shortage.Causes)
	}
	return shortage
}

// Shortage is why one more new pod does not fit.
type Shortage struct {
	// Quota is set if a quota refuses the pod. Otherwise Causes counts nodes.
	Quota  *QuotaLine
	Causes map[Cause]int
	// Placed is how many new pods did fit.
	Placed int32
}

// Scarce reports whether some node has too little of a resource.
func (s *Shortage) Scarce() bool {
	for cause := range s.Causes {
		if strings.HasPrefix(string(cause), insufficientPrefix) {
			return true
		}
	}
	return false
}

func (s *Shortage) String() string {
	if s.Quota != nil {
		return s.Quota.String()
	}
	// Nodes that were never meant for the pod come last.
	rank := func(c Cause) int { return slices.Index([]Cause{CauseTaint, CauseSelector}, c) }
	var parts []string
	for _, cause := range slices.SortedFunc(maps.Keys(s.Causes), func(a, b Cause) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(s.Causes[b], s.Causes[a]), cmp.Compare(a, b))
	}) {
		parts = append(parts, fmt.Sprintf("%s (%s)", cause, words.Count(s.Causes[cause], "node")))
	}
	return cmp.Or(strings.Join(parts, ", "), "the cluster has no nodes")
}
