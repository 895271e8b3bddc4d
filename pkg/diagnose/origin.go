package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"rollplan/pkg/check"
	"rollplan/pkg/podspec"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/words"
	"rollplan/pkg/workload"
)

// lateFailure is how long a revision must have been complete for a failure not to count against its release.
const lateFailure = 10 * time.Minute

// blame says whose fault a blocker is.
type blame struct {
	origin         report.Origin
	undoCannotHelp bool
	// evidence and objects are added to the finding's, and fix replaces its own.
	evidence, fix string
	objects       []string
}

// whoseFault gives the first origin that has evidence. In doubt it is the release.
func whoseFault(l *live, b *blocker, pods []*workload.Pod, since time.Time) blame {
	own := blame{origin: b.origin, undoCannotHelp: b.undoCannotHelp || b.origin == report.OriginNode}
	if b.origin == report.OriginNode {
		return own
	}
	candidates := []blame{
		blameNode(l, pods), blameConfig(l, b, pods, since), own, blameWhatStopsBoth(l, b), blameOldPods(l, b, pods),
	}
	for _, found := range candidates {
		if found.origin != "" {
			return found
		}
	}
	if completed := completedAt(l, since); !completed.IsZero() && since.Sub(completed) >= lateFailure {
		ranWell := words.Duration(since.Sub(completed))
		return blame{origin: report.OriginOutside, evidence: "this revision ran well for " + ranWell + " first"}
	}
	return blame{origin: report.OriginRelease}
}

// originOfAll is the release if any blocker is its fault, or if there is none.
func originOfAll(findings []report.Finding) report.Origin {
	blamesRelease := func(f report.Finding) bool { return f.Origin == report.OriginRelease }
	if len(findings) == 0 || slices.ContainsFunc(findings, blamesRelease) {
		return report.OriginRelease
	}
	return findings[0].Origin
}

// completedAt is when the revision was complete, or zero if it had not been by some time.
// Where the kind does not record that, it is when the last pod that came up was made, with no old one left.
func completedAt(l *live, by time.Time) (completed time.Time) {
	w := l.Workload
	if recorded := cmp.Or(w.CompletedAt, l.memory.completedAt); !recorded.IsZero() || workload.RecordsCompletion(w) {
		return recorded
	}
	isOld := func(blocking workload.BlockingPod) bool { return !blocking.Pod.New }
	if w.HasPodsToReplace() || slices.ContainsFunc(w.BlockingPods, isOld) {
		return time.Time{}
	}
	if w.Current != nil && w.Current.RolledOut && by.Sub(w.Since) >= lateFailure {
		completed = w.Since
	}
	for _, pod := range l.newPods {
		if pod.CreationTimestamp.Time.Before(by) && hasBeenReady(pod) {
			completed = snapshot.Latest(completed, pod.CreationTimestamp.Time)
		}
	}
	return completed
}

// surelyCompleted goes only by records. A StatefulSet's status names its first revision as rolled out from the start.
func surelyCompleted(l *live) bool {
	w := l.Workload
	namedInStatus := w.Current != nil && w.Current.RolledOut && w.Number > 1
	return !w.CompletedAt.IsZero() || !l.memory.completedAt.IsZero() || namedInStatus
}

// lastSpecThatRan is that of this revision if it has completed, and else that of the last one that served. It
// may be nil.
func lastSpecThatRan(l *live) *corev1.PodSpec {
	if surelyCompleted(l) {
		return &l.Workload.Template.Spec
	}
	if ran := workload.EarlierThatRan(l.Workload); len(ran) > 0 {
		return &ran[0].Stored.Spec
	}
	return nil
}

// blameWhatStopsBoth is for a cause that would stop the revision before too, or a first one that has run.
func blameWhatStopsBoth(l *live, b *blocker) blame {
	spec, evidence := lastSpecThatRan(l), "this revision has run before"
	if earlier := workload.EarlierThatRan(l.Workload); len(earlier) > 0 {
		spec, evidence = &earlier[0].Stored.Spec, "the revision before could not start either"
	}
	if spec == nil || b.wouldStop == nil || !b.wouldStop(spec) {
		return blame{}
	}
	found := blame{origin: report.OriginOutside, undoCannotHelp: true, evidence: evidence}
	if b.code == report.ContainerConfig || b.code == report.VolumeMount {
		found.origin = report.OriginConfig
	}
	_, written := lastWrittenConfig(l)
	if found.origin == report.OriginConfig && !surelyCompleted(l) && cameWithRelease(l, written) {
		found.origin = report.OriginRelease
	}
	return found
}

func cameWithRelease(l *live, written time.Time) bool {
	return written.After(l.Workload.Since.Add(-check.ReleaseWindow))
}

// hasBeenReady looks for a change of the Ready condition since the kubelet first wrote it.
func hasBeenReady(pod *workload.Pod) bool {
	return pod.Ready || pod.Spec.NodeName != "" && pod.ReadyChanged().After(onNodeSince(pod).Add(time.Second))
}

// blameNode blames nodes that are down, or that have just come back, if all the pods are on such nodes.
func blameNode(l *live, pods []*workload.Pod) blame {
	var found blame
	for _, pod := range pods {
		name := pod.Spec.NodeName
		why := describeNodeReturn(l, pod)
		if fault := l.NodeFault(name); fault != nil {
			why = fault.Why
		}
		if why == "" {
			return blame{}
		}
		found = blame{
			origin: report.OriginNode, undoCannotHelp: true,
			evidence: "node " + name + " " + why, objects: []string{"node/" + name},
		}
	}
	return found
}

