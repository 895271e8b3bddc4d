package main

import (
	"context"
	"slices"

	"rollplan/pkg/inspect"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
)

// inspect reads once and reports.
func (s *session) inspect(ctx context.Context) (inspect.Result, error) {
	result, err := s.inspectOnce(ctx)
	if err == nil && s.client != nil && slices.ContainsFunc(result.Items, disagrees) {
		// Objects are not read at one instant. Any change between two of those reads shows in the next.
		return s.inspectOnce(ctx)
	}
	return result, err
}

func disagrees(r *report.Report) bool {
	return slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Code == report.EndpointMismatch })
}

func (s *session) inspectOnce(ctx context.Context) (inspect.Result, error) {
	snap, err := s.read(ctx, inspect.Needs(s.query, s.options))
	if err != nil {
		return inspect.Result{}, err
	}
	return inspect.Inspect(snap, s.query, s.options)
}

func (s *session) read(ctx context.Context, plan snapshot.Planner) (*snapshot.Snapshot, error) {
	if s.dump != nil {
		return s.dump, nil
	}
	defer showProgress(s.ErrOut, s.client)()
	return s.client.Read(ctx, plan)
}
