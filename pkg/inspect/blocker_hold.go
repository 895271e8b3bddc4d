package inspect

import (
	"cmp"
	"fmt"
	"strings"

	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/words"
	"rollplan/pkg/workload"
)

// HeldForGoodFix is the way out of a workload.HeldForGood.
const HeldForGoodFix = "Deleting it would only bring back the same revision. To have the new one, first set updateStrategy.rollingUpdate.partition to its ordinal or lower."

// diagnoseHolds reports the pods and nodes that block the update until someone acts.
func (s *Subject) diagnoseHolds() (blockers []blocker) {
	var nodes []string
	for _, hold := range s.W.Holds {
		if hold.Reason == workload.HeldUnreachable {
			nodes = append(nodes, hold.Pod.Spec.NodeName)
		}
	}
	for _, hold := range s.W.Holds {
		pod := hold.Pod
		b := blocker{code: report.StuckPod, group: pod.Name, pod: pod, wait: untilDeadline}
		switch hold.Reason {
		case workload.HeldUnreachable:
			b.group, b.objects, b.since = "nodes", refs("node", nodes), snapshot.Latest(pod.ReadyChanged(), s.W.Since)
			b.message = fmt.Sprintf("%s (%s) %s down, and %s up maxUnavailable of %d", words.Count(len(nodes), "node"), words.List(nodes, 3),
				words.Choose(len(nodes), "is", "are"), words.Choose(len(nodes), "uses", "use"), s.W.Strategy.MaxUnavailable)
			b.fix = fmt.Sprintf("Bring the nodes back or delete them, or raise maxUnavailable above %d.", len(nodes))
			b.command = s.Kubectl("describe", "node/"+nodes[0])
		case workload.HeldTerminating:
			if !s.reached(pod.Overdue()) {
				continue
			}
			b.group, b.since = "terminating", pod.DeletionTimestamp.Time
			b.message = fmt.Sprintf("the rollout waits for %s, which should have gone %s ago", pod.Name, words.Duration(s.now.Sub(b.since)))
			b.fix, b.command = "Check its node and its finalizers. Force the deletion only if you are sure that it no longer runs.", s.Kubectl("describe", pod.Ref())
		case workload.HeldUnready, workload.HeldForGood:
			if !s.explainUnreadyHold(&b, pod) {
				continue
			}
			if hold.Reason == workload.HeldForGood {
				b.fix, b.command = HeldForGoodFix, s.Kubectl("describe", pod.Ref())
			}
		}
		blockers = append(blockers, b)
	}
	return blockers
}

// explainUnreadyHold gives an old pod as long to recover as a new one with its trouble would get.
func (s *Subject) explainUnreadyHold(b *blocker, pod *workload.Pod) bool {
	own, troubled := s.diagnosePod(pod)
	revision := "an earlier revision"
	if pod.Revision != nil {
		revision = fmt.Sprintf("revision %d", pod.Revision.Number)
	}
	b.message = fmt.Sprintf("%s, of %s, is not Ready, and the controller will not go on until it is", pod.Name, revision)
	// kubectl can wait for ever on a pod whose name is taken again at once.
	b.fix, b.command = "Delete the pod by hand, and the rollout goes on.", s.Kubectl("delete", pod.Ref(), "--wait=false")
	b.since, b.wait = snapshot.Latest(pod.CreationTimestamp.Time, pod.ReadyChanged()), s.forSlowStart(pod)
	if !troubled {
		// A pod older than this revision was left behind by the last; a younger one may just be starting.
		return !pod.CreationTimestamp.After(s.W.Since) || s.reached(b.since.Add(s.Patience))
	}
	b.message += "; it " + strings.TrimSuffix(own.one+": "+own.cause, ": ")
	b.since, b.wait, b.hold, b.container = own.since, own.wait, cmp.Or(own.hold, own.excuse), own.container
	return true
}
