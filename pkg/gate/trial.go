package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"rollplan/pkg/report"
	"rollplan/pkg/words"
)

// stallSlack lets the controller's own deadline speak first.
const stallSlack = 2 * time.Second

// trial is the judging of one workload.
type trial struct {
	*Gate
	workload report.Workload

	// template and revision are fixed once the controller has observed the spec.
	template    string
	revision    int64
	superseded  bool
	completion  *completion
	wasComplete bool

	// best is the furthest that the rollout has come, and movedAt when it got there.
	best    progress
	movedAt time.Time
}

func (t *trial) ref() string { return strings.ToLower(t.workload.Kind) + "/" + t.workload.Name }

// judge returns a verdict and its reason, or no verdict and what it waits for.
func (t *trial) judge(r *report.Report, awaitedImage string) (report.Verdict, string) {
	if t.template == "" {
		if verdict, reason := t.fixRevision(r, awaitedImage); t.template == "" {
			return verdict, reason
		}
	}
	if t.superseded = t.superseded || r.Status.Template != t.template; t.superseded {
		return report.Superseded, fmt.Sprintf("a later spec has replaced revision %d", t.revision)
	}
	t.revision = r.Revision
	t.track(r)

	switch completed := t.completed(r); {
	case completed:
		return t.judgeComplete(r)
	case !r.Status.Observed:
		return t.awaitController(r)
	case r.Status.Paused && r.State != report.Complete:
		return report.PausedVerdict, "it is paused and unfinished, and waits for kubectl rollout resume"
	case r.Strategy.Type == report.OnDelete && r.Plan.Done == nil:
		return report.PausedVerdict, fmt.Sprintf("with OnDelete, it waits for someone to delete %s", words.Count(r.Plan.Steps[0].Old, "old pod"))
	}
	// A pod that was placed once and has lost its node, as in a drain, would fare no better after an undo.
	displaced := t.wasComplete && slices.ContainsFunc(r.Findings, lacksNode) &&
		!slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Blocker && !lacksNode(f) && f.Code != report.DeadlineExceeded })
	if displaced {
		excuse(r, "every pod of the release has had a node")
	}
	switch at := slices.IndexFunc(r.Findings, fails); {
	case at >= 0:
		return report.Failed, r.Findings[at].Message
	case !t.stalled(r):
		return "", describeStep(r)
	case displaced:
		return report.TimedOut, "it was complete, but a pod has since lost its node and finds no other"
	}
	return t.exceeded(r, "")
}

func fails(f report.Finding) bool { return f.Blocker && f.Severity == report.Error }

func lacksNode(f report.Finding) bool { return f.Blocker && f.Code == report.Unschedulable }

// excuse turns the blockers into warnings, as they do not count against the release.
func excuse(r *report.Report, why string) {
	for i := range r.Findings {
		if f := &r.Findings[i]; f.Blocker {
			f.Severity, f.Excuse, f.ErrorAt = report.Warning, why, time.Time{}
		}
	}
	if r.State == report.Stuck {
		r.State = report.Progressing
	}
}

// fixRevision waits for the spec that is to be judged.
func (t *trial) fixRevision(r *report.Report, awaitedImage string) (report.Verdict, string) {
	switch {
	case awaitedImage != "":
		t.movedAt = time.Time{}
		return "", "waiting for a spec with image " + awaitedImage
	case !r.Status.Observed:
		return t.awaitController(r)
	case t.Revision == 0 || r.Revision == t.Revision:
		t.template, t.revision, t.movedAt = r.Status.Template, r.Revision, t.now
	case r.Revision > t.Revision:
		t.revision = t.Revision
		return report.Superseded, fmt.Sprintf("revision %d has replaced revision %d", r.Revision, t.Revision)
	default:
		t.movedAt = time.Time{}
	}
	return "", fmt.Sprintf("waiting for revision %d; the current one is %d", t.Revision, r.Revision)
}

// awaitController gives up undecided: a controller that is down says nothing of the release.
func (t *trial) awaitController(r *report.Report) (report.Verdict, string) {
	if t.movedAt.IsZero() {
		t.movedAt = t.now
	}
	if t.stalled(r) {
		return report.TimedOut, "the controller has not observed the spec within the progress deadline"
	}
	return "", "waiting for the controller to observe the spec"
}

// progress is what the gate counts as moving forward.
type progress struct{ replicas, started, ready, available, old int32 }

// track notes progress. Unlike the controller, it is not fooled by a pod that
// keeps losing and regaining readiness.
func (t *trial) track(r *report.Report) {
	now := progress{replicas: r.Strategy.Replicas, started: r.Status.Updated, old: r.Status.Replicas - r.Status.Updated}
	if len(r.Pods) == 0 {
		now.ready, now.available = r.Status.Ready, r.Status.Available
	}
	for _, pod := range r.Pods {
		if pod.New && !pod.ReadySince.IsZero() {
			now.ready++
		}
		if pod.New && pod.Available {
			now.available++
		}
	}
	if now.replicas == t.best.replicas {
		now = progress{now.replicas, max(now.started, t.best.started), max(now.ready, t.best.ready), max(now.available, t.best.available), min(now.old, t.best.old)}
	}
	if now != t.best {
		t.best, t.movedAt = now, t.now
	}
}

// stalled leaves out the time in which nothing is meant to move: minReadySeconds and the settle time.
func (t *trial) stalled(r *report.Report) bool {
	deadline := time.Duration(r.Strategy.ProgressDeadlineSeconds) * time.Second
	still := time.Duration(r.Strategy.MinReadySeconds) * time.Second
	if t.wasComplete {
		still += t.Settle
	}
	return deadline > 0 && t.reached(t.movedAt.Add(deadline+still+stallSlack))
}

// exceeded fails a rollout by the gate's own deadline.
func (t *trial) exceeded(r *report.Report, detail string) (report.Verdict, string) {
	finding := report.Finding{
		Code: report.DeadlineExceeded, Severity: report.Error, Blocker: true, Objects: []string{t.ref()},
		Message: "no lasting progress within the deadline of " + words.Seconds(r.Strategy.ProgressDeadlineSeconds) + detail,
		Fix:     "Find out what holds it up, or undo.",
	}
	r.Findings = slices.Insert(r.Findings, 0, finding)
	if r.State != report.Complete {
		r.State = report.Stuck
	}
	return report.Failed, finding.Message
}
