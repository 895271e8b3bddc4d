package gate_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/test/cluster"
)

// kubectlLimit is a little over the default progress deadline.
const kubectlLimit = 10*time.Minute + 30*time.Second

// thirty are the rollouts of docs/verdicts.md: 14 broken, 14 healthy but awkward, and two that are neither.
var thirty = []string{
	"image not found", "image unauthorized", "invalid image name", "crash loop", "out of memory", "crashes just after completion",
	"missing ConfigMap", "readiness probe fails", "too large for any node", "quota too small for the new pods", "Pod Security refuses",
	"deadlock: anti-affinity", "Service selects only the old labels", "Service names a port that is gone",

	"slow warm-up, as before", "one crash while a database starts", "old version crashes", "registry times out",
	"image pushed ten seconds late", "operator creates the Secret late", "autoscaler adds a node", "draining pod holds the node",
	"quota only slows slow pods", "deadline left by an earlier revision", "HPA scales up during the settle time",
	"old pods drain for half an hour", "blue/green Service still on the other colour", "leader-only Service",

	"paused halfway", "superseded",
}

var turns = sync.OnceValue(func() <-chan time.Time { return time.Tick(2 * time.Second) })

// awaitTurn staggers the scenarios, so that the times measure the gate and not a stampede on the control plane.
func awaitTurn() { <-turns() }

// race is how the gate and kubectl rollout status did on one rollout.
type race struct {
	rollout
	released      time.Time
	got           report.Verdict
	gate, kubectl cluster.Result
	// late is how long after being due the gate's verdict came. It is unset if the verdict was due before the gate began.
	late *time.Duration
}

// record takes the gate's result. acted is when the scenario last changed something.
func (r *race) record(rollout rollout, s *stage, acted time.Time, result cluster.Result, got report.Report) {
	*r = race{rollout: rollout, released: s.released, got: got.Verdict, gate: result}
	var due time.Time
	switch finding := find(got, r.code); {
	case find(got, report.DeadlineExceeded) != nil:
		return // the controller decides when that is
	case finding != nil:
		due = finding.Since.Add(time.Duration(r.patiences) * s.patience)
		if finding.Blocker && r.patiences > 0 {
			// A new pod that becomes available excuses a blocker for one patience, and then patience starts again.
			due = snapshot.Latest(due, lastReady(got).Add(2*s.patience))
		}
	case got.Verdict == report.Passed:
		due = cmp.Or(lastReady(got), got.Status.CompletedAt).Add(s.settle)
	}
	if r.then != nil && acted.After(due) {
		due = acted
	}
	if due.After(result.Ended.Add(-result.Elapsed)) {
		r.late = new(max(result.Ended.Sub(due), 0))
	}
}

func (r race) after(result cluster.Result) string {
	return fmt.Sprintf("%.0f s", result.Ended.Sub(r.released).Seconds())
}

// kubectlVerdict also says whether it is right. kubectl has no exit code for undecided, so anything but 0 will do there.
func (r race) kubectlVerdict() (verdict string, right bool) {
	switch r.kubectl.ExitCode {
	case -1:
		return "none", false
	case 0:
		return "exit 0", r.want() == report.Passed
	}
	return fmt.Sprint("exit ", r.kubectl.ExitCode), r.want() != report.Passed
}

// printRaces prints the tables of docs/verdicts.md.
func printRaces(t *testing.T, races []race) {
	races = slices.DeleteFunc(races, func(r race) bool { return r.name == "" })
	var out strings.Builder
	summary := "| Rollouts | Number | gate right | Median time | kubectl right | Median time |\n|---|--:|--:|--:|--:|--:|\n"
	for _, group := range []struct {
		title    string
		exitCode int
	}{{"Broken", 1}, {"Healthy", 0}, {"Undecided", 3}} {
		fmt.Fprintf(&out, "\n## %s\n\n| Rollout | gate | After | kubectl | After |\n|---|---|--:|---|--:|\n", group.title)
		var number int
		var gateTimes, kubectlTimes []time.Duration
		for _, r := range races {
			if exitCode(r.want()) != group.exitCode {
				continue
			}
			number++
			gate := strings.TrimSpace(fmt.Sprint(r.got, " ", r.code))
			if r.got == r.want() {
				gateTimes = append(gateTimes, r.gate.Ended.Sub(r.released))
			} else {
				gate = "**" + string(r.got) + "**"
			}
			kubectl, right := r.kubectlVerdict()
			if right {
				kubectlTimes = append(kubectlTimes, r.kubectl.Ended.Sub(r.released))
			} else {
				kubectl = "**" + kubectl + "**"
			}
			fmt.Fprintf(&out, "| %s | %s | %s | %s | %s |\n", r.name, gate, r.after(r.gate), kubectl, r.after(r.kubectl))
		}
		summary += fmt.Sprintf("| %s | %d | %d | %s | %d | %s |\n", group.title, number, len(gateTimes), median(gateTimes), len(kubectlTimes), median(kubectlTimes))
	}

	var lates []time.Duration
	for _, r := range races {
		if r.late == nil {
			continue
		}
		if lates = append(lates, *r.late); *r.late > time.Second {
			t.Logf("%s: %s after being due", r.name, *r.late)
		}
	}
	if len(lates) > 0 {
		summary += fmt.Sprintf("\nFrom due to exit, over %d verdicts: median %s, slowest %s.\n", len(lates), median(lates), slices.Max(lates).Round(time.Millisecond))
	}
	fmt.Print("\n", summary, out.String())
}

func median(times []time.Duration) string {
	if len(times) == 0 {
		return "-"
	}
	middle := slices.Sorted(slices.Values(times))[len(times)/2]
	if middle < 5*time.Second {
		return fmt.Sprintf("%d ms", middle.Milliseconds())
	}
	return fmt.Sprintf("%.0f s", middle.Seconds())
}
