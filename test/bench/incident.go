package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"rollplan/test/cluster"
)

// Each fault here stays, so a later cell meets the earlier ones too.

const (
	nextRevision  = revisions + 1
	eventsPerNode = 3
)

// fillNodes leaves no CPU on any node, and starts a rollout of each workload of the fleet. Its new pods stay Pending.
func (w *world) fillNodes(ctx context.Context) error {
	err := each(ctx, w.nodes, func(ctx context.Context, node int) error {
		template := app{namespace: batch, name: "filler"}.template(1)
		pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		pod.Name = fmt.Sprint("filler-", node)
		pod.Spec.NodeName = nodeName(node)
		free := resource.NewMilliQuantity(nodeMilliCPU-int64(w.podsOn[node].Load())*podMilliCPU, resource.DecimalSI)
		pod.Spec.Containers = pod.Spec.Containers[:1]
		pod.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = *free
		_, err := w.Client.CoreV1().Pods(batch).Create(ctx, pod, by("kubectl"))
		return err
	})
	if err != nil {
		return err
	}
	message := fmt.Sprintf("0/%d nodes are available: %[1]d Insufficient cpu.", w.nodes)
	apps := w.fleet()
	return each(ctx, len(apps), func(ctx context.Context, i int) error {
		set, err := w.startRollout(ctx, apps[i], apps[i].replicas)
		if err != nil {
			return err
		}
		return each(ctx, int(apps[i].replicas), func(ctx context.Context, i int) error {
			pod := newPod(set, i, "")
			_, err := w.addPod(ctx, pod, func(pod *corev1.Pod) []*corev1.Event {
				pod.Status.Conditions = []corev1.PodCondition{{
					Type: corev1.PodScheduled, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now(),
					Reason: corev1.PodReasonUnschedulable, Message: message,
				}}
				return []*corev1.Event{cluster.PodEvent(pod, "FailedScheduling", message)}
			})
			return err
		})
	})
}

// failPods starts a rollout of huge with a new pod on every node. Half fail their probe, and half have been evicted.
func (w *world) failPods(ctx context.Context) error {
	unready := w.nodes / 2
	set, err := w.startRollout(ctx, w.huge(), int32(unready))
	if err != nil {
		return err
	}
	// A pod counts as failing once it has been slower than the others were.
	defer time.Sleep(2 * time.Second)
	return each(ctx, w.nodes, func(ctx context.Context, i int) error {
		_, err := w.addPod(ctx, newPod(set, i, nodeName(i)), func(pod *corev1.Pod) []*corev1.Event {
			if i >= unready {
				pod.Status.Phase = corev1.PodFailed
				pod.Status.Reason = "Evicted"
				pod.Status.Message = "The node was low on resource: ephemeral-storage."
				return nil
			}
			setStatus(pod, int(w.pods.Add(1)), true)
			setUnready(pod)
			return []*corev1.Event{cluster.PodEvent(pod, "Unhealthy", probeFailure)}
		})
		return err
	})
}

// setUnready fails the first container of a Ready pod.
func setUnready(pod *corev1.Pod) {
	pod.Status.ContainerStatuses[0].Ready = false
	for i, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady || condition.Type == corev1.ContainersReady {
			pod.Status.Conditions[i].Status = corev1.ConditionFalse
		}
	}
}

// floodEvents fills a namespace with warnings about pods that are gone.
func (w *world) floodEvents(ctx context.Context) error {
	return each(ctx, eventsPerNode*w.nodes, func(ctx context.Context, i int) error {
		name := fmt.Sprint("gone-", i)
		pod := &corev1.Pod{Namespace: release, Name: name, UID: types.UID(name)}
		event := cluster.PodEvent(pod, "BackOff", "Back-off restarting failed container server in pod "+name)
		_, err := w.Client.CoreV1().Events(release).Create(ctx, event, by("kubelet"))
		return err
	})
}

func (w *world) zoneSize() int { return (w.nodes + zones - 1) / zones }

// loseZone marks the nodes of one zone as unreachable. Their pods still say that they are Ready.
func (w *world) loseZone(ctx context.Context) error {
	lost := corev1.NodeCondition{
		Type: corev1.NodeReady, Status: corev1.ConditionUnknown, LastTransitionTime: metav1.Now(),
		Reason: "NodeStatusUnknown", Message: "Kubelet stopped posting node status.",
	}
	patch, err := json.Marshal(map[string]any{"status": map[string]any{"conditions": []corev1.NodeCondition{lost}}})
	if err != nil {
		return err
	}
	return each(ctx, w.zoneSize(), func(ctx context.Context, i int) error {
		_, err := w.Client.CoreV1().Nodes().PatchStatus(ctx, nodeName(i*zones), patch)
		return err
	})
}

// startRollout gives a finished Deployment one more revision, with a surge of pods that are not Ready.
func (w *world) startRollout(ctx context.Context, a app, surge int32) (*appsv1.ReplicaSet, error) {
	deployments := w.Client.AppsV1().Deployments(a.namespace)
	deployment, err := deployments.Get(ctx, a.name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	deployment.Annotations = revisionAnnotations(nextRevision)
	deployment.Spec.Template = a.template(nextRevision)
	deployment.Spec.Strategy = cluster.RollingUpdate(fmt.Sprint(surge), "0")
	deployment, err = deployments.Update(ctx, deployment, metav1.UpdateOptions{FieldManager: "kubectl"})
	if err != nil {
		return nil, err
	}
	set, setErr := w.addReplicaSet(ctx, a.replicaSet(deployment, nextRevision, surge), 0)
	deployment.Status = a.status(deployment, nextRevision, surge)
	_, err = deployments.UpdateStatus(ctx, deployment, statusByController)
	return set, errors.Join(setErr, err)
}
