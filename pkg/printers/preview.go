package printers

import (
	"cmp"
	"fmt"
	"strings"

	"rollplan/pkg/report"
	"rollplan/pkg/words"
)

// Preview says for each workload what applying would do.
func (t Terminal) Preview(list *report.List) string {
	p := &page{Terminal: t}
	for i, r := range list.Items {
		if i > 0 {
			p.blank()
		}
		p.preview(r)
	}
	return p.String()
}

func describeChange(r *report.Report) string {
	v := r.Preview
	switch {
	case v.Change == report.ChangeRefused:
		return "the API server would refuse it"
	case r.Plan.Hypothetical && v.Change == report.ChangeCreate:
		return "once created, a rollout would take " + words.Count(len(r.Plan.Steps), "step")
	case r.Plan.Hypothetical:
		return "a rollout would take " + words.Count(len(r.Plan.Steps), "step")
	case v.Change == report.ChangeCreate:
		return "would be created with " + words.Count(r.Strategy.Replicas, "pod")
	case v.Change == report.ChangeNone && len(r.Plan.Steps) > 0:
		return "nothing new to roll out; a rollout is under way"
	case v.Change == report.ChangeNone:
		return "nothing to roll out"
	case v.Change == report.ChangeScale:
		return fmt.Sprintf("would only scale, from %d to %d", *v.ReplicasBefore, r.Strategy.Replicas)
	case r.Strategy.Replicas == 0:
		return fmt.Sprintf("would make revision %d, with no pods", r.Revision)
	case r.Strategy.Type == report.OnDelete:
		return fmt.Sprintf("would make revision %d, and wait for old pods to be deleted", r.Revision)
	}
	steps := words.Count(len(r.Plan.Steps), "step")
	if *v.ReplicasBefore != r.Strategy.Replicas {
		steps += fmt.Sprintf(", and go from %d to %s", *v.ReplicasBefore, words.Count(r.Strategy.Replicas, "pod"))
	}
	if v.Change == report.ChangeReturn {
		return fmt.Sprintf("would return to revision %d in %s", v.ReturnsTo, steps)
	}
	return fmt.Sprintf("would roll out revision %d in %s", r.Revision, steps)
}

var outcomes = map[report.Outcome]cell{report.Finishes: {"OK", good}, report.Blocked: {"BLOCKED", bad}, report.OutcomeUnknown: {"UNKNOWN", wary}}

func (p *page) preview(r *report.Report) {
	v, paused := r.Preview, when(r.State == report.Paused, ", but it is paused")
	if outcome := outcomes[v.Outcome]; r.Workload.Name == "" {
		p.headline(plain, "", "With "+words.Count(r.Strategy.Replicas, "replica")+", "+describeChange(r)+".")
	} else {
		p.headline(outcome.tone, outcome.text, fmt.Sprintf("%s: %s, %s%s.", title(r.Workload), outcome.text, describeChange(r), paused))
	}
	p.findings(r, report.Error, report.Warning)
	if len(r.Plan.Steps) > 0 && (v.Change != report.ChangeCreate || r.Plan.Hypothetical) {
		p.blank()
		p.plan(r)
	}
	p.consequences(v)
	if v.Advice != nil {
		p.advice(r)
	}
	if len(v.Compare) > 0 {
		p.compare(r)
	}
	p.findings(r, report.Info)
	p.unknown(r.Unknown)
}

func (p *page) consequences(v *report.Preview) {
	if len(v.Changes)+len(v.Dropped) > 0 || v.Pull != "" || v.PeakCPU+v.PeakMemory != "" {
		p.blank()
	}
	if len(v.Changes) > 0 {
		p.section("Changes", "%s", words.List(v.Changes, 5))
	}
	if peak := strings.Trim(when(v.PeakCPU != "", v.PeakCPU+" CPU")+when(v.PeakMemory != "", ", "+v.PeakMemory+" of memory"), ", "); peak != "" {
		p.section("Peak", "%s requested", peak)
	}
	if v.Pull != "" {
		text := strings.TrimSuffix(describePull(v.Pull, v.Nodes, ""), ": ")
		p.section("Images", "%s", text+when(len(v.MustPull) > 0, " on "+words.List(v.MustPull, 3)))
	}
	if len(v.Dropped) > 0 {
		p.section("History", "%s %s would fall out", words.Choose(len(v.Dropped), "revision", "revisions"), words.Numbers(v.Dropped))
	}
}

func (p *page) advice(r *report.Report) {
	advice := r.Preview.Advice
	either := func(pods int32, percent string) string {
		return fmt.Sprint(pods) + when(percent != "", " (or "+percent+")")
	}
	p.blank()
	p.section("Use", "%smaxUnavailable %s, under spec:",
		when(r.Strategy.MaxSurgeSpec != "", "maxSurge "+either(r.Strategy.MaxSurge, advice.MaxSurgePercent)+", "), either(r.Strategy.MaxUnavailable, advice.MaxUnavailablePercent))
	p.blank()
	p.block("  ", advice.YAML, untoned)
}

func (p *page) compare(r *report.Report) {
	fits := map[report.Outcome]cell{report.Finishes: {"yes", good}, report.Blocked: {"no", bad}, report.OutcomeUnknown: {"unknown", wary}}
	rows := [][]cell{cells(faint, "SURGE/UNAVAILABLE", "STEPS", "TIME", "FEWEST AVAILABLE", "MOST PODS", "FITS")}
	for _, a := range r.Preview.Compare {
		name, took := a.Strategy.Type, "unknown"
		if name == report.RollingUpdate {
			name = cmp.Or(a.Strategy.MaxSurgeSpec, "0") + "/" + cmp.Or(a.Strategy.MaxUnavailableSpec, "1")
		}
		if a.Seconds != nil {
			took = words.Seconds(*a.Seconds)
		}
		row := cells(plain, name+when(a.Current, " (current)"), fmt.Sprint(a.Steps), took, fmt.Sprint(a.MinAvailable), fmt.Sprint(a.PeakPods))
		rows = append(rows, append(row, fits[a.Outcome]))
	}
	p.blank()
	p.table(rows, nil)
}
