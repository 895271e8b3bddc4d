package serving

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"rollplan/pkg/check"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// selectorMatch is how a Service's selector relates to a workload.
type selectorMatch int

const (
	// matched selects the template's labels.
	matched selectorMatch = iota
	// matchedLater also selects on a label that pods get after they are made.
	matchedLater
	// mismatched is meant for the workload, but does not select its template.
	mismatched
)

type service struct {
	*corev1.Service
	match selectorMatch
	// named is true if the workload has the Service's name, or --service gives it.
	named bool
	// unusedPorts are named ports that no revision has had, beside others that work. They are left out of Service.
	unusedPorts []string
	// skipsSidecars is true if the cluster does not look for a named port in native sidecars, as before Kubernetes 1.33.
	skipsSidecars bool
}

func (v service) ref() string { return "service/" + v.Name }

func (v service) podsRequest() snapshot.Request {
	selector := labels.Set(v.Spec.Selector).String()
	return snapshot.Request{Resource: snapshot.Pods.Resource, Namespace: v.Namespace, Labels: selector}
}

func (v service) slicesRequest() snapshot.Request {
	request := snapshot.EndpointSlices.All(v.Namespace)
	request.Labels = discoveryv1.LabelServiceName + "=" + v.Name
	return request
}

func (v service) endpointsRequest() snapshot.Request {
	return snapshot.Endpoints.One(v.Namespace, v.Name)
}

// lateLabel matches the labels that controllers and leader elections add to running pods.
var lateLabel = regexp.MustCompile(
	`(?i)(leader|[-/]active|^active|pod-name|pod-index|-hash)=|=(leader|standby)$|role=(master|primary|active|replica)$`)

func selectsPods(v *corev1.Service) bool {
	return v != nil && len(v.Spec.Selector) > 0 && v.Spec.Type != corev1.ServiceTypeExternalName
}

// SelectsTemplate reports whether a Service selects the pods of a template in a namespace.
func SelectsTemplate(v *corev1.Service, namespace string, template *corev1.PodTemplateSpec) bool {
	return v.Namespace == namespace && selectsPods(v) && check.Selects(v.Spec.Selector, template.Labels)
}

// findServices returns the workload's Services, sorted by name.
func findServices(in check.Input) (found []service) {
	w, ns := in.Workload, in.Namespace()
	candidates := sets.New(ns.ServicesNear(w.Template.Labels)...)
	for _, template := range formerTemplates(w) {
		candidates.Insert(ns.ServicesNear(template.Labels)...)
	}
	for _, pod := range w.Pods {
		candidates.Insert(ns.ServicesNear(pod.Labels)...)
	}
	names := slices.Concat([]string{w.Name}, in.Services, slices.Collect(maps.Keys(w.Services)))
	for _, name := range names {
		candidates.Insert(snapshot.Services.Get(in.Snapshot, w.Namespace, name))
	}
	for candidate := range candidates {
		if !selectsPods(candidate) {
			continue
		}
		if match, selectedSome := matchSelector(in, candidate); selectedSome || slices.Contains(names, candidate.Name) {
			v := service{Service: candidate, match: match, named: slices.Contains(names, candidate.Name)}
			found = append(found, withPortsResolved(in, v))
		}
	}
	slices.SortFunc(found, func(a, b service) int { return cmp.Compare(a.Name, b.Name) })
	return found
}

// formerTemplates are those of the revision before, and of any that still has pods.
func formerTemplates(w *workload.Workload) (templates []*corev1.PodTemplateSpec) {
	for _, revision := range w.Revisions {
		if revision != w.Current && (revision.Pods > 0 || revision.Number == w.Number-1) {
			templates = append(templates, revision.Template())
		}
	}
	return templates
}

// matchSelector also reports whether the Service selects any pod or template of the workload.
func matchSelector(in check.Input, v *corev1.Service) (match selectorMatch, selectsSome bool) {
	w := in.Workload
	selector := workload.WrittenSelector(w, v.Name, v.Spec.Selector)
	if check.Selects(selector, w.Template.Labels) {
		return matched, true
	}
	selectsOurs := slices.ContainsFunc(w.Pods, func(pod *workload.Pod) bool { return check.Selects(selector, pod.Labels) })
	conflicts, looksLate := false, true
	for key, value := range selector {
		if workload.IsRoleLabel(w, key) {
			continue
		}
		if have, inTemplate := w.Template.Labels[key]; inTemplate {
			conflicts = conflicts || have != value
			continue
		}
		wasDropped := slices.ContainsFunc(formerTemplates(w), func(t *corev1.PodTemplateSpec) bool {
			return labels.Set(t.Labels).Has(key)
		})
		conflicts = conflicts || wasDropped
		looksLate = looksLate && lateLabel.MatchString(key+"="+value)
	}
	matchesByName := v.Name == w.Name && !slices.Contains(in.Services, v.Name) && looksLate
	if !conflicts && (selectsOurs || selectsByRole(w, v) || matchesByName) {
		return matchedLater, true
	}
	return mismatched, selectsOurs || selectedFormerTemplate(w, v)
}

// selectsByRole is true for a Service of the workload's own that selects on a label which only some pods get.
func selectsByRole(w *workload.Workload, v *corev1.Service) bool {
	isRole := func(key string) bool { return workload.IsRoleLabel(w, key) }
	return w.Services[v.Name] != 0 && slices.ContainsFunc(slices.Collect(maps.Keys(v.Spec.Selector)), isRole)
}

func selectedFormerTemplate(w *workload.Workload, v *corev1.Service) bool {
	return slices.ContainsFunc(formerTemplates(w), func(t *corev1.PodTemplateSpec) bool {
		return SelectsTemplate(v, w.Namespace, t)
	})
}

// RequireServices refuses a --service that exists in none of some namespaces.
func RequireServices(in check.Input, namespaces []string) error {
	for _, name := range in.Services {
		mayHaveIt := func(namespace string) bool {
			return namespace == "" || in.Snapshot.Lookup(snapshot.Services.Resource, namespace, name) != snapshot.Absent
		}
		if len(namespaces) > 0 && !slices.ContainsFunc(namespaces, mayHaveIt) {
			return fmt.Errorf("service/%s not found in namespace %s", name, namespaces[0])
		}
	}
	return nil
}
