// Package diagnose says what keeps a rollout from finishing, or would, and whose fault it is.
// Each cause has a file, with what it needs read, its live half and its preview half.
package diagnose

import (
	"cmp"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"rollplan/pkg/check"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// cause is one thing that can hold up a rollout. Any field may be nil.
type cause struct {
	// reads asks for what the live half needs, unless the workload is complete and no pod has crashed.
	reads func(check.Input, *check.Reads)
	// pod looks at a new pod that is not Ready. The first cause that returns a blocker is the pod's.
	pod func(*live, *workload.Pod) *blocker
	// readyPod does the same for one that is Ready, and may be about to fail.
	readyPod func(*live, *workload.Pod) *blocker
	// workload finds the blockers that are not about one new pod, for a workload that is not complete.
	workload func(*live) []*blocker

	previewReads func(check.Input, *check.Reads)
	preview      func(Change) []report.Finding
	// dependsOnStrategy is true if preview --compare must ask again for each strategy.
	dependsOnStrategy bool
}

// causes are in order of precedence: a container that cannot start explains one that crashes without it.
// readinessCause and waitingCause take any pod that is left, so a new cause of a pod goes before them.
func causes() []cause {
	return []cause{
		nodeCause(), admissionCause(), pullCause(), configCause(), crashCause(), schedulingCause(), volumeCause(),
		sandboxCause(), readinessCause(), waitingCause(), evictionCause(), stuckPodCause(), alteredTemplateCause(),
		degradedCause(),
	}
}

// live is the input of the live halves.
type live struct {
	check.Input
	causes []cause
	plan   *report.Plan
	memory *revisionMemory
	// newPods and oldPods leave out those that are terminating.
	newPods, oldPods []*workload.Pod
	// startup is the median time that Ready pods took to start, if startupKnown.
	startup      time.Duration
	startupKnown bool
	// deadline is zero if there is none.
	deadline time.Time
	// stalled is true if the rollout has come no further for the length of the deadline, with no reason to wait.
	stalled bool

	// These are worked out once, for the first pod that needs them.
	room     *roomVerdict
	downNode *string
	siblings func() siblings
}

func newLive(in check.Input, plan *report.Plan, memory *Memory) *live {
	w := in.Workload
	l := &live{
		Input: in, causes: causes(), plan: plan, memory: memory.of(w), newPods: w.Active(true), oldPods: w.Active(false),
	}
	l.siblings = sync.OnceValue(func() siblings { return findSiblings(l) })
	return l
}

// Diagnosis is what Live finds.
type Diagnosis struct {
	Findings []report.Finding
	// Deadline is when the progress deadline falls, or zero.
	Deadline time.Time
	// Degraded is true if the revision had completed, and now has a blocker that is not the release's.
	Degraded bool
	Progress
}

// Reads asks for what Live needs, as far as can be told yet.
func Reads(in check.Input, reads *check.Reads) {
	w := in.Workload
	progressReads(in, reads)
	if needsEvents(in) {
		reads.List(eventsFor(in, reads))
	}
	if w.Complete && !slices.ContainsFunc(w.Pods, func(pod *workload.Pod) bool { return recentlyCrashed(in, pod) }) {
		return
	}
	siblingReads(in, reads)
	for _, c := range causes() {
		if c.reads != nil {
			c.reads(in, reads)
		}
	}
}

// EarlyReads asks for the events a round before Reads would, if the status alone shows that pods are new.
func EarlyReads(in check.Input, reads *check.Reads) {
	w := in.Workload
	if !w.Complete || in.Clock.Now.Sub(snapshot.Latest(w.CompletedAt, w.Since)) < crashForgiven {
		reads.List(eventsFor(in, reads))
	}
}

// NamespaceReads asks for what some workload of a namespace nearly always needs. In a quiet one, both lists are short.
func NamespaceReads(reads *check.Reads, namespace string) {
	reads.Add(eventsRequest(namespace), snapshot.Quotas.All(namespace))
}

func needsEvents(in check.Input) bool {
	mayHaveEvents := func(pod *workload.Pod) bool { return !pod.Ready || recentlyStarted(in, pod) }
	return !in.Workload.Complete || slices.ContainsFunc(in.Workload.Active(true), mayHaveEvents)
}

// Live diagnoses a workload as it is.
func Live(in check.Input, plan *report.Plan, memory *Memory) Diagnosis {
	w := in.Workload
	l := newLive(in, plan, memory)
	l.startup, l.startupKnown = usualStartup(l)
	defer l.memory.forgetEnded(l.Clock.Now)

	d := Diagnosis{Progress: trackProgress(l)}
	if !w.Status.Observed {
		return d
	}
	l.deadline = progressDeadline(l)
	l.stalled = d.Stalled && !waitsForPerson(l) && !justStarted(l)
	d.Deadline = l.deadline
	for _, group := range groupByCause(findBlockers(l)) {
		d.Findings = append(d.Findings, grade(l, group, d.Completion))
	}
	d.Findings = append(d.Findings, deadlineFindings(l, d)...)
	hadCompleted := !completedAt(l, l.Clock.Now).IsZero()
	d.Degraded = hadCompleted && len(d.Findings) > 0 && originOfAll(d.Findings) != report.OriginRelease
	d.Findings = append(d.Findings, pastCrashes(l)...)
	return d
}

func findBlockers(l *live) (blockers []*blocker) {
	waiting, explained := 0, 0
	for _, pod := range l.newPods {
		b := diagnosePod(l, pod)
		if b != nil {
			blockers = append(blockers, b)
		}
		if !pod.Available {
			waiting++
		}
		if !pod.Available && b != nil {
			explained++
		}
	}
	refused := 0
	for _, c := range l.causes {
		if c.workload == nil || l.Workload.Complete {
			continue
		}
		for _, b := range c.workload(l) {
			blockers = append(blockers, b)
			refused += b.podsNotCreated
		}
	}
	if waiting+refused > 0 && needsEvents(l.Input) {
		l.Unknown.Check("events", l.Snapshot.Err(eventsRequest(l.Workload.Namespace)))
	}

	isMinority := explained == waiting && 2*(waiting+refused) < len(l.newPods)+refused
	for _, b := range blockers {
		// A pod that crashes, or is tied to its node, gets no chance on another.
		mayMove := b.code != report.CrashLoop && !workload.TiesPodsToNodes(l.Workload)
		if isMinority && mayMove && (b.podsNotCreated > 0 || b.pod != nil && b.pod.New && !b.pod.Ready) {
			b.excuse = cmp.Or(b.excuse, "most new pods are available")
		}
	}
	return blockers
}

// diagnosePod returns the first thing that is wrong with a pod, or nil.
func diagnosePod(l *live, pod *workload.Pod) *blocker {
	for _, c := range l.causes {
		look := c.pod
		if pod.Ready {
			look = c.readyPod
		}
		if look == nil {
			continue
		}
		if b := look(l, pod); b != nil {
			b.pod = pod
			b.command = cmp.Or(b.command, l.Kubectl("describe", pod.Ref()))
			return b
		}
	}
	return nil
}

// inContainers turns a look at one container into a look at all of a pod's.
func inContainers(look func(*live, *workload.Pod, corev1.ContainerStatus) *blocker) func(*live, *workload.Pod) *blocker {
	return func(l *live, pod *workload.Pod) *blocker {
		for _, status := range snapshot.ContainerStatuses(pod.Pod) {
			if b := look(l, pod, status); b != nil {
				return b
			}
		}
		return nil
	}
}
