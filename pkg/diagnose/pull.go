package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"rollplan/pkg/check"
	"rollplan/pkg/podspec"
	"rollplan/pkg/redact"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/wording"
	"rollplan/pkg/words"
	"rollplan/pkg/workload"
)

// pullCause is an image that a node cannot get.
func pullCause() cause {
	return cause{reads: pullReads, pod: inContainers(livePull), previewReads: pullSecretReads, preview: previewPull}
}

const (
	// The kubelet's pause between pulls starts at firstBackOff, and doubles.
	firstBackOff = 10 * time.Second
	// refusedWithin is how long a registry takes, at the most, to say that it will not give an image.
	refusedWithin = 10 * time.Second
	// A kubelet writes a status as a try begins, which a busy one sends late, and the next 10 s or more
	// after the try has failed. nextSync tells the two apart.
	nextSync = 8 * time.Second
)

var pullAdvice = map[wording.PullCause]struct{ says, fix string }{
	wording.PullNotFound: {
		"not found",
		"Push the image, or correct its tag.",
	},
	wording.PullDenied: {
		"access is denied, or the repository does not exist",
		"Check the name, and the pod's imagePullSecrets.",
	},
	wording.PullWrongPlatform: {
		"it has no build for the node's platform",
		"Build the image for that platform, or keep the pods off such nodes.",
	},
	wording.PullBadCertificate: {
		"the node does not trust the registry's certificate",
		"Renew the certificate, or give the nodes its CA.",
	},
	wording.PullPlainHTTP: {
		"the registry has no TLS",
		"Give the registry a certificate, or allow it in the nodes' runtime.",
	},
	wording.PullUnsupportedManifest: {
		"the runtime no longer reads its format",
		"Build and push the image again.",
	},
	wording.PullShortName: {
		"its name has no registry, and the runtime needs one",
		"Write the registry in the image's name.",
	},
	wording.PullSignatureRefused: {
		"its signature is refused",
		"Sign the image as the nodes' policy requires.",
	},
	wording.PullUnknownHost: {
		"the registry cannot be reached",
		"Check the registry's name, and the nodes' DNS.",
	},
	wording.PullRateLimited: {
		"the registry's rate limit is reached",
		"Wait, or pull with credentials or through a mirror.",
	},
	wording.PullUnreachable: {
		"the registry cannot be reached",
		"Check the registry, and the network from the nodes to it.",
	},
	wording.PullDiskFull: {
		"the node's disk is full",
		"Free space on the node's disk, or give it a larger one.",
	},
	wording.PullRuntime: {
		"the node's runtime failed",
		"Check the container runtime on that node.",
	},
}

func pullReads(in check.Input, reads *check.Reads) {
	for _, pod := range in.Workload.Active(true) {
		for _, secret := range podspec.PullSecrets(&pod.Spec) {
			if cannotStart(pod) {
				reads.Get(secret.Resource, pod.Namespace, secret.Name)
			}
		}
	}
}

func pullSecretReads(in check.Input, reads *check.Reads) {
	for _, secret := range podspec.PullSecrets(&in.Workload.Template.Spec) {
		reads.Get(secret.Resource, in.Workload.Namespace, secret.Name)
	}
}

// missingPullSecret names a pull Secret that is known not to exist, or returns "".
func missingPullSecret(in check.Input, spec *corev1.PodSpec) string {
	for _, secret := range podspec.PullSecrets(spec) {
		if in.Snapshot.Lookup(secret.Resource, in.Workload.Namespace, secret.Name) == snapshot.Absent {
			return secret.String()
		}
	}
	return ""
}

