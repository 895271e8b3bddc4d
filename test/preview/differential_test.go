package preview_test

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

// TestDifferential previews random changes, then applies them and sees what the control plane does.
func TestDifferential(t *testing.T) {
	t.Parallel()
	seeds := cluster.Seeds(40, 300)
	var (
		mu             sync.Mutex
		counts         = map[string]int{}
		total, unknown int
	)
	t.Cleanup(func() {
		for _, row := range slices.Sorted(maps.Keys(counts)) {
			t.Logf("%s %3d", row, counts[row])
		}
		t.Logf("%d changes, %d unknown", total, unknown)
		if total == len(seeds) && unknown*10 > total {
			t.Errorf("%d of %d outcomes were unknown, want at most one in ten", unknown, total)
		}
	})
	for _, seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			f, trial := start(t, 0), newTrial(seed)
			trial.build(f)
			before := f.describe()

			got := f.preview(trial.After.object(f))
			outcome := got.Preview.Outcome
			finished := f.finishes(trial.After.object(f))

			mu.Lock()
			counts[fmt.Sprintf("%-11s said %-8s finished %-5t", trial.After.Kind, outcome, finished)]++
			if total++; outcome == report.OutcomeUnknown {
				unknown++
				t.Logf("unknown, finished %t: %+v\n%v %v", finished, trial, got.Findings, got.Unknown)
			}
			mu.Unlock()

			if got.Preview.Change == report.ChangeRefused || outcome != report.OutcomeUnknown && finished != (outcome == report.Finishes) {
				t.Fatalf("preview said %s, and finished is %t\n%+v\nbefore:\n%safter:\n%s\n%s",
					outcome, finished, trial, before, f.describe(), fmt.Sprint(got.Findings, got.Unknown))
			}
			got.is(got.Preview.Change, outcome)
		})
	}
}
