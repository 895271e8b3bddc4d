package main

import (
	"context"
	"slices"
	"sync"
	"time"

	"rollplan/pkg/gate"
	"rollplan/pkg/inspect"
	"rollplan/pkg/report"
)

// extrasLimit bounds the reads that only add to a verdict: undo targets and logs.
// It allows for a struggling server, as a failure is of less use without its undo command.
const extrasLimit = 15 * time.Second

// readUndo starts to read the undo targets, which waiting does not need. Its result waits for them.
func (c *gateCommand) readUndo(ctx context.Context) func() *report.List {
	options := inspect.Options{Patience: c.options.Patience, Connection: c.options.Connection, SkipServing: true}
	read := sync.OnceValue(func() *report.List {
		ctx, cancel := context.WithTimeout(ctx, extrasLimit)
		defer cancel()
		snap, err := c.client.Read(ctx, inspect.Needs(c.query, options))
		if err != nil {
			return nil
		}
		result, _ := inspect.Inspect(snap, c.query, options)
		return result.List
	})
	go read()
	return read
}

// conclude adds to a verdict other than a pass what is needed to act on it.
func (c *gateCommand) conclude(ctx context.Context, list *report.List, undo func() *report.List) *report.List {
	if list.Verdict == "" {
		gate.GiveUp(list)
	}
	if list.Verdict == report.Passed {
		return list
	}
	if undo == nil {
		undo = c.readUndo(ctx)
	}
	for _, r := range list.Items {
		if r.Verdict == report.Failed && c.logLines > 0 {
			c.addLogs(ctx, r)
		}
		addUndo(r, undo())
	}
	return list
}

func addUndo(r *report.Report, from *report.List) {
	at := -1
	if from != nil {
		at = slices.IndexFunc(from.Items, func(other *report.Report) bool { return other.Workload == r.Workload })
	}
	if at < 0 {
		r.Unknown = append(r.Unknown, report.Unknown{What: "revisions", Why: "they could not be read in time"})
		return
	}
	r.Revisions, r.Undo = from.Items[at].Revisions, from.Items[at].Undo
	for _, unknown := range from.Items[at].Unknown {
		if !slices.ContainsFunc(r.Unknown, func(u report.Unknown) bool { return u.What == unknown.What }) {
			r.Unknown = append(r.Unknown, unknown)
		}
	}
}

func (c *gateCommand) addLogs(ctx context.Context, r *report.Report) {
	ctx, cancel := context.WithTimeout(ctx, extrasLimit)
	defer cancel()
	for _, finding := range r.Findings {
		container := finding.Container
		if container == nil || finding.Severity != report.Error {
			continue
		}
		var err error
		if container.Log, err = c.client.Log(ctx, r.Workload.Namespace, container.Pod, container.Name, container.Previous, c.logLines); err != nil {
			r.Unknown = append(r.Unknown, report.Unknown{What: "logs", Why: err.Error()})
		}
	}
}
