package inspect

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// tie is how a Service relates to a workload.
type tie int

const (
	// matching selects the template's labels.
	matching tie = iota
	// late also selects on a label that pods get after they are made.
	late
	// astray is meant for the workload, but does not select its template.
	astray
)

type service struct {
	*corev1.Service
	tie tie
	// named is true if the workload has the Service's name, or --service gives it.
	named bool
}

func (v service) ref() string { return "service/" + v.Name }

func (v service) podsRequest() snapshot.Request {
	return snapshot.Request{Resource: snapshot.Pods.Resource, Namespace: v.Namespace, Labels: labels.Set(v.Spec.Selector).String()}
}

// lateLabel matches the labels that controllers and leader elections add to running pods.
var lateLabel = regexp.MustCompile(`(?i)(leader|[-/]active|^active|pod-name|pod-index|-hash)=|=(leader|standby)$|role=(master|primary|active|replica)$`)

// services finds the workload's Services, sorted by name.
func (s *Subject) services() []service {
	w, ns := s.W, s.namespace(s.W.Namespace)
	former := s.formerTemplates()
	candidates := map[string]*corev1.Service{}
	consider := func(podLabels map[string]string) {
		for key, value := range podLabels {
			for _, candidate := range ns.services[label{key, value}] {
				candidates[candidate.Name] = candidate
			}
		}
	}
	for _, template := range append(former, w.Template) {
		consider(template.Labels)
	}
	for _, pod := range w.Pods {
		consider(pod.Labels)
	}
	names := append([]string{w.Name}, s.Services...)
	for _, name := range names {
		if candidate := snapshot.Services.Get(s.Snapshot, w.Namespace, name); candidate != nil && selectsPods(candidate) {
			candidates[name] = candidate
		}
	}

	var found []service
	for _, name := range slices.Sorted(maps.Keys(candidates)) {
		v := service{Service: candidates[name], named: slices.Contains(names, name)}
		var related bool
		if v.tie, related = s.tieOf(v, former); related {
			found = append(found, v)
		}
	}
	return found
}

// formerTemplates are those of the revision before, and of any that still has pods.
func (s *Subject) formerTemplates() (templates []*corev1.PodTemplateSpec) {
	for _, revision := range s.W.Revisions {
		if revision != s.W.Current && (revision.Pods > 0 || revision.Number == s.W.Number-1) {
			templates = append(templates, revision.Template)
		}
	}
	return templates
}

func (s *Subject) tieOf(v service, former []*corev1.PodTemplateSpec) (t tie, related bool) {
	selector := v.Spec.Selector
	if selects(selector, s.W.Template.Labels) {
		return matching, true
	}
	selectsOurs := slices.ContainsFunc(s.W.Pods, func(pod *workload.Pod) bool { return selects(selector, pod.Labels) })
	conflicts, looksLate := false, true
	for key, value := range selector {
		if have, inTemplate := s.W.Template.Labels[key]; inTemplate {
			conflicts = conflicts || have != value
			continue
		}
		dropped := slices.ContainsFunc(former, func(t *corev1.PodTemplateSpec) bool { return labels.Set(t.Labels).Has(key) })
		conflicts, looksLate = conflicts || dropped, looksLate && lateLabel.MatchString(key+"="+value)
	}
	if !conflicts && (selectsOurs || v.Name == s.W.Name && !slices.Contains(s.Services, v.Name) && looksLate) {
		return late, true
	}
	return astray, v.named || selectsOurs || s.selectedFormer(v)
}

func (s *Subject) selectedFormer(v service) bool {
	return slices.ContainsFunc(s.formerTemplates(), func(t *corev1.PodTemplateSpec) bool { return selects(v.Spec.Selector, t.Labels) })
}

// RequireServices refuses a --service that does not exist.
func (in *Inspector) RequireServices(namespaces []string) error {
	for _, name := range in.Services {
		if len(namespaces) > 0 && !slices.ContainsFunc(namespaces, func(namespace string) bool {
			return namespace == "" || in.Snapshot.Lookup(snapshot.Services.Resource, namespace, name) != snapshot.Absent
		}) {
			return fmt.Errorf("service/%s not found in namespace %s", name, namespaces[0])
		}
	}
	return nil
}
