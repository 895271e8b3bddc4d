package verdicts_test

import (
	"encoding/json"
	"time"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

// The programs that give a verdict on each rollout.
const (
	gate     = "gate"
	baseline = "baseline"
	kubectl  = "kubectl"
)

type watcher struct {
	name    string
	process *cluster.Process
}

// answer is how a watcher ended.
type answer struct {
	cluster.Result
	decided bool          // false if it was still waiting when the seed was stopped
	after   time.Duration // since the change
	report  *report.Report
}

// startWatchers gives no flag that bears on a verdict.
func (r *rollout) startWatchers() {
	target := string(r.kind) + "/" + app
	start := func(name, program string, args ...string) {
		cmd := r.Command(program, "", append(args, "--kubeconfig", r.kubeconfig)...)
		cmd.Env = append(cmd.Env, "GOMAXPROCS=1") // hundreds run at once
		r.watchers = append(r.watchers, &watcher{name: name, process: r.Spawn(cmd)})
	}
	start(gate, cluster.Binary(r.T), "gate", target, "-o", "json")
	if r.settings.baseline != "" {
		start(baseline, r.settings.baseline, "gate", target, "-o", "json")
	}
	start(kubectl, r.Programs["kubectl"], "rollout", "status", target)

	gateEnded := r.watchers[0].process.Done()
	r.background.Go(func() {
		<-gateEnded
		r.recordDump()
	})
}

// awaitsVerdict reports whether a watcher that is worth waiting for still runs.
func (r *rollout) awaitsVerdict() bool {
	for _, w := range r.watchers {
		if w.process.Running() && (w.name != kubectl || !r.settings.quick) {
			return true
		}
	}
	return false
}

func (r *rollout) gateIsRunning() bool {
	for _, w := range r.watchers {
		if w.name == gate {
			return w.process.Running()
		}
	}
	return false
}

func (r *rollout) stopWatchers() map[string]answer {
	answers := map[string]answer{}
	for _, w := range r.watchers {
		a := answer{
			decided: !w.process.Running(),
			Result:  w.process.Wait(0),
		}
		a.after = a.Ended.Sub(r.observer.started)
		var printed report.Report
		if w.name != kubectl && json.Unmarshal([]byte(a.Stdout), &printed) == nil {
			a.report = &printed
		}
		answers[w.name] = a
	}
	return answers
}
