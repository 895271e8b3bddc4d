package printers

import (
	"fmt"
	"strings"

	"rollplan/pkg/report"
	"rollplan/pkg/words"
)

var verdictTones = map[report.Verdict]tone{report.Passed: good, report.Failed: bad}

func verdictWord(verdict report.Verdict) string {
	switch verdict {
	case "":
		return "UNDECIDED"
	case report.TimedOut:
		return "TIMED OUT"
	}
	return strings.ToUpper(string(verdict))
}

// verdictReason adds what a pipeline's owner wants to know after a time-out.
func verdictReason(r *report.Report) string {
	plan := r.Plan
	if r.Verdict != report.TimedOut || plan.Hypothetical || len(plan.Steps) == 0 {
		return r.Gate.Reason
	}
	reason := r.Gate.Reason + "; " + words.Count(len(plan.Steps), "step") + " left"
	if plan.SecondsLeft != nil {
		reason += ", about " + words.Seconds(max(1, *plan.SecondsLeft))
	}
	return reason
}

// Verdict is the gate's summary. Failures come last, where a log is read from.
func (t Terminal) Verdict(list *report.List) string {
	p := &page{Terminal: t}
	p.blank()
	for _, failed := range []bool{false, true} {
		for _, r := range list.Items {
			if (r.Verdict == report.Failed) != failed {
				continue
			}
			word := verdictWord(r.Verdict)
			text := fmt.Sprintf("%s: %s%s", word, title(r.Workload), when(r.Gate.Revision == r.Revision, atRevision(r)))
			if !failed {
				p.headline(verdictTones[r.Verdict], word, text+": "+verdictReason(r)+".")
				continue
			}
			p.headline(bad, word, text+". "+servingSummary(r))
			p.findings(r, report.Error, report.Warning)
			p.blank()
			p.serving(r)
			p.undo(r)
			p.unknown(r.Unknown)
		}
	}
	p.unknown(list.Unknown)
	return p.String()
}
