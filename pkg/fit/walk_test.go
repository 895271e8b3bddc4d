package fit_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"rollplan/pkg/fit"
	"rollplan/pkg/plan"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
)

// site is a cluster for a walk. Sizes are in CPUs.
type site struct {
	nodes []int64
	// old gives the node of each old pod.
	old              []int
	oldSize, newSize int64
	oldRule, newRule func(*corev1.Pod)
	quota            int64
	replicas         int32
}

func cpus(n int64) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(n, resource.DecimalSI)}
}

var ofApp = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "app"}}

func sizedPod(name string, size int64, rule func(*corev1.Pod)) *corev1.Pod {
	pod := &corev1.Pod{
		Namespace: "shop", Name: name, Labels: maps.Clone(ofApp.MatchLabels),
		Spec:   corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: cpus(size)}}}},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
	if rule != nil {
		rule(pod)
	}
	return pod
}

func apart(pod *corev1.Pod) {
	pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: ofApp, TopologyKey: corev1.LabelHostname}},
	}}
}

func spreadEvenly(pod *corev1.Pod) {
	pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: ofApp,
	}}
}

func onHostPort(protocol corev1.Protocol) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 53, Protocol: protocol}}
	}
}

func (s site) simulator() *fit.Simulator {
	var objects []snapshot.Object
	for i, size := range s.nodes {
		objects = append(objects, sizedNode(fmt.Sprint("node-", i), size))
	}
	rollout := fit.Rollout{Replicas: s.replicas, Pod: sizedPod("new", s.newSize, s.newRule)}
	for i, node := range s.old {
		pod := sizedPod(fmt.Sprint("old-", i), s.oldSize, s.oldRule)
		pod.Spec.NodeName = fmt.Sprint("node-", node)
		objects = append(objects, pod)
		rollout.Old = append(rollout.Old, pod)
	}
	if s.quota > 0 {
		objects = append(objects, &corev1.ResourceQuota{
			Namespace: "shop", Name: "budget",
			Spec:   corev1.ResourceQuotaSpec{Hard: cpus(s.quota)},
			Status: corev1.ResourceQuotaStatus{Used: cpus(s.oldSize * int64(len(s.old)))},
		})
	}
	return clusterOf(objects...).Simulate(rollout)
}

func TestWalk(t *testing.T) {
	tcp, udp := onHostPort(corev1.ProtocolTCP), onHostPort(corev1.ProtocolUDP)
	two, three := []int64{9, 9}, []int64{9, 9, 9}
	for _, c := range []struct {
		name               string
		site               site
		surge, unavailable int32
		want               report.Outcome
		cause              string
	}{
		{"full nodes", site{nodes: []int64{1, 1}, old: []int{0, 1}, oldSize: 1, newSize: 1}, 1, 0, report.Blocked, "insufficient cpu (2 nodes)"},
		{"full nodes, one may go", site{nodes: []int64{1, 1}, old: []int{0, 1}, oldSize: 1, newSize: 1}, 0, 1, report.Finishes, ""},
		{"free room in fragments", site{nodes: []int64{3, 3}, old: []int{0, 1}, oldSize: 2, newSize: 2}, 1, 0, report.Blocked, "insufficient cpu"},
		{"which old pod goes decides", site{nodes: []int64{4, 2, 1}, old: []int{0, 0, 2}, oldSize: 1, newSize: 2}, 1, 0, report.OutcomeUnknown, "insufficient cpu"},
		{"anti-affinity", site{nodes: two, old: []int{0, 1}, oldRule: apart, newRule: apart}, 1, 0, report.Blocked, "anti-affinity"},
		{"anti-affinity of the old pods alone", site{nodes: two, old: []int{0, 1}, oldRule: apart}, 1, 0, report.Blocked, "anti-affinity"},
		{"anti-affinity, spare node", site{nodes: three, old: []int{0, 1}, oldRule: apart, newRule: apart}, 1, 0, report.Finishes, ""},
		{"host port", site{nodes: two, old: []int{0, 1}, oldRule: tcp, newRule: tcp}, 1, 0, report.Blocked, "host port"},
		{"host port of another protocol", site{nodes: two, old: []int{0, 1}, oldRule: tcp, newRule: udp}, 1, 0, report.Finishes, ""},
		{"spread", site{nodes: []int64{1, 9}, old: []int{0, 1, 1}, oldSize: 1, newSize: 1, newRule: spreadEvenly}, 1, 0, report.Blocked, "topology spread"},
		{"quota at the last step", site{nodes: two, old: []int{0, 1}, oldSize: 1, newSize: 2, quota: 4}, 1, 0, report.Blocked, "requested 2, used 3, limit 4"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.site.replicas == 0 {
				c.site.replicas = int32(len(c.site.old))
			}
			got := c.site.simulator().Walk(plan.Limits{Surge: c.surge, Unavailable: c.unavailable})
			if got.Outcome != c.want || c.cause != "" && !strings.Contains(got.Shortage.String(), c.cause) {
				t.Errorf("got %s (%v), want %s (%s)", got.Outcome, got.Shortage, c.want, c.cause)
			}
		})
	}
}