func livePull(l *live, pod *workload.Pod, status corev1.ContainerStatus) *blocker {
	reason, message := waitingState(status)
	container, _ := containerOf(pod, status.Name)
	image := cmp.Or(container.Image, status.Image)
	// A container also waits for the images of its volumes.
	for _, volume := range pod.Spec.Volumes {
		if volume.Image != nil && strings.Contains(message, volume.Image.Reference) {
			image = volume.Image.Reference
		}
	}
	b := &blocker{code: report.ImagePull, one: "cannot pull " + image, since: onNodeSince(pod), wait: l.Patience}
	switch reason {
	case "InvalidImageName":
		b.detail, b.fix = "the name is invalid", "Correct the image's name."
		b.wait = atOnce
	case "ErrImageNeverPull":
		b.detail = "it is not on the node, and imagePullPolicy is Never"
		b.fix = "Load the image onto the nodes, or change the policy."
	case "ErrImagePull", "ImagePullBackOff", "RegistryUnavailable", "ImageInspectError", "SignatureValidationFailed":
		explainPull(l, b, pod, image, pullError(l, pod, image, reason, message))
	default:
		return nil
	}
	b.group = image + " " + b.fix
	b.wouldStop = func(other *corev1.PodSpec) bool { return pullsAlike(other, &l.Workload.Template.Spec, image) }
	return b
}

// pullsAlike reports whether two pods pull an image in the same way, and onto the same nodes.
func pullsAlike(a, b *corev1.PodSpec, image string) bool {
	policy := func(spec *corev1.PodSpec) corev1.PullPolicy {
		for _, container := range podspec.Containers(spec) {
			if container.Image == image {
				return container.ImagePullPolicy
			}
		}
		return ""
	}
	sameLogin := a.ServiceAccountName == b.ServiceAccountName && slices.Equal(a.ImagePullSecrets, b.ImagePullSecrets)
	return policy(a) != "" && policy(a) == policy(b) && sameLogin && placedAlike(a, b)
}

func pullEvent(l *live, pod *workload.Pod, reason, image string) *corev1.Event {
	return l.lastEvent(pod, func(event *corev1.Event) bool {
		return event.Reason == reason && slices.Contains(wording.PullOf.Find(event.Message), image)
	})
}

// pullError is the last error. While it backs off, an older kubelet no longer has that in the status.
func pullError(l *live, pod *workload.Pod, image, reason, message string) string {
	key, text := podPart{pod.UID, image}, reason+": "+message
	if reason != "ImagePullBackOff" || wording.Pull(text, image) != wording.PullUnrecognised {
		l.memory.pullErrors[key] = text
		return text
	}
	if failure := pullEvent(l, pod, "Failed", image); failure != nil {
		return failure.Message
	}
	return cmp.Or(l.memory.pullErrors[key], text)
}

func explainPull(l *live, b *blocker, pod *workload.Pod, image, message string) {
	failure := wording.Pull(message, image)
	if failure == wording.PullUnrecognised {
		b.detail = quote(b.hideValues(message, &pod.Spec))
		b.fix = "Check the image's name, and the registry."
		b.wait = untilDeadline
		return
	}
	b.detail, b.fix = pullAdvice[failure].says, pullAdvice[failure].fix
	usedBefore := registryUsedBefore(l.Workload, image)
	isMistyped := !usedBefore && wording.UnknownHost(message, image) == hostOf(image)
	switch secret := missingPullSecret(l.Input, &pod.Spec); {
	case isMistyped:
		b.detail, b.fix = "host "+hostOf(image)+" does not exist", "Correct the registry's name."
	case !failure.Permanent():
		decisive := redact.Message(wording.PullError(message, image), &pod.Spec)
		b.detail += " (" + words.Clip(decisive[strings.LastIndex(decisive, ": ")+1:], 80) + ")"
		b.excuse = "a later try may succeed"
		if usedBefore || len(l.Workload.Revisions) <= 1 {
			b.origin = report.OriginOutside
		}
		return
	case failure == wording.PullBadCertificate && usedBefore:
		b.origin = report.OriginOutside
	case failure == wording.PullDenied && secret != "":
		b.detail = "access is denied, and its pull Secret, " + secret + ", does not exist"
		b.fix, b.objects = "Create it, or correct its name in imagePullSecrets.", []string{secret}
	}
	if anotherPodGotIt(l, image) {
		b.excuse = "another pod that failed to pull it now runs it"
	}
	countPulls(l, b, pod, image)
}

