package printers

import (
	"strings"
	"testing"
)

func TestFrameNeverScrolls(t *testing.T) {
	for _, c := range []struct {
		line         string
		lines, drawn int
		footer       string
	}{
		{"line", 23, 23, "q quits."},
		{"line", 50, 23, "27 more lines. q quits."},
		{"\x1b[31m" + strings.Repeat("x", 80) + "\x1b[0m", 23, 23, "q quits."},
		{strings.Repeat("x", 81), 23, 11, "12 more lines. q quits."},
	} {
		got := Frame(strings.Repeat(c.line+"\n", c.lines), "q quits.", 80, 24)
		if strings.Count(got, "\r\n") != c.drawn || !strings.HasSuffix(got, "\n"+c.footer) {
			t.Errorf("%d lines of %q on a terminal of 24: %q", c.lines, c.line, got)
		}
	}
}

func TestALongNameGetsItsOwnLine(t *testing.T) {
	p := &page{Width: 24}
	p.narrowTable([][]cell{
		cells(plain, "NAME", "AGE", "STATE"),
		cells(plain, "a-very-long-name", "1m", "Stuck"),
		cells(plain, "just-fits", "2m", "Complete"),
	})
	const want = "NAME       AGE  STATE\na-very-long-name\n           1m   Stuck\njust-fits  2m   Complete\n"
	if got := p.String(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestColourIsOnlyPaint(t *testing.T) {
	draw := func(terminal Terminal) string {
		p := &page{Terminal: terminal}
		p.labelled(red, "error", strings.Repeat("word ", 30))
		p.table([][]cell{{{"名前", bold}, {"b", green}}, {{"longer", red}, {"c", plain}}}, nil)
		return p.String()
	}
	plain, painted := draw(Terminal{Width: 40}), draw(Terminal{Width: 40, Color: true})
	if painted == plain || colourCode.ReplaceAllString(painted, "") != plain {
		t.Errorf("plain:\n%s\npainted:\n%s", plain, painted)
	}
	if !strings.HasSuffix(plain, "名前    b\nlonger  c\n") {
		t.Errorf("misaligned:\n%s", plain)
	}
}
