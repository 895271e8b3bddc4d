package cluster

import (
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
)

// Forever, given to Linger, keeps terminating pods until RemovePod or another Linger.
const Forever = time.Duration(math.MaxInt64)

// SetRule replaces the rule, for existing pods too, except those that were set by hand.
func (s *Scenario) SetRule(rule Rule) {
	s.kubelet.mu.Lock()
	defer s.kubelet.mu.Unlock()
	s.kubelet.rule = rule
}

// Linger sets how long terminating pods stay. By default they go at once.
func (s *Scenario) Linger(d time.Duration) {
	s.kubelet.mu.Lock()
	defer s.kubelet.mu.Unlock()
	s.kubelet.linger = d
}

// Set writes the state of scheduled pods now; the rule no longer applies to them. The zero State hands them back.
// Pods that have gone in the meantime are passed over.
func (s *Scenario) Set(state State, pods ...corev1.Pod) {
	s.T.Helper()
	k := s.kubelet
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, pod := range pods {
		k.record(&pod).byHand = state
		if state.stage == untouched {
			continue
		}
		err := retry.RetryOnConflict(conflicts, func() error {
			live, err := s.Client.CoreV1().Pods(pod.Namespace).Get(s.Ctx, pod.Name, metav1.GetOptions{})
			if err != nil || live.UID != pod.UID {
				return err
			}
			if live.Spec.NodeName == "" {
				s.T.Fatalf("pod %s is on no node, so no kubelet could report on it", pod.Name)
			}
			if s.hollowNode(live.Spec.NodeName) != nil {
				s.T.Fatalf("pod %s is on a hollow node, whose kubelet alone reports on it", pod.Name)
			}
			return k.write(live, state)
		})
		if !apierrors.IsNotFound(err) {
			s.Must(err)
		}
	}
}

// MakeReady is Set(Ready(), pods...).
func (s *Scenario) MakeReady(pods ...corev1.Pod) {
	s.T.Helper()
	s.Set(Ready(), pods...)
}

// MakeUnready is Set(Unready(), pods...).
func (s *Scenario) MakeUnready(pods ...corev1.Pod) {
	s.T.Helper()
	s.Set(Unready(), pods...)
}

// EditPodStatus writes what no State covers, such as a readiness gate's condition or an eviction.
func (s *Scenario) EditPodStatus(name string, edit func(*corev1.Pod)) {
	s.T.Helper()
	pods := s.Client.CoreV1().Pods(s.Namespace)
	s.Must(update(s.Ctx, pods.Get, pods.UpdateStatus, name, metav1.UpdateOptions{}, edit))
}

// RemovePod deletes a pod at once, as the kubelet does when its containers have stopped.
func (s *Scenario) RemovePod(pod corev1.Pod) {
	s.T.Helper()
	s.Must(s.removePod(&pod))
}

func (s *Scenario) removePod(pod *corev1.Pod) error {
	options := metav1.NewPreconditionDeleteOptions(string(pod.UID))
	options.GracePeriodSeconds = new(int64(0))
	return s.Client.CoreV1().Pods(pod.Namespace).Delete(s.Ctx, pod.Name, *options)
}

// PodEvent builds a warning event from a pod's kubelet, to adjust and pass to Create.
func PodEvent(pod *corev1.Pod, reason, message string) *corev1.Event {
	now := metav1.Now()
	return &corev1.Event{
		GenerateName: pod.Name + ".x", Namespace: pod.Namespace,
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message,
		Source:         corev1.EventSource{Component: "kubelet", Host: pod.Spec.NodeName},
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
}
