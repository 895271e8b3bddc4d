package preview

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"rollplan/pkg/check"
	"rollplan/pkg/diagnose"
	"rollplan/pkg/fit"
	"rollplan/pkg/report"
	"rollplan/pkg/workload"
)

// change describes the preview to package diagnose. in may have another strategy.
func (v *preview) change(in check.Input, others []diagnose.Resize) diagnose.Change {
	rollout := workload.Changing(v.asApplied(in.Workload), in.Cluster, v.Pod)
	rollout.Refused = fit.ParseQuotaRefusal(v.podRefusal)
	if v.hypothetical && v.resized() {
		rollout.Owed = 0
		rollout.Imagined = max(0, rollout.Replicas-int32(len(rollout.Old)))
		rollout.Predecessor = v.Pod.DeepCopy()
		rollout.Predecessor.Labels[in.Workload.HashLabel()] = "earlier"
	}
	return diagnose.Change{
		Input: in, Before: v.before, Documents: v.job.Documents,
		Pod: v.Pod, Admitted: v.Admitted, Refusal: withoutValues(v.podRefusal), Rollout: rollout, Others: others,
	}
}

// changesRoom reports whether the workload ends up taking more or less room than it does now.
func changesRoom(v *preview) bool {
	w := v.in.Workload
	if v.rejection != nil || v.hypothetical || w.PodsErr != nil || v.result.Change == report.ChangeNone {
		return false
	}
	pods, requests := slices.Concat(w.Active(false), w.Active(true)), fit.Requests(v.Pod)
	differs := func(pod *workload.Pod) bool { return !equality.Semantic.DeepEqual(fit.Requests(pod.Pod), requests) }
	return len(pods) != int(w.Strategy.Replicas) || slices.ContainsFunc(pods, differs)
}

// resizes lists the workloads of one input that will take or give up room for
// good. One that cannot finish does neither; one may finish thanks to another.
func resizes(all []*preview) (finishing []diagnose.Resize) {
	if len(all) < 2 {
		return nil
	}
	waiting := slices.DeleteFunc(slices.Clone(all), func(v *preview) bool { return !changesRoom(v) })
	for {
		known := finishing
		waiting = slices.DeleteFunc(waiting, func(v *preview) bool {
			w, r := v.in.Workload, v.change(v.in, nil).Rollout
			if v.startsPods() && v.in.Cluster.Simulate(diagnose.After(r, known)).Walk(w.Limits()).Outcome == report.Blocked {
				return false
			}
			started := int32(len(r.Started))
			finishing = append(finishing, diagnose.Resize{
				Workload: w, Leaving: slices.Concat(r.Leaving, r.Old, r.Waiting, r.Started[min(started, w.Strategy.Replicas):]),
				Arrival: fit.Arrival{Pod: v.Pod, Pods: max(0, r.Replicas-started), Placements: r.Placements},
			})
			return true
		})
		if len(finishing) == len(known) {
			return finishing
		}
	}
}
