// Package snapshot is the only code that reads. It turns an API server, a
// watch or files into a Snapshot: objects, the time, and what was unreadable.
package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Snapshot is a part of a cluster at one time. It is not safe for concurrent use.
type Snapshot struct {
	// Now is on the API server's clock.
	Now time.Time
	// Local is true if files are the cluster.
	Local bool

	tables   map[*Resource]*table
	fileKeys map[objectID]fileKeys
	// writers is a cache, as each revision of a workload asks about the same keys.
	writers map[Object][]keyWriter
	// derived holds the results of Derive, until an answer comes or an object changes.
	derived map[derivedKey]any
}

type key struct{ namespace, name string }

func keyOf(object Object) key { return key{object.GetNamespace(), object.GetName()} }

type table struct {
	objects map[key]Object
	reads   map[Request]*answer
	// lists are the requests for more than one name, in the order they were made.
	lists   []Request
	indexed *index
}

type index struct {
	byNamespace map[string][]Object
	byOwner     map[ownerKey][]Object
}

// ownerKey has a namespace because a reference to an owner in another one counts for nothing.
type ownerKey struct {
	namespace string
	uid       types.UID
}

// New returns an empty Snapshot, in which everything is unknown.
func New() *Snapshot {
	return &Snapshot{
		tables: map[*Resource]*table{}, fileKeys: map[objectID]fileKeys{}, writers: map[Object][]keyWriter{},
	}
}

func (s *Snapshot) table(resource *Resource) *table {
	t := s.tables[resource]
	if t == nil {
		t = &table{objects: map[key]Object{}, reads: map[Request]*answer{}}
		s.tables[resource] = t
	}
	return t
}

func (t *table) index() *index {
	if t.indexed != nil {
		return t.indexed
	}
	t.indexed = &index{byNamespace: map[string][]Object{}, byOwner: map[ownerKey][]Object{}}
	sorted := slices.SortedFunc(maps.Keys(t.objects), func(a, b key) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})
	for _, k := range sorted {
		object := t.objects[k]
		t.indexed.byNamespace[""] = append(t.indexed.byNamespace[""], object)
		if k.namespace != "" {
			t.indexed.byNamespace[k.namespace] = append(t.indexed.byNamespace[k.namespace], object)
		}
		if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
			by := ownerKey{k.namespace, owner.UID}
			t.indexed.byOwner[by] = append(t.indexed.byOwner[by], object)
		}
	}
	return t.indexed
}

// put adds objects, replacing any of the same name.
func (s *Snapshot) put(resource *Resource, objects ...Object) {
	t := s.table(resource)
	s.derived = nil
	for _, object := range objects {
		t.objects[keyOf(object)] = object
		t.indexed = nil
	}
}

// With returns a Snapshot in which documents replace the objects of the same name, and leaves s unchanged.
// A ConfigMap, Secret, ServiceAccount or claim that exists is not replaced, as applying keeps what others
// wrote to it, but its document's keys count for MissingKeys.
func (s *Snapshot) With(documents []Document) *Snapshot {
	result := *s
	result.derived = nil
	result.tables, result.fileKeys = maps.Clone(s.tables), maps.Clone(s.fileKeys)
	for _, d := range documents {
		if d.Object == nil {
			continue
		}
		if shared := s.tables[d.Resource]; shared != nil && result.tables[d.Resource] == shared {
			own := *shared
			own.objects = maps.Clone(shared.objects)
			result.tables[d.Resource] = &own
		}
		result.putKeys(d)
		keepsLive := d.Resource.metadataOnly || d.Resource == Claims.Resource
		if !keepsLive || s.Get(d.Resource, d.Object.GetNamespace(), d.Object.GetName()) == nil {
			result.put(d.Resource, d.Object)
		}
	}
	return &result
}

func (s *Snapshot) record(a answer) {
	t := s.table(a.request.Resource)
	if t.reads[a.request] == nil && a.request.Name == "" {
		t.lists = append(t.lists, a.request)
	}
	if cached := t.reads[a.request.FromCache()]; cached != nil {
		for _, object := range cached.objects {
			delete(t.objects, keyOf(object))
		}
		delete(t.reads, a.request.FromCache())
		t.indexed = nil
	}
	t.reads[a.request] = &a
	s.put(a.request.Resource, a.objects...)
}

