// Package check holds what the checks of diagnose, serving and history are given, and how they ask for objects.
package check

import (
	"slices"

	"al.essio.dev/pkg/shellescape"

	"rollplan/pkg/fit"
	"rollplan/pkg/podspec"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// Input is one workload in one Snapshot. A check changes none of it, but leaves a note
// in Unknown of what it could not read, and in Clock of when its answer will change.
type Input struct {
	Options
	Workload *workload.Workload
	Snapshot *snapshot.Snapshot
	Cluster  *fit.Cluster
	Clock    *Clock
	Unknown  *Unknowns

	shared map[any]any
}

// NewInput returns what the workloads of a Snapshot share. Give it a workload with For.
func NewInput(s *snapshot.Snapshot, options Options) Input {
	return Input{
		Options: options, Snapshot: s, Cluster: fit.NewCluster(s),
		Clock: &Clock{Now: s.Now}, shared: map[any]any{},
	}
}

// For returns the Input for a workload, with nothing noted as unknown yet.
func (in Input) For(w *workload.Workload) Input {
	in.Workload = w
	in.Unknown = &Unknowns{}
	// Inspect reports an annotation that cannot be read.
	in.Options, _ = in.WithAnnotations(w.Object.GetAnnotations())
	return in
}

// Shared works out a value once for all workloads of a Snapshot. The key holds all else that
// the value depends on, and has a type of its own.
func (in Input) Shared[K comparable, V any](key K, workOut func() V) V {
	value, known := in.shared[key]
	if !known {
		value = workOut()
		in.shared[key] = value
	}
	return value.(V)
}

// Namespace returns the index of the workload's namespace.
func (in Input) Namespace() *Namespace {
	type key string
	name := in.Workload.Namespace
	return in.Shared(key(name), func() *Namespace { return indexNamespace(in.Snapshot, name) })
}

// Known reports whether a request was answered, and notes it if not.
func (in Input) Known(request snapshot.Request) bool {
	return in.Unknown.Check(request.Resource.Plural, in.Snapshot.Err(request))
}

// Lookup says whether an object that the pods need exists, and notes it if that is unknown.
func (in Input) Lookup(reference podspec.Reference) snapshot.Presence {
	presence := in.Snapshot.Lookup(reference.Resource, in.Workload.Namespace, reference.Name)
	if presence == snapshot.Unread {
		in.Known(reference.Resource.One(in.Workload.Namespace, reference.Name))
	}
	return presence
}

// MissingKeys returns the required keys that an existing object lacks, and whether that is sure.
func (in Input) MissingKeys(reference podspec.Reference) (missing []string, sure bool) {
	return in.Snapshot.MissingKeys(reference.Resource, in.Workload.Namespace, reference.Name, reference.Keys)
}

// Kubectl writes a command that can be pasted: verb, namespace, connection flags, arguments.
func (in Input) Kubectl(verb string, args ...string) string {
	all := slices.Concat([]string{"-n", in.Workload.Namespace}, in.Connection, args)
	return "kubectl " + verb + " " + shellescape.QuoteCommand(all)
}

// Command writes out a command that the workload gave.
func (in Input) Command(c workload.Command) string { return in.Kubectl(c.Verb, c.Args...) }

// DeletePods writes a command that does not wait, as kubectl can wait for ever on a name that is taken again at once.
func (in Input) DeletePods(names ...string) string {
	return in.Kubectl("delete", append(Refs("pod", names), "--wait=false")...)
}

// Refs turns names into the objects of a finding, such as pod/NAME.
func Refs(kind string, names []string) []string {
	refs := make([]string, len(names))
	for i, name := range names {
		refs[i] = kind + "/" + name
	}
	return refs
}

// Unknowns lists what could not be read or worked out, each thing once.
type Unknowns []report.Unknown

// Add notes that something is unknown.
func (u *Unknowns) Add(what, why string) {
	if !slices.ContainsFunc(*u, func(noted report.Unknown) bool { return noted.What == what }) {
		*u = append(*u, report.Unknown{What: what, Why: why})
	}
}

// Check reports whether err is nil, and notes it if not.
func (u *Unknowns) Check(what string, err *snapshot.ReadError) bool {
	if err != nil {
		u.Add(what, err.Why)
	}
	return err == nil
}
