package workload

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"rollplan/pkg/fit"
	"rollplan/pkg/plan"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
)

var daemonSetKind = &Kind{
	Resource: snapshot.DaemonSets.Resource, Revisions: snapshot.ControllerRevisions.Resource, Short: "ds",
	strategyField: "updateStrategy", canSurge: true, Rounding: plan.RoundUp,
	outline: func(object snapshot.Object) outline {
		set := object.(*appsv1.DaemonSet)
		return outline{set.Spec.Selector, &set.Spec.Template, set.Status.DesiredNumberScheduled}
	},
	build:       buildDaemonSet,
	setStrategy: setDaemonSetStrategy,
}

func buildDaemonSet(w *Workload, s *snapshot.Snapshot) error {
	set := w.Object.(*appsv1.DaemonSet)
	w.HistoryLimit = valueOr(set.Spec.RevisionHistoryLimit, defaultHistoryLimit)
	w.applyControllerDefaults = addDaemonTolerations
	w.DeadNodeAdvice, w.perNode = "Bring the node back, or delete it.", true
	w.Status = report.Status{
		Observed: set.Status.ObservedGeneration >= set.Generation,
		Replicas: set.Status.CurrentNumberScheduled, Updated: set.Status.UpdatedNumberScheduled,
		Ready: set.Status.NumberReady, Available: set.Status.NumberAvailable,
	}
	noStatus := s.Local && set.UID == "" && equality.Semantic.DeepEqual(set.Status, appsv1.DaemonSetStatus{})

	// The status counts the nodes of the template that the controller last saw.
	var wanted sets.Set[string]
	w.Strategy.Replicas = set.Status.DesiredNumberScheduled
	if (noStatus || !w.Status.Observed) && s.Has(snapshot.Nodes.All("")) {
		wanted = sets.New(fit.NewCluster(s).Accepting(w.PodFromTemplate(w.Template))...)
		w.Strategy.Replicas = int32(len(wanted))
	}
	if err := daemonSetStrategy(w, &set.Spec); err != nil {
		return err
	}
	if noStatus {
		w.assumeHealthy()
	}
	w.readControllerRevisions(s, "")
	newHash, hashKnown := "", false
	if len(w.Revisions) == 0 {
		newHash, hashKnown = hashFromPods(set, snapshot.Pods.OwnedBy(s, set))
	}
	w.readOwnPods(s, newHash, hashKnown)

	n, pods := w.Strategy.Replicas, w.Pods
	if w.Status.Observed && set.Status.NumberMisscheduled > 0 {
		pods = withoutMisscheduled(w, s)
	}
	nodes := podsByNode(w, pods, wanted)
	rollout := daemonSetRollout(w, pods, nodes, s)
	w.Complete = w.Status.Observed && w.Status.Updated >= n && w.Status.Available >= n && rollout.Surging == 0
	w.placements = func(cluster *fit.Cluster) []placement { return daemonSetPlacements(w, nodes, cluster) }
	w.Rollout = rollout
	switch {
	case w.Strategy.Type == report.OnDelete:
		w.Rollout, w.BlockingPods = onDeleteRollout(w), nil
	case w.Complete:
		w.BlockingPods = nil
	case !rollout.Stalled() && rollout.Updating() > 0:
		// Part of maxUnavailable is left, so unreachable nodes only slow the rollout down.
		w.BlockingPods = slices.DeleteFunc(w.BlockingPods, func(pod BlockingPod) bool {
			return pod.Reason == BlocksUnreachable
		})
	}
	return nil
}

