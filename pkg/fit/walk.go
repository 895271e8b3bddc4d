package fit

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sort"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubectl/pkg/util/podutils"

	"rollplan/pkg/plan"
	"rollplan/pkg/report"
)

// The controller chooses which old pod to delete, and the scheduler which node to use. Neither can be predicted,
// so a rollout is simulated in several orders, and an outcome is certain only if they all agree.
const (
	mostOrders   = 200
	fewestOrders = 3
	// orderBudget is in checks of a node, and bounds the work on large clusters.
	orderBudget = 5_000_000
)

// Walk is the result of simulating a rollout.
type Walk struct {
	// Outcome is unknown if it depends on the order.
	Outcome report.Outcome
	// Shortage is where it stops, if it may.
	Shortage *Shortage
	// Slowed is a shortage that only delays pods.
	Slowed *Shortage
}

// Moment chooses between the cluster as it is and as it is about to be.
type Moment int

// The moments at which a Simulator can be asked.
const (
	Now Moment = iota
	AfterTerminating
	// AfterNeighbours is once other rollouts under way have replaced their old pods too.
	AfterNeighbours
)

func (s *Simulator) at(moment Moment, afterOtherRollouts func() *state) *state {
	switch moment {
	case AfterTerminating:
		return s.afterTerminating
	case AfterNeighbours:
		return afterOtherRollouts()
	}
	return s.now
}

// QuotaFits reports whether the quotas would admit one more new pod.
func (s *Simulator) QuotaFits(moment Moment) bool {
	return s.at(moment, s.quotaAfterOtherRollouts).exceededQuota(s.newPod) == nil
}

// NodeFits reports whether a node would take a pod that is waiting for one.
func (s *Simulator) NodeFits(moment Moment) bool {
	return s.NodesErr == nil && s.at(moment, s.nodesAfterOtherRollouts).findNode(0, 0, nil) >= 0
}

// WithoutOld asks whether all replicas would fit with the old pods gone. It is
// what tells a deadlock from a plain lack of room.
func (s *Simulator) WithoutOld() Walk {
	return s.Walk(plan.Limits{Replicas: s.rollout.Replicas, Unavailable: s.rollout.Replicas})
}

// Walk simulates the rollout under a strategy.
func (s *Simulator) Walk(limits plan.Limits) Walk {
	limits.Replicas = s.rollout.Replicas
	limits.Unavailable = min(limits.Unavailable, limits.Replicas)
	// The workloads that arrive are simulated too, so they share the budget.
	pods := 1 + int64(limits.Replicas) + int64(len(s.arrivals))
	checks := pods * int64(20+len(s.filtered)) * int64(1+len(s.rollout.Arrivals))
	orders := int(min(max(orderBudget/checks, fewestOrders), mostOrders))
	walk := Walk{Outcome: report.OutcomeUnknown}
	finished := 0
	if s.walking == nil {
		s.walking = s.afterTerminating.withoutFullNodes().clone()
		s.walking.expect(len(s.arrivals))
	}
	current := s.walking
	for order := range orders {
		current.reset(s.afterTerminating)
		stoppedAt, slowed := s.run(current, limits, order)
		if order == 0 {
			walk.Slowed = slowed
		}
		if stoppedAt < 0 {
			finished++
		} else if walk.Shortage == nil {
			walk.Shortage = current.shortage(stoppedAt)
		}
	}
	switch finished {
	case orders:
		walk.Outcome = report.Finishes
	case 0:
		walk.Outcome = report.Blocked
	}
	return walk
}

// Remedy returns the lowest maxUnavailable with which, without surge, the
// rollout surely finishes. It returns replicas if nothing less does.
func (s *Simulator) Remedy() int32 {
	finishes := func(unavailable int32) bool {
		return s.Walk(plan.Limits{Unavailable: unavailable}).Outcome == report.Finishes
	}
	low, high := int32(0), int32(1)
	for high < s.rollout.Replicas && !finishes(high) {
		low, high = high, min(2*high, s.rollout.Replicas)
	}
	return low + 1 + int32(sort.Search(int(high-low-1), func(i int) bool { return finishes(low + 1 + int32(i)) }))
}

// run simulates the rollout in one order. Order 0 goes wave by wave. In the
// others, pods are deleted, are created and become available in a random sequence.
// It returns which of the new pods without a node did not fit, or -1 if all did.
func (s *Simulator) run(current *state, limits plan.Limits, order int) (stoppedAt int, slowed *Shortage) {
	random := rand.New(rand.NewPCG(uint64(order), 0))
	anyNode := func() int { return random.IntN(len(s.filtered) + 1) }
	chosen := func() bool { return order == 0 || random.IntN(2) == 0 }
	old := s.deletionOrder(order, random)
	for _, pod := range s.arrivals {
		current.addPending(pod, anyNode())
	}
	assumed := current.addAssumedOldPods(anyNode)
	if len(assumed) < int(s.rollout.Imagined) {
		return len(assumed), nil
	}
	old = slices.Insert(old, 0, assumed...)
	placed := int32(len(s.rollout.Started))
	available, wantNew, wantOld := placed, placed, int32(len(old))+s.rollout.Owed
	full := false
	for placed < limits.Replicas {
		wantNew, wantOld = limits.Rest(wantNew, wantOld, available)
		canDelete := int32(len(old)) > wantOld
		canCreate := placed < wantNew && !full
		canWait := available < placed
		nth := int(placed) - len(s.rollout.Started)
		switch {
		case int32(len(old)) < wantOld && chosen() && current.exceededQuota(s.owed.podInfo) == nil:
			// The youngest pod is deleted first.
			old = slices.Insert(old, 0, current.addPending(s.owed, anyNode()))
		case !canDelete && !canCreate && !canWait:
			return nth, nil
		case canDelete && (limits.Surge == 0 || chosen()):
			// Without surge, a pod is always deleted before its replacement is created.
			current.update(old[0], remove)
			old, full = old[1:], false
		case canCreate && chosen():
			_, fits := current.place(nth, anyNode())
			full = !fits
			if fits {
				placed++
			} else if order == 0 && slowed == nil {
				slowed = current.shortage(nth)
			}
		case canWait && order == 0:
			available = placed
		case canWait:
			available++
		}
	}
	return -1, slowed
}

// deletionOrder sorts the old pods as they might be deleted. Orders 0 and 1 are
// the extremes: one pod of each node in turn, and node by node.
func (s *Simulator) deletionOrder(order int, random *rand.Rand) []podInfo {
	s.ordered = append(s.ordered[:0], s.old...)
	old := s.ordered
	if s.rollout.Placements != nil {
		return old
	}
	onNode := map[int]int{}
	for i := range old {
		onNode[old[i].node]++
		old[i].deletionClass = deletionClass(s.rollout.Old[i])
		old[i].deletionRank = random.Int()
		switch order {
		case 0:
			old[i].deletionRank = -onNode[old[i].node]
		case 1:
			old[i].deletionRank = old[i].node
		}
	}
	slices.SortStableFunc(old, func(a, b podInfo) int {
		return cmp.Or(cmp.Compare(a.deletionClass, b.deletionClass), cmp.Compare(a.deletionRank, b.deletionRank))
	})
	return old
}

// deletionClass is the certain part of a ReplicaSet's order: it deletes unscheduled pods first, then unready ones.
func deletionClass(pod *corev1.Pod) int {
	switch {
	case pod.Spec.NodeName == "":
		return 0
	case !podutils.IsPodReady(pod):
		return 1
	}
	return 2
}
