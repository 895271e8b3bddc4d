package preview_test

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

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
		if total > len(seeds)/2 && unknown*10 > total {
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
			breached := f.watchQuota()
			finished := f.finishes(trial.After.object(f))
			if finished && outcome == report.Blocked && breached() {
				t.Skip("the control plane let pods past the quota, so this run says nothing of the preview")
			}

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

// watchQuota returns a function that reports whether the pods have since gone past a quota. On a starved
// machine the quota controller can count from a stale cache, and the API server then admits too many.
func (f *fixture) watchQuota() func() bool {
	quotas, err := f.Client.CoreV1().ResourceQuotas(f.Namespace).List(f.Ctx, metav1.ListOptions{})
	f.Must(err)
	events, err := f.Client.CoreV1().Pods(f.Namespace).Watch(f.Ctx, metav1.ListOptions{ResourceVersion: "0"})
	f.Must(err)
	var breached atomic.Bool
	go func() {
		pods := map[string]corev1.Pod{}
		for event := range events.ResultChan() {
			pod, isPod := event.Object.(*corev1.Pod)
			if !isPod {
				return
			}
			if pods[pod.Name] = *pod; event.Type == watch.Deleted || pod.DeletionTimestamp != nil {
				delete(pods, pod.Name)
			}
			for name, used := range usage(slices.Collect(maps.Values(pods))) {
				for _, quota := range quotas.Items {
					if limit, limited := quota.Spec.Hard[name]; limited && used.Cmp(limit) > 0 {
						breached.Store(true)
					}
				}
			}
		}
	}()
	return breached.Load
}
