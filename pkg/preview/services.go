package preview

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"rollplan/pkg/inspect"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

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

func (v *preview) checkServices() {
	v.CheckUpcoming(v.Pod, v.Admitted)
	// A Service may be on its way to another workload of the input.
	v.Report.Findings = slices.DeleteFunc(v.Report.Findings, func(f report.Finding) bool {
		service := snapshot.Services.Get(v.Snapshot, v.W.Namespace, strings.TrimPrefix(f.Objects[0], "service/"))
		return f.Code == report.SelectorMismatch && slices.ContainsFunc(v.all, func(other *preview) bool { return selectsTemplate(service, other.W) })
	})
	v.checkHandover()
}

// checkHandover warns of a Service that leaves the live pods at once, before any new one is ready.
func (v *preview) checkHandover() {
	ready := slices.DeleteFunc(slices.Clone(v.W.Pods), func(pod *workload.Pod) bool { return !pod.Ready })
	for _, live := range v.job.replaced {
		next := snapshot.Services.Get(v.Snapshot, live.Namespace, live.Name).DeepCopy()
		// A port that is added has no traffic to lose.
		next.Spec.Ports = slices.DeleteFunc(next.Spec.Ports, func(port corev1.ServicePort) bool {
			return !slices.ContainsFunc(live.Spec.Ports, func(before corev1.ServicePort) bool { return before.Port == port.Port })
		})
		reached := func(service *corev1.Service) bool {
			return slices.ContainsFunc(ready, func(pod *workload.Pod) bool { return inspect.Reaches(service, pod.Pod) })
		}
		if !reached(live) || reached(next) || !inspect.Reaches(next, v.Pod) {
			continue
		}
		finding := report.Finding{
			Code: report.SelectorMismatch, Severity: report.Warning, Objects: []string{"service/" + live.Name},
			Message: "service/" + live.Name + " would leave the old pods at once, and have none of these until a new one is ready",
			Fix:     "Change the Service in a later apply, with pods that suit both its old and its new form.",
		}
		if maps.Equal(live.Spec.Selector, next.Spec.Selector) {
			finding.Code = report.PortMismatch
		}
		v.Add(finding)
	}
}

// keepSelectorKeys adds the keys that kubectl apply would leave in a selector: those that it has never applied.
func keepSelectorKeys(next, live *corev1.Service) {
	var applied corev1.Service
	if json.Unmarshal([]byte(live.Annotations[corev1.LastAppliedConfigAnnotation]), &applied) != nil &&
		slices.ContainsFunc(live.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
			// Helm and others keep their own record of the last manifest.
			return entry.Subresource == "" && !strings.HasPrefix(entry.Manager, "kubectl-")
		}) {
		return
	}
	kept := maps.Clone(live.Spec.Selector)
	maps.DeleteFunc(kept, func(key, _ string) bool { return labels.Set(applied.Spec.Selector).Has(key) })
	if len(next.Spec.Selector) > 0 || applied.Spec.Selector == nil {
		next.Spec.Selector = labels.Merge(kept, next.Spec.Selector)
	}
}

func mismatch(f report.Finding) bool {
	return f.Code == report.SelectorMismatch || f.Code == report.PortMismatch
}

// rewired returns the live Services whose selector or target ports the input changes, with the file of each.
func (in *Input) rewired(s *snapshot.Snapshot) map[*corev1.Service]string {
	changed := map[*corev1.Service]string{}
	for _, d := range in.Documents {
		next, isService := d.Object.(*corev1.Service)
		if !isService {
			continue
		}
		live := snapshot.Services.Get(s, next.Namespace, next.Name)
		if live != nil && (!maps.Equal(live.Spec.Selector, next.Spec.Selector) ||
			!slices.EqualFunc(live.Spec.Ports, next.Spec.Ports, func(a, b corev1.ServicePort) bool { return a.TargetPort.StrVal == b.TargetPort.StrVal })) {
			changed[live] = d.Source
		}
	}
	return changed
}

// bystanders proposes, as they are, the workloads that such a Service selects and the input leaves out.
func (in *Input) bystanders(s *snapshot.Snapshot) (proposals []*Proposal) {
	rewired := in.rewired(s)
	for _, kind := range workload.Kinds {
		for _, object := range s.In(kind.Resource, "") {
			inInput := slices.ContainsFunc(in.Documents, func(d snapshot.Document) bool {
				return d.Resource == kind.Resource && d.Object.GetNamespace() == object.GetNamespace() && d.Object.GetName() == object.GetName()
			})
			for service, source := range rewired {
				if !inInput && selectsTemplate(service, &workload.Workload{Namespace: object.GetNamespace(), Template: kind.Template(object)}) {
					proposals = append(proposals, &Proposal{Kind: kind, Live: object, Object: object, Source: source, bystander: true})
					break
				}
			}
		}
	}
	return proposals
}
