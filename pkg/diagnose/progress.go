package diagnose

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"rollplan/pkg/check"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

const (
	// stallSlack lets the controller's own deadline come first.
	stallSlack = 2 * time.Second
	// statusLag is how long a kubelet that keeps up takes to report a change, with the rounding of its timestamp.
	statusLag = 2 * time.Second
)

// Progress is how far a revision has come, over all the Snapshots that Memory has seen.
type Progress struct {
	// Completion is nil unless the revision has been complete, and the pods that completed it are still Ready.
	Completion *Completion
	// Autoscaling is true if the rollout is complete but for pods that an autoscaler has added since.
	Autoscaling bool
	// Stalled is true if the rollout has come no further for the length of the deadline.
	Stalled bool
}

// Completion records the pods that completed a revision, so that replicas added later do not count.
type Completion struct {
	// ReadySince is when the last of them became Ready, and Needed how many pods must serve.
	ReadySince time.Time
	Needed     int32

	// pods is nil if pods cannot be read.
	pods sets.Set[string]
	size int32
	// isCanary is true if it holds only for as long as the rollout stays paused.
	isCanary bool
}

// podCounts are what counts as moving forward.
type podCounts struct{ replicas, started, ready, available, old, stage int32 }

func progressReads(in check.Input, reads *check.Reads) {
	if grewAfterCompletion(in.Workload) {
		reads.List(snapshot.Autoscalers.All(in.Workload.Namespace))
	}
}

func trackProgress(l *live) Progress {
	w, memory := l.Workload, l.memory
	p := Progress{Autoscaling: autoscaling(l)}
	l.noteReadyPods()
	if !w.Status.Observed && memory.movedAt.IsZero() {
		return p
	}
	if counts := furthest(memory.furthest, w); counts != memory.furthest || memory.movedAt.IsZero() {
		memory.furthest, memory.movedAt = counts, l.Clock.Now
	}
	calm := timeSettled(l)
	if !stillComplete(memory.completion, l) {
		// A gate may have waited long for another workload. That time must not count against a pod that is replaced.
		memory.movedAt = memory.movedAt.Add(calm)
		memory.completion = newCompletion(l, p.Autoscaling)
	}
	p.Completion = memory.completion
	if p.Completion != nil && !l.Gating {
		// A long watch must not take hours of calm for a stall, once a pod fails.
		memory.furthest, memory.movedAt = podCounts{}, l.Clock.Now
	}

	// Nothing is meant to move during minReadySeconds and the settle time.
	allowed := seconds(w.Strategy.ProgressDeadlineSeconds) + seconds(w.Strategy.MinReadySeconds) + stallSlack
	if !memory.completedAt.IsZero() {
		allowed += l.Settle
	}
	hasDeadline := w.Strategy.ProgressDeadlineSeconds > 0 && !w.Deadline.Suspended
	p.Stalled = hasDeadline && l.Clock.Reached(l.After(memory.movedAt, allowed))
	return p
}

// timeSettled is how long the revision has been complete beyond the settle time, since it last moved.
func timeSettled(l *live) time.Duration {
	if l.memory.completion == nil {
		return 0
	}
	settled := snapshot.Latest(l.memory.completion.ReadySince.Add(l.Settle), l.memory.movedAt)
	return max(0, l.Clock.Now.Sub(settled))
}

// furthest keeps the best of each count. Unlike the controller, it is not fooled by a pod that keeps losing readiness.
func furthest(best podCounts, w *workload.Workload) podCounts {
	now := podCounts{replicas: w.Strategy.Replicas, started: w.Status.Updated, old: w.Status.Replicas - w.Status.Updated}
	now.stage = int32(w.Stage)
	if len(w.Pods) == 0 {
		now.ready, now.available = w.Status.Ready, w.Status.Available
	}
	for _, pod := range w.Active(true) {
		if pod.Ready {
			now.ready++
		}
		if pod.Available {
			now.available++
		}
	}
	if now.replicas != best.replicas || now.stage != best.stage {
		return now
	}
	return podCounts{
		replicas: now.replicas, started: max(now.started, best.started), old: min(now.old, best.old),
		ready: max(now.ready, best.ready), available: max(now.available, best.available), stage: now.stage,
	}
}