type derivedKey struct {
	key any
	now time.Time
}

// Derive works out a value once for as long as the Snapshot stays as it is. A Planner's last round
// and the checks see the same Snapshot, and so share the work. The key must have a type of its own.
func (s *Snapshot) Derive[K comparable, V any](key K, workOut func() V) V {
	value, known := s.derived[derivedKey{key, s.Now}]
	if !known {
		value = workOut()
		if s.derived == nil {
			s.derived = map[derivedKey]any{}
		}
		s.derived[derivedKey{key, s.Now}] = value
	}
	return value.(V)
}

// In is Of.In for any resource. The result is shared, and must not be changed.
func (s *Snapshot) In(resource *Resource, namespace string) []Object {
	return s.table(resource).index().byNamespace[namespace]
}

// Get is Of.Get for any resource.
func (s *Snapshot) Get(resource *Resource, namespace, name string) Object {
	return s.table(resource).objects[key{namespace, name}]
}

// Presence says whether an object exists.
type Presence int

// An object that was not looked up, or could not be, is Unread.
const (
	Unread Presence = iota
	Present
	Absent
)

// Lookup says whether an object exists.
func (s *Snapshot) Lookup(resource *Resource, namespace, name string) Presence {
	switch {
	case s.Get(resource, namespace, name) != nil:
		return Present
	case s.Has(Request{Resource: resource, Namespace: namespace, Name: name}):
		return Absent
	}
	return Unread
}

// Has reports whether the Snapshot holds all that a request would return.
func (s *Snapshot) Has(request Request) bool {
	if s.Local && request.Name != "" && s.Get(request.Resource, request.Namespace, request.Name) != nil {
		return true
	}
	return s.holds(request.FromCache()) && (!s.Local || !s.leftOut(request))
}

// holds is like Has, but takes an answer from the cache only for a request that allows one.
func (s *Snapshot) holds(request Request) bool {
	t := s.table(request.Resource)
	for _, namespace := range []string{request.Namespace, ""} {
		same, all := request, request.Resource.All(namespace)
		same.Namespace = namespace
		sample := Request{Resource: request.Resource, Namespace: namespace, Limit: SampleSize}
		for _, wider := range []Request{same, all, sample} {
			for _, cached := range []bool{false, request.Cached} {
				wider.Cached = cached
				if r := t.reads[wider]; r != nil && r.err == nil && !r.more {
					return true
				}
			}
		}
	}
	return false
}

// Err says why a request has no answer, or returns nil if it has a whole one.
func (s *Snapshot) Err(request Request) *ReadError {
	if s.Has(request) {
		return nil
	}
	if s.Local {
		return s.notInFiles(request)
	}
	t := s.table(request.Resource)
	for _, tried := range append([]Request{request}, t.lists...) {
		covers := tried.Namespace == request.Namespace || tried.Namespace == ""
		if r := t.reads[tried]; r != nil && r.err != nil && covers {
			return r.err
		}
	}
	return &ReadError{Resource: request.Resource, Why: "not read", Permanent: true}
}

// Tried reports whether a request was made, whatever came of it.
func (s *Snapshot) Tried(request Request) bool {
	return s.table(request.Resource).reads[request] != nil
}

// Trouble returns a ReadError that reading again may fix, if there is one.
func (s *Snapshot) Trouble() *ReadError {
	for _, resource := range resources {
		for _, r := range s.table(resource).reads {
			if r.err != nil && !r.err.Permanent {
				return r.err
			}
		}
	}
	return nil
}

// Sampled reports whether only the first objects of a cluster-wide resource were listed.
func (s *Snapshot) Sampled(resource *Resource) bool {
	sample := s.table(resource).reads[Request{Resource: resource, Limit: SampleSize}]
	return sample != nil && sample.more && !s.Tried(resource.All(""))
}
