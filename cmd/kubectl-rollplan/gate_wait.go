package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"rollplan/pkg/gate"
	"rollplan/pkg/inspect"
	"rollplan/pkg/printers"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// lastLookLimit is how far past --timeout the read that decides may go.
const lastLookLimit = 5 * time.Second

var (
	errTimeout    = errors.New("--timeout has passed")
	errNoLastLook = errors.New("--timeout has passed, and the rollout could not be read")
)

// wait judges from watches, but gives a verdict only on a direct read: a watch
// may have fallen silent without our knowing.
func (c *gateCommand) wait(parent context.Context) (*report.List, error) {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	if c.timeout > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, c.timeout, errTimeout)
		defer cancel()
	}
	var log printers.Log
	out := c.ErrOut
	if c.output.isText() {
		out = c.Out
	}
	c.options.SkipUndo = true
	f := newFollower(ctx, c.session, func(text string) { say(out, log.Line(c.client.Now(), text)) })
	f.impatient = !c.watch

	var last *report.List
	var undo func() *report.List
	for direct := true; ; {
		var from reader = f.watcher
		if direct {
			from = c.client
		}
		result, now, err := f.look(ctx, from)
		final := !c.watch
		if errors.Is(err, errTimeout) && last != nil {
			direct, final, undo = true, true, c.readUndo(parent)
			result, now, err = lastLook(parent, f)
		}
		var due time.Time
		if err == nil {
			due, err = c.gate.Judge(result.List, now)
		}
		switch {
		case err != nil && last != nil && errors.As(err, new(*workload.NotFoundError)):
			return nil, fmt.Errorf("it was deleted while the gate waited: %w", err)
		case errors.Is(err, gate.ErrNothingMatched):
			return nil, fmt.Errorf("%w%s", err, c.scope())
		case err != nil:
			return nil, err
		case !direct && result.Verdict != "":
			if direct = true; result.Verdict != report.Passed {
				undo = c.readUndo(parent)
			}
			continue
		}
		say(out, log.Changes(result.List, now)+log.Heartbeat(result.List, now))
		if result.Verdict != "" || final {
			return c.conclude(parent, result.List, undo), nil
		}
		if direct && last != nil {
			// The watches saw a verdict that does not hold.
			f.watcher.Reset()
			snapshot.Sleep(ctx, retryPause)
		} else if !direct {
			f.await(ctx, result.Next, due, log.Due())
		}
		last, direct, undo = result.List, false, nil
	}
}

// lastLook reads directly once --timeout has passed, so that timing out is a verdict like any other.
func lastLook(ctx context.Context, f *follower) (inspect.Result, time.Time, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, lastLookLimit, errNoLastLook)
	defer cancel()
	return f.look(ctx, f.client)
}
