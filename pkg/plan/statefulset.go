package plan

import (
	"fmt"
	"maps"
	"slices"

	"rollplan/pkg/report"
)

// Slot is one ordinal of a StatefulSet.
type Slot struct {
	Exists, New, Available bool
	// Ready tells a pod that only waits out minReadySeconds from one that may never be available.
	Ready bool
	// Settled is true for a pod of the last revision that rolled out in full.
	Settled bool
}

// Surplus is a pod outside the ordinals, which a scale-down removes.
type Surplus struct {
	Slot
	Ordinal int
}

// StatefulSet is a rollout by ordinals, highest first.
type StatefulSet struct {
	Limits
	Name string
	// FirstOrdinal is the ordinal of Slots[0].
	FirstOrdinal int32
	// Partition is the number of slots that keep their revision.
	Partition int32
	Parallel  bool
	// MinReady is true if minReadySeconds is set.
	MinReady bool
	// Budgeted is true where the server keeps maxUnavailable. The controller
	// then counts unavailable pods instead of waiting for each in turn.
	Budgeted bool
	// Unchanged is true if slots below the partition are recreated as new.
	Unchanged bool
	// Unpartitioned is true if the strategy has no rollingUpdate field. As many
	// slots then keep their revision as there are settled pods.
	Unpartitioned bool
	Slots         []Slot
	// Surplus is in ascending order.
	Surplus []Surplus
}

// PodName names the pod of a slot.
func (s StatefulSet) PodName(slot int) string {
	return fmt.Sprintf("%s-%d", s.Name, int(s.FirstOrdinal)+slot)
}

// Next implements Rollout.
func (s StatefulSet) Next() Rollout {
	s.Slots, s.Unchanged = slices.Clone(s.Slots), false
	for i := range s.Slots {
		s.Slots[i].New = false
	}
	s.Surplus = slices.Clone(s.Surplus)
	for i := range s.Surplus {
		s.Surplus[i].New = false
	}
	return s
}

// Fresh implements Rollout.
func (s StatefulSet) Fresh() Rollout {
	s.Slots = slices.Repeat([]Slot{{Exists: true, Available: true}}, int(s.Replicas))
	s.Surplus, s.Unchanged = nil, false
	return s
}

// Plan implements Rollout.
func (s StatefulSet) Plan() *report.Plan {
	sim := s.simulate()
	if s.Parallel && s.MinReady && sim.count.Old > s.Partition {
		sim.note("Older Kubernetes releases, such as 1.29, update Parallel pods without waiting out minReadySeconds.")
	}
	if s.Parallel && s.Unpartitioned && sim.count.OldAvailable < sim.count.Old {
		sim.note("A server with MaxUnavailableStatefulSet on, as from Kubernetes 1.35, first waits for the unready old pods.")
	}
	for {
		waiting := sim.sync()
		if len(waiting) == 0 {
			return sim.finish(sim.count)
		}
		// Deleting a pod below the partition would only bring back the same pod.
		awaited := slices.DeleteFunc(slices.Clone(waiting), func(i int) bool { return !sim.starting(i) && i >= int(s.Partition) && !sim.comesBack(i) })
		step := sim.count
		if len(awaited) == 0 {
			step.Pods = sim.names(waiting[:1])
			sim.rest(step)
			sim.note(fmt.Sprintf("The steps after step %d assume that pod %s is deleted.", len(sim.plan.Steps), step.Pods[0]))
			sim.remove(waiting[0])
			continue
		}
		step.Pods = sim.names(awaited)
		sim.rest(step)
		for _, i := range awaited {
			sim.set(i, Slot{Exists: true, New: sim.Slots[i].New, Settled: sim.Slots[i].Settled, Available: true})
		}
	}
}

// Held names the unready old pods that the rollout now waits for, unless it waits for a starting pod too.
func (s StatefulSet) Held() []string {
	sim := s.simulate()
	waiting := sim.sync()
	if slices.ContainsFunc(waiting, sim.starting) {
		return nil
	}
	return sim.names(waiting)
}

// ComesBack reports whether the pod of a slot, if deleted, would be made again from the same old revision.
func (s StatefulSet) ComesBack(slot int) bool { return s.simulate().comesBack(slot) }

// statefulSim keeps the surplus pods in Slots too, after the first Replicas.
type statefulSim struct {
	StatefulSet
	*recorder
	count   report.Step
	settled int32
	// unavailable holds the slots whose pod is missing or not available.
	unavailable map[int]bool
	created     map[int]bool
	// queue holds the slots that lack a pod, and next the highest that may be old.
	queue []int
	next  int
}

