package history

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"rollplan/pkg/check"
	"rollplan/pkg/fit"
	"rollplan/pkg/podspec"
	"rollplan/pkg/report"
	"rollplan/pkg/workload"
)

// samplePod returns the newest pod with a known revision, preferring those of one revision.
func samplePod(in check.Input, of *workload.Revision) (sample *workload.Pod) {
	for _, pod := range in.Workload.Pods {
		switch {
		case pod.Revision == nil:
		case sample == nil, pod.Revision == of && sample.Revision != of:
			sample = pod
		case (pod.Revision == of) == (sample.Revision == of) && pod.CreationTimestamp.After(sample.CreationTimestamp.Time):
			sample = pod
		}
	}
	return sample
}

// AdmittedImages lists what the pods of a template would pull. A live pod,
// beside its own template, shows what admission adds and changes.
func AdmittedImages(in check.Input, template *corev1.PodTemplateSpec, of *workload.Revision) []podspec.Image {
	images := podspec.Images(&template.Spec)
	for i, image := range images {
		if image.Policy == "" {
			images[i].Policy = podspec.DefaultPullPolicy(image.Name)
		}
	}
	pod := samplePod(in, of)
	if pod == nil {
		return images
	}
	written := podspec.Images(&pod.Revision.Stored.Spec)
	named := func(container string) func(podspec.Image) bool {
		return func(image podspec.Image) bool { return image.Container == container }
	}
	for _, live := range podspec.Images(&pod.Spec) {
		at := slices.IndexFunc(written, named(live.Container))
		if at < 0 {
			if !slices.ContainsFunc(images, named(live.Container)) {
				images = append(images, live)
			}
			continue
		}
		forced := live.Policy == corev1.PullAlways && written[at].Policy != corev1.PullAlways
		rewritten := live.Name != written[at].Name && !podspec.SameImage(live.Name, written[at].Name)
		for i := range images {
			if forced {
				images[i].Policy = corev1.PullAlways
			}
			images[i].Rewritten = images[i].Rewritten || rewritten && images[i].Container == live.Container
		}
	}
	return images
}

// movingTags lists a revision's images whose tag is likely to have been pushed over since.
func movingTags(in check.Input, revision *workload.Revision, digests map[string]sets.Set[string]) (moving []string) {
	current := podspec.ImageNames(in.Workload.Template)
	for _, image := range podspec.Images(&revision.Stored.Spec) {
		shared := slices.Contains(current, image.Name)
		tag := image.Name[strings.LastIndexAny(image.Name, ":/")+1:]
		// A tag without a digit is a channel, such as latest, main or stable, not a version.
		hasTag := strings.Contains(image.Name[strings.LastIndex(image.Name, "/")+1:], ":")
		channel := !hasTag || !strings.ContainsAny(tag, "0123456789")
		asksRegistry := image.Policy == corev1.PullAlways
		switch {
		case strings.Contains(image.Name, "@") || slices.Contains(moving, image.Name):
		case channel && (asksRegistry || shared && slices.Equal(current, podspec.ImageNames(revision.Stored))),
			shared && asksRegistry && podspec.OnlyRestarted(revision.Template(), in.Workload.Template),
			shared && len(digests[image.Name]) > 1:
			moving = append(moving, image.Name)
		}
	}
	return moving
}

// Cached checks images against the nodes on which the pods of a template could run.
func Cached(in check.Input, images []podspec.Image, template *corev1.PodTemplateSpec) fit.Cache {
	pods := in.Workload.PodsFromTemplate(template)
	cache := in.Cluster.Cached(images, in.Cluster.Eligible(pods...))
	if cache.Pull == report.PullNeeded && !in.Unknown.Check("volumes", in.Cluster.VolumesErr(pods...)) {
		cache.Pull, cache.Lacking = report.PullUnknown, fit.NodeSet{}
		cache.Reason = "a volume may keep the pods on nodes that have the image"
	}
	return cache
}
