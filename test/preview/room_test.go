package preview_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

func TestDeadlock(t *testing.T) {
	t.Parallel()
	for cause, rule := range map[string]edit{"anti-affinity": onePerNode, "host port": hostPort, "cpu": requesting("cpu", "10")} {
		t.Run(cause, func(t *testing.T) {
			f := start(t, 3)
			f.rollOut(f.deployment(3, v1, rule))
			f.preview(f.deployment(3, v2, rule)).is(report.ChangeRollout, report.Blocked).finds(report.Deadlock, report.Error, cause, "maxUnavailable")
			mended := rolling(f.deployment(3, v2, rule), "0", "1")
			f.preview(mended).is(report.ChangeRollout, report.Finishes).quiet()

			f.sticks(f.deployment(3, v2, rule))
			f.rollOut(mended)
		})
	}
}

func TestSpareNodeEndsTheDeadlock(t *testing.T) {
	f := start(t, 4)
	f.rollOut(f.deployment(3, v1, onePerNode))
	f.preview(f.deployment(3, v2, onePerNode)).is(report.ChangeRollout, report.Finishes).quiet()
	// The old pods repel a new one that has no rule of its own.
	f.Kubectl("cordon", f.nodes[0], f.nodes[1], f.nodes[2], f.nodes[3])
	for _, pod := range f.Pods() {
		f.Kubectl("uncordon", pod.Spec.NodeName)
	}
	f.preview(f.deployment(3, v2)).is(report.ChangeRollout, report.Blocked).finds(report.Deadlock, report.Error)
	f.sticks(f.deployment(3, v2))
}

func TestSpreadThatCountsOldPods(t *testing.T) {
	f := start(t, 1, cluster.WithAllocatable("1", "8Gi"))
	f.AddNodes(1)
	rules := []edit{spreadOver(corev1.LabelHostname), requesting("cpu", "1")}
	f.rollOut(f.deployment(3, v1, rules...))
	f.preview(f.deployment(3, v2, rules...)).is(report.ChangeRollout, report.Blocked).finds(report.Deadlock, report.Error, "spread")
	f.sticks(f.deployment(3, v2, rules...))
}

func TestDaemonSetSurgeOnAHostPort(t *testing.T) {
	f := start(t, 3)
	f.rollOut(f.app(daemonSet, v1, hostPort))
	f.preview(f.app(daemonSet, v2, hostPort)).is(report.ChangeRollout, report.Finishes).quiet()
	surged := surging(f.app(daemonSet, v2, hostPort).(*appsv1.DaemonSet), "1", "0")
	f.preview(surged).is(report.ChangeRollout, report.Blocked).finds(report.Deadlock, report.Error, "host port")
	f.sticks(surged)
}

func TestNoNodeFits(t *testing.T) {
	eachKind(t, func(f *fixture, kind string) {
		f.rollOut(f.app(kind, v1))
		huge := f.app(kind, v2, requesting("memory", "65Gi"))
		f.preview(huge).is(report.ChangeRollout, report.Blocked).finds(report.Unschedulable, report.Error, "memory")
		f.sticks(huge)
	})
}

func TestTaintsAndNodeAffinity(t *testing.T) {
	f := start(t, 1)
	f.AddNodes(1, cluster.WithLabels(map[string]string{"disk": "ssd"}), cluster.WithTaints(corev1.Taint{Key: dedicated, Effect: corev1.TaintEffectNoSchedule}))
	f.rollOut(f.deployment(2, v1))
	onDisk := func(disk string) edit {
		return func(t *corev1.PodTemplateSpec) {
			t.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: nodesWhere("disk", corev1.NodeSelectorOpIn, disk)}}
		}
	}
	tolerant := func(t *corev1.PodTemplateSpec) {
		t.Spec.Tolerations = []corev1.Toleration{{Key: dedicated, Operator: corev1.TolerationOpExists}}
	}
	f.preview(f.deployment(2, v1, onDisk("tape"))).is(report.ChangeRollout, report.Blocked).finds(report.Unschedulable, report.Error, "affinity")
	f.preview(f.deployment(2, v1, onDisk("ssd"))).is(report.ChangeRollout, report.Blocked).finds(report.Unschedulable, report.Error, "taint", "tolerations")
	f.preview(f.deployment(2, v1, onDisk("ssd"), tolerant)).is(report.ChangeRollout, report.Finishes).quiet()
}

