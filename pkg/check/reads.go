package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"rollplan/pkg/podspec"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// What a node says of itself is seconds old anyway, so all of them may come from the cache.
var (
	NodeSample = snapshot.Request{Resource: snapshot.Nodes.Resource, Limit: snapshot.SampleSize}
	ReadyNodes = snapshot.ReadyNodes.All("").FromCache()
	NodeLeases = snapshot.Leases.All(snapshot.NodeLeaseNamespace)
)

// Reads collects what the checks ask for in one round, and picks the cheapest requests for it.
type Reads struct {
	// Single is true if there is one workload, whose objects are asked for by name or selector.
	Single bool
	// AllNamespaces is true if one list is to serve every namespace.
	AllNamespaces bool

	snapshot           *snapshot.Snapshot
	requests           sets.Set[snapshot.Request]
	names              map[snapshot.Request]sets.Set[string]
	nodes, nodesInFull sets.Set[string]
}

// NewReads starts a round, given what has been read so far.
func NewReads(s *snapshot.Snapshot) *Reads {
	return &Reads{
		snapshot: s, requests: sets.New[snapshot.Request](),
		names: map[snapshot.Request]sets.Set[string]{}, nodes: sets.New[string](), nodesInFull: sets.New[string](),
	}
}

// Add asks for requests just as they are.
func (r *Reads) Add(requests ...snapshot.Request) { r.requests.Insert(requests...) }

// List asks for a list that all workloads of a namespace use.
func (r *Reads) List(request snapshot.Request) {
	if r.AllNamespaces {
		request.Namespace = ""
	}
	r.Add(request)
}

// Get asks for one object. Several workloads share a list, unless that would grow with the cluster.
func (r *Reads) Get(resource *snapshot.Resource, namespace, name string) {
	all := resource.All(namespace)
	if !r.Single && !resource.ClusterScoped {
		r.List(all)
		return
	}
	if r.names[all] == nil {
		r.names[all] = sets.New[string]()
	}
	r.names[all].Insert(name)
}

// Claims asks for claims, and for the volumes behind them.
func (r *Reads) Claims(namespace string, names ...string) {
	for _, name := range names {
		r.Get(snapshot.Claims.Resource, namespace, name)
		if claim := snapshot.Claims.Get(r.snapshot, namespace, name); claim != nil && claim.Spec.VolumeName != "" {
			r.Get(snapshot.Volumes.Resource, "", claim.Spec.VolumeName)
		}
	}
}

// References asks for the objects that a pod needs, and for their keys.
func (r *Reads) References(pod *corev1.Pod) {
	for _, reference := range podspec.References(&pod.Spec) {
		r.Get(reference.Resource, pod.Namespace, reference.Name)
		r.Add(reference.KeyRequests(r.snapshot, pod.Namespace)...)
	}
	r.Claims(pod.Namespace, podspec.ClaimNames(&pod.Spec)...)
}

// NodeHealth asks whether the nodes of some pods are up.
func (r *Reads) NodeHealth(pods []*workload.Pod) {
	for _, pod := range pods {
		if pod.Spec.NodeName != "" {
			r.nodes.Insert(pod.Spec.NodeName)
		}
	}
}

// NodeInFull asks for a node even if a summary shows it as Ready. It is dropped if many are asked for.
func (r *Reads) NodeInFull(name string) {
	if name != "" {
		r.nodesInFull.Insert(name)
	}
}

// Answered reports whether requests have all been answered or refused.
func (r *Reads) Answered(requests ...snapshot.Request) bool {
	return !slices.ContainsFunc(requests, func(request snapshot.Request) bool {
		return !r.snapshot.Has(request) && !r.snapshot.Tried(request)
	})
}

// Requests returns all that has been asked for.
func (r *Reads) Requests() []snapshot.Request {
	for all, names := range r.names {
		r.Add(all.Resource.Some(all.Namespace, names.UnsortedList())...)
	}
	r.addNodes(r.nodes.UnsortedList())
	if len(r.nodesInFull) <= snapshot.FewNames {
		r.Add(snapshot.Nodes.Some("", r.nodesInFull.UnsortedList())...)
	}
	return r.requests.UnsortedList()
}

// addNodes asks for nodes and their Leases. Of many nodes, only those that a summary does not show as Ready are read.
func (r *Reads) addNodes(names []string) {
	s := r.snapshot
	r.Add(snapshot.Leases.Some(snapshot.NodeLeaseNamespace, names)...)
	// If the summary is read anyway, it serves for a few nodes too.
	useSummary := len(names) > snapshot.FewNames || r.requests.Has(ReadyNodes)
	if useSummary && !s.Has(snapshot.Nodes.All("")) {
		r.Add(ReadyNodes)
		if !s.Tried(ReadyNodes) {
			return
		}
		names = slices.DeleteFunc(names, func(name string) bool { return snapshot.ReadyNodes.Get(s, "", name) != nil })
	}
	r.Add(snapshot.Nodes.Some("", names)...)
}
