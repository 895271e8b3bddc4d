package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/test/cluster"
)

// The namespaces: shop has app and huge, fleet a Deployment for every ten nodes, release rollouts that never move,
// and batch the pods that fill the nodes.
const shop, fleet, release, batch = "shop", "fleet", "release", "batch"

const (
	revisions   = 10
	appReplicas = 10
	releaseSize = 50
	// lifetime is how long a cluster stays as it was built.
	lifetime = 24 * time.Hour
	writers  = 16
)

// world writes what controllers and kubelets would have written, into a cluster that has neither.
type world struct {
	*cluster.Cluster
	nodes  int
	leases []*coordinationv1.Lease
	pods   atomic.Int32
	podsOn []atomic.Int32
}

// app describes one Deployment.
type app struct {
	namespace, name string
	replicas        int32
	// firstNode holds the first pod, and each next node another.
	firstNode int
	// rolling leaves the replicas at the revision before, and one new pod still starting.
	rolling bool
}

func (w *world) app() app  { return app{namespace: shop, name: "app", replicas: appReplicas} }
func (w *world) huge() app { return app{namespace: shop, name: "huge", replicas: int32(w.nodes)} }

func (w *world) fleet() (apps []app) {
	for i := range w.nodes / 10 {
		apps = append(apps, app{namespace: fleet, name: fmt.Sprintf("service-%03d", i), replicas: 3, firstNode: i * 10})
	}
	return apps
}

func (w *world) apps() []app {
	apps := append([]app{w.app(), w.huge()}, w.fleet()...)
	for i := range releaseSize {
		apps = append(apps, app{namespace: release, name: fmt.Sprintf("part-%02d", i), replicas: 3, firstNode: i * 7, rolling: true})
	}
	return apps
}

// each calls do for 0 to n-1, several at a time.
func each(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for i := range n {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

func by(manager string) metav1.CreateOptions { return metav1.CreateOptions{FieldManager: manager} }

var (
	byController       = by("kube-controller-manager")
	statusByController = metav1.UpdateOptions{FieldManager: byController.FieldManager}
)

func (w *world) build(ctx context.Context) error {
	core := w.Client.CoreV1()
	for _, namespace := range []string{shop, fleet, release, batch} {
		_, err := core.Namespaces().Create(ctx, &corev1.Namespace{Name: namespace}, by("kubectl"))
		if err != nil {
			return err
		}
		_, err = core.ServiceAccounts(namespace).Create(ctx, &corev1.ServiceAccount{Name: "default"}, byController)
		if err != nil {
			return err
		}
	}
	w.leases = make([]*coordinationv1.Lease, w.nodes)
	w.podsOn = make([]atomic.Int32, w.nodes)
	if err := errors.Join(each(ctx, w.nodes, w.addNode), w.addFinishedJob(ctx)); err != nil {
		return err
	}
	apps := w.apps()
	return each(ctx, len(apps), func(ctx context.Context, i int) error { return w.addApp(ctx, apps[i]) })
}

func (w *world) addNode(ctx context.Context, i int) error {
	node, err := w.Client.CoreV1().Nodes().Create(ctx, newNode(i), by("kubelet"))
	if err != nil {
		return err
	}
	if w.leases[i], err = w.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Create(ctx, newLease(node), by("kubelet")); err != nil {
		return err
	}
	return w.heartbeat(ctx, i)
}

// heartbeat dates a Lease a lifetime ahead. Renewing thousands of them would take the CPU from what is being timed.
// The API server keeps our stamp only if more than the stamp changes, so the manager gets another name.
func (w *world) heartbeat(ctx context.Context, i int) (err error) {
	lease := w.leases[i].DeepCopy()
	lease.ManagedFields[0].Manager, lease.ManagedFields[0].Time = "kubelet-"+lease.ResourceVersion, new(metav1.NewTime(time.Now().Add(lifetime)))
	if lease, err = w.Client.CoordinationV1().Leases(lease.Namespace).Update(ctx, lease, metav1.UpdateOptions{}); err == nil {
		w.leases[i] = lease
	}
	return err
}

func (w *world) addFinishedJob(ctx context.Context) error {
	jobs, now := w.Client.BatchV1().Jobs(shop), metav1.Now()
	job, err := jobs.Create(ctx, migration(), by("kubectl"))
	if err != nil {
		return err
	}
	job.Status = batchv1.JobStatus{StartTime: &now, CompletionTime: &now, Succeeded: 1}
	for _, kind := range []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete} {
		condition := batchv1.JobCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now}
		job.Status.Conditions = append(job.Status.Conditions, condition)
	}
	_, err = jobs.UpdateStatus(ctx, job, statusByController)
	return err
}

