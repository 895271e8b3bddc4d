package cluster

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The builders return objects to adjust and pass to Create. Pods are labelled app=NAME and have one container,
// also called NAME, with a port "http" (8080) and a readiness probe.

// Deployment builds a Deployment with the default strategy.
func (s *Scenario) Deployment(name string, replicas int32, image string) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: s.meta(name), Spec: appsv1.DeploymentSpec{
		Replicas: &replicas, Selector: selector(name), Template: s.PodTemplate(name, image),
	}}
}

// StatefulSet builds a StatefulSet with the default strategy and no volumes.
func (s *Scenario) StatefulSet(name string, replicas int32, image string) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{ObjectMeta: s.meta(name), Spec: appsv1.StatefulSetSpec{
		Replicas: &replicas, ServiceName: name, Selector: selector(name), Template: s.PodTemplate(name, image),
	}}
}

// DaemonSet builds a DaemonSet for the scenario's nodes, with the default strategy.
func (s *Scenario) DaemonSet(name, image string) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{ObjectMeta: s.meta(name), Spec: appsv1.DaemonSetSpec{
		Selector: selector(name), Template: s.PodTemplate(name, image),
	}}
}

// Service builds a Service that sends port 80 to the port "http" of the workload of the same name.
func (s *Scenario) Service(name string) *corev1.Service {
	return &corev1.Service{ObjectMeta: s.meta(name), Spec: corev1.ServiceSpec{
		Selector: appLabels(name),
		Ports:    []corev1.ServicePort{{Name: "http", Port: 80, TargetPort: intstr.FromString("http")}},
	}}
}

// Ingress builds an Ingress with a path for each backend, such as "app:80" or "app:http".
func (s *Scenario) Ingress(name string, backends ...string) *networkingv1.Ingress {
	http := &networkingv1.HTTPIngressRuleValue{}
	for i, backend := range backends {
		service, text, _ := strings.Cut(backend, ":")
		port := intstr.Parse(text)
		http.Paths = append(http.Paths, networkingv1.HTTPIngressPath{
			Path: fmt.Sprintf("/%d", i), PathType: new(networkingv1.PathTypePrefix),
			Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
				Name: service, Port: networkingv1.ServiceBackendPort{Name: port.StrVal, Number: port.IntVal},
			}},
		})
	}
	rule := networkingv1.IngressRule{HTTP: http}
	return &networkingv1.Ingress{
		ObjectMeta: s.meta(name), Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{rule}},
	}
}

// PodTemplate builds the template that the workload builders use.
func (s *Scenario) PodTemplate(name, image string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		Labels: appLabels(name),
		Spec: corev1.PodSpec{
			NodeSelector: s.NodeSelector(),
			Containers: []corev1.Container{{
				Name: name, Image: image,
				Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: 8080}},
				ReadinessProbe: &corev1.Probe{
					HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(8080)},
				},
			}},
		},
	}
}

// RollingUpdate is a Deployment strategy from counts or percentages, such as "1" and "25%".
func RollingUpdate(maxSurge, maxUnavailable string) appsv1.DeploymentStrategy {
	return appsv1.DeploymentStrategy{
		Type:          appsv1.RollingUpdateDeploymentStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.Parse(maxSurge)), MaxUnavailable: new(intstr.Parse(maxUnavailable))},
	}
}

// OnePerNode is a required anti-affinity among the pods of the named workload.
func OnePerNode(name string) *corev1.Affinity {
	return &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: selector(name), TopologyKey: corev1.LabelHostname}},
	}}
}

func (s *Scenario) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: s.Namespace, Labels: appLabels(name)}
}

func appLabels(name string) map[string]string { return map[string]string{"app": name} }

func selector(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: appLabels(name)}
}
