package printers

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"rollplan/pkg/report"
	"rollplan/pkg/words"
)

// heartbeat is the longest that a Log stays silent, so that no CI job looks hung.
const heartbeat = time.Minute

// Log turns a series of Lists into a line for each change.
type Log struct {
	said     map[report.Workload]*said
	lastLine time.Time
}

type said struct {
	progress string
	revision int64
	findings map[string]bool
	unknown  map[string]bool
}

// Due is when the Log has its next Heartbeat.
func (l *Log) Due() time.Time { return l.lastLine.Add(heartbeat) }

// Line is a remark of the caller's own.
func (l *Log) Line(now time.Time, text string) string {
	// A slow read is dated from its start, which may be before the last line.
	if now.After(l.lastLine) {
		l.lastLine = now
	}
	return l.lastLine.UTC().Format(time.TimeOnly) + " " + Clean(text) + "\n"
}

// Changes returns the lines for what is new in a List.
func (l *Log) Changes(list *report.List, now time.Time) string {
	if l.said == nil {
		l.said = map[report.Workload]*said{}
	}
	var lines strings.Builder
	for _, r := range list.Items {
		say := func(text string) { lines.WriteString(l.Line(now, ref(r.Workload)+": "+text)) }
		before := l.said[r.Workload]
		if before == nil {
			before = &said{unknown: map[string]bool{}}
			l.said[r.Workload] = before
		}
		l.progress(r, before, say)
		l.findings(r, before, say)
		for _, u := range r.Unknown {
			if !before.unknown[u.What] {
				before.unknown[u.What] = true
				say(fmt.Sprintf("skipping %s: %s", u.What, u.Why))
			}
		}
	}
	return lines.String()
}

// Heartbeat returns a line if one is due.
func (l *Log) Heartbeat(list *report.List, now time.Time) string {
	if now.Before(l.Due()) {
		return ""
	}
	return l.Line(now, "no change: "+standing(list))
}

func (l *Log) progress(r *report.Report, before *said, say func(string)) {
	revision := r.Revision
	if r.Gate != nil {
		revision = r.Gate.Revision
	}
	if revision != before.revision && revision == r.Revision {
		before.revision = revision
		say(strings.TrimPrefix(atRevision(r), " at ") + ", " + words.List(r.Images, 2))
	}
	if progress := progressLine(r); progress != before.progress && r.Verdict != report.Failed {
		before.progress = progress
		if left := r.Plan.SecondsLeft; left != nil && !r.Plan.Hypothetical && len(r.Plan.Steps) > 0 && r.Verdict == "" && strings.Contains(progress, words.Step(r.Plan)) {
			progress += ", about " + words.Seconds(max(1, *left)) + " left"
		}
		say(progress)
	}
}

func progressLine(r *report.Report) string {
	if r.Gate != nil {
		return r.Gate.Reason
	}
	text := string(r.State)
	if plan := r.Plan; !plan.Hypothetical && len(plan.Steps) > 0 {
		text += ", " + words.Step(plan)
	}
	return text + ", " + strings.TrimSuffix(servingSummary(r), ".")
}

func (l *Log) findings(r *report.Report, before *said, say func(string)) {
	current := map[string]bool{}
	for _, f := range r.Findings {
		// Counts and ages change all the time, and make no new finding.
		key := string(f.Severity) + string(f.Code) + f.Excuse + strings.Map(func(r rune) rune {
			if unicode.IsDigit(r) {
				return -1
			}
			return r
		}, when(f.Code != report.NodeSilent, f.Fix))
		if current[key] = true; f.Severity != report.Info && !before.findings[key] {
			say(strings.TrimSuffix(fmt.Sprintf("%s: %s: %s. %s", f.Severity, f.Code, f.Message, outlook(r, f)), " "))
		}
	}
	before.findings = current
}

func standing(list *report.List) string {
	var waiting []string
	for _, r := range list.Items {
		if r.Verdict == "" {
			waiting = append(waiting, ref(r.Workload)+": "+progressLine(r))
		}
	}
	return words.List(waiting, 2)
}