func (s StatefulSet) simulate() *statefulSim {
	sim := &statefulSim{StatefulSet: s, unavailable: map[int]bool{}, created: map[int]bool{}, next: len(s.Slots) - 1}
	sim.Slots = make([]Slot, len(s.Slots)+len(s.Surplus))
	for i, slot := range s.Slots {
		sim.set(i, slot)
		if !slot.Exists {
			sim.queue = append(sim.queue, i)
		}
	}
	for i, pod := range s.Surplus {
		sim.set(len(s.Slots)+i, pod.Slot)
	}
	sim.recorder = newRecorder(sim.total(), sim.count.NewAvailable+sim.count.OldAvailable)
	return sim
}

func (s *statefulSim) total() int32 { return s.count.New + s.count.Old }

func (s *statefulSim) tally(slot Slot, sign int32) {
	pods, available := &s.count.Old, &s.count.OldAvailable
	if slot.New {
		pods, available = &s.count.New, &s.count.NewAvailable
	}
	if slot.Exists {
		*pods += sign
	}
	if slot.Available {
		*available += sign
	}
	if slot.Settled {
		s.settled += sign
	}
}

func (s *statefulSim) set(i int, slot Slot) {
	s.tally(s.Slots[i], -1)
	s.tally(slot, 1)
	s.Slots[i] = slot
	if slot.Exists && !slot.Available {
		s.unavailable[i] = true
	} else {
		delete(s.unavailable, i)
	}
}

func (s *statefulSim) remove(i int) {
	s.set(i, Slot{})
	if !s.surplus(i) {
		at, _ := slices.BinarySearch(s.queue, i)
		s.queue = slices.Insert(s.queue, at, i)
	}
	s.move(report.Stop, 1, s.total())
}

func (s *statefulSim) surplus(i int) bool { return i >= int(s.Replicas) }

// sync runs the controller until it waits, and returns the slots whose pods are then unavailable.
func (s *statefulSim) sync() []int {
	for {
		s.create()
		if !s.Parallel && len(s.unavailable) > 0 && !s.surplus(s.waiting()[0]) {
			return s.waiting()
		}
		if !s.scaleDown() || !s.update() {
			return s.waiting()
		}
	}
}

// scaleDown removes surplus pods from the highest, and reports whether all are gone.
// In order, an unavailable one may go only if no lower pod is unavailable too.
func (s *statefulSim) scaleDown() bool {
	for i := len(s.Slots) - 1; s.surplus(i); i-- {
		if !s.Parallel && s.unavailable[i] && len(s.unavailable) > 1 {
			return false
		}
		if s.Slots[i].Exists {
			s.remove(i)
		}
		s.Slots = s.Slots[:i]
	}
	return true
}

// create fills empty slots: in order, each once all before it are available,
// unless the policy is Parallel.
func (s *statefulSim) create() {
	for len(s.queue) > 0 {
		i := s.queue[0]
		if !s.Parallel && len(s.unavailable) > 0 && s.waiting()[0] < i {
			return
		}
		s.queue = s.queue[1:]
		keeps := s.keepsRevision(i, s.settled)
		s.set(i, Slot{Exists: true, New: !keeps, Settled: keeps})
		s.created[i] = true
		s.move(report.Start, 1, s.total())
	}
}

// keepsRevision reports whether an empty slot gets a pod of the settled revision, given how many others have it.
func (s *statefulSim) keepsRevision(i int, settled int32) bool {
	return !s.Unchanged && (i < int(s.Partition) || s.Unpartitioned && i < int(settled))
}

func (s *statefulSim) comesBack(i int) bool {
	return s.Slots[i].Settled && s.keepsRevision(i, s.settled-1)
}

// update deletes the old pods that may go now, and reports whether there were any.
func (s *statefulSim) update() bool {
	allowed := int32(1)
	if s.Budgeted {
		allowed = s.Unavailable - int32(len(s.unavailable))
	}
	deleted := int32(0)
	for ; s.next >= int(s.Partition) && deleted < allowed; s.next-- {
		switch slot := s.Slots[s.next]; {
		case slot.Exists && !slot.New:
			s.remove(s.next)
			deleted++
			if !s.Budgeted {
				return true
			}
		case !slot.Available && !s.Budgeted:
			return false
		}
	}
	return deleted > 0
}

// waiting lists the unavailable pods in the order in which the controller meets them: up the ordinals, then down the surplus.
func (s *statefulSim) waiting() []int {
	slots := slices.Sorted(maps.Keys(s.unavailable))
	firstSurplus, _ := slices.BinarySearch(slots, int(s.Replicas))
	slices.Reverse(slots[firstSurplus:])
	return slots
}

// starting reports whether an unavailable pod is on its way. Old pods that are unready stay unready.
func (s *statefulSim) starting(i int) bool {
	return s.Slots[i].New || s.Slots[i].Ready || s.created[i]
}

func (s *statefulSim) names(slots []int) []string {
	names := make([]string, len(slots))
	for at, i := range slots {
		if s.surplus(i) {
			i = s.Surplus[i-int(s.Replicas)].Ordinal - int(s.FirstOrdinal)
		}
		names[at] = s.PodName(i)
	}
	return names
}
