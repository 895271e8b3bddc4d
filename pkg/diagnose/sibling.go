package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/pkg/check"
	"rollplan/pkg/podspec"
	"rollplan/pkg/redact"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/words"
	"rollplan/pkg/workload"
)

// A sibling is a Job or another rollout of the same release. A pod may crash, or fail its probe, until a
// sibling is done.

// siblings sums them up.
type siblings struct {
	// running names one that is going well, and ended is when the last one finished.
	running string
	ended   time.Time
	failed  []*batchv1.Job
	hasJob  bool
}

// siblingReads asks only once a pod is in trouble, so that a healthy rollout costs nothing more.
func siblingReads(in check.Input, reads *check.Reads) {
	w := in.Workload
	inTrouble := func(pod *workload.Pod) bool {
		isSlow := !pod.Ready && !pod.LastStart().IsZero() && in.Clock.Now.Sub(pod.CreationTimestamp.Time) >= in.Patience
		return isSlow || recentlyCrashed(in, pod)
	}
	if !slices.ContainsFunc(w.Active(true), inTrouble) {
		return
	}
	reads.List(snapshot.Jobs.All(w.Namespace))
	for _, kind := range workload.Kinds {
		reads.List(kind.All(w.Namespace))
	}
	for _, other := range siblingWorkloads(in) {
		if !other.listed {
			reads.Add(other.Kind.Requests(other.Object))
		}
	}
}

// isOfRelease reports whether an object is in the input, or began at about the same time as the revision.
func isOfRelease(in check.Input, kind string, object metav1.Object, began time.Time) bool {
	return isInInput(in, kind, object) || began.Sub(in.Workload.Since).Abs() <= check.ReleaseWindow
}

func isInInput(in check.Input, kind string, object metav1.Object) bool {
	return in.Release.Has(check.ObjectName{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()})
}

// neighbour is a workload of the same namespace.
type neighbour struct {
	workload.Found
	began time.Time
	// listed is true if all pods and revisions of the namespace have been read.
	listed bool
}

func neighbours(in check.Input) []*neighbour {
	type key string
	s, namespace := in.Snapshot, in.Workload.Namespace
	return in.Shared(key(namespace), func() (found []*neighbour) {
		for _, kind := range workload.Kinds {
			listed := s.Has(snapshot.Pods.All(namespace)) && s.Has(kind.Revisions.All(namespace))
			for _, object := range s.In(kind.Resource, namespace) {
				began := snapshot.Latest(object.GetCreationTimestamp().Time, snapshot.SpecWritten(object, true))
				found = append(found, &neighbour{workload.Found{Kind: kind, Object: object}, began, listed})
			}
		}
		return found
	})
}

func siblingWorkloads(in check.Input) []*neighbour {
	return slices.DeleteFunc(slices.Clone(neighbours(in)), func(n *neighbour) bool {
		return n.Object.GetUID() == in.Workload.Object.GetUID() || !isOfRelease(in, n.Kind.Kind, n.Object, n.began)
	})
}

func findSiblings(l *live) (s siblings) {
	w := l.Workload
	if !l.Snapshot.Local && l.Snapshot.Tried(snapshot.Jobs.All(w.Namespace)) {
		l.Known(snapshot.Jobs.All(w.Namespace))
	}
	for _, job := range snapshot.Jobs.In(l.Snapshot, w.Namespace) {
		if owner := metav1.GetControllerOf(job); owner != nil && owner.Kind == "CronJob" || workload.IsSkipped(job) {
			continue
		}
		isSibling := isOfRelease(l.Input, snapshot.Jobs.Kind, job, job.CreationTimestamp.Time)
		s.hasJob = s.hasJob || isSibling && job.CreationTimestamp.After(w.Since.Add(-check.ReleaseWindow))
		switch failure := workload.JobCondition(job, batchv1.JobFailed); {
		case !isSibling && !namesJob(&w.Template.Spec, job):
		case failure != nil && w.Since.Sub(failure.LastTransitionTime.Time) > lateFailure:
			// It is left over from an earlier release, and its name may be any word.
		case failure != nil:
			s.failed = append(s.failed, job)
		case job.Status.CompletionTime != nil:
			s.ended = snapshot.Latest(s.ended, job.Status.CompletionTime.Time)
		case jobGoesWell(l, job):
			s.running = "job/" + job.Name
		}
	}
	type key struct {
		*neighbour
		patience time.Duration
	}
	for _, n := range siblingWorkloads(l.Input) {
		one := l.Shared(key{n, l.Patience}, func() siblings { return judgeSibling(l, n.Found) })
		s.running = cmp.Or(s.running, one.running)
		s.ended = snapshot.Latest(s.ended, one.ended)
	}
	return s
}