func drawLimits(t *rapid.T) plan.Limits {
	limits := plan.Limits{Surge: rapid.Int32Range(0, 4).Draw(t, "surge"), Unavailable: rapid.Int32Range(0, 3).Draw(t, "unavailable")}
	if limits.Surge == 0 {
		limits.Unavailable = max(limits.Unavailable, 1)
	}
	return limits
}

// Under a quota alone no order matters: new pod k needs room beside the old pods that must stay for the k-1 before it.
func TestWalkUnderAQuotaHasAClosedForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64Range(1, 8).Draw(t, "replicas")
		s := site{nodes: []int64{1000}, old: make([]int, n), replicas: int32(n)}
		s.oldSize, s.newSize = rapid.Int64Range(1, 4).Draw(t, "old"), rapid.Int64Range(1, 4).Draw(t, "new")
		s.quota = n*s.oldSize + rapid.Int64Range(0, 12).Draw(t, "headroom")
		limits := drawLimits(t)

		want := report.Finishes
		for k := int64(1); k <= n; k++ {
			if k*s.newSize+max(0, n-int64(limits.Unavailable)-(k-1))*s.oldSize > s.quota {
				want = report.Blocked
			}
		}
		if got := s.simulator().Walk(limits); got.Outcome != want {
			t.Fatalf("got %s (%v), want %s", got.Outcome, got.Shortage, want)
		}
	})
}

func drawSite(t *rapid.T) site {
	s := site{nodes: rapid.SliceOfN(rapid.Int64Range(1, 6), 1, 4).Draw(t, "nodes")}
	s.oldSize, s.newSize = rapid.Int64Range(1, 2).Draw(t, "old"), rapid.Int64Range(1, 3).Draw(t, "new")
	for node, size := range s.nodes {
		for range rapid.Int64Range(0, min(2, size/s.oldSize)).Draw(t, "pods") {
			s.old = append(s.old, node)
		}
	}
	s.replicas = int32(max(1, len(s.old)))
	return s
}

// A sure outcome must hold whichever old pod goes and whichever node a new pod gets.
func TestWalkAgreesWithEveryOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, limits := drawSite(t), drawLimits(t)
		type state struct{ old, new [4]int64 }
		seen, ends := map[state]bool{}, map[report.Outcome]bool{}
		var visit func(at state, old, placed int32)
		visit = func(at state, old, placed int32) {
			if seen[at] {
				return
			}
			seen[at] = true
			moved := false
			for node, size := range s.nodes {
				if at.old[node] > 0 && old+placed > s.replicas-limits.Unavailable {
					next := at
					next.old[node]--
					visit(next, old-1, placed)
					moved = true
				}
				if placed < s.replicas && old+placed < s.replicas+limits.Surge && at.old[node]*s.oldSize+(at.new[node]+1)*s.newSize <= size {
					next := at
					next.new[node]++
					visit(next, old, placed+1)
					moved = true
				}
			}
			if !moved {
				ends[map[bool]report.Outcome{true: report.Finishes, false: report.Blocked}[placed == s.replicas]] = true
			}
		}
		var first state
		for _, node := range s.old {
			first.old[node]++
		}
		visit(first, int32(len(s.old)), 0)

		got := s.simulator().Walk(limits).Outcome
		if len(ends) == 2 && got != report.OutcomeUnknown || len(ends) == 1 && !ends[got] {
			t.Fatalf("got %s, and the orders end in %v", got, ends)
		}
	})
}

func TestRemedyFinishes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sim := drawSite(t).simulator()
		if sim.WithoutOld().Outcome != report.Finishes {
			return
		}
		unavailable := sim.Remedy()
		if got := sim.Walk(plan.Limits{Unavailable: unavailable}); got.Outcome != report.Finishes {
			t.Fatalf("with %d unavailable: %s (%v)", unavailable, got.Outcome, got.Shortage)
		}
	})
}
