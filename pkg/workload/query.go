package workload

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"rollplan/pkg/snapshot"
)

// Target names one workload.
type Target struct {
	Kind            *Kind
	Namespace, Name string
}

func (t Target) String() string { return t.Kind.Singular() + "/" + t.Name }

// Query chooses workloads: by Targets if there are any, else all of Kinds that
// match Selector.
type Query struct {
	Targets []Target
	Kinds   []*Kind
	// Namespace is empty for all namespaces.
	Namespace string
	Selector  labels.Selector
	// MayBeAbsent allows Targets that do not exist yet.
	MayBeAbsent bool
}

// ParseQuery reads arguments as kubectl does: TYPE/NAME..., TYPE NAME...,
// TYPE[,TYPE], or bare names, which are Deployments.
func ParseQuery(args []string, namespace, selector string) (Query, error) {
	q := Query{Kinds: Kinds, Namespace: namespace}
	var err error
	if q.Selector, err = labels.Parse(selector); err != nil {
		return q, fmt.Errorf("--selector: %w", err)
	}
	bare := Kinds[:1]
	if len(args) > 0 && !strings.Contains(args[0], "/") {
		kinds, err := kindsNamed(args[0])
		var noRollout *NoRolloutError
		switch {
		case err == nil:
			q.Kinds, bare, args = kinds, kinds, args[1:]
		case errors.As(err, &noRollout), strings.Contains(args[0], ","):
			return q, err
		}
	}
	for _, arg := range args {
		kinds, name := bare, arg
		if kind, rest, typed := strings.Cut(arg, "/"); typed {
			if kinds, err = kindsNamed(kind); err != nil {
				return q, err
			}
			name = rest
		}
		if err := CheckName(name); err != nil {
			return q, fmt.Errorf("%w: write a target as deployment/NAME", err)
		}
		for _, kind := range kinds {
			q.Add(Target{kind, namespace, name})
		}
	}
	if len(q.Targets) > 0 && selector != "" {
		return q, errors.New("give names or --selector, not both")
	}
	return q, nil
}

// CheckName refuses a name that no workload can have.
func CheckName(name string) error {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("%q is not a valid name", name)
	}
	return nil
}

