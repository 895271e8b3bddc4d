package gate_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rollplan/pkg/gate"
	"rollplan/pkg/report"
)

var start = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

type edit func(*report.Report)

// rolling is revision 2 of two replicas, with one new pod starting beside two old ones.
func rolling(edits ...edit) *report.Report {
	r := &report.Report{
		Workload: report.Workload{Kind: "Deployment", Namespace: "shop", Name: "app"},
		State:    report.Progressing, Revision: 2, Images: []string{"shop/app:2"},
		Status:   report.Status{Observed: true, Template: "two", Replicas: 3, Updated: 1},
		Strategy: report.Strategy{Type: report.RollingUpdate, Replicas: 2, MaxSurge: 1, ProgressDeadlineSeconds: 600},
		Plan:     &report.Plan{Steps: []report.Step{{New: 1, Old: 2}}, Done: &report.Step{New: 2}},
		Serving:  &report.Serving{ReadyReplicas: 2, Needed: 2, Services: []report.Service{{Name: "app", Judged: true, Serving: new(int32(2))}}},
		Pods:     []report.Pod{{Name: "a", New: true}},
	}
	for _, edit := range edits {
		edit(r)
	}
	return r
}

// complete has both pods Ready since the start.
func complete(r *report.Report) {
	r.State, r.Status.Replicas, r.Status.Updated, r.Pods = report.Complete, 2, 2, nil
	r.Completion = &report.Completion{ReadySince: start}
	for _, name := range []string{"a", "b"} {
		r.Pods = append(r.Pods, report.Pod{Name: name, New: true, Available: true, ReadySince: start})
	}
}

func blocked(severity report.Severity) edit {
	return func(r *report.Report) {
		r.Findings = append(r.Findings, report.Finding{Code: report.ImagePull, Severity: severity, Blocker: true, Origin: report.OriginRelease})
	}
}

func settles(ready, settle time.Duration) edit {
	return func(r *report.Report) {
		r.Completion = &report.Completion{ReadySince: start.Add(ready), Settle: settle}
	}
}

func tooFewServe(r *report.Report) { r.Completion.Shortfall = "service/app is served by 1 pod" }

func portMismatch(severity report.Severity) edit {
	return func(r *report.Report) {
		r.Findings = append(r.Findings, report.Finding{
			Code: report.PortMismatch, Severity: severity, Origin: report.OriginRelease, Objects: []string{"service/app"}, ErrorAt: start.Add(time.Minute),
		})
	}
}

func unobserved(r *report.Report) { r.Status.Observed = false }

func paused(r *report.Report) { r.Status.Paused = true }

func nextSpec(r *report.Report) {
	r.Revision, r.Status.Template, r.Images = 3, "three", []string{"shop/app:3"}
}

func judge(g *gate.Gate, at time.Duration, reports ...*report.Report) (report.Verdict, time.Time, error) {
	list := &report.List{Items: reports}
	next, err := g.Judge(list, start.Add(at))
	return list.Verdict, next, err
}

func TestVerdictsOverTime(t *testing.T) {
	const s, m = time.Second, time.Minute
	type look struct {
		at   time.Duration
		sees *report.Report
	}
	for name, test := range map[string]struct {
		options gate.Options
		// Only the last look may give a verdict.
		looks []look
		want  report.Verdict
	}{
		"passes once settled": {
			gate.Options{}, []look{{0, rolling()}, {9 * s, rolling(complete, settles(0, 10*s))}, {10 * s, rolling(complete, settles(0, 10*s))}}, report.Passed,
		},
		"a warning waits, an error fails":         {gate.Options{}, []look{{0, rolling(blocked(report.Warning))}, {s, rolling(blocked(report.Error))}}, report.Failed},
		"an error in an unobserved spec is stale": {gate.Options{}, []look{{0, rolling(unobserved, blocked(report.Error))}}, ""},
		"a controller that is down is undecided":  {gate.Options{}, []look{{0, rolling(unobserved)}, {11 * m, rolling(unobserved)}}, report.TimedOut},
		"a broken canary has failed":              {gate.Options{}, []look{{0, rolling(paused, blocked(report.Error))}}, report.Failed},
		"a later spec's success is not ours":      {gate.Options{}, []look{{0, rolling()}, {m, rolling(nextSpec, complete)}}, report.Superseded},
		"a later spec's failure is not ours":      {gate.Options{}, []look{{0, rolling()}, {m, rolling(nextSpec, blocked(report.Error))}}, report.Superseded},
		"an awaited image passes over an earlier failure": {
			gate.Options{Images: []string{"docker.io/shop/app:3"}}, []look{{0, rolling(blocked(report.Error))}, {20 * m, rolling(nextSpec, complete)}}, report.Passed,
		},
		"too few serving waits": {gate.Options{}, []look{{9 * m, rolling(complete, tooFewServe)}}, ""},
		"a Service that does not reach the pods waits, then fails": {
			gate.Options{}, []look{{0, rolling(complete, portMismatch(report.Warning))}, {m, rolling(complete, portMismatch(report.Error))}}, report.Failed,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := &gate.Gate{Options: test.options}
			for i, look := range test.looks {
				var want report.Verdict
				if i == len(test.looks)-1 {
					want = test.want
				}
				if got, _, err := judge(g, look.at, look.sees); got != want || err != nil {
					t.Fatalf("at %s: %q, %v (%+v); want %q", look.at, got, err, look.sees.Gate, want)
				}
			}
		})
	}
}

