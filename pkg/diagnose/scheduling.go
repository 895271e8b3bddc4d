package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"rollplan/pkg/check"
	"rollplan/pkg/fit"
	"rollplan/pkg/podspec"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/wording"
	"rollplan/pkg/words"
	"rollplan/pkg/workload"
)

// schedulingCause is a pod that gets no node. Its preview half simulates nodes and quotas together.
func schedulingCause() cause {
	return cause{reads: schedulingReads, pod: liveScheduling, preview: previewRoom, dependsOnStrategy: true}
}

func schedulingReads(in check.Input, reads *check.Reads) {
	if slices.ContainsFunc(in.Workload.Active(true), unschedulable) {
		reads.Add(in.Cluster.RoomRequests()...)
		autoscalerReads(in, reads)
	}
}

func unschedulable(pod *workload.Pod) bool {
	return pod.Spec.NodeName == "" && pod.Condition(corev1.PodScheduled).Reason == corev1.PodReasonUnschedulable
}

// schedulerCauses reads "0/9 nodes are available: 3 Insufficient cpu, ... . preemption: ...".
// The sentences after the first are about making room, not about the lack of it.
func schedulerCauses(message string) string {
	if found := wording.SchedulerCauses.Find(message); found != nil {
		message = found[0]
	}
	return strings.TrimRight(message, ". ,")
}

// splitCauses parts the causes that go away when a pod does from those of nodes
// that never were candidates, and adds how much the pod requests of what is short.
func splitCauses(causes string, pod *corev1.Pod) (held, others []string) {
	requests := fit.Requests(pod)
	for cause := range strings.SplitSeq(causes, ", ") {
		short := strings.Join(wording.Insufficient.Find(cause), "")
		switch amount, requested := requests[corev1.ResourceName(short)]; {
		case requested:
			held = append(held, fmt.Sprintf("%s (the pod requests %s)", cause, &amount))
		case wording.HeldByPods.In(cause):
			held = append(held, cause)
		default:
			others = append(others, cause)
		}
	}
	return held, others
}

func liveScheduling(l *live, pod *workload.Pod) *blocker {
	if pod.Spec.NodeName != "" {
		return nil
	}
	condition := pod.Condition(corev1.PodScheduled)
	causes := schedulerCauses(condition.Message)
	b := &blocker{
		code: report.Unschedulable, one: "fits on no node", many: "fit on no node", detail: quote(causes),
		since: snapshot.Latest(condition.LastTransitionTime.Time, pod.CreationTimestamp.Time), wait: l.Patience,
		fix: "Add nodes, or lower the pod's requests and constraints.",
	}
	isUnbound := func(claim *corev1.PersistentVolumeClaim) bool { return claim.Status.Phase != corev1.ClaimBound }
	switch scheduler := fit.OtherScheduler(pod.Pod); {
	case len(pod.Spec.SchedulingGates) > 0:
		b.group, b.detail = "gated", pod.Spec.SchedulingGates[0].Name
		b.one, b.many = "waits at a scheduling gate", "wait at a scheduling gate"
		b.excuse, b.fix = "another controller may remove the scheduling gate", "Check the controller that owns the gate."
	case scheduler != "":
		b.group = "scheduler"
		b.one, b.many = "waits for scheduler "+scheduler, "wait for scheduler "+scheduler
		b.excuse, b.fix = "another scheduler may make room", "Check that scheduler."
	case wording.ClaimNotReady.In(causes),
		!unschedulable(pod) && slices.ContainsFunc(l.Cluster.Claims(pod.Pod), isUnbound):
		explainUnboundClaim(l, b, pod)
		b.code, b.wait = report.VolumeMount, l.slowStart()
		b.one, b.many = "waits for a claim", "wait for a claim"
		b.fix, b.command = "Check the claim and its StorageClass.", l.Kubectl("get", "persistentvolumeclaims")
	case unschedulable(pod):
		explainNoNode(l, b, pod, causes)
		return b
	default:
		b.group, b.wait = "scheduler", untilDeadline
		b.one, b.many = "has no node", "have no node"
		b.detail = quote(cmp.Or(condition.Message, "no scheduler has looked at it"))
		b.origin, b.fix = report.OriginOutside, "Check that kube-scheduler runs."
	}
	// With no word from a scheduler, the pod may simply be new.
	if condition.Reason == "" && !l.Clock.Reached(l.After(b.since, l.Patience)) {
		return nil
	}
	return b
}

