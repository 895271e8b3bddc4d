package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"rollplan/pkg/check"
	"rollplan/pkg/podspec"
	"rollplan/pkg/redact"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/wording"
	"rollplan/pkg/words"
	"rollplan/pkg/workload"
)

// readinessCause is a container that runs, but fails a probe; or a readiness gate that stays closed.
func readinessCause() cause {
	return cause{
		reads: leaderReads, pod: liveReadiness, readyPod: inContainers(liveProbeOfReadyPod),
		preview: previewReadiness, dependsOnStrategy: true,
	}
}

// probeTarget leaves out a query string, which may hold a secret.
func probeTarget(probe *corev1.Probe) string {
	switch {
	case probe == nil:
	case probe.HTTPGet != nil:
		path, _ := redact.SplitPath(probe.HTTPGet.Path)
		return " on :" + probe.HTTPGet.Port.String() + path
	case probe.TCPSocket != nil:
		return " on :" + probe.TCPSocket.Port.String()
	}
	return ""
}

// unreadyContainer returns the first container or sidecar that runs and is not ready.
func unreadyContainer(pod *workload.Pod) (corev1.Container, bool) {
	// A sidecar that is only unready holds up no other container, so the pod's own come first.
	for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		container, runsOnce := containerOf(pod, status.Name)
		if !runsOnce && !status.Ready && status.State.Waiting == nil {
			return container, true
		}
	}
	return corev1.Container{}, false
}

// probedSince is when the kubelet could begin to probe a pod. A postStart hook holds up both the probes and the
// status, which then dates the container from before the hook. Only the status' own time shows the hook's end.
func probedSince(l *live, pod *workload.Pod) time.Time {
	hasHook := func(c corev1.Container) bool { return c.Lifecycle != nil && c.Lifecycle.PostStart != nil }
	isHooked := slices.ContainsFunc(pod.Spec.Containers, hasHook) || slices.ContainsFunc(pod.Spec.InitContainers, hasHook)
	started := pod.LastStart()
	if !isHooked || started.IsZero() || hasBeenReady(pod) {
		return started
	}
	return snapshot.Latest(started, l.startReported(pod))
}

func liveReadiness(l *live, pod *workload.Pod) *blocker {
	container, isUnready := unreadyContainer(pod)
	isWaiting := slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool {
		return s.State.Waiting != nil
	})
	if !isUnready && (isWaiting || pod.Status.Phase != corev1.PodRunning) {
		return nil
	}
	b := &blocker{
		code: report.ReadinessFailing, one: "is running but not Ready", many: "are running but not Ready",
		since: snapshot.Latest(probedSince(l, pod), unreadySince(pod)), wait: l.slowStart(container),
	}
	// Without a sign of trouble, a pod that is no slower than those before it is simply starting.
	allowance := podspec.ProbeAllowance(&corev1.PodSpec{Containers: []corev1.Container{container}})
	quiet := max(l.Patience, 2*l.startup, allowance)
	if isUnready {
		failure := explainProbe(l, b, pod, container)
		if failure != nil && (l.startupKnown || !wording.ConnectionRefused.In(failure.result)) {
			quiet = l.startup
		}
	} else if explainGates(b, pod) {
		quiet = l.startup
	}
	if !l.Clock.Reached(b.since.Add(min(quiet, l.slowStart()))) && !l.deadlinePassed() {
		return nil
	}
	if l.startupKnown && b.detail != "" {
		b.detail += fmt.Sprintf(" (earlier pods were Ready in %s)", words.Duration(l.startup))
	}
	if isUnready {
		b.excuseEnded = explainBySiblings(l, b, pod)
		explainLeader(l, b)
	}
	return b
}

// explainProbe returns the probe's last failure, or nil.
func explainProbe(l *live, b *blocker, pod *workload.Pod, container corev1.Container) *probeFailure {
	b.group, b.fix = container.Name, "Read its log, and check the probe's port and path."
	b.detail = "container " + container.Name + " has not passed its probe" + probeTarget(container.ReadinessProbe)
	b.container = &report.Container{Pod: pod.Name, Name: container.Name}
	b.command = l.Kubectl("logs", pod.Name, "-c", container.Name)

	failure := lastProbeFailure(l, pod, container.Name, readinessProbe, startupProbe)
	if !l.startupKnown && mayStillBeStarting(l, pod, container, failure) {
		b.excuse = "it may only be slow to start"
	}
	if failure == nil {
		b.withholdProbe(container.ReadinessProbe, nil)
		return nil
	}
	b.withholdProbe(probeOf(container, failure.kind), failure)
	probe := failure.kind + " probe" + probeTarget(probeOf(container, failure.kind))
	if container.Name != pod.Spec.Containers[0].Name {
		probe += " in container " + container.Name
	}
	b.one, b.many = "fails its "+probe, "fail their "+probe
	b.detail = failure.String()
	if wording.MissingExecutable.In(failure.result) {
		b.wait, b.excuse = l.Patience, ""
		b.fix = "The image lacks the probe's command. Correct one of them."
	}
	return failure
}

// mayStillBeStarting is for a pod with none to compare it with. It is not if it has been Ready, if a startup probe
// says how long a start takes, or if it answers with an error. A first release may answer 503 while it starts.
func mayStillBeStarting(l *live, pod *workload.Pod, container corev1.Container, failure *probeFailure) bool {
	if hasBeenReady(pod) || container.StartupProbe != nil {
		return false
	}
	if failure == nil {
		return true
	}
	status := wording.HTTPStatus.Find(failure.result)
	return status == nil || status[0] == "503" && l.Workload.Number <= 1
}

