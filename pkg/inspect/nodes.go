package inspect

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"rollplan/pkg/fit"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/words"
	"rollplan/pkg/workload"
)

const (
	// A kubelet renews its Lease every 10 s, so this is two missed heartbeats.
	leaseSilence = 25 * time.Second
	// nodeGrace is how long the control plane waits before it taints a silent node.
	nodeGrace = 50 * time.Second
	// severalNodes is the most silent nodes that each get a finding of their own.
	severalNodes = 3
)

// silence is why a node's pods cannot be trusted to serve.
type silence struct {
	why   string
	since time.Time
	// tainted is when its pods' tolerations began, or will begin, to run. It is zero for a node that is gone.
	tainted time.Time
}

func (s *Subject) silence(name string) (silence, bool) {
	node := snapshot.Nodes.Get(s.Snapshot, "", name)
	if node == nil && snapshot.ReadyNodes.Get(s.Snapshot, "", name) == nil && s.known(snapshot.Nodes.One("", name)) {
		return silence{why: "no longer exists"}, true
	}
	var quiet silence
	if lease := snapshot.Leases.Get(s.Snapshot, snapshot.NodeLeaseNamespace, name); lease == nil {
		s.known(snapshot.Leases.One(snapshot.NodeLeaseNamespace, name))
	} else if renewed := snapshot.Renewed(lease); !renewed.IsZero() && s.reached(renewed.Add(leaseSilence+time.Second)) {
		quiet = silence{"has sent no heartbeat for " + words.Duration(s.now.Sub(renewed)), renewed, renewed.Add(nodeGrace)}
	}
	if node == nil || fit.NodeReady(node) {
		return quiet, quiet.why != ""
	}
	since := node.Status.Conditions[0].LastTransitionTime.Time
	quiet = silence{"has not been Ready for " + words.Duration(s.now.Sub(since)), since, since}
	if since.IsZero() {
		quiet.why = "is not Ready"
	}
	for _, taint := range node.Spec.Taints {
		if taint.Effect == corev1.TaintEffectNoExecute && taint.TimeAdded != nil && isNodeDownTaint(taint.Key) {
			quiet.tainted = taint.TimeAdded.Time
		}
	}
	return quiet, true
}

func isNodeDownTaint(key string) bool {
	return key == corev1.TaintNodeNotReady || key == corev1.TaintNodeUnreachable
}

// findGhosts reports the ready pods on silent nodes, and returns those nodes.
func (s *Subject) findGhosts() map[string]bool {
	byNode := map[string][]*workload.Pod{}
	for _, pod := range s.W.Pods {
		if pod.Spec.NodeName != "" {
			byNode[pod.Spec.NodeName] = append(byNode[pod.Spec.NodeName], pod)
		}
	}
	silent := map[string]bool{}
	var findings []report.Finding
	var nodes []string
	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		quiet, is := s.silence(node)
		if silent[node] = is; !is {
			continue
		}
		var ghosts []string
		for _, pod := range byNode[node] {
			if pod.Ready {
				ghosts = append(ghosts, pod.Name)
				s.Report.Serving.Ghosts = append(s.Report.Serving.Ghosts, report.Ghost{Pod: pod.Name, Node: node, Why: quiet.why})
			}
		}
		if len(ghosts) == 0 {
			continue
		}
		nodes = append(nodes, node)
		findings = append(findings, report.Finding{
			Code: report.NodeSilent, Severity: report.Warning, Objects: append(refs("pod", ghosts), "node/"+node), Since: quiet.since,
			Message: fmt.Sprintf("%s %s as ready, but node %s %s", words.List(ghosts, 2), words.Choose(len(ghosts), "counts", "count"), node, quiet.why),
			Fix:     s.fate(byNode[node][0], quiet),
			Command: s.Kubectl("describe", "node/"+node),
		})
	}
	if len(findings) > severalNodes {
		all := findings[0]
		for _, finding := range findings[1:] {
			all.Objects = append(all.Objects, finding.Objects...)
		}
		all.Message = fmt.Sprintf("%d pods count as ready, but their %d nodes are silent: %s", len(s.Report.Serving.Ghosts), len(nodes), words.List(nodes, 3))
		findings = []report.Finding{all}
	}
	for _, finding := range findings {
		s.Add(finding)
	}
	return silent
}

// fate says when a ghost will be replaced.
func (s *Subject) fate(pod *workload.Pod, quiet silence) string {
	var patience *int64
	forever := false
	for _, t := range pod.Spec.Tolerations {
		if (t.Key == "" || isNodeDownTaint(t.Key)) && (t.Effect == "" || t.Effect == corev1.TaintEffectNoExecute) {
			forever, patience = forever || t.TolerationSeconds == nil, t.TolerationSeconds
		}
	}
	switch {
	case quiet.tainted.IsZero():
		return "The control plane removes the pods of a deleted node within about a minute."
	case s.W.Replacement == workload.NeverReplaced:
		return "Bring the node back, or delete it."
	case s.W.Replacement == workload.ReplacedOnceDeleted:
		return "It is not replaced until the node returns or is deleted."
	case forever:
		return "It tolerates a dead node for good: delete the pod to have it replaced."
	}
	evicted := quiet.tainted
	if patience != nil {
		evicted = evicted.Add(time.Duration(*patience) * time.Second)
	}
	if !evicted.After(s.now) {
		return "Its eviction is due: delete the pod to have it replaced now."
	}
	return fmt.Sprintf("Unless the node returns, it is replaced in %s; delete the pod to have that now.", words.Duration(evicted.Sub(s.now)))
}

// silentNodes names each silent node once.
func silentNodes(reports []*report.Report) []report.SilentNode {
	byName := map[string]report.SilentNode{}
	for _, r := range reports {
		if r.Serving == nil {
			continue
		}
		for _, ghost := range r.Serving.Ghosts {
			node := byName[ghost.Node]
			if node.Name, node.Why = ghost.Node, ghost.Why; !slices.Contains(node.Workloads, r.Workload) {
				node.Workloads = append(node.Workloads, r.Workload)
			}
			byName[ghost.Node] = node
		}
	}
	var nodes []report.SilentNode
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		nodes = append(nodes, byName[name])
	}
	return nodes
}
