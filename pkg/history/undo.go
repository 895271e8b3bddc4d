package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rollplan/pkg/check"
	"rollplan/pkg/podspec"
	"rollplan/pkg/report"
	"rollplan/pkg/words"
	"rollplan/pkg/workload"
)

// Undo chooses among the entries that Revisions gave, and says how to go there under the workload's owner.
func Undo(in check.Input, entries []report.Revision) report.Undo {
	w := in.Workload
	undo := report.Undo{Owner: OwnerOf(w)}
	var best *report.Revision
	var target *workload.Revision
	var objectionToDefault string
	for i := range entries {
		entry, revision := &entries[i], w.Revisions[len(entries)-1-i]
		objection := objectionTo(entry, revision, entries[i+1:], w)
		if !entry.Current && !undo.Owner.RestoresConfig() {
			objection = cmp.Or(whatIsGone(entry), objection)
		}
		if i == 1 {
			undo.Default, objectionToDefault = entry.Revision, objection
		}
		if objection == "" && (best == nil || entry.Available > best.Available) {
			best, target = entry, revision
		}
	}
	var ownCommands []workload.Command
	var ownNote string
	if best != nil {
		undo.Recommended, undo.Command = best.Revision, best.Command
		ownCommands, ownNote = workload.OwnUndo(w, target)
	}
	if owner := undo.Owner; owner != nil {
		owner.ForConfig.Command, owner.ForConfig.Advice = adviseOnConfig(in, owner)
		owner.ForRelease.Command, owner.ForRelease.Advice = adviseOnRelease(in, owner)
		if target != nil {
			undo.Command, owner.Advice = advise(in, owner, target)
			if gone := whatIsGone(best); gone != "" {
				owner.Advice += " That revision " + gone + ": going back restores only what is part of the release."
			} else {
				owner.Emergency = emergency(in, owner, target)
			}
		}
	}

	switch {
	case w.Status.Paused && best != nil && undo.Owner == nil && ownCommands == nil:
		undo.Note = "kubectl refuses a plain undo while it is paused."
	case undo.Default == 0 || undo.Default == undo.Recommended:
	default:
		why := cmp.Or(objectionToDefault, "has "+words.Count(entries[1].Available, "available pod"))
		undo.Note = fmt.Sprintf("A plain undo goes to revision %d, which %s.", undo.Default, why)
	}
	// The note is about the kind's own command, which an owner's advice may leave out.
	if undo.Owner == nil || undo.Owner.Emergency != nil {
		undo.Note = strings.TrimSpace(undo.Note + " " + ownNote)
	}
	if pod := workload.PodLeftByUndo(w); pod != nil && best != nil {
		note := " After an undo, " + pod.Name + " has to be deleted by hand if it is still not Ready."
		undo.Note = strings.TrimSpace(undo.Note + note)
	}
	return undo
}

// whatIsGone says what a revision needs and no longer has, or returns "".
func whatIsGone(entry *report.Revision) string {
	gone := slices.Concat(entry.Missing, entry.MissingKeys)
	if len(gone) == 0 {
		return ""
	}
	return fmt.Sprintf("needs %s, which %s gone", words.List(gone, 2), words.Choose(len(gone), "is", "are"))
}

// objectionTo says why a revision is no place to go back to, or returns "".
func objectionTo(entry *report.Revision, revision *workload.Revision, earlier []report.Revision, w *workload.Workload) string {
	mayHaveFinished := func(other report.Revision) bool { return !other.Unfinished && !other.Failing }
	switch {
	case entry.Current:
		return "is the current template"
	case slices.Contains(workload.AlteredCopies(w), revision):
		return "is a copy of the current template"
	case entry.Undone:
		return "was itself undone"
	case entry.Failing:
		return "has pods, and none is Ready"
	case entry.Available == 0 && podspec.OnlyRestarted(revision.Template(), w.Template):
		return "differs only by a restart"
	case entry.Unfinished && (entry.Available == 0 || slices.ContainsFunc(earlier, mayHaveFinished)):
		return "never finished rolling out"
	}
	return ""
}

// isFailing is true for a revision that has pods, of which none is Ready.
func isFailing(w *workload.Workload, revision *workload.Revision) bool {
	if revision.Pods == 0 || revision.Available > 0 {
		return false
	}
	own := slices.DeleteFunc(slices.Clone(w.Pods), func(pod *workload.Pod) bool { return pod.Revision != revision })
	if len(own) == 0 {
		return w.PodsErr != nil
	}
	// A status may still count the pods that a healthy rollout is stopping.
	stays := func(pod *workload.Pod) bool { return !pod.Terminating() }
	return slices.ContainsFunc(own, stays) && !slices.ContainsFunc(own, func(pod *workload.Pod) bool { return pod.Ready })
}

// Withhold takes back a recommendation that would fix nothing.
func Withhold(undo report.Undo, findings []report.Finding) report.Undo {
	if !report.UndoCannotHelp(findings) {
		return undo
	}
	blamesRelease := func(f report.Finding) bool { return f.Origin == report.OriginRelease }
	if undo.Owner != nil && slices.ContainsFunc(findings, blamesRelease) {
		return ForRelease(undo)
	}
	withheld := report.Undo{Default: undo.Default, Withheld: true, Note: "An undo would not fix this."}
	if undo.Owner == nil {
		return withheld
	}
	owner := *undo.Owner
	owner.Advice, owner.Emergency = "", nil
	if slices.ContainsFunc(findings, func(f report.Finding) bool { return f.Origin == report.OriginConfig }) {
		withheld.Command, owner.Advice = owner.ForConfig.Command, owner.ForConfig.Advice
		withheld.Note = "Roll back the configuration, not the pod template."
	}
	withheld.Owner = &owner
	return withheld
}

// ForRelease has an owner take back its last release, when the fault is in a Service, a route or a Job of it.
// That release need not be the one that brought the pod template.
func ForRelease(undo report.Undo) report.Undo {
	if undo.Owner == nil {
		return undo
	}
	owner := *undo.Owner
	owner.Advice, owner.Emergency = owner.ForRelease.Advice, nil
	return report.Undo{Default: undo.Default, Command: owner.ForRelease.Command, Owner: &owner, Withheld: true}
}