func explainNoNode(l *live, b *blocker, pod *workload.Pod, causes string) {
	if l.room == nil {
		l.room = new(judgeNodes(l, pod, causes))
	}
	held, others := splitCauses(causes, pod.Pod)
	switch {
	case len(held) == 0:
		b.fix = "Compare the pod's nodeSelector, affinity, tolerations and volumes with the nodes."
	case l.room.maxUnavailable > 0:
		b.detail = quote(strings.Join(held, ", "))
	default:
		b.detail = quote(strings.Join(append(held, others...), ", "))
	}
	applyRoomVerdict(l, b, *l.room, pod.Pod)
	if node := pod.TargetNode(); node != "" && b.code == report.Unschedulable {
		b.one, b.many = "does not fit on its node", "do not fit on their nodes"
		b.detail = node + " has " + quote(cmp.Or(strings.Join(held, ", "), causes))
		b.fix = "Free room on that node, lower the pod's requests, or give it a higher priority."
		b.objects = []string{"node/" + node}
	}
	if reach := describeVolumeReach(l, pod); reach != "" && wording.VolumeOutOfReach.In(causes) {
		b.detail += "; " + reach
		b.fix = "Add a node there, or move the data."
	}
	explainByAutoscalers(l, b, pod)

	b.wouldStop = func(other *corev1.PodSpec) bool {
		return !wording.HeldByPods.In(causes) && placedAlike(other, &l.Workload.Template.Spec)
	}
	blameLackOfRoom(l, b, wording.Insufficient.In(causes))
}

// placedAlike reports whether two pods follow the same rules in the choice of a node.
func placedAlike(a, b *corev1.PodSpec) bool {
	rules := func(spec *corev1.PodSpec) corev1.PodSpec {
		return corev1.PodSpec{
			NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
			TopologySpreadConstraints: spec.TopologySpreadConstraints, RuntimeClassName: spec.RuntimeClassName,
			ResourceClaims: spec.ResourceClaims, Volumes: podspec.ClaimVolumes(podspec.ClaimNames(spec)),
		}
	}
	return equality.Semantic.DeepEqual(rules(a), rules(b))
}

// asksNoMore reports whether a pod fits wherever another did.
func asksNoMore(spec, other *corev1.PodSpec) bool {
	held := fit.Requests(&corev1.Pod{Spec: *other})
	for name, request := range fit.Requests(&corev1.Pod{Spec: *spec}) {
		if request.Cmp(held[name]) > 0 {
			return false
		}
	}
	return true
}

func judgeNodes(l *live, pod *workload.Pod, causes string) roomVerdict {
	awaitsRetry := roomVerdict{excuse: "it would fit now, and will be tried again"}
	simulator := l.Cluster.Simulate(l.Workload.Replacing(l.Cluster, pod.Pod))
	fitsNow := simulator.NodeFits(fit.Now)
	if !wording.HeldByPods.In(causes) {
		if fitsNow && allModelled(causes, pod) {
			return awaitsRetry
		}
		return roomVerdict{}
	}
	if fitsNow {
		// The scheduler may know of pods that we do not.
		simulator.NodesErr = l.Snapshot.OtherPodsErr()
	}
	nodesKnown := l.Unknown.Check("node capacity", simulator.NodesErr)
	starting := slices.ContainsFunc(l.newPods, func(pod *workload.Pod) bool {
		return pod.Spec.NodeName != "" && !pod.Available
	})
	switch {
	case !nodesKnown && l.plan.Terminating > 0:
		return roomVerdict{excuse: "a terminating pod may be about to free its place"}
	case !nodesKnown:
		return judgeRoom(l, simulator, starting, fitsInPlaceOfOldPods(l, pod))
	case fitsNow && allModelled(causes, pod):
		return awaitsRetry
	case !fitsNow && simulator.NodeFits(fit.AfterTerminating):
		return roomVerdict{excuse: "a terminating pod is about to free its place"}
	case !fitsNow && simulator.NodeFits(fit.AfterNeighbours):
		return roomVerdict{excuse: "another workload's rollout holds the room for now"}
	}
	return judgeRoom(l, simulator, starting, simulator.WithoutOld().Outcome)
}

// allModelled reports whether package fit checks all that the scheduler complained of.
func allModelled(causes string, pod *workload.Pod) bool {
	isOther := func(cause string) bool { return !wording.HeldByPods.In(cause) && !wording.NodeRule.In(cause) }
	return fit.Unmodelled(pod.Pod) == "" && !slices.ContainsFunc(strings.Split(causes, ", "), isOther)
}

// fitsInPlaceOfOldPods stands in for nodes that cannot be read: a new pod fits
// wherever an old one runs that asks for as much, under the same rules.
func fitsInPlaceOfOldPods(l *live, pod *workload.Pod) report.Outcome {
	places := int32(0)
	for _, other := range l.Workload.Pods {
		hasPlace := !other.Terminating() && other.Spec.NodeName != "" && other.Revision != nil
		if hasPlace && placedAlike(&other.Revision.Stored.Spec, &l.Workload.Template.Spec) &&
			asksNoMore(&pod.Spec, &other.Spec) {
			places++
		}
	}
	if places < l.Workload.Strategy.Replicas {
		return report.OutcomeUnknown
	}
	return report.Finishes
}

