package gate_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

// addMortalNodes gives the stage two hollow nodes of its own, which have each renewed a Lease.
func (s *stage) addMortalNodes() {
	s.t.Helper()
	s.nodes = s.AddHollowNodes(2)
	leases := s.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	for _, node := range s.nodes {
		s.await("the Lease of "+node, func() bool {
			_, err := leases.Get(s.Ctx, node, metav1.GetOptions{})
			return err == nil
		})
	}
}

// loseNode cuts the first node's power, and waits the 50 s until the node controller marks its pod as not Ready.
func (s *stage) loseNode() {
	s.t.Helper()
	s.KillNode(s.nodes[0])
	s.awaitPods(v1, 1, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == s.nodes[0] && unready(pod) })
}

// releaseDaemonSetWithLostNode has the dead node use up all of maxUnavailable.
func releaseDaemonSetWithLostNode(s *stage) {
	s.addMortalNodes()
	s.runningDaemonSet(nil)
	s.loseNode()
	// The rollout would delete this pod first. Controllers from before October 2024, such as that of 1.29.4,
	// count it against maxUnavailable only once it is terminating.
	s.Kubectl("delete", "pods", "--field-selector=spec.nodeName="+s.nodes[0], "--wait=false")
	s.await("the DaemonSet to leave out the dead node", func() bool {
		set, err := s.Client.AppsV1().DaemonSets(s.Namespace).Get(s.Ctx, "app", metav1.GetOptions{})
		return err == nil && set.Status.NumberReady == 1 && set.Status.DesiredNumberScheduled == 1
	})
	s.WaitForRest()
	s.setImage(v2)
}

var lostNodes = []rollout{
	{
		name: "DaemonSet's budget spent on an unreachable node", code: report.StuckPod, patiences: 1, slow: true,
		verdict: report.DegradedVerdict, says: []string{"node-1"}, begin: releaseDaemonSetWithLostNode,
	},
	{
		name: "DaemonSet's node reboots", patient: true, begin: releaseDaemonSetWithLostNode,
		then: func(s *stage) {
			s.warnsOf(report.StuckPod)
			s.RebootNode(s.nodes[0])
		},
	},
	{
		name: "node dies under a finished revision",
		begin: func(s *stage) {
			s.addMortalNodes()
			s.running(2, onePerNode)
			s.loseNode()
		},
		then: func(s *stage) {
			select {
			case <-s.gate.Done():
			case <-time.After(s.slowStartLimit() + 5*time.Second):
				s.RebootNode(s.nodes[0])
			}
		},
		check: func(s *stage, _ report.Report) { mentions(s.t, s.gate.Stderr(), s.nodes[0]) },
	},
	{
		name: "silent node, enough pods serve",
		begin: func(s *stage) {
			s.addMortalNodes()
			s.running(2, hostPort, strategy("0", "1"))
			s.Silence(s.nodes[0], 30*time.Second)
		},
		check: func(s *stage, r report.Report) {
			if find(r, report.NodeSilent) == nil {
				s.t.Errorf("want NodeSilent, got %+v", r.Findings)
			}
		},
	},
}

func TestTooFewServingDoesNotPass(t *testing.T) {
	s := parallelStage(t)
	s.addMortalNodes()
	s.running(2, hostPort, strategy("1", "0"))
	s.judge(0, "deploy/app")
	s.Silence(s.nodes[0], 30*time.Second)
	s.startGate("deploy/app")
	s.awaitLog(s.nodes[0])
	s.holdsFor(s.patience)
	s.Revive(s.nodes[0])
	s.ends(0)
}

// A DaemonSet's deadline cannot be shortened, so this judges a dump in which ten minutes have passed.
func TestUnreachableNodeFailsOnlyAtTheDeadline(t *testing.T) {
	s := parallelStage(t)
	releaseDaemonSetWithLostNode(s)
	s.startGate(s.target)
	s.outlasts(report.StuckPod, 1)

	dump := s.Kubectl("get", "daemonsets,controllerrevisions,pods", "-o", "yaml") + "---\n" +
		s.Kubectl("get", "nodes", "-l", cluster.NodeLabel+"="+s.Namespace, "-o", "yaml")
	verdicts := map[time.Duration]report.Verdict{5 * time.Minute: report.TimedOut, 11 * time.Minute: report.DegradedVerdict}
	for after, want := range verdicts {
		clock := &corev1.ConfigMap{
			Name: "clock", Namespace: s.Namespace, CreationTimestamp: metav1.NewTime(time.Now().Add(after)),
		}
		got := s.verdict(s.RunWithInput(dump+s.Manifest(clock), "gate", "--local", "-f", "-", "-o", "json"), want)
		finding := find(got, report.StuckPod)
		if finding == nil || !slices.Contains(finding.Objects, "node/"+s.nodes[0]) {
			t.Errorf("want StuckPod naming %s, got %+v", s.nodes[0], got.Findings)
		}
	}
}
