package cluster

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
)

type stage int

const (
	untouched stage = iota
	waiting
	crashing
	unready
	ready
)

// State is what the kubelet reports about a pod. It describes the first container unless In names another;
// the rest are healthy, or wait for it if it is an init container. The zero State leaves a pod as it is.
type State struct {
	stage                     stage
	container                 string
	reason, message           string
	exitReason                string
	exitCode, restarts        int32
	since                     time.Time
	eventReason, eventMessage string
}

// Ready is a pod whose containers all run and pass their probes. Readiness gates still apply.
func Ready() State { return State{stage: ready} }

// Unready is a container that runs, but has not passed its readiness probe.
func Unready() State { return State{stage: unready} }

// ProbeFailing is Unready with the kubelet's event, such as "HTTP probe failed with statuscode: 503".
func ProbeFailing(detail string) State {
	return Unready().WithEvent("Unhealthy", "Readiness probe failed: "+detail)
}

// Waiting is a container that has not started, such as for "CreateContainerConfigError".
func Waiting(reason, message string) State {
	return State{stage: waiting, reason: reason, message: message}
}

// Creating is a pod that the kubelet has only just accepted, or whose volumes are not mounted yet.
func Creating() State { return Waiting(containerCreating, "") }

// PullFailing is an image pull in back-off, with the runtime's cause in both status and event.
func PullFailing(image, cause string) State {
	full, _ := imageNames(image)
	cause = fmt.Sprintf("failed to pull and unpack image %q: failed to resolve reference %q: %s", full, full, cause)
	return Waiting("ImagePullBackOff", fmt.Sprintf("Back-off pulling image %q: ErrImagePull: %s", image, cause)).
		WithEvent("Failed", fmt.Sprintf("Failed to pull image %q: %s", image, cause))
}

// ImageNotFound is PullFailing for a tag that the registry does not have.
func ImageNotFound(image string) State {
	full, _ := imageNames(image)
	return PullFailing(image, full+": not found")
}

// Crash is a container in CrashLoopBackOff.
func Crash(exitCode, restarts int32) State {
	return State{stage: crashing}.AfterRestarts(exitCode, restarts)
}

// OOMKilled is Crash for lack of memory.
func OOMKilled(restarts int32) State {
	state := Crash(137, restarts)
	state.exitReason = "OOMKilled"
	return state
}

// AfterRestarts gives the container a past: Ready().AfterRestarts(1, 2) is up again after two crashes.
func (s State) AfterRestarts(exitCode, restarts int32) State {
	s.exitCode, s.restarts, s.exitReason = exitCode, restarts, "Error"
	if exitCode == 0 {
		s.exitReason = "Completed"
	}
	return s
}

// In moves the state to the named container or init container.
func (s State) In(container string) State {
	s.container = container
	return s
}

// Since stamps the change with this time and not the present. The pod's creationTimestamp cannot be moved.
func (s State) Since(t time.Time) State {
	s.since = t
	return s
}

// WithEvent has the kubelet record a warning event as the pod enters the state.
func (s State) WithEvent(reason, message string) State {
	s.eventReason, s.eventMessage = reason, message
	return s
}

// A Rule gives the state of a scheduled pod. It is asked when the pod changes and several times a second, so it
// may depend on time; status is written only when the answer changes. It must not modify the pod or call the scenario.
type Rule func(*corev1.Pod) State

// Always puts every pod in one state. Always(Creating()) leaves new pods to be set by hand.
func Always(state State) Rule { return func(*corev1.Pod) State { return state } }

// ByImage chooses by the first container's image. Pods of other images are Ready.
func ByImage(states map[string]State) Rule {
	return func(pod *corev1.Pod) State {
		if state, ok := states[Image(pod)]; ok {
			return state
		}
		return Ready()
	}
}

// ReadyAfter has each pod run unready until it is this old.
func ReadyAfter(warmUp time.Duration) Rule {
	return func(pod *corev1.Pod) State {
		if Age(pod) < warmUp && !IsReady(pod) {
			return Unready()
		}
		return Ready()
	}
}

// Image is the image of a pod's first container.
func Image(pod *corev1.Pod) string { return pod.Spec.Containers[0].Image }

// Age is the time since a pod's creationTimestamp, which is rounded down to the second.
func Age(pod *corev1.Pod) time.Duration { return time.Since(pod.CreationTimestamp.Time) }

// IsReady reports whether a pod's Ready condition is true.
func IsReady(pod *corev1.Pod) bool { return conditionTrue(pod, corev1.PodReady) }
