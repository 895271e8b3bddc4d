package preview_test

import (
	"fmt"
	"math/rand/v2"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"rollplan/test/cluster"
)

// trial is a small cluster, a workload on it and a change to that workload, all drawn from a seed.
type trial struct {
	Nodes         []trialNode
	Before, After shape
	// Quota is the resource that is limited, if any, and Headroom how many halves of an old pod it has to spare.
	Quota    corev1.ResourceName
	Headroom int64
}

type trialNode struct {
	Zone    int
	CPU     int64 // in millicores, as everywhere here; memory is a mebibyte for each
	Tainted bool
	// Tenant is the CPU that a pod of another namespace takes. It may hold the host port, or repel the workload.
	Tenant                   int64
	TenantPort, TenantRepels bool
}

// shape is a workload's spec.
type shape struct {
	Kind, Image        string
	Replicas           int32
	CPU, Memory        int64
	Surge, Unavailable string // both are empty for Recreate
	Parallel           bool
	Apart, Spread      string // topology keys
	SpreadByRevision   bool
	HostPort           bool
	Tolerates          bool
	NotInZoneZero      bool
}

const dedicated = "dedicated"

type dice struct{ *rand.Rand }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func newTrial(seed uint64) trial {
	d := dice{rand.New(rand.NewPCG(seed, 4))}
	var t trial
	zones := 2 + d.IntN(2)
	for i := range 2 + d.IntN(4) {
		node := trialNode{Zone: i % zones, CPU: pick[int64](d, 1000, 1000, 1500, 2000, 3000), Tainted: i > 1 && d.chance(20)}
		if d.chance(30) {
			node.Tenant, node.TenantPort, node.TenantRepels = pick[int64](d, 250, 500), i > 0 && d.chance(25), i > 0 && d.chance(15)
		}
		t.Nodes = append(t.Nodes, node)
	}

	b := shape{Kind: pick(d, deployment, deployment, deployment, deployment, statefulSet, daemonSet), Image: v1, Parallel: d.chance(50)}
	b.CPU, b.Memory, b.Tolerates = pick[int64](d, 250, 500, 500), pick[int64](d, 250, 250, 500), d.chance(30)
	if d.chance(55) {
		b.toggleRule(d)
	}
	b.drawStrategy(d)
	b.Replicas = max(1, min(8, t.seats(b)-pick[int32](d, 0, 0, 1, 1, 2, 3)))
	t.Before, t.After = b, b.changed(d)
	if d.chance(45) {
		t.Quota = pick(d, corev1.ResourcePods, corev1.ResourceRequestsCPU, corev1.ResourceRequestsCPU, corev1.ResourceRequestsMemory)
		t.Headroom = pick[int64](d, 0, 0, 1, 2, 2, 3, 4, 6, 10)
	}
	return t
}

// seats is roughly how many pods have room, so that most clusters start healthy and nearly full.
func (t trial) seats(s shape) int32 {
	perZone := map[int]int32{}
	for _, node := range t.Nodes {
		seats := int32((node.CPU - node.Tenant) / max(s.CPU, s.Memory))
		switch {
		case node.Tainted && !s.Tolerates, node.TenantRepels, node.TenantPort && s.HostPort, node.Zone == 0 && s.NotInZoneZero:
			seats = 0
		case s.HostPort, s.Apart != "":
			seats = min(seats, 1)
		case s.Spread != "":
			seats = min(seats, 2)
		}
		perZone[node.Zone] += seats
	}
	var total int32
	for _, seats := range perZone {
		if s.Apart == corev1.LabelTopologyZone {
			seats = min(seats, 1)
		}
		total += seats
	}
	return total
}

func (s shape) changed(d dice) shape {
	if d.chance(92) {
		s.Image = v2
	}
	if d.chance(35) {
		s.CPU = pick[int64](d, 100, 250, 500, 750, 1000)
	}
	if d.chance(15) {
		s.Memory = pick[int64](d, 100, 250, 500, 750)
	}
	if d.chance(30) || s.Image == v1 {
		s.Replicas = max(1, s.Replicas+pick[int32](d, -2, -1, 1, 1, 2))
	}
	if d.chance(30) {
		s.drawStrategy(d)
	}
	if d.chance(30) {
		s.toggleRule(d)
	}
	if d.chance(15) {
		s.Tolerates = !s.Tolerates
	}
	return s
}

// toggleRule adds a scheduling rule, or drops it if it is there.
func (s *shape) toggleRule(d dice) {
	toggle := func(key *string, keys ...string) {
		if *key == "" {
			*key = pick(d, keys...)
		} else {
			*key = ""
		}
	}
	switch rule := d.IntN(10); {
	case rule < 3:
		s.HostPort = !s.HostPort
	case rule < 4:
		s.NotInZoneZero = !s.NotInZoneZero
	case rule < 7 && s.Kind == daemonSet:
		toggle(&s.Apart, corev1.LabelHostname)
	case rule < 7:
		toggle(&s.Apart, corev1.LabelHostname, corev1.LabelHostname, corev1.LabelTopologyZone)
	case s.Kind != daemonSet:
		toggle(&s.Spread, corev1.LabelHostname, corev1.LabelTopologyZone)
		s.SpreadByRevision = s.Kind == deployment && d.chance(30)
	}
}

