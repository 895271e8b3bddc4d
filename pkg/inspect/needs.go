package inspect

import (
	"slices"

	"rollplan/pkg/check"
	"rollplan/pkg/diagnose"
	"rollplan/pkg/history"
	"rollplan/pkg/serving"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// Needs plans the reads for Inspect. One workload is read through its selector;
// for several, each kind of object is listed once.
func Needs(query workload.Query, options Options) snapshot.Planner {
	return func(s *snapshot.Snapshot) (now, later []snapshot.Request) {
		reads := check.NewReads(s)
		reads.Single = query.Single()
		reads.AllNamespaces = slices.Contains(query.Namespaces(), "")
		reads.Add(query.Requests(s)...)
		for _, namespace := range query.Namespaces() {
			namespaceReads(reads, namespace, query.KindsInUse(), options)
			// A gate on one workload leaves the routes to serving.Reads, which asks once they matter.
			if !options.SkipServing && (!options.Gating || !reads.Single) {
				later = append(later, serving.RouteRequests(namespace)...)
			}
		}
		if options.AllNodes {
			later = append(later, snapshot.Nodes.All("").FromCache())
		} else if len(query.Targets) == 0 && !options.Gating && !options.SkipServing {
			reads.Add(check.ReadyNodes, check.NodeLeases)
			diagnose.NamespaceReads(reads, query.Namespace)
		}
		if reads.Answered(reads.Requests()...) {
			in := check.NewInput(s, options.Options)
			for _, found := range query.Find(s) {
				workloadReads(in, reads, found, options)
			}
		}
		jobReads(reads, s, options)
		return reads.Requests(), later
	}
}

// namespaceReads asks for what can be read before the workloads are known.
func namespaceReads(reads *check.Reads, namespace string, kinds []*workload.Kind, options Options) {
	if !options.SkipServing {
		reads.Add(snapshot.Services.All(namespace))
	}
	if reads.Single {
		return
	}
	reads.Add(snapshot.Pods.All(namespace))
	for _, kind := range kinds {
		reads.Add(kind.Revisions.All(namespace))
	}
	if !options.SkipUndo {
		// Among several workloads, some revision nearly always needs these, and asking now saves a round trip.
		reads.Add(snapshot.ConfigMaps.All(namespace), snapshot.Secrets.All(namespace))
	}
	if !options.SkipUndo && !options.AllNodes {
		reads.Add(check.NodeSample)
	}
	if !options.SkipServing {
		reads.Add(snapshot.EndpointSlices.All(namespace), snapshot.Endpoints.All(namespace))
	}
}

// workloadReads asks for what a Report on one workload needs, as far as can be told yet.
func workloadReads(in check.Input, reads *check.Reads, found workload.Found, options Options) {
	if !options.SkipUndo && !options.AllNodes {
		reads.Add(check.NodeSample)
	}
	if !options.SkipServing && found.Kind.Size(found.Object) > snapshot.SampleSize {
		reads.Add(check.ReadyNodes, check.NodeLeases)
	}
	w, err := found.Workload(in.Snapshot)
	if err != nil {
		return
	}
	in = in.For(w)
	for _, request := range w.Related {
		if request.Name == "" {
			reads.List(request)
		} else {
			reads.Get(request.Resource, request.Namespace, request.Name)
		}
	}
	revisions, pods := found.Kind.Requests(found.Object)
	if reads.Single {
		// Listing by label makes some servers scan every pod of the namespace. The pods of a finished
		// rollout may come from the cache, and are used only if they match the workload's status.
		pods.Cached = w.Complete && (w.PodsErr != nil || w.PodsMatchStatus())
		reads.Add(revisions, pods)
	}
	if !options.SkipServing {
		serving.Reads(in, reads)
	}
	if !options.SkipUndo {
		history.Reads(in, reads)
	}
	if !reads.Single || reads.Answered(revisions, pods) {
		diagnose.Reads(in, reads)
		diagnose.RiskReads(in, reads)
		history.DigestReads(in, reads)
	} else if !options.Gating {
		diagnose.EarlyReads(in, reads)
	}
}
