package inspect

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"rollplan/pkg/snapshot"
)

type label struct{ key, value string }

// namespace indexes what its workloads share, so that the work on a namespace
// grows with its size and not with the square of it.
type namespace struct {
	// services holds each Service under the rarest label of its selector.
	services map[label][]*corev1.Service
	slices   map[string][]*discoveryv1.EndpointSlice
	pods     map[label][]*corev1.Pod
	events   map[types.UID][]*corev1.Event

	name string
	snap *snapshot.Snapshot
}

func (in *Inspector) namespace(name string) *namespace {
	if ns := in.namespaces[name]; ns != nil {
		return ns
	}
	ns := &namespace{
		services: map[label][]*corev1.Service{}, slices: map[string][]*discoveryv1.EndpointSlice{},
		events: map[types.UID][]*corev1.Event{}, name: name, snap: in.Snapshot,
	}
	in.namespaces[name] = ns

	services, uses := snapshot.Services.In(in.Snapshot, name), map[label]int{}
	for _, service := range services {
		for key, value := range service.Spec.Selector {
			uses[label{key, value}]++
		}
	}
	for _, service := range services {
		if selectsPods(service) {
			at := rarest(service.Spec.Selector, func(l label) int { return uses[l] })
			ns.services[at] = append(ns.services[at], service)
		}
	}
	for _, slice := range snapshot.EndpointSlices.In(in.Snapshot, name) {
		service := slice.Labels[discoveryv1.LabelServiceName]
		ns.slices[service] = append(ns.slices[service], slice)
	}
	for _, event := range snapshot.Events.In(in.Snapshot, name) {
		ns.events[event.InvolvedObject.UID] = append(ns.events[event.InvolvedObject.UID], event)
	}
	return ns
}

func rarest(selector map[string]string, uses func(label) int) (best label) {
	for i, key := range slices.Sorted(maps.Keys(selector)) {
		if l := (label{key, selector[key]}); i == 0 || uses(l) < uses(best) {
			best = l
		}
	}
	return best
}

func selectsPods(service *corev1.Service) bool {
	return len(service.Spec.Selector) > 0 && service.Spec.Type != corev1.ServiceTypeExternalName
}

func selects(selector, podLabels map[string]string) bool {
	return labels.ValidatedSetSelector(selector).Matches(labels.Set(podLabels))
}

// selected returns the live pods, whoever owns them, that a selector matches.
func (ns *namespace) selected(selector map[string]string) []*corev1.Pod {
	if ns.pods == nil {
		ns.pods = map[label][]*corev1.Pod{}
		for _, pod := range snapshot.Pods.In(ns.snap, ns.name) {
			for key, value := range pod.Labels {
				ns.pods[label{key, value}] = append(ns.pods[label{key, value}], pod)
			}
		}
	}
	candidates := ns.pods[rarest(selector, func(l label) int { return len(ns.pods[l]) })]
	return slices.DeleteFunc(slices.Clone(candidates), func(pod *corev1.Pod) bool {
		ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		return ended || pod.DeletionTimestamp != nil || !selects(selector, pod.Labels)
	})
}

// lastEvent returns the latest event on an object that matches, or nil.
func (ns *namespace) lastEvent(object metav1.Object, matches func(*corev1.Event) bool) (last *corev1.Event) {
	for _, uid := range []types.UID{object.GetUID(), ""} {
		for _, event := range ns.events[uid] {
			if event.InvolvedObject.Name == object.GetName() && matches(event) &&
				(last == nil || !snapshot.LastSeen(event).Before(snapshot.LastSeen(last))) {
				last = event
			}
		}
	}
	return last
}

func hasReason(reasons ...string) func(*corev1.Event) bool {
	return func(event *corev1.Event) bool { return slices.Contains(reasons, event.Reason) }
}

// eventsRequest leaves out the chatter of healthy pods.
func eventsRequest(namespace string) snapshot.Request {
	return snapshot.Request{Resource: snapshot.Events.Resource, Namespace: namespace,
		Fields: "reason!=Scheduled,reason!=Pulled,reason!=Created,reason!=Started,reason!=Killing," +
			"reason!=SuccessfulCreate,reason!=SuccessfulDelete,reason!=ScalingReplicaSet"}
}
