package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/pkg/check"
	"rollplan/pkg/podspec"
	"rollplan/pkg/redact"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/wording"
	"rollplan/pkg/workload"
)

const (
	// A kubelet writes warningBurst warnings for a pod, and then one in each warningInterval.
	warningBurst    = 25
	warningInterval = 5 * time.Minute
	// retrySlack is how late a busy kubelet may be with a retry.
	retrySlack = 20 * time.Second
)

// eventsRequest leaves out the events that healthy pods have too. Killing stays, as it proves a probe's kill.
func eventsRequest(namespace string) snapshot.Request {
	return snapshot.Request{
		Resource: snapshot.Events.Resource, Namespace: namespace,
		Fields: "reason!=Scheduled,reason!=Pulled,reason!=Created,reason!=Started," +
			"reason!=SuccessfulCreate,reason!=SuccessfulDelete,reason!=ScalingReplicaSet",
	}
}

// eventsFor also leaves out the pulls, of which a busy namespace has thousands, if no pod can be waiting for one.
// Several workloads share one list, and a gate would have to open a second watch.
func eventsFor(in check.Input, reads *check.Reads) snapshot.Request {
	request := eventsRequest(in.Workload.Namespace)
	isUnavailable := func(pod *workload.Pod) bool { return !pod.Available }
	if reads.Single && !in.Gating && in.Workload.Complete && !slices.ContainsFunc(in.Workload.Active(true), isUnavailable) {
		request.Fields += ",reason!=Pulling"
	}
	return request
}

func (l *live) lastEvent(object metav1.Object, matches func(*corev1.Event) bool) *corev1.Event {
	return l.Namespace().LastEvent(object, matches)
}

func hasReason(reasons ...string) func(*corev1.Event) bool {
	return func(event *corev1.Event) bool { return slices.Contains(reasons, event.Reason) }
}

func aboutContainer(event *corev1.Event, container string) bool {
	path := event.InvolvedObject.FieldPath
	return path == "" || strings.HasSuffix(path, "{"+container+"}")
}

// dropsWarnings reports whether the kubelet has begun to drop a pod's warnings.
func dropsWarnings(l *live, pod *workload.Pod) bool {
	written := int32(0)
	for _, event := range l.Namespace().Events(pod) {
		if event.Type == corev1.EventTypeWarning {
			written += max(1, event.Count)
		}
	}
	return written >= warningBurst
}

// lapsed reports whether a failure would have been written again by now, if it still happened.
// The pause between retries doubles, up to longestPause.
func lapsed(l *live, pod *workload.Pod, event *corev1.Event, longestPause time.Duration) bool {
	last := snapshot.LastSeen(event)
	pause := min(2*last.Sub(snapshot.FirstSeen(event)), longestPause) + retrySlack
	if dropsWarnings(l, pod) {
		pause += warningInterval
	}
	return l.Clock.Reached(l.After(last, pause))
}

// probeFailure is the last failure of one kind of probe.
type probeFailure struct {
	// kind is readiness, liveness or startup. result is the part of whole that may be shown.
	kind, result, whole string
	hasMore             bool
	at                  time.Time
}

// lastProbeFailure returns nil if no probe of these kinds is known to have failed.
func lastProbeFailure(l *live, pod *workload.Pod, container string, kinds ...string) *probeFailure {
	if event := lastProbeEvent(l, pod, container, kinds...); event != nil {
		return probeFailureOf(pod, event)
	}
	return nil
}

func lastProbeEvent(l *live, pod *workload.Pod, container string, kinds ...string) *corev1.Event {
	return l.lastEvent(pod, func(event *corev1.Event) bool {
		if event.Reason != "Unhealthy" || !aboutContainer(event, container) {
			return false
		}
		found := wording.ProbeFailed.Find(event.Message)
		return found != nil && slices.Contains(kinds, strings.ToLower(found[0]))
	})
}

func probeFailureOf(pod *workload.Pod, event *corev1.Event) *probeFailure {
	found := wording.ProbeFailed.Find(event.Message)
	failure := &probeFailure{kind: strings.ToLower(found[0]), whole: found[1], at: snapshot.LastSeen(event)}
	failure.result, failure.hasMore = redact.ProbeResult(failure.whole, &pod.Spec)
	return failure
}

func (f *probeFailure) String() string {
	if status := wording.HTTPStatus.Find(f.result); status != nil {
		return "HTTP " + status[0]
	}
	if f.hasMore {
		return quote(cmp.Or(f.result, "its output is hidden"))
	}
	return quote(cmp.Or(f.result, "no output"))
}

// The kinds of probe, as the kubelet's events name them.
const (
	readinessProbe = "readiness"
	livenessProbe  = "liveness"
	startupProbe   = "startup"
)

// probeOf returns a container's probe of one kind with the server's defaults, or nil.
func probeOf(container corev1.Container, kind string) *corev1.Probe {
	return podspec.WithDefaults(map[string]*corev1.Probe{
		readinessProbe: container.ReadinessProbe,
		livenessProbe:  container.LivenessProbe,
		startupProbe:   container.StartupProbe,
	}[kind])
}
