package gate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"rollplan/pkg/report"
	"rollplan/pkg/words"
)

// completion records the moment at which a revision was complete, so that
// replicas added later neither count nor hold the gate up.
type completion struct {
	// pods completed it. It is nil if pods cannot be read.
	pods         map[string]bool
	size, needed int32
	// readySince is when the last of those that still count became Ready.
	readySince time.Time
}

func podsKnown(r *report.Report) bool {
	return !slices.ContainsFunc(r.Unknown, func(u report.Unknown) bool { return u.What == "pods" })
}

// completed reports whether the revision has been complete, with the pods that completed it still Ready.
func (t *trial) completed(r *report.Report) bool {
	size := max(0, r.Strategy.Replicas-r.Strategy.Partition)
	if t.completion != nil && t.completion.holds(r, size) {
		return true
	}
	t.completion = nil
	// Once the gate has seen a completion itself, pods made since then may be replacements.
	if r.State != report.Complete && (!r.Status.Autoscaling || t.wasComplete) {
		return false
	}
	c := &completion{size: size, needed: r.Serving.Needed, readySince: t.now}
	if podsKnown(r) {
		c.pods = map[string]bool{}
		for _, pod := range r.Pods {
			if pod.New && !pod.Autoscaled && !pod.ReadySince.IsZero() {
				c.pods[pod.Name] = true
			}
		}
	} else if r.Status.Assumed {
		c.readySince = t.now.Add(-t.Settle)
	} else if !t.wasComplete {
		c.readySince = cmp.Or(r.Status.CompletedAt, t.now)
	}
	if r.Status.Autoscaling && !t.wasComplete {
		c.size = min(c.size, int32(len(c.pods)))
		c.needed = max(1, c.size-r.Strategy.MaxUnavailable)
	}
	if t.wasComplete = true; c.holds(r, size) {
		t.completion = c
	}
	return t.completion != nil
}

func (c *completion) holds(r *report.Report, size int32) bool {
	// Scaling down takes some of them away, which is no fault of theirs.
	c.size = min(c.size, size)
	if c.pods == nil {
		return r.Status.Available >= c.size
	}
	ready := int32(0)
	c.readySince = time.Time{}
	for _, pod := range r.Pods {
		if c.pods[pod.Name] && !pod.ReadySince.IsZero() {
			if ready++; pod.ReadySince.After(c.readySince) {
				c.readySince = pod.ReadySince
			}
		}
	}
	return ready >= c.size && (c.size > 0 || size == 0)
}

func (t *trial) judgeComplete(r *report.Report) (report.Verdict, string) {
	if r.Strategy.Replicas == 0 {
		if r.Status.RunBy != "" {
			return report.PausedVerdict, fmt.Sprintf("it has no replicas, and its pods are run by %s, which this gate does not judge", r.Status.RunBy)
		}
		if at := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.Code == report.Unschedulable }); at >= 0 {
			return report.PausedVerdict, r.Findings[at].Message
		}
		return t.afterDraining(r, "it has no replicas, so nothing ran")
	}
	excuse(r, "it does not touch the pods that completed the rollout")
	if verdict, reason := t.judgeMismatches(r); reason != "" {
		return verdict, reason
	}
	lack := t.lack(r)
	settled := t.reached(t.completion.readySince.Add(t.Settle))
	switch {
	case lack == "" && settled:
		t.movedAt = t.now
		return t.afterDraining(r, describeCompletion(r)+", and "+describeServing(r)+describeUnjudged(r))
	case lack == "":
		return "", fmt.Sprintf("complete; its pods must stay Ready for %s", words.Duration(t.Settle))
	case t.stalled(r):
		return t.exceeded(r, ": "+lack)
	}
	return "", "complete, but " + lack
}

// judgeMismatches gives a Service that does not reach the pods patience to be applied too.
// Until then its finding is a warning, so that no log of a pass holds an error.
func (t *trial) judgeMismatches(r *report.Report) (verdict report.Verdict, reason string) {
	for i, f := range r.Findings {
		if f.Severity != report.Error || f.Code != report.SelectorMismatch && f.Code != report.PortMismatch {
			continue
		}
		if due := f.Since.Add(t.Patience); !t.reached(due) {
			r.Findings[i].Severity, r.Findings[i].ErrorAt = report.Warning, due
			reason = cmp.Or(reason, "complete, but "+f.Objects[0]+" does not reach it")
		} else if verdict == "" {
			verdict, reason = report.Failed, f.Message
		}
	}
	return verdict, reason
}

// lack says where too few pods serve, or returns "".
func (t *trial) lack(r *report.Report) string {
	serving := r.Serving
	needed := min(serving.Needed, t.completion.needed)
	for _, service := range serving.Services {
		if service.Judged && service.Serving != nil && *service.Serving < needed {
			return fmt.Sprintf("service/%s is served by %s, and needs %d", service.Name, words.Count(*service.Serving, "pod"), needed)
		}
	}
	if live := serving.ReadyReplicas - int32(len(serving.Ghosts)); len(serving.Ghosts) > 0 && live < needed {
		return fmt.Sprintf("only %s on a node that answers, and it needs %d", words.Count(live, "ready pod")+words.Choose(live, " is", " are"), needed)
	}
	return ""
}

// afterDraining passes, unless old pods are to be waited for.
func (t *trial) afterDraining(r *report.Report, reason string) (report.Verdict, string) {
	draining := 0
	for _, pod := range r.Pods {
		if pod.Terminating && (!pod.New || r.Strategy.Replicas == 0) {
			draining++
		}
	}
	if draining == 0 {
		return report.Passed, reason
	}
	until := r.Plan.TerminatingUntil
	reason += fmt.Sprintf("; %s draining until %s at the latest", words.Count(draining, "old pod"), until.Format("15:04:05 MST"))
	switch deadline := time.Duration(r.Strategy.ProgressDeadlineSeconds) * time.Second; {
	case !t.WaitDrained:
		return report.Passed, reason
	case deadline > 0 && t.reached(until.Add(deadline)):
		return report.TimedOut, reason + ", and overdue"
	}
	return "", reason
}