func TestQuota(t *testing.T) {
	t.Parallel()
	small, large := requesting("cpu", "250m"), requesting("cpu", "500m")
	begin := func(t *testing.T, limit string) *fixture {
		f := start(t, 2)
		f.rollOut(f.deployment(4, v1, small))
		f.quota("requests.cpu", limit)
		return f
	}
	t.Run("too small for the new pods, from a later step", func(t *testing.T) {
		f := begin(t, "1750m")
		next := rolling(f.deployment(4, v2, large), "1", "0")
		f.preview(next).is(report.ChangeRollout, report.Blocked).finds(report.Quota, report.Error, "budget", "requests.cpu", "1750m")
		f.sticks(next)
	})
	t.Run("too small for the last step alone", func(t *testing.T) {
		f := begin(t, "2")
		next := rolling(f.deployment(4, v2, large), "1", "0")
		f.preview(next).is(report.ChangeRollout, report.Blocked).finds(report.Deadlock, report.Error, "budget")
		f.sticks(next)
		if started := len(f.PodsWithImage(v2)); started != 3 {
			t.Errorf("want it to stick with 3 new pods, got %d", started)
		}
	})
	t.Run("only slows", func(t *testing.T) {
		f := begin(t, "1250m")
		next := rolling(f.deployment(4, v2, small), "100%", "0")
		f.preview(next).is(report.ChangeRollout, report.Finishes).finds(report.Quota, report.Warning, "budget")
		f.rollOut(next)
	})
	t.Run("just enough", func(t *testing.T) {
		f := begin(t, "1250m")
		f.preview(rolling(f.deployment(4, v2, small), "1", "0")).is(report.ChangeRollout, report.Finishes).quiet()
	})
	t.Run("raised by the same input", func(t *testing.T) {
		f := begin(t, "1")
		next, raised := rolling(f.deployment(4, v2, small), "1", "0"), quotaOf("requests.cpu", "2")
		f.preview(next).is(report.ChangeRollout, report.Blocked)
		f.preview(raised, next).is(report.ChangeRollout, report.Finishes).quiet()
		f.rollOut(raised, next)
	})
	t.Run("demands a request", func(t *testing.T) {
		f := begin(t, "8")
		f.preview(f.deployment(4, v2)).is(report.ChangeRollout, report.Blocked).finds(report.Quota, report.Error, "must specify")
		f.sticks(f.deployment(4, v2))
	})
	t.Run("full, and no surge", func(t *testing.T) {
		f := begin(t, "1")
		next := rolling(f.deployment(4, v2, small), "0", "1")
		f.preview(next).is(report.ChangeRollout, report.Finishes).quiet()
		f.rollOut(next)
	})
}

func TestWorkloadsShareAQuota(t *testing.T) {
	f := start(t, 2)
	f.rollOut(f.Deployment("api", 2, v1), f.Deployment("web", 2, v1))
	f.quota("pods", "6")
	outcomes := func(api, web *appsv1.Deployment) (blocked, finishing int) {
		for _, got := range answersOf(t, f.runPreview(f.Manifest(api, web), "-o", "json")) {
			switch got.Preview.Outcome {
			case report.Blocked:
				blocked++
			case report.Finishes:
				finishing++
			}
		}
		return blocked, finishing
	}
	// Each may borrow the spare pods, and gives them back.
	if _, finishing := outcomes(rolling(f.Deployment("api", 2, v2), "2", "0"), rolling(f.Deployment("web", 2, v2), "2", "0")); finishing != 2 {
		t.Errorf("want both rollouts to finish, got %d", finishing)
	}
	api, web := f.Deployment("api", 4, v1), f.Deployment("web", 4, v1)
	f.preview(web).is(report.ChangeScale, report.Finishes)
	if blocked, _ := outcomes(api, web); blocked == 0 {
		t.Error("want 8 pods not to fit in a quota of 6")
	}
	// What a later workload of the input gives up is there for an earlier one.
	api, web = f.Deployment("api", 5, v1), f.Deployment("web", 1, v1)
	if _, finishing := outcomes(api, web); finishing != 2 {
		t.Errorf("want 6 pods to fit in a quota of 6, got %d workloads that finish", finishing)
	}
	f.rollOut(api, web)
}

func TestWhatIsNotModelledIsUnknown(t *testing.T) {
	f := start(t, 3)
	f.rollOut(f.deployment(3, v1))
	for word, rule := range map[string]edit{
		"affinity": func(t *corev1.PodTemplateSpec) {
			t.Spec.Affinity = &corev1.Affinity{PodAffinity: (*corev1.PodAffinity)(cluster.OnePerNode("cache").PodAntiAffinity)}
		},
		"volcano": func(t *corev1.PodTemplateSpec) { t.Spec.SchedulerName = "volcano" },
		"gate":    func(t *corev1.PodTemplateSpec) { t.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "queue"}} },
	} {
		f.preview(f.deployment(3, v2, rule)).is(report.ChangeRollout, report.OutcomeUnknown).doesNotKnow(word)
	}
}

