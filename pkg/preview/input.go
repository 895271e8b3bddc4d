package preview

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"rollplan/pkg/fit"
	"rollplan/pkg/inspect"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// Input is everything that would be applied together.
type Input struct {
	Documents []snapshot.Document
	// existed holds the input's objects that the cluster has already.
	existed map[existing]bool
	// replaced are the live Services that the input changes.
	replaced []*corev1.Service
}

type existing struct{ kind, namespace, name string }

// Needs plans the reads for a preview of the workloads that a query chooses.
func (in *Input) Needs(query workload.Query) snapshot.Planner {
	return func(s *snapshot.Snapshot) (now, later []snapshot.Request) {
		now = query.Requests(s)
		for _, namespace := range query.Namespaces() {
			for _, resource := range []*snapshot.Resource{
				snapshot.Pods.Resource, snapshot.Services.Resource, snapshot.Quotas.Resource, snapshot.LimitRanges.Resource, snapshot.Autoscalers.Resource,
			} {
				later = append(later, resource.All(namespace))
			}
			for _, kind := range query.KindsInUse() {
				later = append(later, kind.Revisions.All(namespace))
			}
		}
		later = append(later, snapshot.Nodes.All(""), fit.ResidentsRequest)

		found := query.Find(s)
		for _, d := range in.Documents {
			if kind := workload.KindOf(d.Resource); kind != nil {
				found = append(found, workload.Found{Kind: kind, Object: d.Object})
			}
		}
		for _, f := range found {
			if w, err := workload.New(f.Kind, f.Object, snapshot.New()); err == nil {
				now = append(now, required(w, s)...)
			}
		}
		return now, later
	}
}

// required asks for the objects that a workload's pods need, and for the volumes behind its claims.
func required(w *workload.Workload, s *snapshot.Snapshot) (requests []snapshot.Request) {
	for _, reference := range inspect.References(&w.Template.Spec) {
		requests = append(requests, reference.Resource.One(w.Namespace, reference.Name))
	}
	requests = append(requests, snapshot.Claims.Some(w.Namespace, w.OwnClaims())...)
	var volumes []string
	for _, name := range append(w.OwnClaims(), fit.ClaimNames(&w.Template.Spec)...) {
		if claim := snapshot.Claims.Get(s, w.Namespace, name); claim != nil && claim.Spec.VolumeName != "" {
			volumes = append(volumes, claim.Spec.VolumeName)
		}
	}
	return append(requests, snapshot.Volumes.Some("", volumes)...)
}

// overlay puts what the input has besides workloads into the Snapshot, as if it were applied.
func (in *Input) overlay(s *snapshot.Snapshot) {
	in.existed = map[existing]bool{}
	for _, d := range in.Documents {
		if d.Object == nil {
			continue
		}
		live := s.Get(d.Resource, d.Object.GetNamespace(), d.Object.GetName())
		in.existed[existing{d.Kind, d.Object.GetNamespace(), d.Object.GetName()}] = live != nil
		if service, isService := live.(*corev1.Service); isService {
			in.replaced = append(in.replaced, service)
		}
		switch d.Resource {
		case snapshot.Quotas.Resource:
			if live != nil {
				d.Object.(*corev1.ResourceQuota).Status = live.(*corev1.ResourceQuota).Status
			}
			s.Put(d.Resource, d.Object)
		case snapshot.Services.Resource, snapshot.LimitRanges.Resource, snapshot.Autoscalers.Resource:
			s.Put(d.Resource, d.Object)
		case snapshot.ConfigMaps.Resource, snapshot.Secrets.Resource, snapshot.ServiceAccounts.Resource, snapshot.Claims.Resource:
			if live == nil {
				s.Put(d.Resource, d.Object)
			}
		}
	}
}

// servicesOf names the Services of the input that select a live workload now, whatever they will select.
func (in *Input) servicesOf(w *workload.Workload) (names []string) {
	for _, service := range in.replaced {
		if w != nil && selectsTemplate(service, w) {
			names = append(names, service.Name)
		}
	}
	return names
}

func selectsTemplate(service *corev1.Service, w *workload.Workload) bool {
	return service.Namespace == w.Namespace && len(service.Spec.Selector) > 0 &&
		labels.ValidatedSetSelector(service.Spec.Selector).Matches(labels.Set(w.Template.Labels))
}

// makesNamespace reports whether a manifest's namespace may be created along
// with it: by the input, or by Helm, which keeps it out of its templates.
func (in *Input) makesNamespace(manifest snapshot.Document) bool {
	return manifest.Object.GetLabels()["app.kubernetes.io/managed-by"] == "Helm" || slices.ContainsFunc(in.Documents, func(d snapshot.Document) bool {
		return d.Resource == snapshot.Namespaces.Resource && d.Object.GetName() == manifest.Object.GetNamespace()
	})
}

func (in *Input) has(kind, namespace, name string) bool {
	_, has := in.existed[existing{kind, namespace, name}]
	return has
}

func (in *Input) limitRanges(namespace string) (ranges []*corev1.LimitRange) {
	for _, d := range in.Documents {
		if limitRange, is := d.Object.(*corev1.LimitRange); is && limitRange.Namespace == namespace {
			ranges = append(ranges, limitRange)
		}
	}
	return ranges
}

func (in *Input) hasKind(kind string) bool {
	return slices.ContainsFunc(in.Documents, func(d snapshot.Document) bool { return d.Kind == kind })
}

// customKind names a custom resource in the input, whose operator may create other objects.
func (in *Input) customKind() string {
	for _, d := range in.Documents {
		if strings.Contains(d.Group, ".") && !strings.HasSuffix(d.Group, ".k8s.io") {
			return d.Kind
		}
	}
	return ""
}
