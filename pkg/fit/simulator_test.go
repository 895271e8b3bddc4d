package fit_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/pkg/fit"
	"rollplan/pkg/podspec"
	"rollplan/pkg/report"
)

func TestWhatOtherPodsTakeFromANode(t *testing.T) {
	type change = func(*corev1.Pod)
	elsewhere := func(pod *corev1.Pod) { pod.Namespace = "other" }
	otherApp := func(pod *corev1.Pod) { pod.Labels["app"] = "other" }
	large := func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Requests = cpus(2) }
	apartEverywhere := func(pod *corev1.Pod) {
		apart(pod)
		terms := pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		terms[0].NamespaceSelector = &metav1.LabelSelector{}
	}
	claiming := func(pod *corev1.Pod) { pod.Spec.Volumes = podspec.ClaimVolumes([]string{"data"}) }
	claim := &corev1.PersistentVolumeClaim{Namespace: "shop", Name: "data"}
	claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOncePod}
	port := onHostPort(corev1.ProtocolTCP)
	for name, test := range map[string]struct {
		newPod change
		other  []change
		fits   bool
	}{
		"room for both":                       {nil, nil, true},
		"requests":                            {nil, []change{large, elsewhere}, false},
		"a host port":                         {port, []change{port, elsewhere}, false},
		"a ReadWriteOncePod claim":            {claiming, []change{claiming}, false},
		"a claim of that name elsewhere":      {claiming, []change{claiming, elsewhere}, true},
		"the new pod's anti-affinity":         {apart, nil, false},
		"the same, to another app":            {apart, []change{otherApp}, true},
		"the same, to another namespace":      {apart, []change{elsewhere}, true},
		"the same, in all namespaces":         {apartEverywhere, []change{elsewhere}, false},
		"the other pod's anti-affinity":       {nil, []change{apart, otherApp}, false},
		"the other's, in its own namespace":   {nil, []change{apart, elsewhere}, true},
		"the other's, across every namespace": {nil, []change{apartEverywhere, elsewhere}, false},
	} {
		for _, terminating := range []bool{false, true} {
			other := sizedPod("other", 1, on("a"))
			for _, change := range test.other {
				change(other)
			}
			if terminating {
				other.DeletionTimestamp = new(metav1.NewTime(now))
			}
			// The second Simulator uses what the first has left in the Cluster.
			cluster := clusterOf(sizedNode("a", 2), claim, other)
			for range 2 {
				sim := cluster.Simulate(fit.Rollout{Replicas: 1, Pod: sizedPod("new", 1, test.newPod)})
				fits, later := sim.NodeFits(fit.Now), sim.NodeFits(fit.AfterTerminating)
				if fits != test.fits || later != (test.fits || terminating) {
					t.Errorf("%s, terminating %v: fits now %v, later %v", name, terminating, fits, later)
				}
			}
		}
	}
}

func TestAPodThatIsResizedInPlace(t *testing.T) {
	// The node and the quota have 4 CPUs, and the new pod wants 2.
	for name, test := range map[string]struct {
		asks, has int64
		pending   string
		fits      bool
	}{
		"refused as infeasible": {8, 1, corev1.PodReasonInfeasible, true},
		"refused, and large":    {8, 3, corev1.PodReasonInfeasible, false},
		"deferred":              {3, 1, corev1.PodReasonDeferred, false},
		"still shrinking":       {1, 3, "", false},
		"shrunk":                {1, 1, "", true},
	} {
		other := sizedPod("other", test.asks, on("a"))
		other.Status.ContainerStatuses = []corev1.ContainerStatus{
			{AllocatedResources: cpus(test.has), Resources: &corev1.ResourceRequirements{Requests: cpus(test.has)}},
		}
		if test.pending != "" {
			other.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodResizePending, Reason: test.pending}}
		}
		sim := simulateOne(sizedPod("new", 2, nil), sizedNode("a", 4), quotaOf("cpu", "4"), other)
		if node, quota := sim.NodeFits(fit.Now), sim.QuotaFits(fit.Now); node != test.fits || quota != test.fits {
			t.Errorf("%s: fits a node: %v, the quota: %v, want %v", name, node, quota, test.fits)
		}
	}
}

func TestPreempts(t *testing.T) {
	for _, test := range []struct {
		priority int32
		size     int64
		policy   corev1.PreemptionPolicy
		want     bool
	}{{1, 2, "", true}, {0, 2, "", false}, {1, 3, "", false}, {1, 2, corev1.PreemptNever, false}} {
		pod := sizedPod("new", test.size, nil)
		pod.Spec.Priority, pod.Spec.PreemptionPolicy = &test.priority, &test.policy
		if got := simulateOne(pod, sizedNode("a", 2), sizedPod("other", 1, on("a"))).Preempts; got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestAPendingDaemonSetPodStandsForThoseOfOtherNodes(t *testing.T) {
	pending := sizedPod("new", 2, func(pod *corev1.Pod) {
		pin := corev1.NodeSelectorRequirement{Key: "metadata.name", Operator: "In", Values: []string{"a"}}
		required := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{
			{MatchFields: []corev1.NodeSelectorRequirement{pin}},
		}}
		pod.Spec.Affinity = &corev1.Affinity{
			NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required},
		}
	})
	old := []*corev1.Pod{sizedPod("old-a", 1, on("a")), sizedPod("old-b", 1, on("b"))}
	perNode := []fit.Placement{{Node: "a"}, {Node: "b"}}
	for _, test := range []struct {
		name       string
		placements []fit.Placement
		sizeOfB    int64
		want       report.Outcome
	}{
		{"a DaemonSet", perNode, 2, report.Finishes},
		{"a DaemonSet with a node that is too small", perNode, 1, report.Blocked},
		{"a Deployment whose template names the node", nil, 2, report.Blocked},
	} {
		cluster := clusterOf(sizedNode("a", 2), sizedNode("b", test.sizeOfB), old[0], old[1])
		sim := cluster.Simulate(fit.Rollout{Replicas: 2, Pod: pending, Old: old, Placements: test.placements})
		if got := sim.WithoutOld(); got.Outcome != test.want {
			t.Errorf("%s: got %s (%v), want %s", test.name, got.Outcome, got.Shortage, test.want)
		}
	}
}
