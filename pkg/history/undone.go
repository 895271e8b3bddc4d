package history

import (
	"slices"

	"rollplan/pkg/podspec"
	"rollplan/pkg/workload"
)

// undoneRevisions lists those from which the workload went back to what it runs now. Restarts make no difference.
func undoneRevisions(w *workload.Workload) (left []*workload.Revision) {
	for _, target := range w.Revisions {
		returned := target.Reused || target == w.Current && target.Number != w.Number
		if !returned || target != w.Current && !podspec.OnlyRestarted(target.Template(), w.Template) {
			continue
		}
		for _, revision := range w.Revisions {
			// Going back to a revision that was itself undone is a second try at it, and what it replaces still serves.
			retried := revision.Reused && revision.Available > target.Available &&
				slices.Contains(target.Formerly, revision.Number-1)
			differs := revision != target && !podspec.OnlyRestarted(revision.Template(), w.Template)
			if !retried && differs && returnedAs(w, target, revision) {
				left = append(left, revision)
			}
		}
	}
	return left
}

// returnedAs reports whether target had been used before when it took the number after a revision's.
func returnedAs(w *workload.Workload, target, revision *workload.Revision) bool {
	number := revision.Number + 1
	switch {
	case target == w.Current && number == w.Number, target.Reused && number == target.Number:
		return true
	case len(target.Formerly) > 0:
		return slices.Contains(target.Formerly[1:], number)
	}
	// With no record of former numbers, one that nobody has now went to a reused revision. It was a return if all
	// of those are older.
	return number < target.Number && !slices.ContainsFunc(w.Revisions, func(other *workload.Revision) bool {
		return other.Number == number || other.Reused && other.Number > number && !other.Created.Before(revision.Created)
	})
}
