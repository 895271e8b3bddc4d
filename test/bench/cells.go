package main

import (
	"fmt"
	"slices"
	"strings"

	"rollplan/pkg/report"
)

// cell is one job. Commands are split at spaces, and run in the cluster's folder.
type cell struct {
	name, ours string
	// kubectl is the commands that do the job between them. They may exit with kubectlExit.
	kubectl     []string
	kubectlExit int
	// status is the arguments for kubectl-status, if it can do the job.
	status string
	// check judges our answer in JSON. It is nil for a command that has none.
	check func(reports []*report.Report) error
	// dump is a file to fill with the cluster first, in the format of its extension.
	dump string
	// offline jobs use no server, and endless ones are timed to their first output.
	offline, endless bool
}

const (
	idleCell     = "idle"
	manifestFile = "new.yaml"
	dumpedKinds  = "deploy,rs,pods,svc,endpoints,endpointslices,events,cm,secrets,sa,nodes,leases"
	wideList     = "get -o wide deploy,rs,pods,endpoints "
)

func cellNames() (names []string) {
	for _, c := range cells(new(world)) {
		names = append(names, c.name)
	}
	return append(names, idleCell)
}

func cells(w *world) []cell {
	reportOn := func(name, workload string) cell {
		target := "deploy/" + workload + " -n " + shop
		byLabel := " -l app=" + workload + " -n " + shop
		return cell{name: name, ours: target, status: target, check: all(1, healthy), kubectl: []string{
			"get " + target, "get rs" + byLabel, "get pods -o wide" + byLabel, "get endpoints " + workload + " -n " + shop, "rollout history " + target,
		}}
	}
	const target = "deploy/app -n " + shop
	local := func(name, file string) cell {
		// kubectl has no such job, so it only reads the file.
		return cell{
			name: name, ours: "--local -f " + file + " " + target, kubectl: []string{"label --local -f " + file + " read=yes -o name"},
			check: all(1, healthy, cached(w.nodes)), dump: file, offline: true,
		}
	}
	return []cell{
		reportOn("report", "app"),
		reportOn("huge", "huge"),
		{name: "history", ours: "history " + target, kubectl: []string{"rollout history " + target, "get nodes -o json"}, check: all(1, cached(w.nodes))},
		{name: "namespace", ours: "-n " + fleet, kubectl: []string{wideList + "-n " + fleet}, status: "deployments -n " + fleet, check: all(w.fleetSize(), healthy)},
		{name: "all", ours: "-A", kubectl: []string{wideList + "-A"}, check: all(len(w.apps()), healthy)},
		{name: "gate", ours: "gate " + target, kubectl: []string{"rollout status " + target}, check: all(1, passed)},
		{name: "preview", ours: "preview -f " + manifestFile, kubectl: []string{"diff -f " + manifestFile, "get nodes -o json", "get pods -A -o json"}, kubectlExit: 1, check: all(1, finishes)},
		{name: "watch", ours: target + " --watch", kubectl: []string{"get " + target + " --watch"}, check: all(1, healthy), endless: true},
		local("local", "dump.yaml"),
		local("local-json", "dump.json"),
		{name: "start-up", ours: "version", kubectl: []string{"version --client"}, offline: true},
	}
}

// all wants this many reports, each of which passes the checks.
func all(count int, checks ...func(*report.Report) error) func([]*report.Report) error {
	return func(reports []*report.Report) error {
		if len(reports) != count {
			return fmt.Errorf("%d reports, want %d", len(reports), count)
		}
		for _, r := range reports {
			for _, check := range checks {
				if err := check(r); err != nil {
					return fmt.Errorf("%s: %w", r.Workload.Name, err)
				}
			}
		}
		return nil
	}
}

func expect(what string, got, want any) error {
	if got != want {
		return fmt.Errorf("%s: got %+v, want %+v", what, got, want)
	}
	return nil
}

// serves wants every replica behind the Service, no alarm, and nothing unknown but a sample of the nodes.
func serves(r *report.Report) error {
	if r.Serving == nil || len(r.Serving.Services) != 1 || r.Serving.Services[0].Serving == nil {
		return fmt.Errorf("serving is not known: %+v", r.Unknown)
	}
	if i := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.Severity != report.Info }); i >= 0 {
		return fmt.Errorf("false alarm: %s", r.Findings[i].Message)
	}
	if i := slices.IndexFunc(r.Unknown, func(u report.Unknown) bool { return !strings.Contains(u.Why, "history") }); i >= 0 {
		return fmt.Errorf("unknown: %+v", r.Unknown[i])
	}
	return expect("serving", *r.Serving.Services[0].Serving, r.Strategy.Replicas)
}

func healthy(r *report.Report) error {
	state := report.Complete
	if r.Workload.Namespace == release {
		state = report.Progressing
	}
	if err := serves(r); err != nil {
		return err
	}
	return expect("state, revisions and undo target", [3]any{r.State, len(r.Revisions), r.Undo.Recommended}, [3]any{state, revisions, int64(revisions - 1)})
}

// cached wants the counts that follow from nodeImages. A full list of images does not prove one absent.
func cached(nodes int) func(*report.Report) error {
	return func(r *report.Report) error {
		for _, revision := range r.Revisions {
			pull, on := report.PullUnknown, 0
			switch revision.Revision {
			case revisions, revisions - 1:
				pull, on = report.PullNone, nodes
			case revisions - 2:
				on = (nodes + 1) / 2
			}
			want := [2]any{pull, report.Nodes{Eligible: nodes, Cached: on, Unknown: nodes - on}}
			if err := expect(fmt.Sprint("revision ", revision.Revision), [2]any{revision.Pull, revision.Nodes}, want); err != nil {
				return err
			}
		}
		return expect("revisions", len(r.Revisions), revisions)
	}
}

func passed(r *report.Report) error {
	if err := serves(r); err != nil {
		return err
	}
	return expect("verdict", r.Verdict, report.Passed)
}

func finishes(r *report.Report) error {
	if r.Preview == nil || r.Plan == nil {
		return fmt.Errorf("no preview: %+v", r.Unknown)
	}
	return expect("change, outcome and steps", [3]any{r.Preview.Change, r.Preview.Outcome, len(r.Plan.Steps)}, [3]any{report.ChangeRollout, report.Finishes, 2})
}