// newCompletion returns nil if the revision is not complete now.
func newCompletion(l *live, autoscaling bool) *Completion {
	w := l.Workload
	// Once we have seen a completion ourselves, pods made since then may be replacements.
	isFirst := l.memory.completedAt.IsZero()
	isCanary := l.Canary && w.Status.Paused && !w.Complete && w.Status.Updated > 0 && w.PodsErr == nil
	if !w.Complete && !isCanary && (!autoscaling || !isFirst) {
		return nil
	}
	c := &Completion{size: w.PodsToUpdate(), Needed: w.PodsNeeded(), ReadySince: l.Clock.Now}
	if isCanary {
		c.isCanary = true
		c.size = max(w.Status.Updated, int32(len(l.newPods)))
	}
	switch {
	case w.PodsErr == nil:
		c.pods = sets.New[string]()
		for _, pod := range l.newPods {
			if pod.Ready && (!autoscaling || !pod.CreationTimestamp.After(w.CompletedAt)) {
				c.pods.Insert(pod.Name)
			}
		}
	case w.Status.Assumed:
		c.ReadySince = l.Clock.Now.Add(-l.Settle)
	case isFirst:
		c.ReadySince = cmp.Or(w.CompletedAt, l.Clock.Now)
	}
	if autoscaling && isFirst {
		c.size = min(c.size, int32(len(c.pods)))
		c.Needed = max(1, c.size-w.Strategy.MaxUnavailable)
	}
	if !stillComplete(c, l) {
		return nil
	}
	if !isCanary {
		l.memory.completedAt = cmp.Or(l.memory.completedAt, c.ReadySince, l.Clock.Now)
	}
	return c
}

// includes reports whether a blocker is about one of the pods that completed the revision.
func (c *Completion) includes(b *blocker) bool { return b.pod != nil && c.pods.Has(b.pod.Name) }

// stillComplete brings a completion up to date, and reports whether its pods are all Ready.
func stillComplete(c *Completion, l *live) bool {
	if c == nil || l.Workload.Failure != nil || c.isCanary && !l.Workload.Status.Paused {
		return false
	}
	// Scaling down takes some of them away, which is no fault of theirs.
	wanted := l.Workload.PodsToUpdate()
	c.size = min(c.size, wanted)
	if c.pods == nil {
		return l.Workload.Status.Available >= c.size
	}
	ready := int32(0)
	c.ReadySince = time.Time{}
	for _, pod := range l.newPods {
		if c.pods.Has(pod.Name) && pod.Ready {
			ready++
			// A kubelet that reports late that a pod is Ready will report its crash late too.
			reported := l.memory.readySeen[readinessOf(pod)].Add(-statusLag)
			c.ReadySince = snapshot.Latest(c.ReadySince, pod.ReadySince(), reported)
		}
	}
	return ready >= c.size && (c.size > 0 || wanted == 0)
}

// grewAfterCompletion reports whether pods were added, or are missing, since the rollout ended.
func grewAfterCompletion(w *workload.Workload) bool {
	isLater := func(pod *workload.Pod) bool { return pod.CreationTimestamp.After(w.CompletedAt) }
	return !w.CompletedAt.IsZero() && w.PodsErr == nil && (!w.Complete || slices.ContainsFunc(w.Pods, isLater))
}

// autoscaling reports whether the pods that completed the rollout are all well, and any others are an autoscaler's.
func autoscaling(l *live) bool {
	w := l.Workload
	if !grewAfterCompletion(w) || w.Creator == nil {
		return false
	}
	autoscaler := workload.AutoscalerOf(w, l.Snapshot)
	if autoscaler == nil {
		return false
	}
	// Pods that replace others are young too, but nobody has set replicas for them.
	// A write to the scale subresource leaves no time on the workload, only on what it then resizes.
	resized := snapshot.SpecWritten(w.Creator, false)
	if scaled := autoscaler.Status.LastScaleTime; scaled != nil {
		resized = snapshot.Latest(resized, scaled.Time)
	}
	completed := int32(0)
	for _, pod := range w.Pods {
		switch {
		case pod.Terminating() || pod.CreationTimestamp.After(w.CompletedAt):
		case pod.New && pod.Available:
			completed++
		default:
			return false
		}
	}
	return resized.After(w.CompletedAt) && completed >= max(1, ptr.Deref(autoscaler.Spec.MinReplicas, 1))
}
