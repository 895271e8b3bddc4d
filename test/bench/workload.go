package main

import (
	"fmt"
	"maps"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"rollplan/test/cluster"
)

const (
	httpPort = 8080
	// nodeIP is loopback, so that a peer that asks for a pod's log makes the API server dial nothing else.
	nodeIP      = "127.0.0.1"
	revisionKey = "deployment.kubernetes.io/revision"
	// podMilliCPU is what the containers of template request between them.
	podMilliCPU  = 120
	probeFailure = "Readiness probe failed: HTTP probe failed with statuscode: 503"
)

func (a app) image(revision int) string {
	return fmt.Sprintf("%s%s/%s:1.%d.0", registry, a.namespace, a.name, revision)
}

func (a app) hash(revision int) string    { return digest(a.image(revision))[:10] }
func (a app) selector() map[string]string { return map[string]string{"app": a.name} }

func (a app) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: a.namespace, Name: a.name, Labels: map[string]string{
		"app": a.name, "app.kubernetes.io/part-of": a.namespace, "app.kubernetes.io/managed-by": "pipeline",
	}}
}

func (a app) podsAt(revision int) (count, ready int32) {
	switch {
	case a.rolling && revision == revisions:
		return 1, 0
	case a.rolling && revision == revisions-1, revision == revisions:
		return a.replicas, a.replicas
	}
	return 0, 0
}

func (a app) template(revision int) corev1.PodTemplateSpec {
	own := corev1.LocalObjectReference{Name: a.name}
	probe := &corev1.Probe{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromString("http")}}
	size := func(cpu, memory string) corev1.ResourceRequirements {
		return corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(memory)},
		}
	}
	env := []corev1.EnvVar{
		{Name: "POD_NAME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}},
		{Name: "DB_PASSWORD", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: own, Key: "password"}}},
	}
	for _, name := range []string{"DB", "CACHE", "QUEUE", "SEARCH", "TRACES", "FLAGS"} {
		env = append(env, corev1.EnvVar{Name: name + "_ADDRESS", Value: digest(a.name + name)[:8] + ".backends.svc:9000"})
	}
	return corev1.PodTemplateSpec{
		Labels: a.meta().Labels, Annotations: map[string]string{"checksum/config": digest(a.image(revision))},
		Spec: corev1.PodSpec{
			Volumes: []corev1.Volume{{Name: "config", ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: own}}},
			Containers: []corev1.Container{{
				Name: "server", Image: a.image(revision), Env: env, Resources: size("100m", "256Mi"), ReadinessProbe: probe, LivenessProbe: probe,
				Ports:           []corev1.ContainerPort{{Name: "http", ContainerPort: httpPort}},
				VolumeMounts:    []corev1.VolumeMount{{Name: "config", MountPath: "/etc/server"}},
				SecurityContext: &corev1.SecurityContext{RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false)},
			}, {
				Name: "proxy", Image: proxyImage, Args: []string{"--listen=:15001", "--metrics=:15090"}, Resources: size("20m", "64Mi"),
			}},
		},
	}
}

func revisionAnnotations(revision int) map[string]string {
	return map[string]string{revisionKey: strconv.Itoa(revision), "kubernetes.io/change-cause": fmt.Sprintf("release 1.%d.0", revision)}
}

func (a app) deployment(revision int) *appsv1.Deployment {
	d := &appsv1.Deployment{
		APIVersion: "apps/v1", Kind: "Deployment", ObjectMeta: a.meta(),
		Spec: appsv1.DeploymentSpec{
			Replicas: &a.replicas, Selector: &metav1.LabelSelector{MatchLabels: a.selector()}, Template: a.template(revision),
			// A dump's "now" is a lifetime ahead, with its Leases.
			ProgressDeadlineSeconds: new(int32(3 * lifetime.Seconds())),
		},
	}
	d.Annotations = revisionAnnotations(revision)
	return d
}

// manifest is the Deployment as its owner writes it.
func (a app) manifest(revision int) *appsv1.Deployment {
	d := a.deployment(revision)
	delete(d.Annotations, revisionKey)
	return d
}

