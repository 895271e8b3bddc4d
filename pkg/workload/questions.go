package workload

import (
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/kubectl/pkg/util/podutils"

	"rollplan/pkg/fit"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/words"
)

// These are the questions of other packages whose answers differ by kind.

// PodsNeeded is how many pods must serve.
func (w *Workload) PodsNeeded() int32 {
	return min(w.Strategy.Replicas, max(1, w.Strategy.Replicas-w.Strategy.MaxUnavailable))
}

// PodsToUpdate is how many pods a complete rollout has updated.
func (w *Workload) PodsToUpdate() int32 { return max(0, w.Strategy.Replicas-w.Strategy.Partition) }

// NodeRequests asks for the nodes, if the workload's size depends on them and its status does not give it.
func (w *Workload) NodeRequests() []snapshot.Request {
	switch {
	case w.perNode && !w.Status.Observed:
		return []snapshot.Request{snapshot.Nodes.All("")}
	case w.perNode && w.Strategy.Replicas == 0 && len(w.Revisions) > 1:
		return []snapshot.Request{{Resource: snapshot.Nodes.Resource, Limit: snapshot.SampleSize}}
	}
	return nil
}

// LostNodes says that a workload matches no node although it did before, or returns "".
// before is the live workload of a preview. If it is nil, the revision before is compared.
func LostNodes(w, before *Workload, cluster *fit.Cluster) string {
	switch {
	case !w.perNode || w.Strategy.Replicas > 0:
	case before != nil && before.Strategy.Replicas > 0:
		return "it would match no node, and lose its " + words.Count(before.Strategy.Replicas, "pod")
	case before == nil && len(w.Revisions) > 1:
		previous := w.Revisions[len(w.Revisions)-2]
		if nodes := len(cluster.Accepting(w.PodFromTemplate(previous.Template()))); nodes > 0 {
			return fmt.Sprintf("this revision matches no node, though revision %d matches %d", previous.Number, nodes)
		}
	}
	return ""
}

// PlanNotes says what the plan had to assume.
func PlanNotes(w *Workload, s *snapshot.Snapshot) []string {
	switch {
	case w.Status.Assumed && w.perNode && !s.Has(snapshot.Nodes.All("")):
		return []string{"It has a pod for each node, and the nodes are unknown."}
	case w.PodsErr != nil && !w.Status.Assumed && !w.Complete:
		return []string{"The pods cannot be read, so the plan assumes that the old ones are healthy."}
	}
	return nil
}

// CountReady counts the Ready pods, and reports whether the status agrees.
func CountReady(w *Workload) (ready int32, agrees bool) {
	var terminating int32
	for _, pod := range w.Pods {
		if w.countedHash != "" && pod.Labels[w.hashLabel] != w.countedHash {
			continue
		}
		ready += oneIf(pod.Ready)
		// Some controllers count a terminating pod for as long as it is Ready.
		terminating += oneIf(pod.Terminating() && podutils.IsPodReady(pod.Pod))
	}
	return ready, w.Status.Ready <= ready+terminating && (w.Status.Ready >= ready || w.perNode)
}

// PodLeftByUndo returns a broken pod that the controller would not replace after an undo, or nil.
func PodLeftByUndo(w *Workload) *Pod {
	for _, pod := range w.Active(true) {
		if w.keepsBrokenPods && !pod.Ready {
			return pod
		}
	}
	return nil
}

// ReleasedBy names the field whose change lets go of old pods that were being held back, or returns "".
func ReleasedBy(before, after *Workload) string {
	switch {
	case after.Status.Paused || after.Strategy.Type == report.OnDelete || !after.HasPodsToReplace():
		return ""
	case before.Status.Paused:
		return "paused"
	case before.Strategy.Type == report.OnDelete:
		return "updateStrategy.type"
	case before.Strategy.Partition > after.Strategy.Partition:
		return "updateStrategy.rollingUpdate.partition"
	}
	return ""
}

// HasPodsToReplace reports whether old pods are left that no partition keeps.
func (w *Workload) HasPodsToReplace() bool { return len(w.Active(false)) > int(w.Strategy.Partition) }

// AutoscalerOf returns the HorizontalPodAutoscaler that sets a workload's replicas, or nil.
func AutoscalerOf(w *Workload, s *snapshot.Snapshot) *autoscalingv1.HorizontalPodAutoscaler {
	for _, autoscaler := range snapshot.Autoscalers.In(s, w.Namespace) {
		if target := autoscaler.Spec.ScaleTargetRef; target.Name == w.Name && target.Kind == w.Kind.Kind {
			return autoscaler
		}
	}
	return nil
}

// DroppedFieldNote warns of a maxUnavailable that the server may drop, as it has not given the live object a default.
func DroppedFieldNote(before, after *Workload) string {
	hasNoDefault := before != nil && before.Strategy.Type == report.RollingUpdate &&
		before.Strategy.MaxUnavailableSpec == ""
	if !hasNoDefault || after.Strategy.MaxUnavailable <= 1 {
		return ""
	}
	return "The live object has no maxUnavailable: " +
		"before Kubernetes 1.37, the server may drop it unless a feature gate is on."
}

// TiesPodsToNodes is true if each pod is for one node, and cannot go to another.
func TiesPodsToNodes(w *Workload) bool { return w.perNode }

// RecordsCompletion is true if CompletedAt is set whenever the revision has been complete.
func RecordsCompletion(w *Workload) bool { return w.Kind.revisionsOwnPods || w.Kind == JobKind }

// WithheldPods counts the pods that the controller does not create until an earlier one is Ready, while none is.
func WithheldPods(w *Workload) int {
	if !w.keepsBrokenPods || w.Status.Ready > 0 {
		return 0
	}
	return max(0, int(w.Strategy.Replicas)-len(w.Pods))
}

// AlteredCopies returns the revisions that were made for the present template, if several were and none has it.
func AlteredCopies(w *Workload) (copies []*Revision) {
	if w.Current != nil || w.Status.Paused {
		return nil
	}
	// A controller makes one revision for a template, so two equal ones are copies.
	for _, revision := range w.Revisions {
		if newest := w.Revisions[len(w.Revisions)-1]; SameTemplate(revision.Template(), newest.Template()) {
			copies = append(copies, revision)
		}
	}
	if len(copies) < 3 {
		return nil
	}
	return copies
}
