package verdicts_test

import (
	"fmt"
	"net/http"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"rollplan/test/cluster"
)

const (
	app       = "app" // the workload, its Service and its main container
	readyPath = "/ready"
	livePath  = "/live"
)

// image gives each seed a repository of its own, so that a node's list of images says nothing about another seed.
func (r *rollout) image(name string) string {
	return fmt.Sprintf("registry.example/%s/%s", r.Namespace, name)
}

func (r *rollout) probe(path string) *corev1.Probe {
	// The timeout is long so that a busy test machine fails no probe.
	probe := &corev1.Probe{PeriodSeconds: r.probePeriod, TimeoutSeconds: 5}
	if r.execProbes {
		probe.Exec = &corev1.ExecAction{Command: []string{"healthcheck", path}}
	} else {
		probe.HTTPGet = &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(8080)}
	}
	return probe
}

// podTemplate is the first revision's. Its probes allow for the time that the program takes to start.
func (r *rollout) podTemplate() corev1.PodTemplateSpec {
	template := r.PodTemplate(app, r.image("app:1"))
	pod := &template.Spec
	pod.AutomountServiceAccountToken = new(false)
	main := &pod.Containers[0]
	main.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m")}
	main.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("256Mi")}
	main.ReadinessProbe = nil
	if r.readiness {
		main.ReadinessProbe = r.probe(readyPath)
	}
	allowance := int32(r.startUp.Seconds()) + 10
	if r.startup {
		main.StartupProbe = r.probe(livePath)
		main.StartupProbe.FailureThreshold = 2 * allowance / r.probePeriod
	}
	if r.liveness {
		main.LivenessProbe = r.probe(livePath)
		if !r.startup {
			main.LivenessProbe.InitialDelaySeconds = allowance
		}
	}
	if r.preStop {
		sleep := &corev1.ExecAction{Command: []string{"sleep", "3"}}
		main.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: sleep}}
	}
	switch r.sidecar {
	case plainSidecar:
		pod.Containers = append(pod.Containers, r.proxy())
	case nativeSidecar:
		proxy := r.proxy()
		proxy.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		pod.InitContainers = append(pod.InitContainers, proxy)
	}
	if r.initTime > 0 {
		pod.InitContainers = append(pod.InitContainers, corev1.Container{Name: "setup", Image: r.image("setup:1")})
		r.SetProgram(r.image("setup:1"), cluster.Exits(r.initTime, 0))
	}
	return template
}

// proxy has the probes that Istio gives its sidecar.
func (r *rollout) proxy() corev1.Container {
	get := corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz/ready", Port: intstr.FromInt32(15021)}}
	return corev1.Container{
		Name:           "proxy",
		Image:          r.image("proxy:1"),
		StartupProbe:   &corev1.Probe{ProbeHandler: get, PeriodSeconds: 1, TimeoutSeconds: 3, FailureThreshold: 600},
		ReadinessProbe: &corev1.Probe{ProbeHandler: get, PeriodSeconds: 15, TimeoutSeconds: 3, FailureThreshold: 4},
	}
}

// object is the workload with its present template.
func (r *rollout) object() runtime.Object {
	switch r.kind {
	case statefulSet:
		set := r.StatefulSet(app, r.replicas, "")
		set.Spec.Template = r.template
		set.Spec.MinReadySeconds = r.minReadySeconds
		set.Spec.PodManagementPolicy = r.podManagement
		return set
	case daemonSet:
		set := r.DaemonSet(app, "")
		set.Spec.Template = r.template
		set.Spec.MinReadySeconds = r.minReadySeconds
		set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{
			MaxSurge:       new(intstr.Parse(r.maxSurge)),
			MaxUnavailable: new(intstr.Parse(r.maxUnavailable)),
		}
		return set
	}
	d := r.Deployment(app, r.replicas, "")
	d.Spec.Template = r.template
	d.Spec.MinReadySeconds = r.minReadySeconds
	d.Spec.Strategy = cluster.RollingUpdate(r.maxSurge, r.maxUnavailable)
	if r.recreate {
		d.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	}
	return d
}

func (r *rollout) updateTemplate() {
	switch r.kind {
	case deployment:
		r.EditDeployment(app, func(d *appsv1.Deployment) { d.Spec.Template = r.template })
	case statefulSet:
		r.EditStatefulSet(app, func(set *appsv1.StatefulSet) { set.Spec.Template = r.template })
	case daemonSet:
		r.EditDaemonSet(app, func(set *appsv1.DaemonSet) { set.Spec.Template = r.template })
	}
}

func (r *rollout) job(name string, program cluster.Program) *batchv1.Job {
	r.SetProgram(r.image(name+":2"), program)
	template := r.PodTemplate(name, r.image(name+":2"))
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	template.Spec.Containers[0].ReadinessProbe = nil
	template.Spec.Containers[0].Ports = nil
	return &batchv1.Job{
		Name: name,
		Spec: batchv1.JobSpec{Template: template, BackoffLimit: new(int32(0))},
	}
}

// program is the application. It refuses connections for the first half of its start, is alive and not ready for
// the second, and then does what started says.
func (r *rollout) program(started func(*cluster.Container) cluster.Exit) cluster.Program {
	half := r.startUp / 2
	return cluster.Program{StopTime: r.stopTime, Main: func(c *cluster.Container) cluster.Exit {
		c.Printf("starting %s", c.Image)
		c.Sleep(half)
		c.Listen(failing(readyPath, http.StatusServiceUnavailable))
		c.Sleep(half)
		return started(c)
	}}
}

func serve(handler cluster.Handler) func(*cluster.Container) cluster.Exit {
	return func(c *cluster.Container) cluster.Exit {
		c.Listen(handler)
		return c.RunUntilStopped()
	}
}

func serveWell(c *cluster.Container) cluster.Exit { return serve(cluster.Answer(http.StatusOK))(c) }

func serveThen(lifetime time.Duration, exit cluster.Exit) func(*cluster.Container) cluster.Exit {
	return func(c *cluster.Container) cluster.Exit {
		c.Listen(cluster.Answer(http.StatusOK))
		c.Sleep(lifetime)
		return exit
	}
}

func crash(c *cluster.Container, why string) cluster.Exit {
	c.Printf("fatal: %s", why)
	return cluster.Exit{Code: 1}
}

// failing answers one path with a status, and all others with 200.
func failing(path string, status int) cluster.Handler {
	return func(asked string) int {
		if asked == path {
			return status
		}
		return http.StatusOK
	}
}
