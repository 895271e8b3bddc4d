package serving

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubectl/pkg/util/podutils"

	"rollplan/pkg/check"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/words"
	"rollplan/pkg/workload"
)

// mismatch is how a Service fails to reach the pods. It is empty if the Service does reach them.
type mismatch struct {
	// note says why the Service is not judged.
	note                  string
	code                  report.Code
	message, fix, command string
	// isSure is false while old pods still serve, or the new ones are only guessed at.
	isSure bool
}

func (m mismatch) warning(v service) report.Finding {
	return report.Finding{
		Code: m.code, Severity: report.Warning, Objects: []string{v.ref()}, Key: v.Name,
		Message: m.message, Fix: m.fix, Command: m.command,
	}
}

// findings gives a Service patience to be applied too.
func (m mismatch) findings(in check.Input, v service) []report.Finding {
	if m.code == "" {
		return nil
	}
	finding := m.warning(v)
	finding.Since = servingChanged(in.Workload, v)
	finding.Origin, finding.UndoCannotHelp = whoseFault(in, v)
	if m.isSure {
		finding = errorAfterPatience(in, finding)
	}
	return []report.Finding{finding}
}

func errorAfterPatience(in check.Input, finding report.Finding) report.Finding {
	if due := in.After(finding.Since.Truncate(time.Second), in.Patience); in.Clock.Reached(due) {
		finding.Severity = report.Error
	} else {
		finding.ErrorAt = due
	}
	return finding
}

// previewFindings waits for nothing, as no time passes in a preview.
func (m mismatch) previewFindings(v service) []report.Finding {
	if m.code == "" {
		return nil
	}
	finding := m.warning(v)
	if m.isSure {
		finding.Severity = report.Error
	}
	return []report.Finding{finding}
}

// whoseFault is not the release's if the Service did not reach the revision before either, or was written
// after the release, unless that write is a release itself.
func whoseFault(in check.Input, v service) (origin report.Origin, undoCannotHelp bool) {
	w := in.Workload
	written, former := snapshot.Latest(v.CreationTimestamp.Time, snapshot.Written(v)), formerTemplates(w)
	missesFormer := len(former) > 0 && !slices.ContainsFunc(former, func(t *corev1.PodTemplateSpec) bool {
		selector := workload.WrittenSelector(w, v.Name, v.Spec.Selector)
		return check.Selects(selector, t.Labels) && len(v.missingPorts(&t.Spec)) == 0
	})
	wasBroken := missesFormer && !snapshot.Written(v).IsZero() && written.Before(w.Since.Add(-check.ReleaseWindow))
	writtenSince := !w.CompletedAt.IsZero() && written.After(w.CompletedAt.Add(check.ReleaseWindow))
	switch {
	case !wasBroken && !writtenSince:
		return report.OriginRelease, missesFormer
	case appliedAlone(in, v):
		return report.OriginRelease, true
	}
	return report.OriginOutside, missesFormer
}

// appliedAlone is true for a Service of the gate's input that has just been changed by the
// manager of the workload. That is a release too, though it made no revision.
func appliedAlone(in check.Input, v service) bool {
	w, written := in.Workload, snapshot.Written(v)
	inInput := in.Release.Has(check.ObjectName{Kind: snapshot.Services.Kind, Namespace: v.Namespace, Name: v.Name})
	if !inInput || !written.After(w.Since) || in.Clock.Reached(written.Add(recentChange)) {
		return false
	}
	managers := sets.New[string]()
	for _, entry := range w.Object.GetManagedFields() {
		managers.Insert(entry.Manager)
	}
	return slices.ContainsFunc(v.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Time != nil && entry.Time.Time.Equal(written) && entry.Subresource == "" && managers.Has(entry.Manager)
	})
}

// servingChanged is the last time at which a Service or the set of pods behind it changed.
func servingChanged(w *workload.Workload, v service) time.Time {
	changed := snapshot.Latest(v.CreationTimestamp.Time, snapshot.Written(v), w.Since)
	for _, pod := range w.Active(true) {
		if w.CompletedAt.IsZero() || !pod.CreationTimestamp.After(w.CompletedAt) {
			changed = snapshot.Latest(changed, pod.ReadyChanged())
		}
	}
	return changed
}

func checkService(in check.Input, v service) mismatch {
	w := in.Workload
	switch newPods := w.Active(true); {
	case w.Services[v.Name] == workload.SideService:
		return mismatch{note: "it is the preview or canary Service"}
	case v.match == matchedLater:
		return mismatch{note: "selects on a label that is added later"}
	case v.match == mismatched:
		return checkSelector(in, v, false)
	case len(newPods) > 0:
		return checkPorts(in, v, &newPods[0].Spec, !oldPodsHavePorts(w, v))
	case w.Status.Assumed:
		return checkPorts(in, v, &w.Template.Spec, false)
	}
	return mismatch{}
}

func checkSelector(in check.Input, v service, isPreview bool) mismatch {
	w := in.Workload
	podsKnown := w.PodsErr == nil && in.Known(v.podsRequest())
	servesOthers := func(pod *corev1.Pod) bool { return podutils.IsPodReady(pod) || !selectedFormerTemplate(w, v.Service) }
	switch {
	case w.Strategy.Replicas == 0:
		return mismatch{note: "no replicas"}
	case slices.ContainsFunc(otherPods(in, v.Spec.Selector), servesOthers):
		return mismatch{note: "selects other pods"}
	case !podsKnown && !w.Status.Assumed:
		return mismatch{note: "does not select the template; its pods are unknown"}
	}
	var differences []string
	for _, key := range slices.Sorted(maps.Keys(workload.WrittenSelector(w, v.Name, v.Spec.Selector))) {
		if want, have := v.Spec.Selector[key], w.Template.Labels[key]; have != want {
			have = cmp.Or(have, "no such label")
			differences = append(differences, fmt.Sprintf("it wants %s=%s, the template has %s", key, want, have))
		}
	}
	state, isSure := "selects no pod", true
	switch {
	case isPreview:
		state = "would select no pod"
	case !podsKnown:
		state, isSure = "does not select the template", false
	case slices.ContainsFunc(w.Active(false), func(pod *workload.Pod) bool { return check.Selects(v.Spec.Selector, pod.Labels) }):
		state, isSure = "will select no pod once the old ones go", false
	}
	return mismatch{
		code: report.SelectorMismatch, isSure: isSure,
		message: fmt.Sprintf("%s %s: %s", v.ref(), state, words.List(differences, 2)),
		fix:     "Make the Service's selector and the template's labels agree.",
		command: in.Kubectl("get", v.ref(), "-o", "wide"),
	}
}
