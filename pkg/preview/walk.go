package preview

import (
	"fmt"
	"slices"

	"rollplan/pkg/fit"
	"rollplan/pkg/report"
	"rollplan/pkg/words"
	"rollplan/pkg/workload"
)

func (v *preview) room(w *workload.Workload) *fit.Room {
	rollout := w.Replacing(v.Cluster, v.Pod)
	rollout.Refused = fit.ParseQuotaRefusal(v.PodRefusal)
	return v.Cluster.Room(rollout)
}

// walk plays the steps against quotas and nodes.
func (v *preview) walk() {
	room := v.room(v.W)
	nodesKnown, quotasKnown := v.Note("node capacity", room.NodesGap), v.Note("resourcequotas", room.QuotaGap)
	v.doubts = v.doubts || !nodesKnown || !quotasKnown || v.W.PodsGap != nil
	if !v.Note("pods", v.W.PodsGap) {
		return
	}
	if rule := fit.Unmodelled(v.Pod); rule != "" {
		v.doubt("scheduling", "rollplan does not model "+rule)
	}
	walk := room.Walk(v.W.Limits())
	switch {
	case walk.Outcome != report.Finishes:
		v.Add(v.shortageFinding(room, walk))
	case walk.Slowed != nil:
		v.Add(report.Finding{
			Code: shortageCode(walk.Slowed), Severity: report.Warning, Objects: shortageObjects(walk.Slowed),
			Message: fmt.Sprintf("it finishes, but more slowly than planned: new pod %d must wait for old ones to go: %s", walk.Slowed.Placed+1, walk.Slowed),
			Fix:     "Make room, or lower maxSurge.",
		})
	}
	v.checkSingleNodeClaims(room)
}

func shortageCode(shortage *fit.Shortage) report.Code {
	if shortage.Quota != nil {
		return report.Quota
	}
	return report.Unschedulable
}

func shortageObjects(shortage *fit.Shortage) []string {
	if shortage.Quota != nil {
		return []string{"resourcequota/" + shortage.Quota.Quota}
	}
	return nil
}

func (v *preview) shortageFinding(room *fit.Room, walk fit.Walk) report.Finding {
	shortage, alone := walk.Shortage, room.WithoutOld()
	finding := report.Finding{Severity: report.Error, Blocker: true}
	if alone.Outcome == report.Finishes {
		finding.Code = report.Deadlock
		finding.Message = fmt.Sprintf("new pod %d needs what old pods hold: %s; %s", shortage.Placed+1, shortage, v.WhyNoneGo())
		finding.Fix, _ = v.Remedy(room.Remedy())
		finding.Fix += v.SpreadAdvice(v.Pod)
	} else {
		shortage = alone.Shortage
		finding.Code, finding.Fix = shortageCode(shortage), "Make room, or lower the pods' requests or number."
		finding.Message = fmt.Sprintf("there is room for only %d of %s: %s", shortage.Placed, words.Count(v.W.Strategy.Replicas, "new pod"), shortage)
	}
	finding.Objects = shortageObjects(shortage)
	if finding.Excuse = v.excuse(room, walk.Outcome, shortage); finding.Excuse != "" {
		finding.Severity = report.Warning
		v.doubt("scheduling", finding.Excuse)
	}
	return finding
}

// excuse says why a shortage is not certain, or returns "".
func (v *preview) excuse(room *fit.Room, outcome report.Outcome, shortage *fit.Shortage) string {
	switch {
	case outcome == report.OutcomeUnknown:
		return "it depends on which pods go first, and where the scheduler puts new ones"
	case shortage.Quota != nil:
		return ""
	case fit.OtherScheduler(v.Pod) != "":
		return "scheduler " + fit.OtherScheduler(v.Pod) + " has rules of its own"
	case room.Preempts:
		return "the pods may preempt others of lower priority"
	case !v.W.PerNode && v.Cluster.Autoscaler() != "":
		return "an autoscaler may add nodes (" + v.Cluster.Autoscaler() + ")"
	}
	return ""
}

// checkSingleNodeClaims looks at a ReadWriteOnce volume that two pods need at
// once. The scheduler ignores that, so it works only if they happen to share a node.
func (v *preview) checkSingleNodeClaims(room *fit.Room) {
	w := v.W
	claims := v.Cluster.SingleNodeClaims(v.Pod)
	if len(claims) == 0 || room.NodesGap == nil && v.Cluster.Eligible(v.Pod).Len() <= 1 && len(w.Pods) == 0 {
		return
	}
	claim := claims[0].Name
	at := slices.IndexFunc(w.Active(false), func(pod *workload.Pod) bool {
		return pod.Spec.NodeName != "" && slices.Contains(fit.ClaimNames(&pod.Spec), claim)
	})
	if overlaps := at >= 0 && w.Strategy.MaxUnavailable == 0; !overlaps && w.Strategy.Replicas == 1 {
		return
	}
	finding := report.Finding{
		Code: report.VolumeMount, Severity: report.Warning, Blocker: true, Objects: []string{"persistentvolumeclaim/" + claim},
		Message: fmt.Sprintf("all pods must share a node, as claim %s is ReadWriteOnce", claim),
		Fix:     "Use one replica with the Recreate strategy, or a ReadWriteMany volume.",
		Excuse:  "the scheduler may put them on one node",
	}
	if at >= 0 {
		holder := w.Active(false)[at]
		if room.NodesGap == nil && slices.Equal(v.Cluster.Names(v.Cluster.Eligible(v.Pod)), []string{holder.Spec.NodeName}) {
			return
		}
		if w.Strategy.Replicas == 1 {
			finding.Code = report.Deadlock
			finding.Message = fmt.Sprintf("%s holds ReadWriteOnce claim %s, which a new pod on another node waits for; %s", holder.Name, claim, v.WhyNoneGo())
			finding.Fix, _ = v.Remedy(1)
			rollout := w.Replacing(v.Cluster, v.Pod)
			rollout.Seats = []fit.Seat{{Node: holder.Spec.NodeName}}
			if v.Cluster.Room(rollout).Walk(w.Limits()).Outcome == report.Blocked {
				finding.Severity, finding.Excuse = report.Error, ""
			}
		}
	}
	if finding.Severity != report.Error {
		v.doubt("scheduling", "it depends on where the scheduler puts the pods")
	}
	v.Add(finding)
}
