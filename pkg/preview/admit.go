package preview

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"rollplan/pkg/podspec"
	"rollplan/pkg/redact"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/wording"
	"rollplan/pkg/workload"
)

// guessPod makes a new pod as far as we can without the server.
func (p *Proposal) guessPod(w *workload.Workload, s *snapshot.Snapshot) {
	p.Pod = w.NewPod().DeepCopy()
	for _, pod := range w.Pods {
		if pod.Revision == nil {
			continue
		}
		// What a live pod has beyond its template was injected, and will be again.
		spec, written := &p.Pod.Spec, &pod.Revision.Stored.Spec
		spec.Containers = withInjected(spec.Containers, pod.Spec.Containers, written.Containers)
		spec.InitContainers = withInjected(spec.InitContainers, pod.Spec.InitContainers, written.InitContainers)
		if pod.Spec.PriorityClassName == p.Pod.Spec.PriorityClassName {
			p.Pod.Spec.Priority = pod.Spec.Priority
		}
		break
	}
	podspec.SetDefaultResources(&p.Pod.Spec, snapshot.LimitRanges.In(s, w.Namespace))
}

func withInjected(own, live, written []corev1.Container) []corev1.Container {
	for _, container := range live {
		hasSameName := func(c corev1.Container) bool { return c.Name == container.Name }
		if !slices.ContainsFunc(slices.Concat(own, written), hasSameName) {
			own = append(own, *container.DeepCopy())
		}
	}
	return own
}

// liftedBy maps a refusal to the kind of object that may lift it, once applied.
var liftedBy = map[wording.Refusal]string{
	wording.RefusedRuntimeClass: "RuntimeClass", wording.RefusedByPodSecurity: "Namespace",
	wording.RefusedByLimitRange: "LimitRange", wording.RefusedWithoutRequests: "ResourceQuota",
}

// podDryRun returns the dry run of a new pod. That touches no Snapshot, so several may run at once.
func podDryRun(v *preview) func(context.Context) error {
	p, w, s, in, server := v.Proposal, v.in.Workload, v.in.Snapshot, &v.job.Input, v.job.Server
	pod := w.NewPod().DeepCopy()
	pod.APIVersion, pod.Kind = "v1", "Pod"
	pod.Name, pod.GenerateName = "", w.Name+"-"
	account := pod.Spec.ServiceAccountName
	newAccount := snapshot.ServiceAccounts.Get(s, w.Namespace, account) != nil &&
		snapshot.ServiceAccounts.Get(v.job.Snapshot, w.Namespace, account) == nil
	if newAccount || p.inStandIn {
		// A projected token needs the pod to name some account.
		pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount = "default", ""
	}
	if p.inStandIn {
		pod.Namespace = standInNamespace
	}
	class := in.priorityClass(pod.Spec.PriorityClassName)
	if class != nil {
		// The server may not have it yet.
		pod.Spec.PriorityClassName = ""
	}
	written := len(pod.Spec.Volumes)
	if len(w.OwnClaims()) > 0 {
		addClaimVolumes(&pod.Spec)
	}
	standIns := slices.Clone(pod.Spec.Volumes[written:])
	// The server would fill in the defaults of the LimitRanges that the input replaces.
	var limitRanges []*corev1.LimitRange
	if in.hasKind("LimitRange") {
		limitRanges = snapshot.LimitRanges.In(s, w.Namespace)
		podspec.SetDefaultResources(&pod.Spec, limitRanges)
	}
	return func(ctx context.Context) error {
		defer p.setPriority(class)
		body, err := json.Marshal(pod)
		if err != nil {
			return err
		}
		admitted, err := server.DryCreate(ctx, snapshot.Pods.Resource, pod.Namespace, body)
		if p.inStandIn {
			// The stand-in's own defaults and rules say nothing of the real namespace, so only a yes counts.
			if err != nil {
				why := "namespace " + w.Namespace + " does not exist yet, and " + standInNamespace + " would not take them: "
				why += withoutValues(redact.Message(err.Error(), &pod.Spec))
				p.unknown.Add("admission of the pods", why)
			}
			return nil
		}
		if err != nil {
			p.podRefusal, err = p.refusal("pods", err, &pod.Spec)
			p.setAsideRefusal(in, newAccount)
			return err
		}
		p.Pod, p.Admitted = admitted.(*corev1.Pod), true
		if limitRanges != nil {
			copyResources(&p.Pod.Spec, &pod.Spec)
			podspec.SetDefaultResources(&p.Pod.Spec, limitRanges)
		}
		p.Pod.Spec.Volumes = slices.DeleteFunc(p.Pod.Spec.Volumes, func(v corev1.Volume) bool {
			return slices.ContainsFunc(standIns, func(standIn corev1.Volume) bool { return standIn.Name == v.Name })
		})
		return nil
	}
}

// priorityClass returns the input's PriorityClass of a name, or nil.
func (in *Input) priorityClass(name string) *schedulingv1.PriorityClass {
	for _, d := range in.Documents {
		if d.Kind != "PriorityClass" {
			continue
		}
		class := &schedulingv1.PriorityClass{}
		if json.Unmarshal(d.JSON, class) == nil && class.Name == name {
			return class
		}
	}
	return nil
}

// setPriority does what admission will do once the class exists.
func (p *Proposal) setPriority(class *schedulingv1.PriorityClass) {
	if class != nil {
		spec := &p.Pod.Spec
		spec.PriorityClassName, spec.Priority, spec.PreemptionPolicy = class.Name, &class.Value, class.PreemptionPolicy
	}
}

// setAsideRefusal sets aside a refusal that may not outlast the applying of the input.
func (p *Proposal) setAsideRefusal(in *Input, newAccount bool) {
	reason := wording.RefusalIn(p.podRefusal)
	kind := liftedBy[reason]
	if reason == wording.RefusedByPolicy && newAccount {
		// The dry run had to use the default ServiceAccount, which policies often forbid.
		kind = "ServiceAccount"
	}
	if kind != "" && in.hasKind(kind) {
		p.unknown.Add("admission of the pods", "the input's "+kind+" may lift this refusal: "+withoutValues(p.podRefusal))
		p.podRefusal = ""
	}
}

func copyResources(to, from *corev1.PodSpec) {
	for _, source := range podspec.Containers(from) {
		for _, target := range podspec.Containers(to) {
			if target.Name == source.Name {
				target.Resources = source.Resources
			}
		}
	}
}

// addClaimVolumes stands in for the volumes that a StatefulSet adds from its claim templates.
func addClaimVolumes(spec *corev1.PodSpec) {
	add := func(name string) {
		if !slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == name }) {
			volume := podspec.ClaimVolumes([]string{name})[0]
			volume.Name = name
			spec.Volumes = append(spec.Volumes, volume)
		}
	}
	for _, c := range podspec.Containers(spec) {
		for _, mount := range c.VolumeMounts {
			add(mount.Name)
		}
		for _, device := range c.VolumeDevices {
			add(device.Name)
		}
	}
}
