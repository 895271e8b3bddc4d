package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rollplan/pkg/inspect"
	"rollplan/pkg/printers"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// completionLimit keeps a shell from hanging on an unreachable server.
const completionLimit = 3 * time.Second

const noFiles = cobra.ShellCompDirectiveNoFileComp

// lookAround opens the session and reads for a completion. It returns nil if either fails.
func (s *session) lookAround(cmd *cobra.Command, args []string, requests func(*snapshot.Snapshot) []snapshot.Request) *snapshot.Snapshot {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionLimit)
	defer cancel()
	s.ErrOut, s.files.Stdin = io.Discard, strings.NewReader("")
	if s.open(ctx, args) != nil {
		return nil
	}
	snap, _ := s.read(ctx, func(snap *snapshot.Snapshot) (now, later []snapshot.Request) { return requests(snap), nil })
	return snap
}

func (s *session) completeTargets(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var kind []string
	prefix, _, qualified := strings.Cut(typed, "/")
	if qualified {
		kind = []string{prefix}
	} else if _, err := workload.KindNamed(strings.Join(args[:min(1, len(args))], "")); err == nil {
		kind = args[:1]
	}
	snap := s.lookAround(cmd, kind, func(snap *snapshot.Snapshot) []snapshot.Request { return s.query.Requests(snap) })
	if snap == nil {
		return nil, noFiles
	}
	var choices []string
	for _, found := range s.query.Find(snap) {
		name := found.Object.GetName()
		switch {
		case qualified:
			name = prefix + "/" + name
		case kind == nil && (found.Kind != workload.Kinds[0] || typed == "" || !strings.HasPrefix(name, typed)):
			name = found.Kind.Singular() + "/" + name
		}
		if strings.HasPrefix(name, typed) && !slices.Contains(args, name) {
			choices = append(choices, printers.Clean(name))
		}
	}
	return choices, noFiles
}

func (s *session) completeRevisions(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	snap := s.lookAround(cmd, args, func(snap *snapshot.Snapshot) []snapshot.Request {
		requests := s.query.Requests(snap)
		for _, found := range s.query.Find(snap) {
			if revisions, _ := found.Kind.Requests(found.Object); s.single {
				requests = append(requests, revisions)
			}
		}
		return requests
	})
	if snap == nil || !s.single {
		return nil, noFiles
	}
	var choices []string
	for _, found := range s.query.Find(snap) {
		if w, err := workload.New(found.Kind, found.Object, snap); err == nil {
			for _, revision := range slices.Backward(w.Revisions) {
				choices = append(choices, fmt.Sprintf("%d\t%s", revision.Number, printers.Clean(strings.Join(inspect.ImageNames(revision.Template), ", "))))
			}
		}
	}
	return choices, noFiles | cobra.ShellCompDirectiveKeepOrder
}

func (s *session) completeConnectionFlags(root *cobra.Command) {
	_ = root.RegisterFlagCompletionFunc("namespace", func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		var names []string
		*s.config.Namespace = ""
		if snap := s.lookAround(cmd, nil, func(*snapshot.Snapshot) []snapshot.Request { return []snapshot.Request{snapshot.Namespaces.All("")} }); snap != nil {
			for _, namespace := range snapshot.Namespaces.In(snap, "") {
				names = append(names, namespace.Name)
			}
		}
		return withPrefix(names, typed), noFiles
	})
	_ = root.RegisterFlagCompletionFunc("context", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		config, _ := s.config.ToRawKubeConfigLoader().RawConfig()
		return withPrefix(slices.Sorted(maps.Keys(config.Contexts)), typed), noFiles
	})
}

func withPrefix(names []string, prefix string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
}
