package diagnose

import (
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/wording"
	"rollplan/pkg/workload"
)

// waitingCause says what a pod waits for that shows no error, but has not moved for the slow-start limit.
func waitingCause() cause { return cause{pod: liveWaiting} }

func liveWaiting(l *live, pod *workload.Pod) *blocker {
	if pod.Spec.NodeName == "" {
		return nil
	}
	b := &blocker{
		code: report.PodWaiting, one: "is still starting", many: "are still starting", wait: untilDeadline,
		since: snapshot.Latest(onNodeSince(pod), probedSince(l, pod)), fix: "Read the pod's events.",
	}
	quiet := l.slowStart()
	at := slices.IndexFunc(pod.Status.InitContainerStatuses, func(s corev1.ContainerStatus) bool {
		_, runsOnce := containerOf(pod, s.Name)
		return runsOnce && s.State.Running != nil
	})
	switch pulling := l.lastEvent(pod, hasReason("Pulling")); {
	case at >= 0:
		name := pod.Status.InitContainerStatuses[at].Name
		b.detail, b.fix = "init container "+name+" has not finished", "Read its log."
		b.container = &report.Container{Pod: pod.Name, Name: name}
		b.command = l.Kubectl("logs", pod.Name, "-c", name)
		// Nothing is due before patience, but the Jobs are read from then on.
		l.Clock.Reached(pod.CreationTimestamp.Add(l.Patience))
		explainBySiblings(l, b, pod)
		if job, isCause := failedJob(l, pod); isCause {
			b.wait, quiet = l.Patience, 0
			b.excuseEnded = workload.JobCondition(job, batchv1.JobFailed).LastTransitionTime.Time
		}
	case len(pod.Status.ContainerStatuses) == 0:
		b.detail, b.fix = "the kubelet of node "+pod.Spec.NodeName+" has not reported on it", "Check that kubelet."
	case pulling != nil && wording.PullOf.In(pulling.Message):
		b.detail = "the node is pulling " + wording.PullOf.Find(pulling.Message)[0]
	case beforeContainers(pod):
		b.detail = "the volumes or the sandbox are not set up yet"
	default:
		b.detail = "a container has not started yet, as while an image is pulled or a postStart hook runs"
	}
	if !l.Clock.Reached(l.After(b.since, quiet)) {
		return nil
	}
	b.group = strings.ReplaceAll(b.detail, pod.Spec.NodeName, "")
	return b
}
