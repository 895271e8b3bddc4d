package main

import (
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rollplan/pkg/podspec"
	"rollplan/pkg/printers"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// completionLimit keeps a shell from hanging on an unreachable server.
const completionLimit = 3 * time.Second

const noFiles = cobra.ShellCompDirectiveNoFileComp

// readQuietly opens the session and reads for a completion. It returns nil if either fails.
func (s *session) readQuietly(cmd *cobra.Command, args []string, plan snapshot.Planner) *snapshot.Snapshot {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionLimit)
	defer cancel()
	s.ErrOut, s.files.Stdin = io.Discard, strings.NewReader("")
	if s.open(ctx, args) != nil {
		return nil
	}
	snap, _ := s.reader.Read(ctx, plan)
	return snap
}

func (s *session) completeTargets(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	given, err := workload.ParseQuery(args, "", "")
	if err != nil || !s.takesNames() {
		return nil, noFiles
	}
	var kind []string
	prefix, _, qualified := strings.Cut(typed, "/")
	if qualified {
		kind = []string{prefix}
	} else if len(given.Kinds) == 1 {
		kind = args[:1]
	}
	snap := s.readQuietly(cmd, kind, func(snap *snapshot.Snapshot) (now, later []snapshot.Request) {
		return s.query.Requests(snap), nil
	})
	if snap == nil {
		return nil, noFiles
	}
	var choices []string
	for _, found := range s.query.Find(snap) {
		name := found.Object.GetName()
		if slices.Contains(given.Targets, workload.Target{Kind: found.Kind, Name: name}) {
			continue
		}
		switch {
		case qualified:
			name = prefix + "/" + name
		case kind != nil:
		case found.Kind == workload.Kinds[0] && typed != "" && strings.HasPrefix(name, typed) && !readsAsType(name):
			// A bare name is a Deployment.
		case strings.HasPrefix(found.Kind.Singular()+"/", typed):
			name = found.Kind.Singular() + "/" + name
		default:
			name = found.Kind.Short + "/" + name
		}
		choices = append(choices, printers.Clean(name))
	}
	return withPrefix(choices, typed), noFiles
}

// takesNames is false if the flags have chosen the workloads already.
func (s *session) takesNames() bool {
	return s.selector == "" && (s.local || !s.files.Given() && !s.allNamespaces)
}

func readsAsType(name string) bool {
	query, err := workload.ParseQuery([]string{name}, "", "")
	return err != nil || !query.Single()
}

func (s *session) completeRevisions(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	snap := s.readQuietly(cmd, args, func(snap *snapshot.Snapshot) (now, later []snapshot.Request) {
		requests := s.query.Requests(snap)
		for _, found := range s.query.Find(snap) {
			if revisions, _ := found.Kind.Requests(found.Object); s.single {
				requests = append(requests, revisions)
			}
		}
		return requests, nil
	})
	if snap == nil || !s.single {
		return nil, noFiles
	}
	var choices []string
	for _, found := range s.query.Find(snap) {
		if w, err := found.Workload(snap); err == nil {
			for _, revision := range slices.Backward(w.Revisions) {
				images := strings.Join(podspec.ImageNames(revision.Stored), ", ")
				choices = append(choices, fmt.Sprintf("%d\t%s", revision.Number, printers.Clean(images)))
			}
		}
	}
	return withPrefix(choices, typed), noFiles | cobra.ShellCompDirectiveKeepOrder
}

// completeNamespaces serves every command, but only the root's flags are bound to s.
func (s *session) completeNamespaces(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	*s.config.Namespace = ""
	look := newSession(s.IOStreams, s.config)
	look.local, _ = cmd.Flags().GetBool("local")
	if look.local {
		look.files.Paths, _ = cmd.Flags().GetStringSlice("filename")
		look.files.Kustomize, _ = cmd.Flags().GetString("kustomize")
		look.files.Recursive, _ = cmd.Flags().GetBool("recursive")
	}
	snap := look.readQuietly(cmd, nil, func(*snapshot.Snapshot) (now, later []snapshot.Request) {
		return []snapshot.Request{snapshot.Namespaces.All("")}, nil
	})
	if snap == nil {
		return nil, noFiles
	}
	var names []string
	for _, namespace := range snapshot.Namespaces.In(snap, "") {
		names = append(names, printers.Clean(namespace.Name))
	}
	// A dump seldom holds the Namespace objects themselves.
	for _, found := range look.query.Find(snap) {
		names = append(names, printers.Clean(found.Object.GetNamespace()))
	}
	slices.Sort(names)
	return withPrefix(slices.Compact(names), typed), noFiles
}

func (s *session) completeConnectionFlags(root *cobra.Command) {
	// A duration or a count is no file name.
	root.CompletionOptions.SetDefaultShellCompDirective(noFiles)
	_ = root.RegisterFlagCompletionFunc("namespace", s.completeNamespaces)
	for _, flag := range []string{"kubeconfig", "cache-dir", "certificate-authority", "client-certificate", "client-key"} {
		_ = root.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault))
	}
	for _, flag := range []string{"context", "cluster", "user"} {
		complete := func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			config, _ := s.config.ToRawKubeConfigLoader().RawConfig()
			names := map[string]iter.Seq[string]{
				"context": maps.Keys(config.Contexts),
				"cluster": maps.Keys(config.Clusters),
				"user":    maps.Keys(config.AuthInfos),
			}
			return withPrefix(slices.Sorted(names[flag]), typed), noFiles
		}
		_ = root.RegisterFlagCompletionFunc(flag, complete)
	}
}

func withPrefix(names []string, prefix string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
}
