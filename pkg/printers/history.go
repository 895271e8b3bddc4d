package printers

import (
	"fmt"
	"slices"
	"strings"

	"rollplan/pkg/report"
	"rollplan/pkg/words"
)

// History lists the revisions of each workload. With full, nothing is shortened.
func (t Terminal) History(list *report.List, full bool) string {
	p := &page{Terminal: t}
	unknown := list.Unknown
	for i, r := range list.Items {
		if i > 0 {
			p.blank()
		}
		p.history(r, full)
		unknown = append(unknown, r.Unknown...)
	}
	p.unknown(unknown)
	return p.String()
}

var pullPhrases = map[report.Pull]string{
	report.PullNone: ", which needs no pull", report.PullNeeded: ", which needs a pull", report.PullAlways: ", which asks the registry",
}

func (p *page) history(r *report.Report, full bool) {
	advice := undoAdvice(r)
	if r.Undo.Recommended != 0 {
		advice = fmt.Sprintf("to undo, go to revision %d", r.Undo.Recommended)
	}
	if v := findRevision(r, r.Undo.Recommended); v != nil {
		advice += pullPhrases[v.Pull]
	}
	p.headline(bold, ref(r.Workload), title(r.Workload)+": "+advice+".")
	p.command(r.Undo.Command)
	p.more(r.Undo.Note)
	if len(r.Revisions) == 0 {
		if r.Undo.Default != 0 {
			p.more("No revision is known to need no pull.")
		}
		return
	}
	p.blank()
	rows := [][]cell{cells(faint, "REVISION", "AGE", "PODS", "CACHED", "PULL", "IMAGES")}
	for i := range r.Revisions {
		v := &r.Revisions[i]
		pullTone := wary
		if v.Pull == report.PullNone {
			pullTone = good
		}
		rows = append(rows, []cell{
			{revisionName(v), bold}, {age(r, v.Created), plain}, {fmt.Sprintf("%d/%d", v.Available, v.Pods), plain},
			{cachedCount(v.Nodes), plain}, {strings.ToLower(string(v.Pull)), pullTone}, {words.List(v.Images, 1), plain},
		})
	}
	p.table(rows, func(row int) {
		if row > 0 {
			p.revision(r, &r.Revisions[row-1], full)
		}
	})
}

func cachedCount(nodes report.Nodes) string {
	if nodes.Eligible == 0 {
		return "-"
	}
	return fmt.Sprintf("%d/%d", nodes.Cached, nodes.Eligible)
}

func (p *page) revision(r *report.Report, v *report.Revision, full bool) {
	limit, missing := 3, slices.Concat(v.Missing, v.MissingKeys)
	if full {
		limit = len(v.Changes) + len(v.Images) + len(missing)
	}
	detail := func(t tone, label, text string) {
		if text == "" {
			return
		}
		for _, line := range p.wrap(Clean(text), 11) {
			p.WriteString("  " + p.paint(t, label) + pad(label, 9) + line + "\n")
			label = ""
		}
	}
	roles := slices.DeleteFunc([]string{
		when(v.Current, "current"), when(v.Revision == r.Undo.Recommended, "recommended"), when(v.Revision == r.Undo.Default, "where a plain undo goes"),
	}, func(s string) bool { return s == "" })
	detail(good, "is", strings.Join(roles, ", and "))
	detail(faint, "cause", words.Clip(v.ChangeCause, 200))
	detail(faint, "changed", words.List(v.Changes, limit))
	detail(bad, "missing", words.List(missing, limit))
	detail(wary, "beware", movingTagWarning(v))
	if full {
		detail(faint, "name", v.Name)
		detail(faint, "images", words.List(v.Images, limit))
		detail(faint, "pull", v.PullReason)
		if v.Command != "" {
			p.WriteString("  " + p.paint(faint, "undo") + "     " + p.paint(cool, Clean(v.Command)) + "\n")
		}
	}
	if v.Template+v.Diff != "" {
		p.blank()
		p.block("    ", v.Template, untoned)
		p.block("    ", v.Diff[strings.Index(v.Diff, "\n")+1:], diffTone)
		p.blank()
	}
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func diffTone(line string) tone {
	switch {
	case strings.HasPrefix(line, "+"):
		return good
	case strings.HasPrefix(line, "-"):
		return bad
	}
	return plain
}