func previewRoom(c Change) []report.Finding {
	w := c.Workload
	simulator := c.Cluster.Simulate(After(c.Rollout, c.Others))
	c.Unknown.Check("node capacity", simulator.NodesErr)
	c.Unknown.Check("resourcequotas", simulator.QuotaErr)
	c.Unknown.Check("volumes", c.Cluster.VolumesErr(w.PodsFromTemplate(w.Template)...))
	if !c.Unknown.Check("pods", w.PodsErr) {
		return nil
	}
	if rule := fit.Unmodelled(c.Pod); rule != "" {
		c.Unknown.Add("scheduling", "rollplan cannot check "+rule)
	}
	if scheduler := fit.OtherScheduler(c.Pod); scheduler != "" {
		c.Unknown.Add("scheduling", "scheduler "+scheduler+" has rules of its own")
	}

	walk := simulator.Walk(w.Limits())
	if walk.Outcome != report.Finishes {
		return []report.Finding{previewFinding(previewShortage(c, simulator, walk))}
	}
	c.Unknown.Check("node capacity", c.Snapshot.OtherPodsErr())
	if walk.Slowed == nil {
		return nil
	}
	slowed := shortageBlocker(walk.Slowed)
	return []report.Finding{{
		Code: slowed.code, Severity: report.Warning, Objects: slowed.objects, Fix: "Make room, or lower maxSurge.",
		Message: fmt.Sprintf("it finishes, but more slowly than planned: new pod %d must wait for old ones to go: %s",
			walk.Slowed.Placed+1, walk.Slowed),
	}}
}

func shortageBlocker(shortage *fit.Shortage) *blocker {
	b := &blocker{code: report.Unschedulable, detail: shortage.String()}
	switch causes := shortage.Causes; {
	case shortage.Quota != nil:
		b.code, b.fix = report.Quota, quotaFix
		b.objects = []string{"resourcequota/" + shortage.Quota.Quota}
	case shortage.Scarce():
		b.fix = "Add nodes, or lower the requests or replicas."
	case causes[fit.CauseAntiAffinity]+causes[fit.CauseHostPort]+causes[fit.CauseSpread]+causes[fit.CauseClaimInUse] > 0:
		b.fix = "Add nodes, run fewer pods, or relax that rule."
	default:
		b.fix = "Check the template's node selector, affinity and tolerations against the nodes."
	}
	return b
}

func previewShortage(c Change, simulator *fit.Simulator, walk fit.Walk) *blocker {
	w, withoutOld := c.Workload, simulator.WithoutOld()
	shortage := cmp.Or(withoutOld.Shortage, walk.Shortage)
	b := shortageBlocker(shortage)
	switch {
	case withoutOld.Outcome == report.Finishes:
		makeDeadlock(c.Input, b, simulator.Remedy(), c.Pod)
		b.message = fmt.Sprintf("new pod %d needs what old pods hold: %s", shortage.Placed+1, b.detail)
		b.command = "" // the manifest is the place to change
	case shortage.Placed == 0:
		b.message = "there is no room for any new pod: " + b.detail
	default:
		b.message = fmt.Sprintf("there is room for only %d of %s: %s",
			shortage.Placed, words.Count(w.Strategy.Replicas, "new pod"), b.detail)
	}
	b.excuse = shortageExcuse(c, simulator, walk.Outcome, shortage)

	if len(c.Others) > 0 && c.Cluster.Simulate(c.Rollout).Walk(w.Limits()).Outcome == report.Finishes {
		var names []string
		for _, other := range c.Others {
			names = append(names, other.Workload.Ref())
		}
		b.message = "with the change to " + words.List(names, 3) + ", " + b.message
		if withoutOld.Outcome != report.Blocked {
			b.excuse = cmp.Or(b.excuse, "it may finish before the others take the room")
		}
	}
	if b.excuse != "" {
		c.Unknown.Add("scheduling", b.excuse)
	}
	return b
}

// shortageExcuse says why a shortage is not certain, or returns "".
func shortageExcuse(c Change, simulator *fit.Simulator, outcome report.Outcome, shortage *fit.Shortage) string {
	switch sign := c.Cluster.Growth().Sign(); {
	case outcome == report.OutcomeUnknown:
		return "it depends on the order in which pods come and go, and on where the scheduler puts them"
	case shortage.Quota != nil:
		return ""
	case fit.OtherScheduler(c.Pod) != "":
		return "scheduler " + fit.OtherScheduler(c.Pod) + " has rules of its own"
	case simulator.Preempts:
		return "the pods may preempt others of lower priority"
	case sign != "" && !slices.ContainsFunc(c.Rollout.Placements, func(p fit.Placement) bool { return p.Node != "" }):
		return "an autoscaler may add nodes (" + sign + ")"
	}
	return ""
}
