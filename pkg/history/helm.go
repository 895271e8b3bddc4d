package history

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"al.essio.dev/pkg/shellescape"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/pkg/check"
	"rollplan/pkg/podspec"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// HelmManager is the name under which Helm writes.
const HelmManager = "helm"

// helmFlags are Helm's names for kubectl's connection flags. It has none for --cluster and --user.
var helmFlags = map[string]string{
	"--context": "--kube-context", "--kubeconfig": "--kubeconfig", "--server": "--kube-apiserver",
	"--as": "--kube-as-user", "--as-group": "--kube-as-group",
}

// helmRevision is a revision of a release. Helm numbers them apart from the workload's.
type helmRevision struct {
	number int64
	// created is just before Helm began to apply it.
	created   time.Time
	succeeded bool
}

// helmHistory is in ascending order.
type helmHistory []helmRevision

// helmRecords asks for the metadata of the Secrets in which Helm keeps a release's revisions.
func helmRecords(owner *report.Owner) []snapshot.Request {
	if owner == nil || owner.Manager != report.Helm || !areNames(owner.Namespace, owner.Name) {
		return nil
	}
	request := snapshot.Secrets.All(owner.Namespace)
	request.Labels = "owner=helm,name=" + owner.Name
	return []snapshot.Request{request}
}

// readHelmHistory goes through the namespace's Secrets once for all workloads of a release.
func readHelmHistory(in check.Input, owner *report.Owner) helmHistory {
	type key struct{ namespace, release string }
	return in.Shared(key{owner.Namespace, owner.Name}, func() helmHistory { return helmRevisions(in.Snapshot, owner) })
}

func helmRevisions(s *snapshot.Snapshot, owner *report.Owner) (history helmHistory) {
	for _, secret := range snapshot.Secrets.In(s, owner.Namespace) {
		labels := secret.Labels
		if labels["owner"] != "helm" || labels["name"] != owner.Name {
			continue
		}
		if number, err := strconv.ParseInt(labels["version"], 10, 64); err == nil {
			succeeded := labels["status"] == "deployed" || labels["status"] == "superseded"
			history = append(history, helmRevision{number, secret.CreationTimestamp.Time, succeeded})
		}
	}
	slices.SortFunc(history, func(a, b helmRevision) int { return cmp.Compare(a.number, b.number) })
	return history
}

// at returns the number of the release's latest revision at a time, or 0 if that is no longer on record.
func (h helmHistory) at(t time.Time) (number int64) {
	for _, revision := range h {
		if !revision.created.After(t) {
			number = revision.number
		}
	}
	return number
}

// lastSucceeded returns the highest number of a range whose revision succeeded, or 0.
func (h helmHistory) lastSucceeded(from, to int64) int64 {
	for _, revision := range slices.Backward(h) {
		if revision.succeeded && from <= revision.number && revision.number <= to {
			return revision.number
		}
	}
	return 0
}

// withTemplate returns the release's last revision that has the template of a workload's revision, or 0 if in doubt.
func (h helmHistory) withTemplate(w *workload.Workload, target *workload.Revision) int64 {
	index := slices.Index(w.Revisions, target)
	isPrevious := target.Number == w.Number-1
	last := h.at(replacedAt(w, index))
	if !isPrevious || !editedSinceHelm(w) {
		last-- // that one brought the next template
	}
	first := h.at(target.Created)
	if target.Reused {
		// When it came back is not on record: only that it was after the others, and before the present one.
		if !isPrevious || last <= h.at(newestCreated(w, target)) {
			return 0
		}
		return h.lastSucceeded(last, last)
	}
	if index > 0 && first != 0 {
		// Two revisions under one of Helm's: the second was made by hand.
		earlier := w.Revisions[index-1]
		if h.at(earlier.Created) == first && !podspec.OnlyRestarted(earlier.Template(), target.Template()) {
			return 0
		}
	}
	return h.lastSucceeded(first, max(first, last))
}

// editedSinceHelm reports whether somebody else was the last to write the template.
func editedSinceHelm(w *workload.Workload) bool {
	edited := snapshot.SpecWritten(w.Object, true)
	return slices.ContainsFunc(w.Object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == HelmManager && entry.Time != nil && entry.Time.Time.Before(edited)
	})
}