func hostOf(image string) string {
	parsed, _ := podspec.ParseImage(image)
	registry, _, _ := strings.Cut(parsed.Repository, "/")
	host, _, _ := strings.Cut(registry, ":")
	return host
}

// registryUsedBefore is also true for an image that the template lacks, as admission has added it.
func registryUsedBefore(w *workload.Workload, image string) bool {
	sameHost := func(other string) bool { return hostOf(other) == hostOf(image) }
	return w.RevisionsErr != nil || !w.CompletedAt.IsZero() ||
		!slices.ContainsFunc(podspec.ImageNames(w.Template), sameHost) ||
		slices.ContainsFunc(workload.EarlierThatRan(w), func(revision *workload.Revision) bool {
			return slices.ContainsFunc(podspec.ImageNames(revision.Stored), sameHost)
		})
}

func anotherPodGotIt(l *live, image string) bool {
	return slices.ContainsFunc(l.newPods, func(pod *workload.Pod) bool {
		return !pod.LastStart().IsZero() && !cannotStart(pod) &&
			(pullEvent(l, pod, "Failed", image) != nil || l.memory.pullErrors[podPart{pod.UID, image}] != "")
	})
}

// countPulls ends patience only when a try that began after it has failed, or is overdue.
func countPulls(l *live, b *blocker, pod *workload.Pod, image string) {
	lastTry, tries := b.since, int32(1)
	failure, pulling := pullEvent(l, pod, "Failed", image), pullEvent(l, pod, "Pulling", image)
	if failure != nil {
		b.since = snapshot.Latest(b.since, snapshot.FirstSeen(failure))
		lastTry, tries = snapshot.LastSeen(failure), max(1, failure.Count)
	}
	patienceOver := l.After(b.since, l.Patience)
	if pulling != nil && failure != nil {
		began, written := snapshot.LastSeen(pulling), snapshot.StatusWritten(pod)
		// The kubelet writes no status during a pull, and may have dropped the event of its failure.
		hasFailed := !began.After(lastTry) ||
			written.After(began.Add(nextSync)) ||
			written.IsZero() && lastTry.After(patienceOver)
		if !hasFailed && l.Clock.Reached(began.Add(refusedWithin)) {
			b.excuse = "a new try has begun to download it"
		} else if !hasFailed {
			b.errorAfter = "the try that is under way"
		}
		lastTry, tries = began, max(tries, pulling.Count)
	}
	// Timestamps are whole seconds.
	if !lastTry.Add(time.Second).Before(patienceOver) {
		return
	}
	left, overdue := 0, lastTry.Add(retrySlack)
	for next := lastTry; next.Before(patienceOver); left++ {
		pause := min(firstBackOff<<min(int(tries)+left-1, 5), longestBackOff)
		next, overdue = next.Add(pause), overdue.Add(pause)
	}
	if !l.Clock.Reached(overdue) {
		b.errorAfter = words.Count(left, "more failed pull")
	}
}

func previewPull(c Change) (findings []report.Finding) {
	for _, image := range podspec.Images(&c.Workload.Template.Spec) {
		if _, err := podspec.ParseImage(image.Name); err != nil {
			findings = append(findings, previewFinding(&blocker{
				code: report.ImagePull, message: fmt.Sprintf("%q is not a valid image name", image.Name),
				fix: "Correct the image's name; if it is a variable, substitute it.",
			}))
		}
	}
	if secret := missingPullSecret(c.Input, &c.Workload.Template.Spec); secret != "" && !c.Workload.Status.Assumed {
		findings = append(findings, previewFinding(&blocker{
			code: report.ImagePull, objects: []string{secret}, excuse: "the images may be public, or on the nodes already",
			message: "the pods' pull Secret, " + secret + ", is neither in the cluster nor in the input",
			fix:     "Create it, or correct its name in imagePullSecrets.",
		}))
	}
	return findings
}
