package fit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// defaultProgressDeadline is how long after its last new pod another rollout is still expected to finish.
const defaultProgressDeadline = 10 * time.Minute

// otherRollout is a Deployment that is rolling out, as far as its pods show it.
type otherRollout struct {
	// name is the namespace and name of the Deployment.
	name                  string
	newest                *corev1.Pod
	old, started, waiting []*corev1.Pod
	// oldRequests is a cache for oldOnNodes, by the resources that a Simulator looks at.
	oldRequests map[string][]podInfo
}

// deploymentOf names a pod's Deployment, or returns "". A ReplicaSet has that name with a hash at the end.
func deploymentOf(pod *corev1.Pod) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind != "ReplicaSet" {
		return ""
	}
	deployment, _, _ := strings.CutLast(owner.Name, "-")
	return pod.Namespace + "/" + deployment
}

func findRollouts(pods []*corev1.Pod, now time.Time) (rollouts []*otherRollout) {
	deployments := map[string][]*corev1.Pod{}
	for _, pod := range pods {
		if name := deploymentOf(pod); name != "" && pod.DeletionTimestamp == nil {
			deployments[name] = append(deployments[name], pod)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(deployments)) {
		r := &otherRollout{name: name, oldRequests: map[string][]podInfo{}}
		r.newest = slices.MaxFunc(deployments[name], func(a, b *corev1.Pod) int {
			return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
		})
		for _, pod := range deployments[name] {
			switch {
			case metav1.GetControllerOfNoCopy(pod).UID != metav1.GetControllerOfNoCopy(r.newest).UID:
				r.old = append(r.old, pod)
			case pod.Spec.NodeName != "":
				r.started = append(r.started, pod)
			default:
				r.waiting = append(r.waiting, pod)
			}
		}
		if len(r.old) > 0 && now.Sub(r.newest.CreationTimestamp.Time) <= defaultProgressDeadline {
			rollouts = append(rollouts, r)
		}
	}
	return rollouts
}

// missing is the fewest pods that the rollout has yet to start. Its
// Deployment is not read, but neither ReplicaSet has more pods than its replicas.
func (r *otherRollout) missing() int { return max(len(r.old)-len(r.started), len(r.waiting)) }

// otherRollouts leaves out the Simulator's own.
func (s *Simulator) otherRollouts() []*otherRollout {
	own := map[string]bool{}
	for _, pod := range slices.Concat(s.rollout.Old, s.rollout.Started, s.rollout.Waiting) {
		own[deploymentOf(pod)] = true
	}
	all := slices.Clone(s.cluster.podIndex.rollouts)
	return slices.DeleteFunc(all, func(r *otherRollout) bool { return own[r.name] })
}

// quotaAfterOtherRollouts is the use of the quotas once the other rollouts have finished.
func (s *Simulator) quotaAfterOtherRollouts() *state {
	after := s.afterTerminating.clone()
	for _, r := range s.otherRollouts() {
		if r.newest.Namespace != s.rollout.Pod.Namespace {
			continue
		}
		for _, pod := range r.old {
			after.updateQuota(s.podInfo(pod), remove)
		}
		like := s.podInfo(r.newest)
		for range r.missing() - len(r.waiting) {
			after.updateQuota(like, add)
		}
	}
	return after
}

// nodesAfterOtherRollouts is the use of the nodes once the other rollouts have finished.
// The scheduler may put their new pods anywhere, so they go where they leave most to this rollout.
func (s *Simulator) nodesAfterOtherRollouts() *state {
	var replacements []replacement
	after := s.afterTerminating.clone()
	for _, r := range s.otherRollouts() {
		if len(r.started) == 0 {
			continue // It has no surge on a node to give back.
		}
		old := s.oldOnNodes(r)
		after.expect(len(old))
		for _, pod := range old {
			after.updateNode(pod, remove)
		}
		replacements = append(replacements, replacement{s.pendingPod(r.newest), old[:min(r.missing(), len(old))]})
	}
	reserved := s.newPod
	reserved.node = after.findNode(0, 0, nil)
	if reserved.node < 0 {
		return after
	}
	after.updateNode(reserved, add)
	for i, r := range replacements {
		replacements[i].old = after.replace(r, func(old podInfo) int { return max(0, old.node) })
	}
	after.updateNode(reserved, remove)
	for _, r := range replacements {
		// An old pod stays while its replacement has no node.
		for _, old := range after.replace(r, func(podInfo) int { return reserved.node }) {
			after.updateNode(old, add)
		}
	}
	return after
}

// oldOnNodes is what the old pods of another rollout use of the nodes. Most are only their requests,
// which are worked out once for all Simulators of the same resources. The result must not be changed.
func (s *Simulator) oldOnNodes(r *otherRollout) []podInfo {
	infosOf := func(infoOf func(*corev1.Pod) podInfo) []podInfo {
		infos := make([]podInfo, len(r.old))
		for i, pod := range r.old {
			infos[i] = infoOf(pod)
		}
		return infos
	}
	isRelated := func(pod *corev1.Pod) bool { return s.relatedPods[pod] }
	if len(s.relatedPods) > 0 && slices.ContainsFunc(r.old, isRelated) {
		return infosOf(s.podInfo)
	}
	key := fmt.Sprint(s.resources)
	if r.oldRequests[key] == nil {
		r.oldRequests[key] = infosOf(s.requestsOnly)
	}
	return r.oldRequests[key]
}

// replacement is old pods of one rollout, each of which is to be followed by a pod like this.
type replacement struct {
	like pendingPod
	old  []podInfo
}

// replace adds the new pods, and returns the old ones whose new pod found no node.
// Nodes only get fuller meanwhile, so one that has refused a pod is not tried again.
func (s *state) replace(r replacement, from func(old podInfo) int) (left []podInfo) {
	untried := NodeSet{}.or(r.like.eligible)
	for i, old := range r.old {
		node := untried.next(from(old))
		for node >= 0 && !s.takes(node, r.like) {
			untried.remove(node)
			node = untried.next(node)
		}
		if node < 0 {
			return r.old[i:]
		}
		pod := r.like.podInfo
		pod.node = node
		s.updateNode(pod, add)
	}
	return nil
}
