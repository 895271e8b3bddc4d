package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"rollplan/pkg/check"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/words"
	"rollplan/pkg/workload"
)

func waitsForPerson(l *live) bool {
	return l.Workload.Status.Paused && !l.Canary || l.Workload.Strategy.Type == report.OnDelete && l.plan.Done == nil
}

// progressDeadline is when the deadline falls, or zero. Where the controller does not keep it, the pods show progress.
func progressDeadline(l *live) time.Time {
	w := l.Workload
	length, progress := seconds(w.Strategy.ProgressDeadlineSeconds), w.Deadline.Progress
	switch {
	case length == 0 || w.Complete || waitsForPerson(l):
		return time.Time{}
	case w.Failure != nil, w.Deadline.Suspended && !w.Deadline.Passed:
		return time.Time{}
	case w.Deadline.Passed:
		// The condition was last written when the deadline passed.
		progress = progress.Add(-length)
	case !w.Deadline.Kept || w.Status.Paused:
		progress = snapshot.Latest(progress, lastProgressOfPods(l))
	}
	if progress.IsZero() {
		return progress
	}
	deadline := l.After(progress, length)
	// A container that first starts around the deadline, or after it, is judged for itself.
	end := deadline
	for _, pod := range l.newPods {
		container, isUnready := unreadyContainer(pod)
		if start := probedSince(l, pod); isUnready && start.After(deadline.Add(-l.Patience)) && !recentlyCrashed(l.Input, pod) {
			end = snapshot.Latest(end, l.After(start, l.slowStart(container)))
		}
		// The controller has yet to count a pod that became Ready after the deadline.
		if pod.Ready && pod.ReadyChanged().After(deadline) && !recentlyCrashed(l.Input, pod) {
			end = snapshot.Latest(end, l.After(availableAt(l, pod), l.Patience))
		}
	}
	return end.UTC()
}

func lastProgressOfPods(l *live) time.Time {
	w, refusal := l.Workload, latestRefusal(l.Input)
	last := snapshot.Latest(w.Since, snapshot.SpecWritten(w.Object, false), refusal.Since)
	if w.PodsErr != nil {
		last = snapshot.Latest(last, snapshot.Written(w.Object))
	}
	for _, pod := range w.Pods {
		last = snapshot.Latest(last, snapshot.DeletedAt(pod))
		if pod.New {
			last = snapshot.Latest(last, pod.CreationTimestamp.Time, pod.ReadyChanged())
		}
		// Only a Deployment's minReadySeconds has to be shorter than the deadline.
		if pod.New && pod.Ready {
			last = snapshot.Latest(last, availableAt(l, pod))
		}
	}
	// A status that lags its pods, or a pod that has just vanished, leaves no time on record.
	if len(awaitedPods(l)) == 0 && len(w.BlockingPods) == 0 && refusal.Message == "" {
		last = snapshot.Latest(last, snapshot.Written(w.Object), l.firstSeen(report.DeadlineExceeded))
	}
	return last
}

func awaitedPods(l *live) (names []string) {
	for _, pod := range l.newPods {
		if !pod.Available {
			names = append(names, pod.Name)
		}
	}
	return names
}

func (l *live) deadlinePassed() bool {
	w := l.Workload
	// Where the controller keeps the deadline, its condition must say so too.
	mayPass := w.Deadline.Passed || !w.Deadline.Kept || w.Status.Paused
	return mayPass && !l.deadline.IsZero() && l.Clock.Reached(l.deadline)
}

// deadlineFindings gives the finding for a deadline that has passed. Its origin is that of the blockers beside it.
func deadlineFindings(l *live, d Diagnosis) []report.Finding {
	w := l.Workload
	origin := originOfAll(d.Findings)
	// A revision that has lost only pods on nodes that are down, and can spare them, has done its work.
	hadCompleted := !completedAt(l, l.Clock.Now).IsZero()
	canSpareThem := origin == report.OriginNode && hadCompleted && w.Status.Available >= w.PodsNeeded()
	var finding report.Finding
	switch {
	case d.Completion != nil && l.Gating, w.Complete, canSpareThem:
		return nil
	case l.deadlinePassed():
		finding = deadlineFinding(l, len(d.Findings) > 0)
	case l.stalled:
		finding = StalledFinding(w, "", origin)
	default:
		return nil
	}
	completed := completedAt(l, l.Clock.Now)
	if len(d.Findings) == 0 && !completed.IsZero() && l.Clock.Now.Sub(completed) > 2*lateFailure {
		origin = report.OriginOutside
	}
	finding.Origin = origin
	finding.UndoCannotHelp = report.UndoCannotHelp(d.Findings)
	return []report.Finding{finding}
}

// justStarted is true while a container that has never crashed is within its slow start.
func justStarted(l *live) bool {
	return slices.ContainsFunc(l.newPods, func(pod *workload.Pod) bool {
		container, isUnready := unreadyContainer(pod)
		return isUnready && !hasBeenReady(pod) && !recentlyCrashed(l.Input, pod) &&
			!l.Clock.Reached(l.After(probedSince(l, pod), l.slowStart(container)))
	})
}

func deadlineFinding(l *live, explained bool) report.Finding {
	w := l.Workload
	f := report.Finding{
		Code: report.DeadlineExceeded, Severity: report.Error, Blocker: true, Since: l.deadline,
		Message: "no progress within the deadline of " + words.Seconds(w.Strategy.ProgressDeadlineSeconds),
		Fix:     "Look at its pods and events.", Command: l.Kubectl("describe", w.Ref()),
	}
	switch awaited := awaitedPods(l); {
	case explained:
		f.Fix, f.Command = "Fix the error above.", ""
	case len(awaited) > 0:
		f.Message += fmt.Sprintf(": %s %s not available",
			words.Count(len(awaited), "new pod"), words.Choose(len(awaited), "is", "are"))
		f.Objects = check.Refs("pod", awaited)
	case len(w.BlockingPods) > 0:
		f.Message += ": it waits for " + w.BlockingPods[0].Pod.Name + " to go"
		f.Objects = []string{w.BlockingPods[0].Pod.Ref()}
	}
	if f.Objects != nil {
		f.Command = l.Kubectl("describe", f.Objects[0])
	}
	return f
}

// StalledFinding is for a deadline that passed while we watched, although the controller's has not.
func StalledFinding(w *workload.Workload, detail string, origin report.Origin) report.Finding {
	message := "no lasting progress within the deadline of " + words.Seconds(w.Strategy.ProgressDeadlineSeconds)
	return report.Finding{
		Code: report.DeadlineExceeded, Severity: report.Error, Blocker: true, Origin: origin,
		Message: strings.TrimSuffix(message+": "+detail, ": "), Fix: "Look at its pods and events.",
	}
}