// blameConfig looks for a ConfigMap or Secret that was written after the revision completed,
// where the pods that have started since fail, and one from before is still Ready.
func blameConfig(l *live, b *blocker, pods []*workload.Pod, since time.Time) blame {
	completed := completedAt(l, since)
	readsConfig := []report.Code{report.CrashLoop, report.ReadinessFailing, report.ContainerConfig, report.VolumeMount}
	if completed.IsZero() || len(pods) == 0 || !slices.Contains(readsConfig, b.code) {
		return blame{}
	}
	name, written := lastWrittenConfig(l)
	startedBefore := func(pod *workload.Pod) bool { return lastTry(pod).Before(written) }
	isReadyFromBefore := func(pod *workload.Pod) bool { return pod.Ready && startedBefore(pod) }
	onlyLaterPodsFail := !slices.ContainsFunc(pods, startedBefore) && slices.ContainsFunc(l.newPods, isReadyFromBefore)
	if !written.After(completed) || !onlyLaterPodsFail {
		return blame{}
	}
	return blame{
		origin: report.OriginConfig, undoCannotHelp: true, objects: []string{name},
		evidence: fmt.Sprintf("%s was written %s ago, and only pods that started since then fail",
			name, words.Duration(l.Clock.Now.Sub(written))),
		fix: "Check that change to " + name + ". Do not restart the pods that are still Ready.",
	}
}

// lastTry is when a container of the pod last started, or else when the pod was made.
func lastTry(pod *workload.Pod) time.Time {
	last := snapshot.Latest(pod.CreationTimestamp.Time, pod.LastStart())
	for _, status := range snapshot.ContainerStatuses(pod.Pod) {
		if exit := lastExit(status); exit != nil {
			last = snapshot.Latest(last, exit.StartedAt.Time)
		}
	}
	return last
}

// lastWrittenConfig finds the ConfigMap or Secret of the pods that was written last.
func lastWrittenConfig(l *live) (name string, written time.Time) {
	w := l.Workload
	for _, reference := range podspec.References(&w.Template.Spec) {
		isConfig := reference.Resource == snapshot.ConfigMaps.Resource || reference.Resource == snapshot.Secrets.Resource
		object := l.Snapshot.Get(reference.Resource, w.Namespace, reference.Name)
		if isConfig && object != nil && snapshot.Written(object).After(written) {
			name, written = reference.String(), snapshot.Written(object)
		}
	}
	return name, written
}

// blameOldPods uses the old pods as a control group: what breaks all of them too is not the release's doing.
func blameOldPods(l *live, b *blocker, pods []*workload.Pod) blame {
	failed := oldPodsFailedAt(l, b.code)
	if failed.IsZero() || len(pods) == 0 {
		return blame{}
	}
	// Until the new code can have served, it cannot have broken anything.
	firstStart := onNodeSince(slices.MinFunc(l.newPods, func(a, b *workload.Pod) int {
		return onNodeSince(a).Compare(onNodeSince(b))
	}))
	found := blame{origin: report.OriginOutside, undoCannotHelp: true}
	found.fix = "Check what both revisions depend on. " + b.fix
	switch _, written := lastWrittenConfig(l); {
	case failed.Before(l.Workload.Since.Add(-check.ReleaseWindow)):
		found.evidence = "the old pods were failing before this rollout"
	case l.siblings().hasJob || cameWithRelease(l, written):
		found.origin = report.OriginRelease
		found.fix = "Check the Job or the configuration that came with this release. " + b.fix
		found.evidence = "the old pods fail too"
	case !failed.After(firstStart.Add(l.startup)):
		found.evidence = "the old pods fail too, and did before a new one could serve"
	case l.memory.furthest.ready > 0 || slices.ContainsFunc(l.newPods, hasBeenReady):
		found.evidence = "old and new pods failed together, though the release may still be the cause"
	default:
		found.origin, found.fix = report.OriginRelease, ""
		found.evidence = "the old pods have failed since"
	}
	return found
}

// oldPodsFailedAt is when the old pods began to fail in the same way, or zero if any is well.
// With none left, it is what we saw while there were some.
func oldPodsFailedAt(l *live, code report.Code) time.Time {
	// A program that cannot do its work may exit, or may answer that it is not ready.
	family := func(code report.Code) report.Code {
		if code == report.ReadinessFailing {
			return report.CrashLoop
		}
		return code
	}
	if len(l.newPods) == 0 || code == report.StuckPod {
		return time.Time{}
	}
	if len(l.oldPods) == 0 {
		return l.memory.oldPodsFailed[family(code)]
	}
	var first time.Time
	for _, pod := range l.oldPods {
		podCode, since := oldPodFailure(l, pod)
		if family(podCode) != family(code) {
			first = time.Time{}
			break
		}
		first = check.Earliest(first, since)
	}
	l.memory.oldPodsFailed[family(code)] = first
	return first
}

func oldPodFailure(l *live, pod *workload.Pod) (code report.Code, since time.Time) {
	switch b := diagnosePod(l, pod); {
	case b != nil && b.code != report.ReadinessFailing && (!pod.Ready || recentlyCrashed(l.Input, pod)):
		return b.code, b.since
	case pod.Ready || pod.Status.Phase != corev1.PodRunning:
		return "", since
	}
	// A pod stays Ready until its probe has failed several times.
	var delay time.Duration
	for _, container := range pod.Spec.Containers {
		if probe := probeOf(container, readinessProbe); probe != nil {
			delay = max(delay, seconds(probe.PeriodSeconds)*time.Duration(probe.FailureThreshold))
		}
	}
	return report.ReadinessFailing, pod.ReadyChanged().Add(-delay)
}