func daemonSetStrategy(w *Workload, spec *appsv1.DaemonSetSpec) error {
	if err := plan.CheckReplicas(w.Strategy.Replicas); err != nil {
		return fmt.Errorf("status.desiredNumberScheduled: %w", err)
	}
	w.Strategy.Type = cmp.Or(string(spec.UpdateStrategy.Type), report.RollingUpdate)
	w.Strategy.MinReadySeconds, w.Strategy.ProgressDeadlineSeconds = spec.MinReadySeconds, standInDeadline(w)
	switch w.Strategy.Type {
	case report.OnDelete:
		return nil
	case report.RollingUpdate:
		given := valueOr(spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
		surge := valueOr(given.MaxSurge, intstr.FromInt32(0))
		unavailable := valueOr(given.MaxUnavailable, intstr.FromInt32(1))
		if err := w.resolve(surge, unavailable); err != nil {
			return err
		}
		if !isZero(surge) && !isZero(unavailable) {
			return errors.New("spec.updateStrategy.rollingUpdate.maxSurge: may not be set when maxUnavailable is not 0")
		}
		return nil
	}
	return fmt.Errorf("spec.updateStrategy.type: %q is neither RollingUpdate nor OnDelete", w.Strategy.Type)
}

func setDaemonSetStrategy(object snapshot.Object, change StrategyChange) error {
	if change.Recreate || change.Replicas != nil {
		return errors.New("a DaemonSet has a pod for each node: it has neither replicas nor Recreate")
	}
	if change.Rolls() {
		// Only one of the two may be above zero, which decides the one that is not given.
		strategy := &object.(*appsv1.DaemonSet).Spec.UpdateStrategy
		strategy.Type = report.RollingUpdate
		strategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{
			MaxSurge:       cmp.Or(change.Surge, new(intstr.FromInt32(0))),
			MaxUnavailable: cmp.Or(change.Unavailable, new(intstr.FromInt32(oneIf(!change.surges())))),
		}
	}
	return nil
}

// addDaemonTolerations adds the tolerations that the controller gives every pod.
func addDaemonTolerations(pod *corev1.Pod) {
	pod.Spec.Tolerations = slices.Clone(pod.Spec.Tolerations)
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			toleration := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, toleration)
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure,
		corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if pod.Spec.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
}

// hashFromPods finds the current revision's hash without ControllerRevisions. It is empty if no pod has it.
func hashFromPods(set *appsv1.DaemonSet, pods []*corev1.Pod) (hash string, known bool) {
	// The server counts the changes of the template, and the controller labels each pod with that count.
	generation := set.Annotations[appsv1.DeprecatedTemplateGeneration]
	hashes := sets.New[string]()
	for _, pod := range pods {
		hash = pod.Labels[appsv1.ControllerRevisionHashLabelKey]
		if generation != "" && pod.Labels["pod-template-generation"] == generation {
			return hash, true
		}
		hashes.Insert(hash)
	}
	if set.Status.UpdatedNumberScheduled == 0 {
		return "", true
	}
	return hash, len(hashes) == 1 && hash != ""
}

// withoutMisscheduled leaves out the ready pods on nodes that now refuse a new one, as after a NoSchedule taint.
// A rollout deletes such a pod at some point, and does not replace it.
func withoutMisscheduled(w *Workload, s *snapshot.Snapshot) []*Pod {
	accepting := sets.New(fit.NewCluster(s).Accepting(w.PodFromTemplate(w.Template))...)
	return slices.DeleteFunc(slices.Clone(w.Pods), func(pod *Pod) bool {
		return pod.Ready && !accepting.Has(pod.Spec.NodeName) && snapshot.Nodes.Get(s, "", pod.Spec.NodeName) != nil
	})
}

// nodePods are a DaemonSet's pods on one node.
type nodePods struct{ old, new, terminating *Pod }

// podsByNode leaves out the ready pods of nodes that are no longer wanted. If wanted is nil, all nodes are.
func podsByNode(w *Workload, pods []*Pod, wanted sets.Set[string]) map[string]nodePods {
	nodes := map[string]nodePods{}
	for _, pod := range pods {
		name := targetNode(pod.Pod)
		if wanted != nil && !wanted.Has(name) && pod.Ready {
			continue
		}
		on := nodes[name]
		switch {
		case pod.Terminating():
			on.terminating = pod
		case pod.New:
			on.new = podToKeep(on.new, pod)
		default:
			on.old = podToKeep(on.old, pod)
		}
		if w.Strategy.MaxSurge == 0 && on.old != nil && on.new != nil {
			// Without surge a node keeps one pod, whatever its revision.
			if podToKeep(on.old, on.new) == on.old {
				on.new = nil
			} else {
				on.old = nil
			}
		}
		nodes[name] = on
	}
	return nodes
}

