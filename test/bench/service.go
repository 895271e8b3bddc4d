//nolint:staticcheck // v1 Endpoints are deprecated, but clusters have them and the plugin reads them.
package main

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"rollplan/test/cluster"
)

// The controllers' own limits.
const sliceSize, endpointsCapacity = 100, 1000

func (w *world) addService(ctx context.Context, a app, pods []*corev1.Pod) error {
	core := w.Client.CoreV1()
	service, err := core.Services(a.namespace).Create(ctx, &corev1.Service{ObjectMeta: a.meta(), Spec: corev1.ServiceSpec{
		Selector: a.selector(), Ports: []corev1.ServicePort{{Name: "http", Port: 80, TargetPort: intstr.FromString("http")}},
	}}, by("kubectl"))
	if err != nil {
		return err
	}
	if _, err := w.Client.NetworkingV1().Ingresses(a.namespace).Create(ctx, a.ingress(), by("kubectl")); err != nil {
		return err
	}
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !cluster.IsReady(pod) })
	for some := range slices.Chunk(pods, sliceSize) {
		if _, err := w.Client.DiscoveryV1().EndpointSlices(a.namespace).Create(ctx, newSlice(service, some), byController); err != nil {
			return err
		}
	}
	endpoints := &corev1.Endpoints{ObjectMeta: a.meta(), Subsets: []corev1.EndpointSubset{{Ports: []corev1.EndpointPort{{Name: "http", Port: httpPort}}}}}
	if len(pods) > endpointsCapacity {
		pods, endpoints.Annotations = pods[:endpointsCapacity], map[string]string{corev1.EndpointsOverCapacity: "truncated"}
	}
	for _, pod := range pods {
		address := corev1.EndpointAddress{IP: pod.Status.PodIP, NodeName: &pod.Spec.NodeName, TargetRef: referenceTo(pod)}
		endpoints.Subsets[0].Addresses = append(endpoints.Subsets[0].Addresses, address)
	}
	_, err = core.Endpoints(a.namespace).Create(ctx, endpoints, byController)
	return err
}

func (a app) ingress() *networkingv1.Ingress {
	backend := networkingv1.IngressServiceBackend{Name: a.name, Port: networkingv1.ServiceBackendPort{Name: "http"}}
	return &networkingv1.Ingress{
		ObjectMeta: a.meta(),
		Spec:       networkingv1.IngressSpec{DefaultBackend: &networkingv1.IngressBackend{Service: &backend}},
	}
}

func newSlice(service *corev1.Service, pods []*corev1.Pod) *discoveryv1.EndpointSlice {
	slice := &discoveryv1.EndpointSlice{
		GenerateName:    service.Name + "-",
		Labels:          map[string]string{discoveryv1.LabelServiceName: service.Name, discoveryv1.LabelManagedBy: "endpointslice-controller.k8s.io"},
		OwnerReferences: ownedBy(service, corev1.SchemeGroupVersion.WithKind("Service")),
		AddressType:     discoveryv1.AddressTypeIPv4,
		Ports:           []discoveryv1.EndpointPort{{Name: new("http"), Port: new(int32(httpPort))}},
	}
	for _, pod := range pods {
		slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{
			Addresses: []string{pod.Status.PodIP}, NodeName: &pod.Spec.NodeName, TargetRef: referenceTo(pod),
			Conditions: discoveryv1.EndpointConditions{Ready: new(true), Serving: new(true), Terminating: new(false)},
		})
	}
	return slice
}
