package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// T is the part of testing.TB that a scenario needs, so that the demo can run one too.
type T interface {
	Helper()
	Cleanup(func())
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Scenario is a namespace, and nodes with hollow or stand-in kubelets. Its methods end the test when they fail.
type Scenario struct {
	*Cluster
	T          T
	Ctx        context.Context // ends with the scenario
	Namespace  string
	Kubeconfig string // an administrator's, with Namespace as its default
	// OnlyResources, such as "pods" and "daemonsets", spares Objects and WaitForRest from listing the other kinds.
	OnlyResources []string

	kubelet *kubelet // the stand-in
	script  *script  // for hollow nodes
	pool    string   // the NodeLabel that NodeSelector asks for
}

// New starts a scenario, with no nodes yet, on the package's control plane.
func New(t testing.TB) *Scenario {
	t.Helper()
	return Shared(t).Scenario(t, "")
}

// Scenario starts a scenario with no nodes yet. An empty namespace gets a unique name.
func (c *Cluster) Scenario(t T, namespace string) *Scenario {
	t.Helper()
	if namespace == "" {
		namespace = fmt.Sprintf("s%d", c.serial.Add(1))
	}
	ctx, cancel := context.WithCancel(context.Background())
	s := &Scenario{Cluster: c, T: t, Ctx: ctx, Namespace: namespace, Kubeconfig: c.newKubeconfigPath()}
	s.pool = namespace
	s.script = newScript()
	c.hollow.scripts.Store(namespace, s.script)
	s.kubelet = startKubelet(s)
	t.Cleanup(func() {
		cancel()
		s.kubelet.running.Wait()
		s.remove()
	})
	s.Must(c.writeKubeconfig(s.Kubeconfig, c.Config.BearerToken, namespace))
	s.Create(&corev1.Namespace{Name: namespace})
	// Pods are refused until this account exists, and a frozen cluster has no controller to make it.
	if err := s.create(&corev1.ServiceAccount{Name: "default"}); !apierrors.IsAlreadyExists(err) {
		s.Must(err)
	}
	return s
}

// remove deletes what would keep the controllers busy. Deleting the namespace would cost a request for every kind.
func (s *Scenario) remove() {
	if s.options.NoControllers {
		return
	}
	apps, core := s.Client.AppsV1(), s.Client.CoreV1()
	for _, deleteAll := range []func(context.Context, metav1.DeleteOptions, metav1.ListOptions) error{
		apps.Deployments(s.Namespace).DeleteCollection, apps.StatefulSets(s.Namespace).DeleteCollection,
		apps.DaemonSets(s.Namespace).DeleteCollection, apps.ReplicaSets(s.Namespace).DeleteCollection,
		s.Client.BatchV1().Jobs(s.Namespace).DeleteCollection, core.Pods(s.Namespace).DeleteCollection,
	} {
		_ = deleteAll(context.Background(), *metav1.NewDeleteOptions(0), metav1.ListOptions{}) // the test may have stopped the server
	}
	_ = core.Nodes().DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: NodeLabel + "=" + s.Namespace})
}

// Must ends the test on an error.
func (s *Scenario) Must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatalf("namespace %s: %v", s.Namespace, err)
	}
}

// Pods lists by name the pods that are not terminating and match all label selectors, such as "app=web".
func (s *Scenario) Pods(selectors ...string) []corev1.Pod {
	s.T.Helper()
	return slices.DeleteFunc(s.AllPods(selectors...), func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

// AllPods is Pods with the terminating ones.
func (s *Scenario) AllPods(selectors ...string) []corev1.Pod {
	s.T.Helper()
	list, err := s.Client.CoreV1().Pods(s.Namespace).List(s.Ctx, metav1.ListOptions{LabelSelector: strings.Join(selectors, ",")})
	s.Must(err)
	return list.Items
}

// PodsWithImage is Pods for those whose first container has this image.
func (s *Scenario) PodsWithImage(image string) []corev1.Pod {
	s.T.Helper()
	return slices.DeleteFunc(s.Pods(), func(pod corev1.Pod) bool { return Image(&pod) != image })
}

// EditDeployment changes a live Deployment, trying again on a conflict.
func (s *Scenario) EditDeployment(name string, edit func(*appsv1.Deployment)) {
	s.T.Helper()
	s.Must(Update(s.Ctx, s.Client.AppsV1().Deployments(s.Namespace), name, edit))
}

// EditStatefulSet changes a live StatefulSet, trying again on a conflict.
func (s *Scenario) EditStatefulSet(name string, edit func(*appsv1.StatefulSet)) {
	s.T.Helper()
	s.Must(Update(s.Ctx, s.Client.AppsV1().StatefulSets(s.Namespace), name, edit))
}

// EditDaemonSet changes a live DaemonSet, trying again on a conflict.
func (s *Scenario) EditDaemonSet(name string, edit func(*appsv1.DaemonSet)) {
	s.T.Helper()
	s.Must(Update(s.Ctx, s.Client.AppsV1().DaemonSets(s.Namespace), name, edit))
}

// SetImage changes the image of a Deployment's first container.
func (s *Scenario) SetImage(deployment, image string) {
	s.T.Helper()
	s.EditDeployment(deployment, func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = image })
}