// podToKeep prefers a scheduled pod, then the older, as the controller does. a may be nil.
func podToKeep(a, b *Pod) *Pod {
	if a == nil {
		return b
	}
	unscheduled := cmp.Compare(oneIf(a.Spec.NodeName == ""), oneIf(b.Spec.NodeName == ""))
	if cmp.Or(unscheduled, a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name)) < 0 {
		return a
	}
	return b
}

// targetNode is a pod's node. Until the pod is scheduled, only its node affinity names the node.
func targetNode(pod *corev1.Pod) string {
	if pod.Spec.NodeName != "" || pod.Spec.Affinity == nil || pod.Spec.Affinity.NodeAffinity == nil {
		return pod.Spec.NodeName
	}
	required := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	for _, term := range valueOr(required, corev1.NodeSelector{}).NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}

func daemonSetRollout(w *Workload, pods []*Pod, nodes map[string]nodePods, s *snapshot.Snapshot) plan.DaemonSet {
	d := plan.DaemonSet{Limits: w.Limits()}
	// maxUnavailable is not capped at the replicas here, as unreachable nodes count against it too.
	d.Unavailable = max(d.Unavailable, intstr.Parse(w.Strategy.MaxUnavailableSpec).IntVal)
	if w.PodsErr != nil {
		updated := w.Status.Updated * oneIf(w.Status.Observed)
		d.OldAvailable = max(0, min(w.Status.Replicas-updated, w.Status.Available))
		d.OldUnready = max(0, w.Status.Replicas-updated-d.OldAvailable)
		d.NewAvailable = min(updated, w.Status.Available-d.OldAvailable)
		d.NewUnavailable = updated - d.NewAvailable
	}
	unreachable := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		on := nodes[name]
		switch pod := cmp.Or(on.new, on.old, on.terminating); {
		case !pod.Available && onDeadNode(pod, s):
			d.Unreachable++
			unreachable[name] = true
			w.BlockingPods = append(w.BlockingPods, BlockingPod{pod, BlocksUnreachable})
		case pod == on.terminating:
			d.NoPod++
			w.BlockingPods = append(w.BlockingPods, BlockingPod{pod, BlocksTerminating})
		case pod == on.old && pod.Available:
			d.OldAvailable++
		case pod == on.old && pod.Ready:
			d.OldReady++
		case pod == on.old:
			d.OldUnready++
		case pod.Available:
			d.NewAvailable++
		case on.old != nil && on.old.Ready:
			d.Surging++
			d.SurgingOldReady += oneIf(!on.old.Available)
		default:
			d.NewUnavailable++
		}
	}
	// The replicas include an unreachable node if the pods tolerate its taint, or if the status predates it.
	withPod := d.Updating() + d.NewAvailable
	withoutPod := d.Replicas - withPod
	if d.Unreachable > 0 {
		for _, name := range fit.NewCluster(s).Accepting(w.PodFromTemplate(w.Template)) {
			withoutPod -= oneIf(unreachable[name])
		}
	}
	d.NoPod = min(max(d.NoPod, d.Replicas-w.Status.Replicas), withoutPod)
	d.NoPod = max(0, d.NoPod, d.Replicas-withPod-d.Unreachable)
	for _, pod := range pods {
		d.ExcessPods += oneIf(!pod.Terminating() && !unreachable[targetNode(pod.Pod)])
	}
	d.ExcessPods = max(0, d.ExcessPods-withPod-d.Surging)
	return d
}

// daemonSetPlacements lists the nodes that still need a new pod, in the order in which fit removes old ones.
func daemonSetPlacements(w *Workload, nodes map[string]nodePods, cluster *fit.Cluster) []placement {
	var waiting, empty, taken []placement
	for _, name := range cluster.Accepting(w.PodFromTemplate(w.Template)) {
		place := placement{Node: name, old: nodes[name].old}
		switch on := nodes[name]; {
		case on.new != nil && on.new.Spec.NodeName != "":
		case on.new != nil:
			waiting = append(waiting, place)
		case on.old == nil:
			empty = append(empty, place)
		case w.Strategy.Type != report.OnDelete:
			taken = append(taken, place)
		}
	}
	return slices.Concat(waiting, empty, taken)
}
