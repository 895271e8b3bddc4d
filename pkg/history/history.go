// Package history describes a workload's revisions, says where their images are, and chooses one to undo to.
package history

import (
	"fmt"
	"slices"

	"rollplan/pkg/check"
	"rollplan/pkg/podspec"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// fewDoubtfulNodes is the most nodes whose pods are read to see which images run there.
const fewDoubtfulNodes = 8

// Reads asks for what the revisions need, and for what runs on the few nodes whose list of images proves nothing.
func Reads(in check.Input, reads *check.Reads) {
	w := in.Workload
	// Earlier revisions mostly need what the current one does, and asking before they are known saves a round trip.
	reads.References(w.PodFromTemplate(w.Template))
	for _, revision := range w.Revisions {
		reads.References(w.PodFromTemplate(revision.Template()))
	}
	reads.Claims(w.Namespace, w.OwnClaims()...)
	reads.Add(helmRecords(OwnerOf(w))...)
	if !reads.Single || len(w.Revisions) == 0 || !in.Snapshot.Has(snapshot.Nodes.All("")) {
		return
	}
	doubtful := in.Cluster.WithPartialLists(in.Cluster.Eligible(w.PodFromTemplate(w.Template)))
	if doubtful.Len() <= fewDoubtfulNodes {
		for _, node := range in.Cluster.Names(doubtful) {
			reads.Add(snapshot.Request{Resource: snapshot.ClusterPods.Resource, Fields: "spec.nodeName=" + node})
		}
	}
}

// Revisions describes each revision, newest first.
func Revisions(in check.Input) []report.Revision {
	w, entries := in.Workload, make([]report.Revision, 0, len(in.Workload.Revisions))
	if len(w.Revisions) == 0 {
		return entries
	}
	if in.Snapshot.Sampled(snapshot.Nodes.Resource) {
		command := in.Kubectl("rollplan history", w.Ref())
		in.Unknown.Add("nodes", fmt.Sprintf("only %d were read; for all, run %s", len(in.Cluster.Nodes), command))
	}
	in.Known(snapshot.Nodes.All(""))

	undone, digests, owner := undoneRevisions(w), runningDigests(w), OwnerOf(w)
	for i, revision := range slices.Backward(w.Revisions) {
		cache := Cached(in, AdmittedImages(in, revision.Template(), revision), revision.Template())
		entry := report.Revision{
			Revision: revision.Number, Current: revision == w.Current, Formerly: revision.Formerly, Name: revision.Name,
			Created: revision.Created.UTC(), Pods: revision.Pods, Available: revision.Available,
			Images: podspec.ImageNames(revision.Stored), ChangeCause: revision.ChangeCause,
			Pull: cache.Pull, PullReason: cache.Reason, Nodes: cache.Nodes, Missing: []string{},
		}
		references := podspec.References(&w.PodFromTemplate(revision.Template()).Spec)
		for _, reference := range references {
			checkReference(in, &entry, reference)
		}
		if i > 0 {
			entry.Changes = podspec.Changes(w.Revisions[i-1].Template(), revision.Template())
		}
		if !entry.Current {
			entry.Undone = slices.ContainsFunc(undone, func(left *workload.Revision) bool {
				return podspec.OnlyRestarted(left.Template(), revision.Template())
			})
			entry.MovingTags = movingTags(in, revision, digests)
			entry.Failing, entry.Unfinished = isFailing(w, revision), workload.IsUnfinished(w, revision)
			entry.WrittenSince = writtenSince(in, revision, references)
			if owner == nil {
				entry.Command = undoCommand(in, revision)
			}
		}
		entries = append(entries, entry)
	}
	return entries
}

func checkReference(in check.Input, entry *report.Revision, reference podspec.Reference) {
	switch in.Lookup(reference) {
	case snapshot.Absent:
		entry.Missing = append(entry.Missing, reference.String())
	case snapshot.Unread:
		entry.Unchecked = append(entry.Unchecked, reference.String())
	}
	keys, sure := in.MissingKeys(reference)
	for _, key := range keys {
		name := reference.String() + "[" + key + "]"
		if sure {
			entry.MissingKeys = append(entry.MissingKeys, name)
			continue
		}
		entry.Unchecked = append(entry.Unchecked, name)
		in.Unknown.Add(name,
			fmt.Sprintf("revision %d needs this key, which is not in the metadata and may be gone", entry.Revision))
	}
}