func (s *shape) drawStrategy(d dice) {
	choices := [][2]string{{"25%", "25%"}, {"25%", "25%"}, {"1", "0"}, {"1", "0"}, {"2", "0"}, {"100%", "0"}, {"0", "1"}, {"1", "1"}, {"50%", "50%"}, {}}
	if s.Kind == daemonSet {
		choices = [][2]string{{"0", "1"}, {"0", "50%"}, {"1", "0"}, {"50%", "0"}}
	}
	choice := pick(d, choices...)
	s.Surge, s.Unavailable = choice[0], choice[1]
}

func (s shape) object(f *fixture) runtime.Object {
	switch object := f.app(s.Kind, s.Image, s.edit).(type) {
	case *appsv1.StatefulSet:
		object.Spec.Replicas = &s.Replicas
		if s.Parallel {
			object.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
		}
		return object
	case *appsv1.DaemonSet:
		return surging(object, s.Surge, s.Unavailable)
	}
	if s.Surge == "" {
		return recreating(f.deployment(s.Replicas, s.Image, s.edit))
	}
	return rolling(f.deployment(s.Replicas, s.Image, s.edit), s.Surge, s.Unavailable)
}

func surging(set *appsv1.DaemonSet, surge, unavailable string) *appsv1.DaemonSet {
	set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxSurge: new(intstr.Parse(surge)), MaxUnavailable: new(intstr.Parse(unavailable))}
	return set
}

func (s shape) edit(t *corev1.PodTemplateSpec) {
	t.Spec.Containers[0].Resources.Requests = sized(s.CPU, s.Memory)
	if s.HostPort {
		hostPort(t)
	}
	if s.Tolerates {
		t.Spec.Tolerations = []corev1.Toleration{{Key: dedicated, Operator: corev1.TolerationOpExists}}
	}
	if s.Apart != "" {
		onePerNode(t)
		t.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].TopologyKey = s.Apart
	}
	if s.NotInZoneZero {
		if t.Spec.Affinity == nil {
			t.Spec.Affinity = &corev1.Affinity{}
		}
		t.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: nodesWhere(corev1.LabelTopologyZone, corev1.NodeSelectorOpNotIn, "zone-0")}
	}
	if s.Spread != "" {
		spreadOver(s.Spread)(t)
		if s.SpreadByRevision {
			t.Spec.TopologySpreadConstraints[0].MatchLabelKeys = []string{appsv1.DefaultDeploymentUniqueLabelKey}
		}
	}
}

func spreadOver(key string) edit {
	return func(t *corev1.PodTemplateSpec) {
		t.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: &metav1.LabelSelector{MatchLabels: t.Labels},
		}}
	}
}

func nodesWhere(key string, operator corev1.NodeSelectorOperator, values ...string) *corev1.NodeSelector {
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: operator, Values: values}},
	}}}
}

func sized(cpu, memory int64) corev1.ResourceList {
	return resources("cpu", fmt.Sprint(cpu, "m"), "memory", fmt.Sprint(memory, "Mi"))
}

// build makes the trial's cluster, up to the moment before the change.
func (t trial) build(f *fixture) {
	for _, node := range t.Nodes {
		options := []cluster.NodeOption{
			cluster.WithAllocatable(fmt.Sprint(node.CPU, "m"), fmt.Sprint(node.CPU, "Mi")),
			cluster.WithLabels(map[string]string{corev1.LabelTopologyZone: fmt.Sprint("zone-", node.Zone)}),
		}
		if node.Tainted {
			options = append(options, cluster.WithTaints(corev1.Taint{Key: dedicated, Effect: corev1.TaintEffectNoSchedule}))
		}
		name := f.AddNodes(1, options...)[0]
		if node.Tenant > 0 {
			f.tenant(name, func(pod *corev1.PodTemplateSpec) {
				pod.Spec.Containers[0].Resources.Requests = sized(node.Tenant, node.Tenant)
				if node.TenantPort {
					hostPort(pod)
				}
				if node.TenantRepels {
					pod.Spec.Affinity = cluster.OnePerNode("app")
					pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].Namespaces = []string{f.Namespace}
				}
			})
		}
	}
	// A workload that starts out stuck is a fair case too.
	f.finishes(t.Before.object(f))
	if t.Quota != "" {
		pods := f.AllPods()
		one := usage([]corev1.Pod{{Spec: f.specOf(t.Before)}})[t.Quota]
		used := usage(pods)[t.Quota]
		limit := used.MilliValue() + one.MilliValue()*t.Headroom/2
		if t.Quota == corev1.ResourcePods {
			limit -= limit % 1000
		}
		f.quota(string(t.Quota), fmt.Sprint(limit, "m"))
	}
}

func (f *fixture) specOf(s shape) corev1.PodSpec {
	return f.deployment(1, s.Image, s.edit).Spec.Template.Spec
}

// tenant puts a pod of another namespace on a node.
func (f *fixture) tenant(node string, edits ...edit) {
	f.t.Helper()
	template := f.PodTemplate("tenant", "other/tenant:1")
	editTemplate(&template, edits)
	template.Spec.NodeName = node
	pods := f.Client.CoreV1().Pods(metav1.NamespaceDefault)
	pod, err := pods.Create(f.Ctx, &corev1.Pod{GenerateName: "tenant-", Spec: template.Spec}, metav1.CreateOptions{})
	f.Must(err)
	f.t.Cleanup(func() { _ = pods.Delete(f.Ctx, pod.Name, *metav1.NewDeleteOptions(0)) })
}
