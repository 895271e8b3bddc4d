package workload

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"rollplan/pkg/plan"
	"rollplan/pkg/podspec"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
)

// ChangeCauseAnnotation is copied from a workload to its current revision.
const ChangeCauseAnnotation = "kubernetes.io/change-cause"

// Revision is one stored version of the pod template.
type Revision struct {
	Number int64
	// Formerly lists its earlier numbers, where the kind records them.
	Formerly []int64
	// Reused is true if the workload has left this revision and come back to it.
	Reused bool
	// RolledOut is true for the last revision that rolled out in full, where the status names it.
	RolledOut bool
	// Unfinished is true if a later revision is known to have begun before this one had finished.
	Unfinished bool
	Name       string
	Created    time.Time
	// ChangeCause may be shown. WholeChangeCause may hold a secret.
	ChangeCause, WholeChangeCause string
	// Stored is the template, which may have the label that the controller adds.
	Stored          *corev1.PodTemplateSpec
	Pods, Available int32

	// addedLabel is the key of that label.
	addedLabel, hash string
	written          time.Time
	// altered is true if the controller has added more than the label. Stored is without the rest.
	altered bool
}

// Template is without the label that the controller adds. It is made on demand, as few revisions are looked at.
func (r *Revision) Template() *corev1.PodTemplateSpec {
	template := *r.Stored
	template.Labels = maps.Clone(template.Labels)
	delete(template.Labels, r.addedLabel)
	return &template
}

// SameTemplate compares templates as the controllers do.
func SameTemplate(a, b *corev1.PodTemplateSpec) bool {
	// Semantic equality is slow, and most templates differ in an image or are identical.
	sameImage := func(x, y corev1.Container) bool { return x.Image == y.Image }
	return slices.EqualFunc(a.Spec.Containers, b.Spec.Containers, sameImage) &&
		(reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b))
}

// setRevisionNumber sorts the revisions, and sets the number and the start of the current one.
func (w *Workload) setRevisionNumber() {
	slices.SortStableFunc(w.Revisions, func(a, b *Revision) int { return cmp.Compare(a.Number, b.Number) })
	w.Number = 1
	if len(w.Revisions) > 0 {
		// The controller is about to give the current revision the highest number, if it has not yet.
		highest := w.Revisions[len(w.Revisions)-1]
		w.Number = highest.Number + int64(oneIf(highest != w.Current))
	}
	edited := snapshot.SpecWritten(templateSource(w), true)
	switch {
	case w.Current == nil || w.Current.Number != w.Number:
		w.Since = edited
	case w.Current.Reused || w.Current.written.After(w.Current.Created):
		w.Since = cmp.Or(edited, w.Current.written)
	default:
		w.Since = w.Current.Created
	}
}

// readControllerRevisions reads the history of a StatefulSet or DaemonSet.
// updateRevision names the current revision, if the status has it.
func (w *Workload) readControllerRevisions(s *snapshot.Snapshot, updateRevision string) {
	w.hashLabel, w.Creator = appsv1.ControllerRevisionHashLabelKey, w.Object
	var highest *Revision
	for _, stored := range snapshot.ControllerRevisions.OwnedBy(s, w.Object) {
		template := podspec.TemplateIn(stored.Data.Raw)
		if template == nil {
			continue
		}
		revision := &Revision{
			Number: stored.Revision, Name: stored.Name, Created: stored.CreationTimestamp.Time,
			Stored: template, ChangeCause: stored.Annotations[ChangeCauseAnnotation],
			written: snapshot.Written(stored), hash: cmp.Or(stored.Labels[w.hashLabel], stored.Name),
		}
		w.Revisions = append(w.Revisions, revision)
		if highest == nil || revision.Number > highest.Number {
			highest = revision
		}
		if SameTemplate(revision.Template(), w.Template) && (w.Current == nil || revision.Number > w.Current.Number) {
			w.Current = revision
		}
	}
	if w.Status.Observed && updateRevision != "" {
		w.Current = revisionOf(w, updateRevision)
	} else if w.Status.Observed {
		// No template matches if a newer server has added defaults to the workload's.
		w.Current = cmp.Or(w.Current, highest)
	}
	for _, revision := range w.Revisions {
		revision.Reused = slices.ContainsFunc(w.Revisions, func(earlier *Revision) bool {
			return earlier.Number < revision.Number && earlier.Created.After(revision.Created)
		})
	}
	w.setRevisionNumber()
	if w.RevisionsErr != nil {
		w.Number = 0
	}
}

// revisionOf finds a ControllerRevision by its name or its hash, as a pod's label may hold either.
func revisionOf(w *Workload, label string) *Revision {
	for _, r := range w.Revisions {
		if label == r.Name || label == r.hash || label == strings.TrimPrefix(r.Name, w.Name+"-") {
			return r
		}
	}
	return nil
}

// readOwnPods reads the pods of a StatefulSet or DaemonSet. If hashKnown is true, the new pods
// are those with the label newHash, and can be told without the ControllerRevisions.
func (w *Workload) readOwnPods(s *snapshot.Snapshot, newHash string, hashKnown bool) {
	if !hashKnown || !w.Status.Observed {
		newHash, w.PodsErr = "", cmp.Or(w.PodsErr, w.RevisionsErr)
	}
	if w.PodsErr != nil {
		return
	}
	for _, pod := range snapshot.Pods.OwnedBy(s, w.Object) {
		hash := pod.Labels[w.hashLabel]
		revision := revisionOf(w, hash)
		w.addPod(pod, revision, revision != nil && revision == w.Current || newHash != "" && hash == newHash, s.Now)
	}
	for _, pod := range w.Pods {
		if pod.Revision != nil && !pod.Terminating() {
			pod.Revision.Pods++
			pod.Revision.Available += oneIf(pod.Available)
		}
	}
}

// CountPods gives the new and old pods as they are now. It goes by the status if the pods are unknown.
func CountPods(w *Workload) (now report.Step) {
	if w.PodsErr != nil {
		now.New = w.Status.Updated
		now.Old = w.Status.Replicas - w.Status.Updated
		now.NewAvailable = min(w.Status.Available, w.Status.Updated)
		now.OldAvailable = w.Status.Available - now.NewAvailable
	}
	for _, pod := range w.Pods {
		now.New += oneIf(pod.New && !pod.Terminating())
		now.Old += oneIf(!pod.New && !pod.Terminating())
		now.OldAvailable += oneIf(!pod.New && pod.Available)
		now.NewAvailable += oneIf(pod.New && pod.Available)
	}
	return now
}

// onDeleteRollout counts the missing pods as new, since the controller creates those by itself.
func onDeleteRollout(w *Workload) plan.OnDelete {
	now := CountPods(w)
	now.New = max(now.NewAvailable, w.Strategy.Replicas-now.Old)
	return plan.OnDelete{Now: now}
}

func oneIf(condition bool) int32 {
	if condition {
		return 1
	}
	return 0
}
