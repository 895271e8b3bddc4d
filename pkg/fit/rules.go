package fit

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"rollplan/pkg/podspec"
)

// Cause is a reason for a node not to take a pod.
type Cause string

// The causes, worded to follow "no node fits:".
const (
	CauseSelector     Cause = "node selector or affinity"
	CauseTaint        Cause = "untolerated taint"
	CauseCordon       Cause = "cordoned"
	CauseNotReady     Cause = "not Ready"
	CauseVolume       Cause = "volume is elsewhere"
	CauseHostPort     Cause = "host port in use"
	CauseAntiAffinity Cause = "pod anti-affinity"
	CauseSpread       Cause = "topology spread"
	CauseClaimInUse   Cause = "ReadWriteOncePod claim in use"
)

// insufficientPrefix and a resource's name make a Cause.
const insufficientPrefix = "insufficient "

// affinities returns a pod's rules about other pods, which are empty where it has none.
func affinities(pod *corev1.Pod) (corev1.PodAffinity, corev1.PodAntiAffinity) {
	all := ptr.Deref(pod.Spec.Affinity, corev1.Affinity{})
	return ptr.Deref(all.PodAffinity, corev1.PodAffinity{}), ptr.Deref(all.PodAntiAffinity, corev1.PodAntiAffinity{})
}

// selectorFor adds the matchLabelKeys and mismatchLabelKeys of a pod's rule to the rule's selector.
func selectorFor(owner *corev1.Pod, base *metav1.LabelSelector, same, different []string) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(base)
	if err != nil {
		return labels.Nothing()
	}
	for operator, keys := range map[selection.Operator][]string{selection.In: same, selection.NotIn: different} {
		for _, key := range keys {
			value, has := owner.Labels[key]
			if requirement, err := labels.NewRequirement(key, operator, []string{value}); has && err == nil {
				selector = selector.Add(*requirement)
			}
		}
	}
	return selector
}

// affinityTerm is a required anti-affinity term of one pod.
type affinityTerm struct {
	topologyKey string
	selector    labels.Selector
	// namespaces has "" if the term covers all.
	namespaces []string
}

func (t affinityTerm) covers(namespace string) bool {
	return slices.Contains(t.namespaces, namespace) || slices.Contains(t.namespaces, corev1.NamespaceAll)
}

func (t affinityTerm) matches(pod *corev1.Pod) bool {
	return t.covers(pod.Namespace) && t.selector.Matches(labels.Set(pod.Labels))
}

func antiAffinityTerms(pod *corev1.Pod) (terms []affinityTerm) {
	_, anti := affinities(pod)
	for _, term := range anti.RequiredDuringSchedulingIgnoredDuringExecution {
		if term.NamespaceSelector == nil && len(term.Namespaces) == 0 {
			term.Namespaces = []string{pod.Namespace}
		} else if term.NamespaceSelector != nil && !selectsNamespacesByLabel(term) {
			term.Namespaces = []string{corev1.NamespaceAll}
		}
		selector := selectorFor(pod, term.LabelSelector, term.MatchLabelKeys, term.MismatchLabelKeys)
		terms = append(terms, affinityTerm{term.TopologyKey, selector, term.Namespaces})
	}
	return terms
}

func selectsNamespacesByLabel(term corev1.PodAffinityTerm) bool {
	return term.NamespaceSelector != nil && term.NamespaceSelector.Size() > 0
}

// matchingKeys returns the topology keys of the terms that match a pod.
func matchingKeys(terms []affinityTerm, pod *corev1.Pod) (keys []string) {
	for _, term := range terms {
		if term.matches(pod) {
			keys = append(keys, term.topologyKey)
		}
	}
	return keys
}

// spread is a topology spread constraint of the new pod with DoNotSchedule.
type spread struct {
	selector labels.Selector
	// maxSkewBefore is the highest skew of a domain that can still take the new pod.
	maxSkewBefore int32
	minDomains    int
	*topology
}

// topology is how a constraint groups the nodes.
type topology struct {
	// domainOf maps the position of a node to its domain, or to -1.
	domainOf []int
	domains  int
}

// counts reports whether the constraint counts a pod of the same namespace.
func (s spread) counts(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && !s.selector.Empty() && s.selector.Matches(labels.Set(pod.Labels))
}

