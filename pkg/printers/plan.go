package printers

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rollplan/pkg/report"
	"rollplan/pkg/words"
)

const (
	barWidth = 18
	// Of a long plan, only the first and the last steps are shown.
	firstSteps, lastSteps = 4, 2
)

// bound shows how a value as written became a count.
func bound(pods int32, written string, replicas int32, raised bool) string {
	percent, err := strconv.Atoi(strings.TrimSuffix(written, "%"))
	if err != nil || written == fmt.Sprint(pods) {
		return fmt.Sprint(pods)
	}
	exact := float64(percent) * float64(replicas) / 100
	switch {
	case !strings.HasSuffix(written, "%"):
		written = "written " + written
	case raised:
		written += " is 0, raised to let it move"
	case float64(pods) > exact:
		written += " rounded up"
	case float64(pods) < exact:
		written += " rounded down"
	}
	return fmt.Sprintf("%d (%s)", pods, written)
}

func describeStrategy(s report.Strategy) string {
	parts := []string{words.Count(s.Replicas, "replica")}
	if s.Type != report.RollingUpdate {
		return parts[0] + ", " + s.Type
	}
	if s.MaxSurgeSpec != "" {
		parts = append(parts, "surge "+bound(s.MaxSurge, s.MaxSurgeSpec, s.Replicas, false))
	}
	parts = append(parts, "unavailable "+bound(s.MaxUnavailable, s.MaxUnavailableSpec, s.Replicas, s.Raised))
	if s.Partition > 0 {
		parts = append(parts, fmt.Sprintf("partition %d", s.Partition))
	}
	return strings.Join(parts, ", ")
}

func timeLeft(r *report.Report) string {
	plan := r.Plan
	switch {
	case len(plan.Steps) == 0 || plan.Done == nil || r.State == report.Stuck:
		return ""
	case plan.SecondsLeft != nil && (plan.Hypothetical || r.Preview != nil):
		return "Takes about " + words.Seconds(max(1, *plan.SecondsLeft)) + "."
	case plan.SecondsLeft != nil:
		return "About " + words.Seconds(max(1, *plan.SecondsLeft)) + " left."
	case plan.StartupSeconds == nil:
		return "Time unknown: no start-up to go by."
	}
	return ""
}

func planSummary(r *report.Report) string {
	plan := r.Plan
	parts := []string{fmt.Sprintf("At least %d available, at most %s.", plan.MinAvailable, words.Count(plan.PeakPods, "pod")), timeLeft(r)}
	if left := plan.Deadline.Sub(r.Time); !plan.Deadline.IsZero() && left > 0 {
		parts = append(parts, "Deadline in "+words.Duration(left)+".")
	}
	if plan.Terminating > 0 {
		grace := "past the grace period"
		if left := plan.TerminatingUntil.Sub(r.Time); left >= 0 {
			grace = "for up to " + words.Duration(left)
		}
		parts = append(parts, fmt.Sprintf("Also %d terminating, %s.", plan.Terminating, grace))
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func (p *page) plan(r *report.Report) {
	plan, label := r.Plan, "Plan"
	if plan.Hypothetical && r.Preview == nil {
		label = "Next"
	}
	p.section(label, "%s", describeStrategy(r.Strategy))
	if len(plan.Steps) > 0 {
		p.more(planSummary(r))
		p.steps(r)
	} else if plan.Terminating > 0 {
		p.more(planSummary(r))
	}
	for _, note := range plan.Notes {
		if before, command, has := strings.Cut(note, " kubectl "); has {
			p.more(before)
			p.command("kubectl " + command)
		} else {
			p.more(note)
		}
	}
}

func (p *page) steps(r *report.Report) {
	plan := r.Plan
	underWay := !plan.Hypothetical && r.Preview == nil
	rows := [][]cell{cells(faint, pad("", gutter-2), "STEP", "NEW", "OLD", "█ new ▓ old ░ unready")}
	var details []string
	add := func(mark, number string, step report.Step, note string) {
		rows = append(rows, cells(plain, mark, number, fmt.Sprint(step.New), fmt.Sprint(step.Old), bar(step, plan.PeakPods), note))
	}
	for i, step := range plan.Steps {
		if long := len(plan.Steps) > firstSteps+lastSteps+1; long && i >= firstSteps && i < len(plan.Steps)-lastSteps {
			if i == firstSteps {
				rows = append(rows, cells(faint, "", "...", "", "", fmt.Sprintf("%d more steps", len(plan.Steps)-firstSteps-lastSteps)))
			}
			continue
		}
		mark, note := "", describeMoves(step)
		if i == 0 && underWay && note == "" {
			mark, note = "  now", "stays here until new pods are ready"
			if step.NewAvailable == step.New {
				note = "stays here"
			}
		} else if i == 0 && step.NewAvailable < step.New {
			details = append(details, fmt.Sprintf("If no new pod becomes ready, it stays at step %d with %d available.", plan.StepsDone+1, step.NewAvailable+step.OldAvailable))
		}
		if i == 0 && len(step.Pods) > 0 {
			lead := "First goes "
			if underWay {
				lead = "Waits for "
			}
			details = append(details, lead+words.List(step.Pods, 3)+"."+nextPods(plan.Steps))
		}
		if i == 0 && len(step.OldRevisions) > 1 {
			details = append(details, "Old pods, in the order in which they go: "+describeOld(step)+".")
		}
		add(mark, strconv.Itoa(plan.StepsDone+i+1), step, note)
	}
	if plan.Done != nil {
		add("", "done", *plan.Done, describeMoves(*plan.Done))
	}
	p.table(rows, nil)
	for _, detail := range details {
		p.more(detail)
	}
}

func nextPods(steps []report.Step) string {
	if len(steps) < 2 || slices.Equal(steps[0].Pods, steps[1].Pods) {
		return ""
	}
	return " Next: " + words.List(steps[1].Pods, 3) + "."
}

func describeMoves(step report.Step) string {
	moves := make([]string, len(step.Moves))
	for i, move := range step.Moves {
		moves[i] = fmt.Sprintf("%s %d", move.Action, move.Pods)
	}
	return words.List(moves, 3)
}

func describeOld(step report.Step) string {
	var parts []string
	for _, old := range step.OldRevisions {
		parts = append(parts, fmt.Sprintf("%d of revision %d", old.Pods, old.Revision))
	}
	return words.List(parts, 4)
}

// bar draws a step: a cell for each pod, or to scale if there are too many.
func bar(step report.Step, peak int32) string {
	scale := func(pods int32) int {
		if peak <= barWidth {
			return int(pods)
		}
		return int((int64(pods)*barWidth + int64(peak) - 1) / int64(peak))
	}
	fresh, available := scale(step.NewAvailable), scale(step.NewAvailable+step.OldAvailable)
	return strings.Repeat("█", fresh) + strings.Repeat("▓", available-fresh) + strings.Repeat("░", max(0, scale(step.New+step.Old)-available))
}

func (p *page) progressBar(r *report.Report) {
	const length = 40
	done, of := r.Strategy.Replicas, r.Strategy.Replicas
	if r.State != report.Complete && len(r.Plan.Steps) > 0 {
		done = min(of, r.Plan.Steps[0].NewAvailable)
	}
	filled := length
	if of > 0 {
		filled = int(done * length / of)
	}
	fmt.Fprintf(&p.Builder, "%s%s %d of %d new pods available\n", p.paint(stateTones[r.State], strings.Repeat("█", filled)), strings.Repeat("░", length-filled), done, of)
}