// status is that of a finished rollout if surge is 0. Otherwise it has that many new pods, and none is Ready.
func (a app) status(d *appsv1.Deployment, revision int, surge int32) appsv1.DeploymentStatus {
	status := appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: a.replicas, UpdatedReplicas: a.replicas, ReadyReplicas: a.replicas, AvailableReplicas: a.replicas}
	reason, message := "NewReplicaSetAvailable", "has successfully progressed."
	if surge > 0 {
		status.Replicas, status.UpdatedReplicas, status.UnavailableReplicas = a.replicas+surge, surge, surge
		reason, message = "ReplicaSetUpdated", "is progressing."
	}
	now := metav1.Now()
	status.Conditions = []appsv1.DeploymentCondition{
		{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable", LastUpdateTime: now, LastTransitionTime: now},
		{
			Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: reason, LastUpdateTime: now, LastTransitionTime: now,
			Message: fmt.Sprintf("ReplicaSet %q %s", a.name+"-"+a.hash(revision), message),
		},
	}
	return status
}

func ownedBy(owner metav1.Object, kind schema.GroupVersionKind) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, kind)}
}

func (a app) replicaSet(owner *appsv1.Deployment, revision int, replicas int32) *appsv1.ReplicaSet {
	template, selector, annotations := a.template(revision), a.selector(), revisionAnnotations(revision)
	hash := map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: a.hash(revision)}
	maps.Copy(template.Labels, hash)
	maps.Copy(selector, hash)
	annotations["deployment.kubernetes.io/desired-replicas"] = fmt.Sprint(a.replicas)
	annotations["deployment.kubernetes.io/max-replicas"] = fmt.Sprint(a.replicas + (a.replicas+3)/4)
	return &appsv1.ReplicaSet{
		Namespace: a.namespace, Name: a.name + "-" + a.hash(revision),
		Labels: template.Labels, Annotations: annotations,
		OwnerReferences: ownedBy(owner, appsv1.SchemeGroupVersion.WithKind("Deployment")),
		Spec:            appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: selector}, Template: template},
	}
}

func newPod(set *appsv1.ReplicaSet, i int, node string) *corev1.Pod {
	template := set.Spec.Template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.GenerateName, pod.Name = set.Namespace, set.Name+"-", fmt.Sprintf("%s-%05d", set.Name, i)
	pod.OwnerReferences, pod.Spec.NodeName = ownedBy(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet")), node
	return pod
}

// setStatus makes a pod Ready, or leaves its containers being created.
func setStatus(pod *corev1.Pod, serial int, ready bool) {
	status, now := &pod.Status, metav1.Now()
	status.HostIP, status.StartTime = nodeIP, &now
	status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled}, {Type: corev1.PodInitialized}}
	if ready {
		status.Phase, status.PodIP = corev1.PodRunning, fmt.Sprintf("10.%d.%d.%d", 128+serial>>16, serial>>8&255, serial&255)
	}
	for i := range status.Conditions {
		status.Conditions[i].Status, status.Conditions[i].LastTransitionTime = corev1.ConditionTrue, now
	}
	for _, kind := range []corev1.PodConditionType{corev1.PodReadyToStartContainers, corev1.ContainersReady, corev1.PodReady} {
		condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now}
		if !ready {
			condition.Status = corev1.ConditionFalse
		}
		status.Conditions = append(status.Conditions, condition)
	}
	for _, container := range pod.Spec.Containers {
		own := corev1.ContainerStatus{Name: container.Name, Image: container.Image, Ready: ready, Started: &ready}
		if ready {
			own.ImageID, own.ContainerID = imageID(container.Image), "containerd://"+digest(pod.Name+container.Name)
			own.State.Running, own.Resources = &corev1.ContainerStateRunning{StartedAt: now}, &container.Resources
		} else {
			own.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
		}
		status.ContainerStatuses = append(status.ContainerStatuses, own)
	}
}

func referenceTo(pod *corev1.Pod) *corev1.ObjectReference {
	return &corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
}

// podEvents gives each pod two ordinary events, and every tenth that is Ready a probe that failed while it started.
func podEvents(pod *corev1.Pod, serial int) []*corev1.Event {
	events := []*corev1.Event{
		cluster.PodEvent(pod, "Scheduled", fmt.Sprintf("Successfully assigned %s/%s to %s", pod.Namespace, pod.Name, pod.Spec.NodeName)),
		cluster.PodEvent(pod, "Pulling", fmt.Sprintf("Pulling image %q", cluster.Image(pod))),
	}
	for _, event := range events {
		event.Type = corev1.EventTypeNormal
	}
	if serial%10 == 0 && cluster.IsReady(pod) {
		events = append(events, cluster.PodEvent(pod, "Unhealthy", probeFailure))
	}
	return events
}