// replacedAt is when the revision after the one at an index began, or zero if that is not on record.
func replacedAt(w *workload.Workload, index int) time.Time {
	number := w.Revisions[index].Number + 1
	if index+1 < len(w.Revisions) {
		if next := w.Revisions[index+1]; next.Number == number && !next.Reused {
			return next.Created
		}
	}
	// Since may be that of a later upgrade that left the template alone, which is unlikely while it rolls.
	if number == w.Number && !w.Complete {
		return w.Since
	}
	return time.Time{}
}

// helmAdvice gives the rollback that brings a revision back.
func helmAdvice(in check.Input, owner *report.Owner, target *workload.Revision) (command, advice string) {
	w, history := in.Workload, readHelmHistory(in, owner)
	var number int64
	if len(history) > 0 {
		number = history.withTemplate(w, target)
	} else {
		in.Unknown.Add("revisions of Helm release "+owner.Name, whyNoHelmHistory(in.Snapshot, owner))
	}
	previousWillDo := len(history) == 0 && target.Number == w.Number-1 && !editedSinceHelm(w)
	command, advice = rollBackTo(in, owner, number, previousWillDo)
	return command, advice + " Do not use kubectl rollout undo: it breaks the next Helm 4 upgrade."
}

// helmConfigAdvice gives the rollback that takes back the last write to the pods' configuration, if that was Helm's.
func helmConfigAdvice(in check.Input, owner *report.Owner) (command, advice string) {
	manager, written := lastConfigWrite(in)
	if manager != HelmManager {
		return "", "Put the old values back, and keep them in the chart if they belong to Helm release " + owner.Name + "."
	}
	return rollBackUpgrade(in, owner, written)
}

// rollBackUpgrade takes back the upgrade that was the latest at some time.
func rollBackUpgrade(in check.Input, owner *report.Owner, at time.Time) (command, advice string) {
	history := readHelmHistory(in, owner)
	return rollBackTo(in, owner, history.lastSucceeded(0, history.at(at)-1), len(history) == 0)
}

// rollBackTo words a rollback. Without a number, Helm goes to the release's previous revision.
func rollBackTo(in check.Input, owner *report.Owner, number int64, previousWillDo bool) (command, advice string) {
	release := "the whole Helm release " + owner.Name
	if number != 0 {
		command = helmRollback(in, owner, strconv.FormatInt(number, 10))
		advice = fmt.Sprintf("This moves %s back to its revision %d.", release, number)
	} else if previousWillDo {
		command = helmRollback(in, owner)
		advice = "This moves " + release + " back one revision; check it with helm history."
	}
	if command == "" {
		advice = "Roll back " + release + " with helm rollback; helm history lists its revisions."
	}
	return command, advice
}

func whyNoHelmHistory(s *snapshot.Snapshot, owner *report.Owner) string {
	for _, request := range helmRecords(owner) {
		if err := s.Err(request); err != nil {
			return err.Why
		}
	}
	return "no Secret records them"
}

// helmRollback returns "" if Helm cannot be told which cluster is meant.
func helmRollback(in check.Input, owner *report.Owner, revision ...string) string {
	if !areNames(owner.Namespace, owner.Name) {
		return ""
	}
	args := []string{"helm", "rollback", "-n", owner.Namespace}
	for pair := range slices.Chunk(in.Connection, 2) {
		flag, exists := helmFlags[pair[0]]
		if !exists {
			return ""
		}
		args = append(args, flag, pair[1])
	}
	args = slices.Concat(args, []string{owner.Name}, revision)
	if helmWouldConflict(in.Workload) {
		args = append(args, "--force-conflicts")
	}
	return shellescape.QuoteCommand(args)
}

// helmWouldConflict is true if Helm applies on the server, as Helm 4 does, and somebody else has
// edited a container or the replicas.
func helmWouldConflict(w *workload.Workload) bool {
	var applies, edited bool
	for _, entry := range w.Object.GetManagedFields() {
		switch {
		case entry.Manager == HelmManager:
			applies = applies || entry.Operation == metav1.ManagedFieldsOperationApply
		case entry.Subresource == "scale":
			edited = true
		case entry.FieldsV1 != nil:
			edited = edited || bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:containers"`))
		}
	}
	return applies && edited
}