// explainGates is for a pod whose containers are all ready. It reports whether a readiness gate is closed.
func explainGates(b *blocker, pod *workload.Pod) bool {
	var closed []string
	for _, gate := range pod.Spec.ReadinessGates {
		condition := pod.Condition(gate.ConditionType)
		if condition.Status == corev1.ConditionTrue {
			continue
		}
		text := string(gate.ConditionType) + " has not passed"
		if condition.Reason != "" {
			text += " (" + quote(condition.Reason) + ")"
		}
		if len(b.withheld) == 0 {
			// Any program may set the condition, even the pod's own.
			b.withhold("condition's message", condition.Message)
		}
		closed = append(closed, text)
	}
	if len(closed) == 0 {
		b.origin, b.fix = report.OriginNode, "Check its node: the containers are ready, but the pod is not."
		return false
	}
	b.group, b.detail = "gate", "readiness gate "+words.List(closed, 2)
	b.excuse = "another controller sets the readiness gate, and may be slow"
	b.fix = "Check the controller that sets this condition, such as a load balancer's."
	return true
}

func leaderReads(in check.Input, reads *check.Reads) {
	w := in.Workload
	isSlow := func(pod *workload.Pod) bool {
		_, isUnready := unreadyContainer(pod)
		return isUnready && in.Clock.Now.Sub(pod.LastStart()) >= in.Patience
	}
	if len(w.Active(false)) > 0 && slices.ContainsFunc(w.Active(true), isSlow) {
		reads.Add(snapshot.Leases.All(w.Namespace))
	}
}

// explainLeader names a Lease that the only Ready pod holds, if that is an old one which the strategy will not stop.
func explainLeader(l *live, b *blocker) {
	isReady := func(pod *workload.Pod) bool { return pod.Ready }
	pods := l.Workload.Pods
	at := slices.IndexFunc(pods, isReady)
	if at < 0 || pods[at].New || slices.ContainsFunc(pods[at+1:], isReady) || !keepsAllOldPods(l) {
		return
	}
	for _, lease := range snapshot.Leases.In(l.Snapshot, l.Workload.Namespace) {
		// Libraries for leader election add an underscore and a random part to the pod's name.
		holder, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
		if holder == pods[at].Name {
			b.objects = append(b.objects, "lease/"+lease.Name)
			b.fix = fmt.Sprintf("Old pod %s holds Lease %s. If only the leader becomes Ready, use the Recreate strategy. "+
				"If not, read the log, and check the probe.", holder, lease.Name)
			return
		}
	}
}

// recentlyStarted is true for a Ready pod whose probes have had little time to show a fault.
func recentlyStarted(in check.Input, pod *workload.Pod) bool {
	return pod.New && pod.Ready && in.Clock.Now.Sub(pod.ReadySince()) < crashForgiven
}

// liveProbeOfReadyPod finds a probe that has failed since the pod became Ready, and has not been tried again yet.
// It never becomes an error itself: if the probe goes on failing, the pod is killed or turns unready.
func liveProbeOfReadyPod(l *live, pod *workload.Pod, status corev1.ContainerStatus) *blocker {
	if !recentlyStarted(l.Input, pod) {
		return nil
	}
	for _, kind := range []string{livenessProbe, readinessProbe} {
		event := lastProbeEvent(l, pod, status.Name, kind)
		if event == nil || !snapshot.LastSeen(event).After(pod.ReadySince()) {
			continue
		}
		container, _ := containerOf(pod, status.Name)
		probe := probeOf(container, kind)
		if probe == nil {
			continue
		}
		// A kubelet that sends one failure late will send the next late too.
		reported := snapshot.Latest(snapshot.LastSeen(event), snapshot.Written(event))
		nextDue := reported.Add(seconds(probe.PeriodSeconds) + seconds(probe.TimeoutSeconds) + 2*time.Second)
		if kill := l.lastEvent(pod, hasReason("Killing")); kill != nil && snapshot.LastSeen(kill).After(pod.ReadySince()) {
			// No probe runs while the container stops, and the pod counts as Ready until it has.
			nextDue = nextDue.Add(time.Duration(ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, 30)) * time.Second)
		}
		if l.Clock.Reached(nextDue) {
			continue
		}
		failure := probeFailureOf(pod, event)
		name := kind + " probe" + probeTarget(probe)
		b := &blocker{
			code: report.ReadinessFailing, group: "ready " + status.Name, since: failure.at, wait: untilDeadline,
			one: "is Ready, but fails its " + name, many: "are Ready, but fail their " + name, detail: failure.String(),
			holdsPassUntil: l.After(l.firstSeen(report.ReadinessFailing), l.slowStart()),
			fix:            "Read its log, and check the probe's port and path.",
			container:      &report.Container{Pod: pod.Name, Name: status.Name},
			command:        l.Kubectl("logs", pod.Name, "-c", status.Name),
		}
		b.withholdProbe(probe, failure)
		return b
	}
	return nil
}

// previewReadiness doubts a template that has unready pods already, as the simulation takes all pods to become Ready.
func previewReadiness(c Change) []report.Finding {
	w, unready := c.Workload, 0
	pods := w.Active(true)
	for _, pod := range pods {
		if pod.Spec.NodeName != "" && !pod.Ready {
			unready++
		}
	}
	if unready > 0 && len(pods)-unready < int(w.Strategy.Replicas) {
		c.Unknown.Add("readiness", fmt.Sprintf("this template already has %s; to see why, run %s",
			words.Count(unready, "unready pod"), c.Kubectl("rollplan", w.Ref())))
	}
	return nil
}
