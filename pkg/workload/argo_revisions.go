package workload

import (
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/pkg/plan"
	"rollplan/pkg/snapshot"
)

// readArgoReplicaSets fills in the revisions, the pods and the sizes of the sets.
func readArgoReplicaSets(w *Workload, r *argoRollout, s *snapshot.Snapshot, rollout *plan.Staged) {
	owned := replicaSetsOf(w, s)
	for _, rs := range owned {
		revision := replicaSetRevision(rs, argoAnnotation, argoHashLabel)
		revision.RolledOut = revision.hash == r.Status.StableRS && revision.Available > 0
		removeArgoAdditions(revision, rs)
		w.Revisions = append(w.Revisions, revision)
	}
	chooseArgoCurrent(w, r)
	for i, rs := range owned {
		revision := w.Revisions[i]
		w.addReplicaSet(rs, revision, s)
		set := &rollout.Others
		switch {
		case revision == w.Current:
			set = &rollout.New
		case revision.hash == r.Status.StableRS:
			set = &rollout.Stable
		}
		set.Revision = revision.Number
		set.Pods += valueOr(rs.Spec.Replicas, 1)
		set.Available += rs.Status.AvailableReplicas
	}
	w.setRevisionNumber()
}

// chooseArgoCurrent believes the status unless the template is plainly another set's. The controller sometimes
// writes observedGeneration before currentPodHash, and a spec that it refuses gets no hash at all.
func chooseArgoCurrent(w *Workload, r *argoRollout) {
	var byStatus, byTemplate *Revision
	for _, revision := range w.Revisions {
		if revision.hash == r.Status.CurrentPodHash {
			byStatus = revision
		}
		if SameTemplate(revision.Template(), w.Template) && (byTemplate == nil || revision == byStatus) {
			byTemplate = revision
		}
	}
	switch {
	case r.Spec.WorkloadRef != nil && w.referenced == nil && byStatus != nil:
		w.Current, w.Template = byStatus, byStatus.Template()
	case !w.Status.Observed || argoInvalid(r):
		w.Current = byTemplate
	case byTemplate != nil:
		w.Current, w.Status.Observed = byTemplate, byTemplate == byStatus
	default:
		// No template matches if the server has defaults that we do not know of.
		w.Current = byStatus
	}
}

// removeArgoAdditions takes out of a revision's template what the controller put there for the set's present role.
func removeArgoAdditions(revision *Revision, rs *appsv1.ReplicaSet) {
	stored := revision.Template()
	template := stored.DeepCopy()
	var added argoPodMetadata
	if json.Unmarshal([]byte(rs.Annotations[argoAnnotation+"ephemeral-metadata"]), &added) == nil {
		for key := range added.Labels {
			delete(template.Labels, key)
		}
		for key := range added.Annotations {
			delete(template.Annotations, key)
		}
	}
	template.Spec.Affinity = withoutHashAntiAffinity(template.Spec.Affinity)
	revision.Stored = template
	revision.altered = !SameTemplate(template, stored)
}

// withoutHashAntiAffinity removes the term by which the strategy's antiAffinity keeps new pods from stable ones.
func withoutHashAntiAffinity(affinity *corev1.Affinity) *corev1.Affinity {
	if affinity == nil || affinity.PodAntiAffinity == nil {
		return affinity
	}
	onHash := func(r metav1.LabelSelectorRequirement) bool { return r.Key == argoHashLabel }
	isAdded := func(term corev1.PodAffinityTerm) bool {
		return term.LabelSelector != nil && slices.ContainsFunc(term.LabelSelector.MatchExpressions, onHash)
	}
	required := &affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	preferred := &affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution
	before := len(*required) + len(*preferred)
	*required = slices.DeleteFunc(*required, isAdded)
	*preferred = slices.DeleteFunc(*preferred, func(term corev1.WeightedPodAffinityTerm) bool {
		return isAdded(term.PodAffinityTerm)
	})
	if before > 0 && len(*required)+len(*preferred) == 0 {
		affinity.PodAntiAffinity = nil
	}
	if *affinity == (corev1.Affinity{}) {
		return nil
	}
	return affinity
}
