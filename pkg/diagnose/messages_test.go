package diagnose

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/pkg/workload"
)

func TestBrieflyReady(t *testing.T) {
	at := func(seconds int) metav1.Time { return metav1.NewTime(began.Add(time.Duration(seconds) * time.Second)) }
	for name, test := range map[string]struct {
		lost, lastRun metav1.Time
		want          bool
	}{
		"never Ready":              {at(0), at(30), false},
		"in its first run only":    {at(4), at(30), true},
		"in every run":             {at(302), at(300), true},
		"for an hour, and no more": {at(3600), at(3630), false},
	} {
		pod := &workload.Pod{Pod: &corev1.Pod{CreationTimestamp: at(0), Status: corev1.PodStatus{
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: test.lost}},
		}}}
		if got := wasReady(pod, &corev1.ContainerStateTerminated{StartedAt: test.lastRun}); got != test.want {
			t.Errorf("%s: %t", name, got)
		}
	}
}

func TestANameInARefusalIsOnlyAName(t *testing.T) {
	got := serverRefusal(liveAt(0, &Memory{}).Input, `pods "a" is forbidden: violates PodSecurity "baseline:latest": privileged (container "session-timeout")`)
	if got.wait != atOnce || got.excuse != "" {
		t.Errorf("%+v", got)
	}
}

func TestSchedulerMessages(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("1500m"), "example.com/gpu": resource.MustParse("1")}},
	}}}}
	for _, test := range []struct{ message, held, others string }{
		{
			"0/9 nodes are available: 1 node(s) were unschedulable, 8 Insufficient cpu. no new claims to deallocate, preemption: 0/9 nodes are available: 9 No preemption victims found for incoming pod.",
			"8 Insufficient cpu (the pod requests 1500m)", "1 node(s) were unschedulable",
		},
		{"0/2 nodes are available: 2 Insufficient example.com/gpu. preemption: not eligible due to preemptionPolicy=Never.", "2 Insufficient example.com/gpu (the pod requests 1)", ""},
		{"0/3 nodes are available: 3 node(s) didn't match pod anti-affinity rules.", "3 node(s) didn't match pod anti-affinity rules", ""},
		{`0/3 nodes are available: persistentvolumeclaim "data" not found. not found`, "", `persistentvolumeclaim "data" not found`},
		{"no nodes available to schedule pods", "", "no nodes available to schedule pods"},
	} {
		held, others := splitCauses(schedulerCauses(test.message), pod)
		if strings.Join(held, ", ") != test.held || strings.Join(others, ", ") != test.others {
			t.Errorf("%s: held %q, others %q", test.message, held, others)
		}
	}
}