func TestSeeingNothingIsAnError(t *testing.T) {
	g := &gate.Gate{}
	if _, _, err := judge(g, 0); !errors.Is(err, gate.ErrNothingMatched) {
		t.Errorf("with no workload: %v", err)
	}
	if _, _, err := judge(g, 0, rolling()); err != nil {
		t.Fatal(err)
	}
	if _, _, err := judge(g, time.Second, rolling(complete, func(r *report.Report) { r.Workload.UID = "another" })); err == nil {
		t.Error("a workload that was deleted and made again was taken for the first")
	}
}

// The gate sleeps until the time that Judge returns, so a pass must fall due exactly then.
func TestWakesWhenThePassIsDue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seconds := rapid.Map(rapid.IntRange(1, 3600), func(n int) time.Duration { return time.Duration(n) * time.Second })
		settle, ready := seconds.Draw(t, "settle"), seconds.Draw(t, "ready")
		g := &gate.Gate{}
		for _, at := range []time.Duration{ready, ready + settle - time.Nanosecond} {
			if got, next, _ := judge(g, at, rolling(complete, settles(ready, settle))); got != "" || !next.Equal(start.Add(ready+settle)) {
				t.Fatalf("at %s: %q, next at %s", at, got, next.Sub(start))
			}
		}
		if got, _, _ := judge(g, ready+settle, rolling(complete, settles(ready, settle))); got != report.Passed {
			t.Fatalf("when due: %q", got)
		}
	})
}

func TestSeveralPassTogetherAndFailAlone(t *testing.T) {
	states := map[report.Verdict]edit{report.Passed: complete, report.Failed: blocked(report.Error), report.PausedVerdict: paused, "": blocked(report.Warning)}
	rapid.Check(t, func(t *rapid.T) {
		var reports []*report.Report
		count := map[report.Verdict]int{}
		for i, verdict := range rapid.SliceOfN(rapid.SampledFrom([]report.Verdict{report.Passed, report.Failed, report.PausedVerdict, ""}), 1, 5).Draw(t, "workloads") {
			reports = append(reports, rolling(states[verdict], func(r *report.Report) { r.Workload.Name = fmt.Sprint("app", i) }))
			count[verdict]++
		}
		got, _, err := judge(&gate.Gate{}, 0, reports...)
		passed, failed := count[report.Passed] == len(reports), count[report.Failed] > 0
		if err != nil || (got == report.Passed) != passed || (got == report.Failed) != failed || (got == "") != (!failed && count[""] > 0) {
			t.Fatalf("%q, %v for %v", got, err, count)
		}
	})
}

func TestTwoImagesOfOneRepository(t *testing.T) {
	workload := func(name, image string) *report.Report {
		return rolling(complete, func(r *report.Report) { r.Workload.Name, r.Images = name, []string{image} })
	}
	for worker, want := range map[string]report.Verdict{"shop/app:worker-2": report.Passed, "shop/app:worker-1": "", "shop/app:web-2": ""} {
		g := &gate.Gate{Images: []string{"shop/app:web-2", "shop/app:worker-2"}}
		if got, _, _ := judge(g, 0, workload("web", "shop/app:web-2"), workload("worker", worker)); got != want {
			t.Errorf("with the worker on %s: %q, want %q", worker, got, want)
		}
	}
}