func (w *world) addApp(ctx context.Context, a app) error {
	core, deployments := w.Client.CoreV1(), w.Client.AppsV1().Deployments(a.namespace)
	_, configErr := core.ConfigMaps(a.namespace).Create(ctx, &corev1.ConfigMap{ObjectMeta: a.meta(), Data: map[string]string{"LOG_LEVEL": "info"}}, by("kubectl"))
	_, secretErr := core.Secrets(a.namespace).Create(ctx, &corev1.Secret{ObjectMeta: a.meta(), StringData: map[string]string{"password": "unused"}}, by("kubectl"))
	deployment, err := deployments.Create(ctx, a.deployment(revisions), by("kubectl"))
	if err := errors.Join(configErr, secretErr, err); err != nil {
		return err
	}
	var pods []*corev1.Pod
	for revision := 1; revision <= revisions; revision++ {
		own, err := w.addRevision(ctx, a, deployment, revision)
		if err != nil {
			return err
		}
		pods = append(pods, own...)
	}
	count, ready := a.podsAt(revisions)
	deployment.Status = a.status(deployment, revisions, count-ready)
	if _, err := deployments.UpdateStatus(ctx, deployment, statusByController); err != nil {
		return err
	}
	return w.addService(ctx, a, pods)
}

func (w *world) addRevision(ctx context.Context, a app, owner *appsv1.Deployment, revision int) ([]*corev1.Pod, error) {
	count, ready := a.podsAt(revision)
	set, err := w.addReplicaSet(ctx, a.replicaSet(owner, revision, count), ready)
	if err != nil {
		return nil, err
	}
	pods := make([]*corev1.Pod, count)
	return pods, each(ctx, len(pods), func(ctx context.Context, i int) (err error) {
		node, serial := (a.firstNode+i)%w.nodes, int(w.pods.Add(1))
		w.podsOn[node].Add(1)
		pods[i], err = w.addPod(ctx, newPod(set, i, nodeName(node)), func(pod *corev1.Pod) []*corev1.Event {
			setStatus(pod, serial, ready > 0)
			return podEvents(pod, serial)
		})
		return err
	})
}

func (w *world) addReplicaSet(ctx context.Context, set *appsv1.ReplicaSet, ready int32) (*appsv1.ReplicaSet, error) {
	sets, count := w.Client.AppsV1().ReplicaSets(set.Namespace), *set.Spec.Replicas
	set, err := sets.Create(ctx, set, byController)
	if err != nil {
		return nil, err
	}
	set.Status = appsv1.ReplicaSetStatus{
		ObservedGeneration: set.Generation,
		Replicas:           count, FullyLabeledReplicas: count, ReadyReplicas: ready, AvailableReplicas: ready,
	}
	return sets.UpdateStatus(ctx, set, statusByController)
}

// podLife gives a pod its status, and returns its events.
type podLife func(*corev1.Pod) []*corev1.Event

func (w *world) addPod(ctx context.Context, pod *corev1.Pod, run podLife) (*corev1.Pod, error) {
	core := w.Client.CoreV1()
	pod, err := core.Pods(pod.Namespace).Create(ctx, pod, byController)
	if err != nil {
		return nil, err
	}
	for _, event := range run(pod) {
		if _, err := core.Events(pod.Namespace).Create(ctx, event, by("kubelet")); err != nil {
			return nil, err
		}
	}
	return core.Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{FieldManager: "kubelet"})
}