func kindsNamed(list string) ([]*Kind, error) {
	var kinds []*Kind
	for name := range strings.SplitSeq(list, ",") {
		kind, err := KindNamed(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds, nil
}

// Add adds a target, unless the Query has it.
func (q *Query) Add(target Target) {
	if !slices.Contains(q.Targets, target) {
		q.Targets = append(q.Targets, target)
	}
}

// Single reports whether the Query names exactly one workload.
func (q Query) Single() bool { return len(q.Targets) == 1 }

// Namespaces lists where the workloads are; "" stands for everywhere.
func (q Query) Namespaces() []string {
	if len(q.Targets) == 0 {
		return []string{q.Namespace}
	}
	var namespaces []string
	for _, target := range q.Targets {
		if !slices.Contains(namespaces, target.Namespace) {
			namespaces = append(namespaces, target.Namespace)
		}
	}
	return namespaces
}

func (q Query) list(kind *Kind) snapshot.Request {
	return snapshot.Request{Resource: kind.Resource, Namespace: q.Namespace, Labels: q.Selector.String()}
}

// Requests ask for the workloads themselves. Several of a kind are listed
// together, unless the user may only get them by name.
func (q Query) Requests(s *snapshot.Snapshot) []snapshot.Request {
	var requests []snapshot.Request
	if len(q.Targets) == 0 {
		for _, kind := range q.Kinds {
			requests = append(requests, q.list(kind))
		}
	}
	for _, target := range q.Targets {
		request := target.Kind.All(target.Namespace)
		if q.Single() || s.Tried(request) && s.Err(request) != nil && s.Err(request).Permanent {
			request = target.Kind.One(target.Namespace, target.Name)
		}
		requests = append(requests, request)
	}
	return append(requests, q.whyNotFound(s)...)
}

// whyNotFound asks, once a workload is known to be missing, for what may explain that.
func (q Query) whyNotFound(s *snapshot.Snapshot) (requests []snapshot.Request) {
	for _, target := range q.Targets {
		if !q.MayBeAbsent && s.Lookup(target.Kind.Resource, target.Namespace, target.Name) == snapshot.Absent {
			for _, kind := range Kinds {
				requests = append(requests, kind.One(target.Namespace, target.Name))
			}
			return append(requests, snapshot.Namespaces.One("", target.Namespace))
		}
	}
	listed := len(q.Targets) == 0 && len(q.Kinds) > 0 && s.Tried(q.list(q.Kinds[0]))
	if listed && q.Namespace != "" && len(q.Find(s)) == 0 {
		requests = append(requests, snapshot.Namespaces.One("", q.Namespace))
	}
	return requests
}

// Found is a workload's object, before what it owns has been read.
type Found struct {
	Kind   *Kind
	Object snapshot.Object
}

// Workload is New, once for a Snapshot. The result is shared, and must not be changed.
func (f Found) Workload(s *snapshot.Snapshot) (*Workload, error) {
	type built struct {
		workload *Workload
		err      error
	}
	result := s.Derive(f, func() built {
		w, err := New(f.Kind, f.Object, s)
		return built{w, err}
	})
	return result.workload, result.err
}

// Find returns the chosen objects that a Snapshot holds.
func (q Query) Find(s *snapshot.Snapshot) []Found {
	var found []Found
	for _, target := range q.Targets {
		if object := s.Get(target.Kind.Resource, target.Namespace, target.Name); object != nil {
			found = append(found, Found{target.Kind, object})
		}
	}
	for _, kind := range q.Kinds {
		for _, object := range s.In(kind.Resource, q.Namespace) {
			if len(q.Targets) == 0 && q.Selector.Matches(labels.Set(object.GetLabels())) {
				found = append(found, Found{kind, object})
			}
		}
	}
	return found
}

// NotFoundError is a named workload that does not exist.
type NotFoundError struct {
	Target Target
	text   string
}

func (e *NotFoundError) Error() string { return e.text }

func notFound(target Target, s *snapshot.Snapshot) error {
	text := fmt.Sprintf("%s not found in namespace %s", target, target.Namespace)
	switch {
	case s.Local:
		text = fmt.Sprintf("%s is not in the files", target)
	case lacksNamespace(s, target.Namespace):
		text += ", which does not exist"
	}
	hasName := func(object snapshot.Object) bool { return object.GetName() == target.Name }
	for _, kind := range Kinds {
		if slices.ContainsFunc(s.In(kind.Resource, target.Namespace), hasName) {
			text += fmt.Sprintf("; did you mean %s?", Target{Kind: kind, Name: target.Name})
			break
		}
	}
	return &NotFoundError{Target: target, text: text}
}

func lacksNamespace(s *snapshot.Snapshot, name string) bool {
	return s.Lookup(snapshot.Namespaces.Resource, "", name) == snapshot.Absent
}

// Check returns an error if a named workload is missing or nothing could be
// read. Otherwise it returns the kinds that could not be listed.
func (q Query) Check(s *snapshot.Snapshot) ([]*snapshot.ReadError, error) {
	for _, target := range q.Targets {
		switch presence := s.Lookup(target.Kind.Resource, target.Namespace, target.Name); {
		case presence == snapshot.Present, presence == snapshot.Absent && q.MayBeAbsent:
		case presence == snapshot.Absent || s.Local:
			return nil, notFound(target, s)
		default:
			return nil, s.Err(target.Kind.One(target.Namespace, target.Name))
		}
	}
	if len(q.Targets) > 0 || len(q.Kinds) == 0 || s.Local {
		return nil, nil
	}
	if lacksNamespace(s, q.Namespace) {
		return nil, fmt.Errorf("namespace %s does not exist", q.Namespace)
	}
	var unlisted []*snapshot.ReadError
	anyListed := false
	for _, kind := range q.Kinds {
		err := s.Err(q.list(kind))
		anyListed = anyListed || err == nil
		if err != nil && q.mayHave(kind, err, s) {
			unlisted = append(unlisted, err)
		}
	}
	if !anyListed {
		return nil, s.Err(q.list(q.Kinds[0]))
	}
	return unlisted, nil
}

// mayHave reports whether there may be workloads of a kind that could not be listed. A server forbids
// a custom resource whether or not it has it, so then only a revision that such a workload owns is a sign.
func (q Query) mayHave(kind *Kind, err *snapshot.ReadError, s *snapshot.Snapshot) bool {
	if !kind.custom || !err.Permanent {
		return true
	}
	return !err.NotServed && slices.ContainsFunc(s.In(kind.Revisions, q.Namespace), func(revision snapshot.Object) bool {
		owner := metav1.GetControllerOfNoCopy(revision)
		return owner != nil && owner.Kind == kind.Kind && owner.APIVersion == kind.GroupVersion.String()
	})
}

// KindsInUse lists the kinds that the Query can choose.
func (q Query) KindsInUse() []*Kind {
	if len(q.Targets) == 0 {
		return q.Kinds
	}
	return slices.DeleteFunc(slices.Clone(Kinds), func(kind *Kind) bool {
		return !slices.ContainsFunc(q.Targets, func(t Target) bool { return t.Kind == kind })
	})
}
