package printers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"rollplan/pkg/report"
	"rollplan/pkg/words"
)

// mostFindings keeps a report on one screen.
const mostFindings = 6

// Report is one workload in full.
func (t Terminal) Report(r *report.Report) string {
	p := &page{Terminal: t}
	p.verdict(r)
	p.findings(r, report.Error, report.Warning)
	p.blank()
	p.plan(r)
	p.blank()
	p.status(r)
	p.serving(r)
	p.blank()
	p.undo(r)
	p.findings(r, report.Info)
	p.unknown(r.Unknown)
	return p.String()
}

// Live is a Report for a screen that cannot scroll: it has a progress bar, no
// status or notes, and the steps last, where a cut costs least.
func (t Terminal) Live(r *report.Report) string {
	p := &page{Terminal: t}
	p.verdict(r)
	p.progressBar(r)
	p.findings(r, report.Error, report.Warning)
	p.blank()
	p.serving(r)
	p.undo(r)
	p.plan(r)
	p.unknown(r.Unknown)
	return p.String()
}

func (p *page) verdict(r *report.Report) {
	state := strings.ToUpper(string(r.State))
	p.headline(stateTones[r.State], state, fmt.Sprintf("%s: %s%s. %s", title(r.Workload), state, atRevision(r), servingSummary(r)))
}

func atRevision(r *report.Report) (text string) {
	if r.Revision > 0 {
		text = fmt.Sprintf(" at revision %d", r.Revision)
	}
	if !r.Since.IsZero() {
		text += " (" + age(r, r.Since) + " old)"
	}
	if r.State == report.Complete && r.Strategy.Partition > 0 && r.Status.Updated < r.Strategy.Replicas {
		text += ", but for " + words.Count(r.Strategy.Replicas-r.Status.Updated, "pod") + " below the partition"
	}
	if r.Status.Paused && r.State != report.Paused {
		text += ", paused"
	}
	return text
}

func age(r *report.Report, since time.Time) string {
	if since.IsZero() {
		return "-"
	}
	return words.Duration(r.Time.Sub(since))
}

// fewestServing is the count of the judged Service that is worst off.
func fewestServing(r *report.Report) (fewest int32, known bool) {
	if r.Serving == nil {
		return 0, false
	}
	for _, service := range r.Serving.Services {
		if service.Judged && service.Serving != nil && (!known || *service.Serving < fewest) {
			fewest, known = *service.Serving, true
		}
	}
	return fewest, known
}

// whichService names the Service that is worst off, if others are better off.
func whichService(r *report.Report, fewest int32) (name string) {
	differ := false
	for _, service := range r.Serving.Services {
		if service.Judged && service.Serving != nil && *service.Serving == fewest {
			name = cmp.Or(name, " service/"+service.Name)
		} else if service.Judged && service.Serving != nil {
			differ = true
		}
	}
	return when(differ, name)
}

func servingSummary(r *report.Report) string {
	switch serving, known := fewestServing(r); {
	case r.Status.Assumed:
		return "No status: taken as healthy."
	case r.Status.RunBy != "":
		return "No replicas: its pods are run by " + r.Status.RunBy + "."
	case r.Strategy.Replicas == 0 && r.Status.Replicas == 0:
		return "No replicas."
	case known && serving > r.Status.Ready:
		// A Service that publishes unready pods would flatter them.
	case known && serving > r.Strategy.Replicas:
		return fmt.Sprintf("%d serving, for %s.", serving, words.Count(r.Strategy.Replicas, "replica"))
	case known:
		return fmt.Sprintf("%d of %d serving%s.", serving, r.Strategy.Replicas, whichService(r, serving))
	case r.Serving != nil && len(r.Serving.Ghosts) > 0:
		return fmt.Sprintf("%d of %d ready, %d on silent nodes.", r.Status.Ready, r.Strategy.Replicas, len(r.Serving.Ghosts))
	}
	return fmt.Sprintf("%d of %d ready.", r.Status.Ready, r.Strategy.Replicas)
}

func (p *page) findings(r *report.Report, severities ...report.Severity) {
	chosen := slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool { return !slices.Contains(severities, f.Severity) })
	for i, f := range chosen {
		if i == 0 || f.Severity != report.Info {
			p.blank()
		}
		if i == mostFindings {
			p.more(fmt.Sprintf("and %d more: -o json has them all", len(chosen)-i))
			return
		}
		p.finding(r, f)
	}
}

func (p *page) finding(r *report.Report, f report.Finding) {
	text := string(f.Code) + ": " + f.Message
	if f.Severity == report.Info {
		p.labelled(faint, string(f.Severity), text+". "+f.Fix)
		return
	}
	p.labelled(severityTones[f.Severity], string(f.Severity), text)
	p.more(outlook(r, f))
	p.more(f.Fix)
	p.command(f.Command)
	if f.Container != nil && len(f.Container.Log) > 0 {
		p.more(fmt.Sprintf("Last lines of %s in %s:", f.Container.Name, f.Container.Pod))
		p.block(pad("", gutter)+"| ", strings.Join(f.Container.Log, "\n"), untoned)
	}
}

// outlook says why a blocker is only a warning, and for how long.
func outlook(r *report.Report, f report.Finding) string {
	var parts []string
	if f.Excuse != "" {
		parts = append(parts, "It may clear: "+f.Excuse+".")
	}
	if !f.ErrorAt.IsZero() {
		parts = append(parts, "An error in "+words.Duration(f.ErrorAt.Sub(r.Time))+" if it lasts.")
	}
	return strings.Join(parts, " ")
}

func (p *page) status(r *report.Report) {
	s := r.Status
	if s.Assumed {
		return
	}
	p.section("Status", "%d replicas, %d updated, %d ready, %d available", s.Replicas, s.Updated, s.Ready, s.Available)
	for _, c := range s.Conditions {
		p.more(fmt.Sprintf("%s=%s (%s)", c.Type, c.Status, c.Reason))
	}
}

func servingDetail(r *report.Report) string {
	parts := []string{fmt.Sprintf("readyReplicas %d", r.Serving.ReadyReplicas)}
	for _, service := range r.Serving.Services {
		part := "service/" + service.Name + " unknown"
		if service.Serving != nil {
			part = fmt.Sprintf("service/%s %d", service.Name, *service.Serving)
		}
		if !service.Judged {
			part += " (not judged: " + service.Note + ")"
		}
		parts = append(parts, part)
	}
	if len(parts) == 1 && !isUnknown(r, "services") {
		parts = append(parts, "no Service")
	}
	return words.List(parts, 6)
}

func isUnknown(r *report.Report, what string) bool {
	return slices.ContainsFunc(r.Unknown, func(u report.Unknown) bool { return u.What == what })
}

func (p *page) serving(r *report.Report) {
	if r.Serving != nil {
		p.section("Serving", "%s", servingDetail(r))
	}
}

// unknown puts the things with one reason on one line.
func (p *page) unknown(unknowns []report.Unknown) {
	var reasons []string
	things := map[string][]string{}
	for _, u := range unknowns {
		if things[u.Why] == nil {
			reasons = append(reasons, u.Why)
		}
		if !slices.Contains(things[u.Why], u.What) {
			things[u.Why] = append(things[u.Why], u.What)
		}
	}
	for i, why := range reasons {
		label := ""
		if i == 0 {
			p.blank()
			label = "Unknown"
		}
		p.section(label, "%s: %s", strings.Join(things[why], ", "), why)
	}
}
