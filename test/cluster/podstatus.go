package cluster

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	nodeIP            = "127.0.0.1"
	containerCreating = "ContainerCreating"
	podInitializing   = "PodInitializing"
)

// writeStatus gives a pod the status that a kubelet would report in this state.
func (c *Cluster) writeStatus(pod *corev1.Pod, state State) {
	now := metav1.NewTime(cmp.Or(state.since, time.Now())).Rfc3339Copy()
	status := &pod.Status
	if status.StartTime == nil || now.Before(status.StartTime) {
		status.StartTime = &now
	}
	status.HostIP, status.HostIPs = nodeIP, []corev1.HostIP{{IP: nodeIP}}
	sandbox := state.reason != containerCreating
	if sandbox && status.PodIP == "" {
		n := c.addresses.Add(1)
		status.PodIP = fmt.Sprintf("10.%d.%d.%d", 128+n>>16, n>>8&255, n&255)
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}, {IP: fmt.Sprintf("fd00:10:244::%x:%x", 1+n>>16, n&0xffff)}}
	}

	incomplete, notReady := writeContainers(pod, state, now)
	status.Phase = corev1.PodRunning
	if slices.ContainsFunc(status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.ContainerID == "" }) {
		status.Phase = corev1.PodPending
	}

	set := func(kind corev1.PodConditionType, ok bool, reason, message string) {
		setCondition(pod, kind, ok, reason, message, now)
	}
	set(corev1.PodReadyToStartContainers, sandbox, "", "")
	set(corev1.PodInitialized, len(incomplete) == 0, "ContainersNotInitialized", fmt.Sprint("containers with incomplete status: ", incomplete))
	reason, message := "ContainersNotReady", fmt.Sprint("containers with unready status: ", notReady)
	set(corev1.ContainersReady, len(notReady) == 0, reason, message)
	gate := closedGate(pod)
	if len(notReady) == 0 {
		reason, message = "ReadinessGatesNotReady", fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gate)
	}
	set(corev1.PodReady, len(notReady) == 0 && gate == "", reason, message)
	set(corev1.PodScheduled, true, "", "")
}

// writeContainers returns the names of the init containers that are not done, and of the containers that are not ready.
func writeContainers(pod *corev1.Pod, state State, now metav1.Time) (incomplete, notReady []string) {
	before := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	target := cmp.Or(state.container, pod.Spec.Containers[0].Name)
	var all []corev1.ContainerStatus
	for i, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		own := Ready()
		switch {
		case len(incomplete) > 0, state.reason == containerCreating && len(pod.Spec.InitContainers) > 0:
			own = Waiting(podInitializing, "")
		case container.Name == target, state.reason == containerCreating:
			own = state
		}
		status := corev1.ContainerStatus{Name: container.Name, Image: container.Image}
		if i < len(before) {
			status = before[i]
		}
		writeContainer(&status, pod, own, now)

		isInit := i < len(pod.Spec.InitContainers)
		runsOnce := isInit && container.RestartPolicy == nil
		if runsOnce && own.stage == ready {
			started := pod.Status.StartTime
			status.Started, status.State = new(false), corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
				Reason: "Completed", StartedAt: *started, FinishedAt: *started, ContainerID: status.ContainerID,
			}}
		}
		if isInit && own.stage != ready && (runsOnce || own.stage != unready) {
			incomplete = append(incomplete, container.Name)
		}
		if !runsOnce && !status.Ready {
			notReady = append(notReady, container.Name)
		}
		all = append(all, status)
	}
	inits := len(pod.Spec.InitContainers)
	pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses = all[:inits], all[inits:]
	return incomplete, notReady
}

func writeContainer(status *corev1.ContainerStatus, pod *corev1.Pod, state State, now metav1.Time) {
	running := status.State.Running
	if state.restarts > status.RestartCount || state.stage == crashing {
		exit := &corev1.ContainerStateTerminated{
			ExitCode: state.exitCode, Reason: state.exitReason, StartedAt: now, FinishedAt: now, ContainerID: status.ContainerID,
		}
		if running != nil {
			exit.StartedAt = running.StartedAt
		}
		status.LastTerminationState = corev1.ContainerState{Terminated: exit}
		status.RestartCount, running = max(status.RestartCount, state.restarts), nil
	}
	if state.stage != waiting {
		if status.ImageID == "" {
			status.Image, status.ImageID = imageNames(status.Image)
		}
		status.ContainerID = fmt.Sprintf("containerd://%x", sha256.Sum256(fmt.Append(nil, pod.UID, status.Name, status.RestartCount)))
	}
	status.Ready, status.Started = state.stage == ready, new(state.stage >= unready)

	switch state.stage {
	case waiting:
		status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: state.reason, Message: state.message}}
	case crashing:
		delay := min(10*time.Second<<min(max(state.restarts-1, 0), 5), 5*time.Minute)
		status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{
			Reason:  "CrashLoopBackOff",
			Message: fmt.Sprintf("back-off %s restarting failed container=%s pod=%s_%s(%s)", delay, status.Name, pod.Name, pod.Namespace, pod.UID),
		}}
	default:
		if running == nil || now.Before(&running.StartedAt) {
			running = &corev1.ContainerStateRunning{StartedAt: now}
		}
		status.State = corev1.ContainerState{Running: running}
	}
}

// setCondition keeps the transition time of a condition that does not change, unless now is earlier.
func setCondition(pod *corev1.Pod, kind corev1.PodConditionType, ok bool, reason, message string, now metav1.Time) {
	next := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now}
	if !ok {
		next.Status, next.Reason, next.Message = corev1.ConditionFalse, reason, message
	}
	for i, old := range pod.Status.Conditions {
		if old.Type == kind {
			if old.Status == next.Status && old.LastTransitionTime.Before(&now) {
				next.LastTransitionTime = old.LastTransitionTime
			}
			pod.Status.Conditions[i] = next
			return
		}
	}
	pod.Status.Conditions = append(pod.Status.Conditions, next)
}

// closedGate names the first readiness gate that is not true.
func closedGate(pod *corev1.Pod) corev1.PodConditionType {
	for _, gate := range pod.Spec.ReadinessGates {
		if !conditionTrue(pod, gate.ConditionType) {
			return gate.ConditionType
		}
	}
	return ""
}

func conditionTrue(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == kind && c.Status == corev1.ConditionTrue
	})
}
