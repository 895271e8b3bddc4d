package main

import (
	"context"
	"io"
	"os"
	"time"

	"rollplan/pkg/printers"
	"rollplan/pkg/report"
)

// follow is --watch: it redraws on a terminal, and otherwise appends what changes.
func (c *reportCommand) follow(ctx context.Context) error {
	var screen printers.Screen
	var log printers.Log
	var shown string
	columns, _ := terminalSize(c.Out)
	redraws := columns > 0 && c.output.isText() && os.Getenv("TERM") != "dumb"
	draw := func(text string) {
		columns, rows := terminalSize(c.Out)
		say(c.Out, screen.Frame(text, max(1, columns), rows))
	}
	f := newFollower(ctx, c.session, func(text string) {
		if line := log.Line(c.client.Now(), text); redraws {
			draw(line + shown)
		} else {
			say(c.ErrOut, line)
		}
	})
	for first := true; ; first = false {
		var from reader = f.watcher
		if first {
			// The watches begin with every node, which takes long on a large cluster.
			from = c.client
		}
		result, now, err := f.look(ctx, from)
		if err != nil {
			return err
		}
		c.arrange(result.List)
		var tick time.Time
		if redraws {
			// Ages and the time left change every second.
			shown, tick = c.text(result.List), now.Add(time.Second)
			draw(shown)
		} else if err := c.append(result.List, log.Changes(result.List, now), first); err != nil {
			return err
		}
		if !first {
			f.await(ctx, result.Next, tick)
		}
	}
}

// append writes the whole report at first, then changes as lines or as further documents.
func (c *reportCommand) append(list *report.List, changes string, first bool) error {
	switch {
	case first:
	case changes == "":
		return nil
	case c.output.isText():
		_, err := io.WriteString(c.Out, changes)
		return err
	case c.output.format == formatYAML:
		say(c.Out, "---\n")
	}
	return c.print(list, func() string { return c.text(list) + "\n" })
}