// judgeSibling sums up one rollout. Of the workload that asks, only its patience counts.
func judgeSibling(l *live, found workload.Found) (s siblings) {
	keepsCrashing := func(pod *workload.Pod) bool { return crashedRepeatedly(l.Input, pod) }
	switch other, err := found.Workload(l.Snapshot); {
	case err != nil, slices.ContainsFunc(other.Active(true), keepsCrashing):
	case other.Complete:
		for _, pod := range other.Pods {
			s.ended = snapshot.Latest(s.ended, pod.ReadySince())
		}
	case rolloutGoesWell(l, other):
		s.running = other.Ref()
	}
	return s
}

// jobGoesWell is false for a Job that is suspended, keeps failing, or gets no pod to run.
func jobGoesWell(l *live, job *batchv1.Job) bool {
	if workload.JobCondition(job, batchv1.JobSuspended) != nil || job.Status.Failed >= crashRestarts {
		return false
	}
	hasRunningPod := job.Status.Ready == nil || *job.Status.Ready > 0 || job.Status.Succeeded > 0
	// A pod that has just ended is no longer counted as ready, and not yet as succeeded.
	quietUntil := snapshot.Latest(job.CreationTimestamp.Add(operatorWait(l.Input)), snapshot.Written(job).Add(retrySlack))
	return hasRunningPod || !l.Clock.Reached(quietUntil)
}

// rolloutGoesWell is true while no new pod crashes, cannot start, or has taken longer than a slow start.
func rolloutGoesWell(l *live, other *workload.Workload) bool {
	moved := snapshot.Latest(other.Since, other.Object.GetCreationTimestamp().Time)
	for _, pod := range other.Active(true) {
		moved = snapshot.Latest(moved, pod.CreationTimestamp.Time, pod.ReadySince())
		if !pod.Ready && (recentlyCrashed(l.Input, pod) || cannotStart(pod)) {
			return false
		}
	}
	allowed := max(operatorWait(l.Input), podspec.ProbeAllowance(&other.Template.Spec))
	return !other.Status.Paused && other.Failure == nil && !l.Clock.Reached(l.After(moved, allowed))
}

func cannotStart(pod *workload.Pod) bool {
	return slices.ContainsFunc(snapshot.ContainerStatuses(pod.Pod), func(status corev1.ContainerStatus) bool {
		reason, _ := waitingState(status)
		return reason != "" && reason != "ContainerCreating" && reason != "PodInitializing"
	})
}

// namesJob reports whether a pod's commands or variables hold a Job's name as a word, as to wait for it.
func namesJob(spec *corev1.PodSpec, job *batchv1.Job) bool {
	for _, c := range podspec.Containers(spec) {
		texts := slices.Concat(c.Command, c.Args)
		for _, env := range c.Env {
			texts = append(texts, env.Value)
		}
		if slices.Contains(redact.Words(strings.Join(texts, " ")), job.Name) {
			return true
		}
	}
	return false
}

// failedJob returns a failed Job of the release, or nil. It is the cause if it is in the input, or the pod names it.
func failedJob(l *live, pod *workload.Pod) (job *batchv1.Job, isCause bool) {
	for _, job = range l.siblings().failed {
		if isInInput(l.Input, snapshot.Jobs.Kind, job) || namesJob(&pod.Spec, job) {
			return job, true
		}
	}
	return job, false
}

// explainBySiblings mentions a failed Job in a blocker, and has it wait for a sibling that is going well.
// It returns when the last sibling ended, after which the pod has one more try.
func explainBySiblings(l *live, b *blocker, pod *workload.Pod) (ended time.Time) {
	if job, isCause := failedJob(l, pod); job != nil {
		b.detail += fmt.Sprintf("; job/%s has failed (%s)", job.Name, workload.JobCondition(job, batchv1.JobFailed).Reason)
		if isCause {
			b.objects = append(b.objects, "job/"+job.Name)
			b.fix, b.command = "Find out why the Job failed.", l.Kubectl("logs", "job/"+job.Name)
			return time.Time{}
		}
	}
	if withheld := workload.WithheldPods(l.Workload); withheld > 0 {
		b.fix += fmt.Sprintf(" The controller does not create %s until this one is Ready."+
			" If it needs its peers, use podManagementPolicy: Parallel.",
			words.Count(withheld, "other pod"))
	}
	isOutage := l.Workload.Number > 1 && l.Workload.Status.Ready == 0
	if isOutage && l.Clock.Reached(l.After(b.since, l.slowStart())) {
		return time.Time{}
	}
	if running := l.siblings().running; running != "" {
		b.awaits = "it may be waiting for " + running
	}
	return l.siblings().ended
}
