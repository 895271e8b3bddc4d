package preview

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"rollplan/pkg/inspect"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/words"
	"rollplan/pkg/workload"
)

// longUnready is how long a pod must have been unready for us to stop expecting it back.
const longUnready = 10 * time.Minute

// checkPerson owns up to a rollout that goes on only when someone acts.
func (v *preview) checkPerson() {
	switch {
	case !v.rolls():
	case v.W.Status.Paused:
		v.doubt("progress", "nothing rolls out until someone resumes it")
	case v.hypothetical:
		if b := v.before; b != nil && !b.Complete && slices.ContainsFunc(b.Active(true), func(pod *workload.Pod) bool { return !pod.Ready }) {
			v.doubt("readiness", "the rollout under way has unready pods; for why, run "+v.Kubectl("rollplan", v.W.Ref()))
		}
	case v.W.Strategy.Type == report.OnDelete && len(v.W.Active(false)) > 0:
		v.doubt("progress", "with OnDelete, nothing rolls out until someone deletes the old pods")
	}
}

// checkLivePods looks at the pods that the controller would wait for. A walk takes every pod to become ready.
func (v *preview) checkLivePods() {
	var unready int32
	for _, pod := range v.W.Active(true) {
		if pod.Spec.NodeName != "" && !pod.Ready {
			unready++
		}
	}
	if unready > 0 && unready+v.W.Strategy.Replicas > int32(len(v.W.Active(true))) {
		v.doubt("readiness", fmt.Sprintf("this template already has %s; for why, run %s", words.Count(unready, "unready pod"), v.Kubectl("rollplan", v.W.Ref())))
	}
	for _, hold := range v.W.Holds {
		if hold.Reason != workload.HeldTerminating && !hold.Pod.New {
			v.Add(v.holdFinding(hold))
			return
		}
	}
}

func (v *preview) holdFinding(hold workload.Hold) report.Finding {
	pod := hold.Pod
	finding := report.Finding{
		Code: report.StuckPod, Severity: report.Error, Blocker: true, Objects: []string{pod.Ref()},
		Message: fmt.Sprintf("the controller would wait for old pod %s, which is not ready, before it replaces any", pod.Name),
		Fix:     "Delete that pod after applying.", Command: v.Kubectl("delete", pod.Ref(), "--wait=false"),
	}
	switch hold.Reason {
	case workload.HeldForGood:
		finding.Fix, finding.Command = inspect.HeldForGoodFix, ""
	case workload.HeldUnreachable:
		finding.Message = fmt.Sprintf("the controller would wait for %s, whose node %s is down", pod.Name, pod.Spec.NodeName)
		finding.Fix, finding.Command = "Repair or delete that node.", ""
	}
	homeless := pod.Condition(corev1.PodScheduled).Reason == corev1.PodReasonUnschedulable && v.Cluster.Growth().Sign() == ""
	if since := snapshot.Latest(pod.CreationTimestamp.Time, pod.ReadyChanged()); !homeless && v.Snapshot.Now.Sub(since) < longUnready {
		finding.Severity, finding.Excuse, v.doubts = report.Warning, "the pod has not been unready for long", true
	}
	return finding
}