func TestPreemptionIsNotABlocker(t *testing.T) {
	f := start(t, 1, cluster.WithAllocatable("1", "8Gi"))
	filler := f.Deployment("filler", 1, v1)
	requesting("cpu", "1")(&filler.Spec.Template)
	f.Create(&schedulingv1.PriorityClass{ObjectMeta: named(f.Namespace), Value: 1000})
	f.rollOut(filler)
	urgent := f.deployment(1, v2, requesting("cpu", "1"), func(t *corev1.PodTemplateSpec) { t.Spec.PriorityClassName = f.Namespace })
	f.preview(urgent).is(report.ChangeCreate, report.OutcomeUnknown)
	f.Apply(f.Manifest(urgent))
	f.WaitFor("the urgent pod", func() bool {
		pods := f.PodsWithImage(v2)
		return len(pods) == 1 && cluster.IsReady(&pods[0])
	})
}

// It runs alone, as an autoscaler's labels speak for the whole cluster.
func TestNodeAutoscaler(t *testing.T) {
	f := startAlone(t, 3, cluster.WithLabels(map[string]string{"karpenter.sh/nodepool": "default"}))
	f.rollOut(f.deployment(3, v1, onePerNode))
	got := f.preview(f.deployment(3, v2, onePerNode)).is(report.ChangeRollout, report.OutcomeUnknown).finds(report.Deadlock, report.Warning)
	if !strings.Contains(got.run.Stdout, "karpenter") {
		got.failf("want the sign of an autoscaler named")
	}
	// No new node helps against a quota.
	f.quota("pods", "3")
	f.preview(f.deployment(3, v2, onePerNode)).is(report.ChangeRollout, report.Blocked)
}

func TestQuotaThatIsNewInTheInput(t *testing.T) {
	f := start(t, 2)
	f.rollOut(f.deployment(3, v1))
	f.preview(quotaOf("pods", "4"), f.deployment(3, v2)).is(report.ChangeRollout, report.Finishes).quiet()
	f.preview(quotaOf("pods", "3"), f.deployment(3, v2)).is(report.ChangeRollout, report.Blocked).finds(report.Deadlock, report.Error, "used 3")
}

func TestScaleUpGrowsTheOldPodsFirst(t *testing.T) {
	f := start(t, 2)
	f.rollOut(f.deployment(2, v1, requesting("cpu", "1")))
	f.quota("requests.cpu", "3")
	// The third old pod races the first new one for the last CPU.
	next := rolling(f.deployment(3, v2, requesting("cpu", "100m")), "1", "0")
	f.preview(next).is(report.ChangeRollout, report.OutcomeUnknown).finds(report.Deadlock, report.Warning, "budget")
}

func TestStatefulSetTradesReplicasForSize(t *testing.T) {
	f := start(t, 2)
	f.rollOut(f.app(statefulSet, v1, requesting("cpu", "1")))
	f.quota("requests.cpu", "3")
	next := f.app(statefulSet, v2, requesting("cpu", "1500m")).(*appsv1.StatefulSet)
	next.Spec.Replicas = new(int32(2))
	f.preview(next).is(report.ChangeRollout, report.Finishes).quiet()
	f.rollOut(next)
}

func TestDumpOfOneNamespace(t *testing.T) {
	f := start(t, 1, cluster.WithAllocatable("3", "8Gi"))
	neighbour := f.Deployment("neighbour", 1, v1)
	requesting("cpu", "2")(&neighbour.Spec.Template)
	f.rollOut(neighbour, f.deployment(1, v1, requesting("cpu", "1")))
	// Leaving the neighbour out stands for its being in another namespace.
	dump := func() string {
		return f.Kubectl("get", "deploy,rs,pods", "-l", "app=app", "-o", "yaml") + "\n---\n" + f.Kubectl("get", "node", f.nodes[0], "-o", "yaml")
	}
	f.ask("deploy/app").is(report.ChangeNone, report.Blocked)
	f.previewText(dump(), "--local").is(report.ChangeNone, report.OutcomeUnknown).doesNotKnow("other namespaces")

	f.sticks(f.deployment(1, v2, requesting("cpu", "1")))
	got := cluster.Decode[*report.Report](t, f.RunWithInput(dump(), "--local", "-f", "-", "-o", "json"))
	answer{Report: got, t: t}.finds(report.Deadlock, report.Warning).doesNotKnow("other namespaces")
}
