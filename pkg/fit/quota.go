package fit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/kubectl/pkg/util/qos"

	"rollplan/pkg/snapshot"
)

// QuotaLine is one limit of a ResourceQuota, as a new pod meets it.
type QuotaLine struct {
	Quota                  string
	Resource               corev1.ResourceName
	Requested, Used, Limit resource.Quantity

	scopes []corev1.ScopedResourceSelectorRequirement
}

func (l QuotaLine) String() string {
	return fmt.Sprintf("quota %s on %s: requested %s, used %s, limit %s", l.Quota, l.Resource, &l.Requested, &l.Used, &l.Limit)
}

func (l QuotaLine) exceeded() bool {
	after := l.Used.DeepCopy()
	after.Add(l.Requested)
	return after.Cmp(l.Limit) > 0
}

// charge is what a pod counts against the line.
func (l QuotaLine) charge(pod *corev1.Pod) resource.Quantity {
	if !inScopes(l.scopes, pod) {
		return resource.Quantity{}
	}
	name := string(l.Resource)
	if name == "pods" || name == "count/pods" {
		return *resource.NewQuantity(1, resource.DecimalSI)
	}
	if limit, isLimit := strings.CutPrefix(name, "limits."); isLimit {
		return resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{})[corev1.ResourceName(limit)]
	}
	return Requests(pod)[corev1.ResourceName(strings.TrimPrefix(name, "requests."))]
}

func scopesOf(quota *corev1.ResourceQuota) []corev1.ScopedResourceSelectorRequirement {
	var scopes []corev1.ScopedResourceSelectorRequirement
	for _, scope := range quota.Spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: scope})
	}
	if quota.Spec.ScopeSelector != nil {
		scopes = append(scopes, quota.Spec.ScopeSelector.MatchExpressions...)
	}
	return scopes
}

func inScopes(scopes []corev1.ScopedResourceSelectorRequirement, pod *corev1.Pod) bool {
	return !slices.ContainsFunc(scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool { return !inScope(scope, pod) })
}

// Unspecified words, as the API server does, a quota on CPU or memory that a container says nothing of. Otherwise it returns "".
func Unspecified(pod *corev1.Pod, quota *corev1.ResourceQuota) string {
	if pod.Spec.Resources != nil || !inScopes(scopesOf(quota), pod) {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(quota.Spec.Hard)) {
		counted, isLimit := strings.CutPrefix(strings.TrimPrefix(string(name), "requests."), "limits.")
		for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			given := c.Resources.Requests
			if isLimit {
				given = c.Resources.Limits
			}
			if _, has := given[corev1.ResourceName(counted)]; !has && (counted == "cpu" || counted == "memory") {
				return fmt.Sprintf("failed quota: %s: must specify %s for: %s", quota.Name, name, c.Name)
			}
		}
	}
	return ""
}

func inScope(scope corev1.ScopedResourceSelectorRequirement, pod *corev1.Pod) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return (pod.Spec.ActiveDeadlineSeconds != nil) == (scope.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		return (qos.ComputePodQOS(pod) == corev1.PodQOSBestEffort) == (scope.ScopeName == corev1.ResourceQuotaScopeBestEffort)
	case corev1.ResourceQuotaScopePriorityClass:
		class := pod.Spec.PriorityClassName
		switch scope.Operator {
		case corev1.ScopeSelectorOpIn, corev1.ScopeSelectorOpNotIn:
			return slices.Contains(scope.Values, class) == (scope.Operator == corev1.ScopeSelectorOpIn)
		default:
			return (class != "") == (scope.Operator == corev1.ScopeSelectorOpExists)
		}
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return slices.ContainsFunc(slices.Concat(antiAffinity(pod), podAffinity(pod)), func(term corev1.PodAffinityTerm) bool {
			return len(term.Namespaces) > 0 || term.NamespaceSelector != nil
		})
	}
	return false
}

// quotaLines returns the limits that a pod counts against. A refusal by the API
// server knows the pod after admission, so its request wins over ours.
func quotaLines(s *snapshot.Snapshot, pod *corev1.Pod, refused []QuotaLine) []QuotaLine {
	var lines []QuotaLine
	for _, quota := range snapshot.Quotas.In(s, pod.Namespace) {
		for _, name := range slices.Sorted(maps.Keys(quota.Spec.Hard)) {
			line := QuotaLine{Quota: quota.Name, Resource: name, Used: quota.Status.Used[name], Limit: quota.Spec.Hard[name], scopes: scopesOf(quota)}
			line.Requested = line.charge(pod)
			for _, known := range refused {
				if known.Quota == line.Quota && known.Resource == name {
					line.Requested = known.Requested
				}
			}
			if line.Requested.IsZero() {
				continue
			}
			// A limit that is new has not been counted yet.
			if _, counted := quota.Status.Used[name]; !counted {
				for _, other := range snapshot.Pods.In(s, pod.Namespace) {
					if !finished(other) && holdsQuota(other, s.Now) {
						line.Used.Add(line.charge(other))
					}
				}
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// holdsQuota is false once the quota controller has given up on a terminating pod.
func holdsQuota(pod *corev1.Pod, now time.Time) bool {
	if pod.DeletionTimestamp == nil || pod.DeletionGracePeriodSeconds == nil {
		return true
	}
	return !now.After(pod.DeletionTimestamp.Add(time.Duration(*pod.DeletionGracePeriodSeconds) * time.Second))
}

// ParseQuotaRefusal reads the API server's "exceeded quota" message.
func ParseQuotaRefusal(message string) []QuotaLine {
	_, rest, found := strings.Cut(message, "exceeded quota: ")
	parts := strings.Split(rest, ", ")
	if !found || len(parts) < 4 {
		return nil
	}
	var lists [3]corev1.ResourceList
	for i, label := range []string{"requested: ", "used: ", "limited: "} {
		lists[i] = corev1.ResourceList{}
		for pair := range strings.SplitSeq(strings.TrimPrefix(parts[i+1], label), ",") {
			name, text, _ := strings.Cut(pair, "=")
			// An exponent can make a short text into an enormous number.
			if len(text) > 24 || strings.ContainsAny(text, "eE") {
				return nil
			}
			quantity, err := resource.ParseQuantity(text)
			if err != nil {
				return nil
			}
			lists[i][corev1.ResourceName(name)] = quantity
		}
	}
	var lines []QuotaLine
	for _, name := range slices.Sorted(maps.Keys(lists[0])) {
		lines = append(lines, QuotaLine{Quota: parts[0], Resource: name, Requested: lists[0][name], Used: lists[1][name], Limit: lists[2][name]})
	}
	return lines
}
