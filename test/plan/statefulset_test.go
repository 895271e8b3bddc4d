package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

const mostOrdinals = 6

var statefulSetSituations = []situation{
	{"not begun", func(r *rollout) { r.check() }},
	{"halfway", func(r *rollout) { r.halfway(); r.check() }},
	{"partition", func(r *rollout) {
		r.apply(r.repartition())
		if r.chance(2) {
			r.halfway()
		}
		r.check()
	}},
	{"partition moved halfway", func(r *rollout) {
		r.apply(r.repartition())
		r.halfway()
		r.checkUnobserved(r.repartition(), r.rescale(8))
	}},
	{"reverted with a broken pod", func(r *rollout) {
		r.halfway()
		r.mayStick = true
		r.apply(r.undoTo(1))
		r.check()
	}},
	{"old pods unready", func(r *rollout) { r.breakPods(2); r.apply(r.newImage()); r.check() }},
	{"a third image halfway", func(r *rollout) { r.halfway(); r.mayStick = true; r.checkUnobserved(r.newImage()) }},
	{"scaled halfway", func(r *rollout) { r.halfway(); r.mayStick = true; r.apply(r.rescale(8)); r.check() }},
	{"unobserved image and scale", func(r *rollout) { r.checkUnobserved(r.newImage(), r.rescale(8)) }},
	{"unobserved scale with unready pods", func(r *rollout) { r.breakPods(3); r.checkUnobserved(r.newImage(), r.rescale(8)) }},
	{"on delete", onDelete},
}

func unpartitioned(r *rollout) {
	// The controller goes by its status here, which has to catch up before a pod is gone.
	r.unpartitioned = true
	r.Linger(2 * time.Second)
	r.apply(set("updateStrategy", map[string]string{"type": "RollingUpdate"}))
	r.breakPods(1)
	r.apply(r.newImage())
	if r.chance(2) {
		r.deletePod(r.shuffled(r.Pods())[0])
	}
	r.check()
}

func onDelete(r *rollout) {
	r.onDelete = true
	r.apply(set("updateStrategy", map[string]string{"type": "OnDelete"}))
	if r.chance(3) {
		r.check()
		return
	}
	r.apply(r.newImage())
	for range r.between(0, 3) {
		if old := r.shuffled(slices.DeleteFunc(r.Pods(), func(pod corev1.Pod) bool { return r.isNew(&pod) })); len(old) > 0 {
			r.deletePod(old[0])
			r.advance(r.between(0, 1))
		}
	}
	r.check()
}

func TestStatefulSets(t *testing.T) {
	t.Parallel()
	situations := append(slices.Clip(statefulSetSituations), situation{"no rollingUpdate field", unpartitioned})
	runSeeds(t, cluster.Shared(t), cluster.Seeds(len(situations), 72), situations, func(r *rollout) {
		r.startStatefulSet(nil)
	})
}

// The feature gate changes how the controller treats every StatefulSet, so these have a control plane of their own.
func TestStatefulSetsWithMaxUnavailable(t *testing.T) {
	c := cluster.Private(t, cluster.Options{StatefulSetMaxUnavailable: true})
	runSeeds(t, c, cluster.Seeds(len(statefulSetSituations), 44), statefulSetSituations, func(r *rollout) {
		r.startStatefulSet(new(intstr.Parse(r.amount())))
	})
}

func (r *rollout) startStatefulSet(maxUnavailable *intstr.IntOrString) {
	r.replicas, r.nodes = r.between(1, mostOrdinals), r.AddNodes(1)
	set := r.StatefulSet(name, r.replicas, r.image())
	set.Spec.MinReadySeconds = r.minReadySeconds
	set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{MaxUnavailable: maxUnavailable}
	if r.chance(2) {
		set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
	}
	if r.chance(3) {
		r.firstOrdinal = r.between(1, 9)
		set.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: r.firstOrdinal}
	}
	r.t.Logf("%d replicas from ordinal %d, policy %q, maxUnavailable %v, minReadySeconds %d",
		r.replicas, r.firstOrdinal, set.Spec.PodManagementPolicy, maxUnavailable, r.minReadySeconds)
	r.start("statefulsets", set)
}

func (r *rollout) repartition() edit {
	r.partition = r.between(0, r.replicas)
	return set("updateStrategy/rollingUpdate/partition", r.partition)
}

// A Parallel StatefulSet waits out minReadySeconds on 1.34. On 1.29 it goes on as soon as the pod is ready.
func TestPlanWarnsThatParallelMayNotWait(t *testing.T) {
	t.Parallel()
	r := newRollout(t, cluster.Shared(t), 1)
	r.replicas, r.nodes, r.minReadySeconds = 3, r.AddNodes(1), int32(minReady.Seconds())
	set := r.StatefulSet(name, r.replicas, r.image())
	set.Spec.MinReadySeconds, set.Spec.PodManagementPolicy = r.minReadySeconds, appsv1.ParallelPodManagement
	r.start("statefulsets", set)
	r.apply(r.newImage())
	got, pods := r.ask(r.settle())
	if !strings.Contains(fmt.Sprint(got.Plan.Notes), "minReadySeconds") {
		t.Errorf("notes %q, want one on minReadySeconds", got.Plan.Notes)
	}
	r.MakeReady(r.awaited(pods)...)
	want := got.Plan.Steps[0]
	if strings.HasPrefix(cluster.Version(), "1.29.") {
		want = report.Step{New: 2, Old: 1, OldAvailable: 1}
	} else if !strings.HasPrefix(cluster.Version(), "1.34.") {
		return // not observed
	}
	r.restsAt("with one new pod ready", want)
}
