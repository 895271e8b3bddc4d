package plan

import (
	"fmt"
	"slices"

	"rollplan/pkg/report"
)

// Slot is one ordinal of a StatefulSet.
type Slot struct {
	Exists, New, Available bool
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
	// Budgeted is true where the server keeps maxUnavailable. The controller
	// then counts unavailable pods instead of waiting for each in turn.
	Budgeted bool
	// Unchanged is true if slots below the partition are recreated as new.
	Unchanged bool
	Slots     []Slot
	// Surplus are the pods outside the ordinals, which a scale-down removes.
	Surplus []Slot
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
	for {
		awaited := sim.sync()
		if len(awaited) == 0 {
			return sim.finish(sim.count)
		}
		step := sim.count
		for _, i := range awaited {
			step.Pods = append(step.Pods, s.PodName(i))
		}
		sim.rest(step)
		if held := sim.held(awaited); len(held) > 0 {
			sim.note(fmt.Sprintf("The steps after step %d assume that pod %s is deleted.", len(sim.plan.Steps), s.PodName(held[0])))
			sim.remove(held[0])
			continue
		}
		for _, i := range awaited {
			if slot := sim.Slots[i]; slot.New || sim.created[i] {
				sim.set(i, Slot{Exists: true, New: slot.New, Available: true})
			}
		}
	}
}

// Held returns the slots of the old pods that the rollout now waits for.
func (s StatefulSet) Held() []int {
	sim := s.simulate()
	return sim.held(sim.sync())
}

type statefulSim struct {
	StatefulSet
	*recorder
	count report.Step
	// unavailable holds the slots whose pod is missing or not available.
	unavailable map[int]bool
	created     map[int]bool
	// queue holds the slots that lack a pod, and next the highest that may be old.
	queue []int
	next  int
}

func (s StatefulSet) simulate() *statefulSim {
	sim := &statefulSim{StatefulSet: s, unavailable: map[int]bool{}, created: map[int]bool{}, next: len(s.Slots) - 1}
	sim.Slots = make([]Slot, len(s.Slots))
	for i, slot := range s.Slots {
		sim.set(i, slot)
		if !slot.Exists {
			sim.queue = append(sim.queue, i)
		}
	}
	for _, slot := range s.Surplus {
		sim.tally(slot, 1)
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
	at, _ := slices.BinarySearch(s.queue, i)
	s.queue = slices.Insert(s.queue, at, i)
	s.move(report.Stop, 1, s.total())
}

// sync runs the controller until it waits, and returns the slots it waits for.
func (s *statefulSim) sync() []int {
	for {
		s.create()
		if !s.Parallel && len(s.unavailable) > 0 {
			return s.waiting()
		}
		for _, slot := range s.Surplus {
			s.tally(slot, -1)
			s.move(report.Stop, 1, s.total())
		}
		s.Surplus = nil
		if !s.update() {
			return s.waiting()
		}
	}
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
		s.set(i, Slot{Exists: true, New: s.Unchanged || i >= int(s.Partition)})
		s.created[i] = true
		s.move(report.Start, 1, s.total())
	}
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

func (s *statefulSim) waiting() []int {
	slots := make([]int, 0, len(s.unavailable))
	for i := range s.unavailable {
		slots = append(slots, i)
	}
	slices.Sort(slots)
	return slots
}

// held returns the awaited slots if no new pod is among them: old pods that
// are unready stay unready.
func (s *statefulSim) held(awaited []int) []int {
	if slices.ContainsFunc(awaited, func(i int) bool { return s.Slots[i].New || s.created[i] }) {
		return nil
	}
	return awaited
}
