// Package printers turns Reports into text, JSON, YAML, Markdown or a template's
// output. It decides nothing.
package printers

import (
	"fmt"
	"strings"

	"github.com/fatih/color"
	"github.com/mattn/go-runewidth"

	"rollplan/pkg/report"
)

// Terminal describes where text goes.
type Terminal struct {
	// Width is where prose wraps; 0 is never.
	Width int
	Color bool
}

// tone is a colour. It only ever repeats what the words say.
type tone = color.Attribute

const (
	plain tone = color.Reset
	bold  tone = color.Bold
	faint tone = color.Faint
	bad   tone = color.FgRed
	wary  tone = color.FgYellow
	good  tone = color.FgGreen
	cool  tone = color.FgCyan
)

// gutter is the width of the column of labels.
const gutter = 9

// page builds text. Everything that it is given is cleaned, so no caller can forget to.
type page struct {
	Terminal
	strings.Builder
}

func (p *page) paint(t tone, text string) string {
	if !p.Color || t == plain || text == "" {
		return text
	}
	c := color.New(t)
	c.EnableColor()
	return c.Sprint(text)
}

func width(text string) int {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		return len(text)
	}
	return (&runewidth.Condition{}).StringWidth(text)
}

func pad(text string, to int) string { return strings.Repeat(" ", max(0, to-width(text))) }

func (p *page) blank() { p.WriteByte('\n') }

// wrap breaks at spaces only, so that names stay whole.
func (p *page) wrap(text string, indent int) []string {
	if p.Width == 0 || indent+len(text) <= p.Width {
		return []string{text}
	}
	lines := []string{""}
	for word := range strings.FieldsSeq(text) {
		switch last := &lines[len(lines)-1]; {
		case *last == "":
			*last = word
		case indent+width(*last)+1+width(word) > p.Width:
			lines = append(lines, word)
		default:
			*last += " " + word
		}
	}
	return lines
}

// headline writes prose from the left margin, with one word in colour.
func (p *page) headline(t tone, word, text string) {
	for _, line := range p.wrap(Clean(text), 0) {
		p.WriteString(strings.Replace(line, word, p.paint(t, word), 1) + "\n")
	}
}

// labelled writes prose beside a label, which may be empty.
func (p *page) labelled(t tone, label, text string) {
	for _, line := range p.wrap(Clean(text), gutter) {
		p.WriteString(p.paint(t, label) + pad(label, gutter) + line + "\n")
		label = ""
	}
}

func (p *page) section(label, format string, args ...any) {
	p.labelled(bold, label, fmt.Sprintf(format, args...))
}

func (p *page) more(text string) {
	if text != "" {
		p.labelled(plain, "", text)
	}
}

// command is never wrapped, so that it can be pasted.
func (p *page) command(text string) {
	if text != "" {
		p.WriteString(pad("", gutter) + p.paint(cool, Clean(text)) + "\n")
	}
}

// block writes lines as they are, each behind a prefix.
func (p *page) block(prefix, text string, toneOf func(line string) tone) {
	for line := range strings.Lines(text) {
		line = Clean(strings.TrimSuffix(line, "\n"))
		p.WriteString(prefix + p.paint(toneOf(line), line) + "\n")
	}
}

func untoned(string) tone { return plain }

type cell struct {
	text string
	tone tone
}

func cells(t tone, texts ...string) []cell {
	row := make([]cell, len(texts))
	for i, text := range texts {
		row[i] = cell{text, t}
	}
	return row
}

// table aligns rows. after, if set, writes what follows a row.
func (p *page) table(rows [][]cell, after func(row int)) {
	var widths []int
	for _, row := range rows {
		for i := range row {
			if row[i].text = Clean(row[i].text); i == len(widths) {
				widths = append(widths, 0)
			}
			// A row's last cell pushes nothing aside.
			if i < len(row)-1 {
				widths[i] = max(widths[i], width(row[i].text))
			}
		}
	}
	for n, row := range rows {
		var line strings.Builder
		for i, c := range row {
			line.WriteString(p.paint(c.tone, c.text) + pad(c.text, widths[i]+2))
		}
		p.WriteString(strings.TrimRight(line.String(), " ") + "\n")
		if after != nil {
			after(n)
		}
	}
}

func ref(w report.Workload) string { return strings.ToLower(w.Kind) + "/" + w.Name }

func title(w report.Workload) string {
	if w.Name == "" {
		return "a " + w.Kind
	}
	return ref(w) + " in " + w.Namespace
}

var (
	severityTones = map[report.Severity]tone{report.Error: bad, report.Warning: wary, report.Info: faint}
	stateTones    = map[report.State]tone{report.Complete: good, report.Progressing: cool, report.Stuck: bad, report.Paused: wary}
)
