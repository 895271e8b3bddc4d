package gate_test

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

var brokenOtherwise = []rollout{
	{
		name: "pods hang until a short deadline", code: report.DeadlineExceeded, patiences: 3,
		begin: untilShortDeadline(cluster.Creating()),
	},
	{
		name: "short deadline, user sees only the Deployment", code: report.DeadlineExceeded, patiences: 3,
		begin: func(s *stage) {
			releaseOf(cluster.ImageNotFound(v2), s.shortDeadline())(s)
			s.asDeploymentUser()
		},
	},
	{
		// The controller's own deadline never fires here.
		name: "Recreate waits past a short deadline for a pod to go", code: report.DeadlineExceeded, patiences: 3,
		begin: func(s *stage) {
			s.running(2, recreate, slowToDrain)
			s.Linger(cluster.Forever)
			s.release(s.shortDeadline())
		},
	},
	{
		// Each time that the old pod is Ready again, the controller starts its deadline anew.
		name: "pods hang past a short deadline while an old one flaps", code: report.DeadlineExceeded, patiences: 3, gateOnly: true,
		begin: func(s *stage) {
			s.running(1)
			s.SetRule(func(pod *corev1.Pod) cluster.State {
				switch {
				case cluster.Image(pod) == v2:
					return cluster.Creating()
				case time.Now().Unix()%4 < 2:
					return cluster.Unready()
				}
				return cluster.Ready()
			})
			s.release(s.shortDeadline())
		},
	},
	{
		name: "StatefulSet reverted, broken pod stays", code: report.StuckPod, patiences: 1, says: []string{"pod/app-2"},
		begin: func(s *stage) {
			s.runningStatefulSet(nil)
			s.revertsBrokenPod()
		},
		mend: func(s *stage, finding *report.Finding) {
			s.paste(finding.Command)
			s.awaitReady(v1, 3)
		},
	},
	{
		name: "DaemonSet's budget spent on an unreachable node", code: report.StuckPod, patiences: 1, says: []string{"node-1"}, slow: true,
		begin: func(s *stage) {
			s.runningDaemonSet(nil)
			s.loseNode()
			s.setImage(v2)
		},
	},
	{
		name: "Service selects only the old labels", code: report.SelectorMismatch, patiences: 1, says: []string{"service/app", "track"},
		begin: func(s *stage) {
			s.running(2, onTrack("stable"))
			s.selects("track", "stable")
			s.release(onTrack("main"))
		},
	},
	{name: "Service names a port that is gone", code: report.PortMismatch, patiences: 1, says: []string{"service/app", "http"}, begin: releaseOf(cluster.Ready(), renamesPort)},
}

// revertsBrokenPod gives a StatefulSet a version that cannot start, and then the first again.
func (s *stage) revertsBrokenPod() {
	s.newPods(cluster.ImageNotFound(v2))
	s.setImage(v2)
	s.awaitPods(v2, 1, reported)
	s.setImage(v1)
}

// loseNode does to the first node what the node controller does some 50 s after its last heartbeat.
func (s *stage) loseNode() {
	s.Silence(s.nodes[0], time.Minute)
	s.EditNode(s.nodes[0], cluster.WithReady(corev1.ConditionUnknown))
	for _, pod := range s.Pods() {
		if pod.Spec.NodeName == s.nodes[0] {
			s.MakeUnready(pod)
		}
	}
}
