package history

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"rollplan/pkg/check"
	"rollplan/pkg/podspec"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// LastChange compares the current template with the revision before. It is nil if the revisions are unknown.
func LastChange(in check.Input) *report.LastChange {
	w := in.Workload
	if len(w.Revisions) == 0 {
		return nil
	}
	change := &report.LastChange{Written: writtenLately(in)}
	if w.Current != nil {
		change.Cause = w.Current.ChangeCause
		if formerly := w.Current.Formerly; len(formerly) > 0 {
			change.ReturnsTo = slices.Max(formerly)
		}
	}
	before := revisionBefore(w)
	if before == nil {
		return change
	}
	change.From = before.Number
	if change.Cause == before.ChangeCause {
		change.Cause = ""
	}
	change.Images = changedImages(before.Template(), w.Template)
	fields := podspec.Changes(before.Template(), w.Template)
	change.Restart = len(fields) > 0 && podspec.OnlyRestarted(before.Template(), w.Template)
	if !change.Restart {
		change.Fields = slices.DeleteFunc(fields, func(field string) bool { return strings.HasSuffix(field, "].image") })
	}
	return change
}

func revisionBefore(w *workload.Workload) *workload.Revision {
	for _, revision := range slices.Backward(w.Revisions) {
		if revision != w.Current {
			return revision
		}
	}
	return nil
}

func changedImages(before, after *corev1.PodTemplateSpec) (changes []report.ImageChange) {
	oldImages := map[string]string{}
	for _, container := range podspec.Containers(&before.Spec) {
		oldImages[container.Name] = container.Image
	}
	for _, container := range podspec.Containers(&after.Spec) {
		if old := oldImages[container.Name]; old != container.Image {
			changes = append(changes, report.ImageChange{Container: container.Name, Old: old, New: container.Image})
		}
	}
	return changes
}

// writtenLately lists the ConfigMaps and Secrets that were changed with this revision, or that a pod is older than.
func writtenLately(in check.Input) (writes []report.Write) {
	w := in.Workload
	since := w.Since.Add(-check.ReleaseWindow)
	for _, pod := range w.Pods {
		since = check.Earliest(since, pod.CreationTimestamp.Time)
	}
	for _, reference := range podspec.References(&w.Template.Spec) {
		object := configObject(in, reference)
		if object == nil || w.Since.IsZero() {
			continue
		}
		written := snapshot.SpecWritten(object, false)
		if written.After(since) && !cameWith(object, w.Since) {
			writes = append(writes, report.Write{Object: reference.String(), Time: written.UTC()})
		}
	}
	slices.SortStableFunc(writes, func(a, b report.Write) int { return b.Time.Compare(a.Time) })
	return writes
}
