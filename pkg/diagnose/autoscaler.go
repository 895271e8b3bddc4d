package diagnose

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"rollplan/pkg/check"
	"rollplan/pkg/fit"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/wording"
	"rollplan/pkg/workload"
)

// nodeBootLimit is how long a node that an autoscaler has asked for may take to join.
const nodeBootLimit = 10 * time.Minute

// scaleUps are cluster-autoscaler's announcements, for anybody's pod.
var scaleUps = snapshot.Request{Resource: snapshot.Events.Resource, Fields: "reason=TriggeredScaleUp"}

// autoscalerReasons are those with which cluster-autoscaler and Karpenter say yes and no.
var autoscalerReasons = []struct{ yes, no string }{
	{"TriggeredScaleUp", "NotTriggerScaleUp"},
	{"Nominated", "FailedScheduling"},
}

func autoscalerReads(in check.Input, reads *check.Reads) {
	if in.Cluster.Growth().Sign() != "" {
		reads.Add(scaleUps)
	}
}

// explainByAutoscalers allows for a node that may be on its way, or says why none is.
func explainByAutoscalers(l *live, b *blocker, pod *workload.Pod) {
	if node := pod.Status.NominatedNodeName; node != "" {
		b.excuse = cmp.Or(b.excuse, "node "+node+" is being cleared for it")
		return
	}
	if pod.TargetNode() != "" {
		return
	}
	growth := l.Cluster.Growth()
	var refusal *corev1.Event
	for _, reasons := range autoscalerReasons {
		answer := l.lastEvent(pod, func(event *corev1.Event) bool {
			return event.Reason == reasons.yes || event.Reason == reasons.no && wording.AutoscalerDeclines.In(event.Message)
		})
		switch {
		case answer == nil:
		case answer.Reason == reasons.yes:
			b.excuse = cmp.Or(b.excuse, "an autoscaler is adding a node")
			return
		case wording.AutoscalerBacksOff.In(answer.Message):
			b.excuse = cmp.Or(b.excuse, "the autoscaler failed to add a node, and will try again")
			return
		default:
			refusal = answer
		}
	}
	switch {
	case refusal != nil:
		why := cmp.Or(wording.AutoscalerDeclines.Find(refusal.Message)[0], "no node group fits")
		b.detail += "; the autoscaler declines: " + quote(why)
		if growth.Sign() != "" || l.lastEvent(pod, hasReason("TriggeredScaleUp", "Nominated")) != nil {
			b.excuseEnded = snapshot.FirstSeen(refusal)
		}
	case nodeIsBooting(l, growth):
		b.excuse = cmp.Or(b.excuse, "an autoscaler is adding a node for another pod, which may take this one too")
	case growth.Autoscaler != "":
		b.excuse = cmp.Or(b.excuse, "an autoscaler may add a node ("+growth.Autoscaler+")")
	case !l.Snapshot.Has(eventsRequest(pod.Namespace)):
		b.excuse = cmp.Or(b.excuse, "events are unknown, and an autoscaler may be adding a node")
	case growth.Pool != "":
		// If the pool has an autoscaler, it answers each pod with an event, but may take a while to.
		b.wait = max(b.wait, operatorWait(l.Input))
	}
}

// nodeIsBooting looks for a recent scale-up, as cluster-autoscaler writes no event on a pod that fits a node
// which is on its way.
func nodeIsBooting(l *live, growth fit.Growth) bool {
	namespace := l.Workload.Namespace
	if growth.Sign() != "" {
		namespace = ""
	}
	isRecent := func(event *corev1.Event) bool {
		return event.Reason == "TriggeredScaleUp" && !l.Clock.Reached(snapshot.LastSeen(event).Add(nodeBootLimit))
	}
	type key string
	return l.Shared(key(namespace), func() bool {
		return slices.ContainsFunc(snapshot.Events.In(l.Snapshot, namespace), isRecent)
	})
}