func (c *Cluster) hardSpreads(pod *corev1.Pod) (spreads []spread) {
	var hard []corev1.TopologySpreadConstraint
	var keys []string
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			hard = append(hard, constraint)
			keys = append(keys, constraint.TopologyKey)
		}
	}
	for _, constraint := range hard {
		s := spread{
			selector:      selectorFor(pod, constraint.LabelSelector, constraint.MatchLabelKeys, nil),
			maxSkewBefore: constraint.MaxSkew,
			minDomains:    max(1, int(ptr.Deref(constraint.MinDomains, 0))),
			topology:      c.topology(pod, constraint, keys),
		}
		if s.counts(pod) {
			s.maxSkewBefore--
		}
		spreads = append(spreads, s)
	}
	return spreads
}

// topology leaves out the nodes that lack the key of any of the pod's constraints.
func (c *Cluster) topology(pod *corev1.Pod, constraint corev1.TopologySpreadConstraint, keys []string) *topology {
	byAffinity := !is(constraint.NodeAffinityPolicy, corev1.NodeInclusionPolicyIgnore)
	byTaints := is(constraint.NodeTaintsPolicy, corev1.NodeInclusionPolicyHonor)
	id := fmt.Sprintf("%q %q %t %t %s", constraint.TopologyKey, keys, byAffinity, byTaints, rulesOf(pod, nil))
	if known := c.topologies[id]; known != nil {
		return known
	}
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	t := &topology{domainOf: slices.Repeat([]int{-1}, len(c.Nodes))}
	domains := map[string]int{}
	for i, node := range c.Nodes {
		matches, _ := affinity.Match(node)
		lacks := func(key string) bool { return !labels.Set(node.Labels).Has(key) }
		isExcluded := byAffinity && !matches || byTaints && !tolerates(pod, node.Spec.Taints...)
		if isExcluded || slices.ContainsFunc(keys, lacks) {
			continue
		}
		value := node.Labels[constraint.TopologyKey]
		if _, seen := domains[value]; !seen {
			domains[value] = len(domains)
		}
		t.domainOf[i] = domains[value]
	}
	t.domains = len(domains)
	c.topologies[id] = t
	return t
}

func is[T comparable](pointer *T, value T) bool { return pointer != nil && *pointer == value }

func hostPorts(pod *corev1.Pod) (ports []corev1.ContainerPort) {
	for _, container := range podspec.Running(&pod.Spec) {
		for _, port := range container.Ports {
			if pod.Spec.HostNetwork {
				port.HostPort = port.ContainerPort
			}
			if port.HostPort > 0 {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

func portsConflict(held, wanted []corev1.ContainerPort) bool {
	anyAddress := func(port corev1.ContainerPort) bool { return port.HostIP == "" || port.HostIP == "0.0.0.0" }
	for _, a := range held {
		for _, b := range wanted {
			sameProtocol := cmp.Or(a.Protocol, corev1.ProtocolTCP) == cmp.Or(b.Protocol, corev1.ProtocolTCP)
			if a.HostPort == b.HostPort && sameProtocol && (a.HostIP == b.HostIP || anyAddress(a) || anyAddress(b)) {
				return true
			}
		}
	}
	return false
}

// Unmodelled names a rule of the pod that this package does not check, or returns "".
// Such a rule can only keep a pod off a node that seems to fit.
func Unmodelled(pod *corev1.Pod) string {
	switch affinity, anti := affinities(pod); {
	case len(affinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0:
		return "required pod affinity"
	case slices.ContainsFunc(anti.RequiredDuringSchedulingIgnoredDuringExecution, selectsNamespacesByLabel):
		return "anti-affinity across namespaces chosen by label"
	case len(pod.Spec.ResourceClaims) > 0:
		return "dynamic resource claims"
	case len(pod.Spec.SchedulingGates) > 0:
		return "scheduling gates"
	}
	return ""
}

// kubeSchedulerNames are the names under which kube-scheduler runs with its usual filters.
// GKE's profiles differ only in which of the nodes that fit they prefer.
var kubeSchedulerNames = []string{
	corev1.DefaultSchedulerName, "gke.io/default-scheduler", "gke.io/optimize-utilization-scheduler",
}

// OtherScheduler names the pod's scheduler, unless it has the rules of the default one.
func OtherScheduler(pod *corev1.Pod) string {
	if slices.Contains(kubeSchedulerNames, pod.Spec.SchedulerName) {
		return ""
	}
	return pod.Spec.SchedulerName
}
