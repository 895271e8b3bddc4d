package fit_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"rollplan/pkg/fit"
)

// quotaOf is a quota of the namespace of the test pods, with one limit.
func quotaOf(name corev1.ResourceName, limit string) *corev1.ResourceQuota {
	return &corev1.ResourceQuota{
		Namespace: "shop", Name: "budget",
		Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{name: resource.MustParse(limit)}},
	}
}

func TestQuotaScopes(t *testing.T) {
	preferring := func(namespaces ...string) func(*corev1.Pod) {
		return func(pod *corev1.Pod) {
			terms := []corev1.WeightedPodAffinityTerm{{PodAffinityTerm: corev1.PodAffinityTerm{Namespaces: namespaces}}}
			pod.Spec.Affinity = &corev1.Affinity{
				PodAntiAffinity: &corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: terms},
			}
		}
	}
	class := func(name string) func(*corev1.Pod) {
		return func(pod *corev1.Pod) { pod.Spec.PriorityClassName = name }
	}
	deadline := func(pod *corev1.Pod) { pod.Spec.ActiveDeadlineSeconds = new(int64(5)) }
	bestEffort := func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Requests = nil }
	for _, test := range []struct {
		scope corev1.ResourceQuotaScope
		// Without an operator, the scope is in spec.scopes.
		operator corev1.ScopeSelectorOperator
		values   []string
		in, out  func(*corev1.Pod)
	}{
		{"PriorityClass", "", nil, class("high"), nil},
		{"PriorityClass", "Exists", nil, class("high"), nil},
		{"PriorityClass", "DoesNotExist", nil, nil, class("high")},
		{"PriorityClass", "In", []string{"high"}, class("high"), class("low")},
		{"PriorityClass", "In", []string{"high", ""}, class("high"), nil},
		{"PriorityClass", "NotIn", []string{"high"}, nil, class("high")},
		{"Terminating", "", nil, deadline, nil},
		{"NotTerminating", "Exists", nil, nil, deadline},
		{"BestEffort", "", nil, bestEffort, nil},
		{"NotBestEffort", "", nil, nil, bestEffort},
		{"CrossNamespacePodAffinity", "", nil, preferring("other"), preferring()},
	} {
		quota := quotaOf("pods", "0")
		if test.operator == "" {
			quota.Spec.Scopes = []corev1.ResourceQuotaScope{test.scope}
		} else {
			quota.Spec.ScopeSelector = &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{
				{ScopeName: test.scope, Operator: test.operator, Values: test.values},
			}}
		}
		if simulateOne(sizedPod("new", 1, test.in), quota).QuotaFits(fit.Now) {
			t.Errorf("%s %s %v does not count a pod in its scope", test.scope, test.operator, test.values)
		}
		if !simulateOne(sizedPod("new", 1, test.out), quota).QuotaFits(fit.Now) {
			t.Errorf("%s %s %v counts a pod outside its scope", test.scope, test.operator, test.values)
		}
	}
}

func TestWhatAQuotaCounts(t *testing.T) {
	one := resource.MustParse("1")
	list := corev1.ResourceList{"cpu": one, "example.com/gpu": one, "hugepages-2Mi": one}
	pod := sizedPod("new", 1, nil)
	pod.Spec.Containers[0].Resources = corev1.ResourceRequirements{Requests: list, Limits: list}
	for name, counted := range map[corev1.ResourceName]bool{
		"count/pods": true, "cpu": true, "requests.cpu": true, "limits.cpu": true, "hugepages-2Mi": true,
		"requests.example.com/gpu": true, "limits.example.com/gpu": false, "example.com/gpu": false, "services": false,
	} {
		if fits := simulateOne(pod, quotaOf(name, "0")).QuotaFits(fit.Now); fits == counted {
			t.Errorf("under a limit of 0 on %s, fits is %v", name, fits)
		}
	}
}

func TestUnspecified(t *testing.T) {
	pod, quota := sizedPod("new", 1, nil), quotaOf("limits.cpu", "4")
	pod.Spec.Containers[0].Name = "app"
	pod.Spec.Resources = &corev1.ResourceRequirements{}
	if got := fit.Unspecified(pod, quota); got != "failed quota: budget: must specify limits.cpu for: app" {
		t.Errorf("got %q", got)
	}
	pod.Spec.Resources.Limits = cpus(1)
	if got := fit.Unspecified(pod, quota); got != "" {
		t.Errorf("with a limit on the pod, got %q", got)
	}
}
