package preview_test

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"rollplan/test/cluster"
)

// fruitlessRetries is how often a rollout must fail to move, though made to try again, to count as stuck.
const fruitlessRetries = 3

// rollOut applies objects whose rollout must finish.
func (f *fixture) rollOut(objects ...runtime.Object) {
	f.t.Helper()
	if !f.finishes(objects...) {
		f.t.Fatalf("the rollout stuck:\n%s", f.describe())
	}
}

// sticks applies objects whose rollout must not finish.
func (f *fixture) sticks(objects ...runtime.Object) {
	f.t.Helper()
	if f.finishes(objects...) {
		f.t.Fatalf("the rollout finished:\n%s", f.describe())
	}
}

// finishes runs kubectl apply, and reports whether all workloads of the namespace then become complete.
func (f *fixture) finishes(objects ...runtime.Object) bool {
	f.t.Helper()
	earlier := sets.New[types.UID]()
	for _, pod := range f.AllPods() {
		earlier.Insert(pod.UID)
	}
	f.Apply(f.Manifest(objects...))
	return f.completes(earlier)
}

// completes tells a rollout that sticks from a slow one. Controllers and the scheduler back off after a
// refusal, so rest proves nothing until they have tried again with the quota up to date.
func (f *fixture) completes(earlier sets.Set[types.UID]) bool {
	f.t.Helper()
	before := ""
	for attempt, fruitless := 0, 0; ; attempt++ {
		objects := f.WaitForRest()
		f.waitForQuotas()
		if complete(objects) {
			return true
		}
		if now := progress(objects); now != before {
			before, fruitless = now, 0
		} else if fruitless++; fruitless == fruitlessRetries {
			return false
		}
		for _, pod := range objects.Pods {
			// Its replacement meets the scheduler afresh. A StatefulSet's pod from before the change
			// is left alone, as deleting it is what a person does to free one.
			if fruitless == 1 && pod.Spec.NodeName == "" && (!earlier.Has(pod.UID) || len(objects.StatefulSets) == 0) {
				options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &pod.ResourceVersion}}
				if err := f.Client.CoreV1().Pods(f.Namespace).Delete(f.Ctx, pod.Name, options); !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
					f.Must(err)
				}
			}
		}
		f.waitForQuotas()
		f.wakeControllers(objects, attempt)
	}
}

// wakeControllers touches each object that creates pods, which queues it at once whatever its back-off.
// Where it can, it edits the spec, so that there is no rest until the controller has looked again.
func (f *fixture) wakeControllers(o cluster.Objects, attempt int) {
	f.t.Helper()
	touch := func(plural, name, patch string) {
		err := f.Client.AppsV1().RESTClient().Patch(types.MergePatchType).Namespace(f.Namespace).Resource(plural).Name(name).Body([]byte(patch)).Do(f.Ctx).Error()
		if !apierrors.IsNotFound(err) {
			f.Must(err)
		}
	}
	for _, rs := range o.ReplicaSets {
		touch("replicasets", rs.Name, fmt.Sprintf(`{"metadata":{"labels":{"retry":"%d"}}}`, attempt))
	}
	for _, set := range o.StatefulSets {
		other := appsv1.DeletePersistentVolumeClaimRetentionPolicyType
		if set.Spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted == other {
			other = appsv1.RetainPersistentVolumeClaimRetentionPolicyType
		}
		touch("statefulsets", set.Name, fmt.Sprintf(`{"spec":{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":%q}}}`, other))
	}
	for _, set := range o.DaemonSets {
		// A limit below the default is what some test is about.
		if limit := *set.Spec.RevisionHistoryLimit; limit >= 10 {
			touch("daemonsets", set.Name, fmt.Sprintf(`{"spec":{"revisionHistoryLimit":%d}}`, limit+1))
		}
	}
}

// progress changes when a pod gets a node or leaves one, or a ReplicaSet is scaled.
func progress(o cluster.Objects) string {
	marks := []string{"progress"}
	for _, pod := range o.Pods {
		if pod.Spec.NodeName != "" {
			marks = append(marks, string(pod.UID))
		}
	}
	for _, rs := range o.ReplicaSets {
		marks = append(marks, fmt.Sprint(rs.Name, *rs.Spec.Replicas))
	}
	return strings.Join(marks, " ")
}

func complete(o cluster.Objects) bool {
	var done []bool
	for _, d := range o.Deployments {
		n := *d.Spec.Replicas
		done = append(done, d.Status.UpdatedReplicas == n && d.Status.Replicas == n && d.Status.AvailableReplicas == n)
	}
	for _, set := range o.StatefulSets {
		n := *set.Spec.Replicas
		done = append(done, set.Status.UpdatedReplicas == n && set.Status.Replicas == n && set.Status.AvailableReplicas == n)
	}
	for _, set := range o.DaemonSets {
		n := set.Status.DesiredNumberScheduled
		done = append(done, set.Status.UpdatedNumberScheduled == n && set.Status.NumberAvailable == n)
	}
	return !slices.Contains(done, false)
}

// waitForQuotas waits until each quota's status agrees with the pods.
func (f *fixture) waitForQuotas() {
	f.t.Helper()
	client, polls := f.Client.CoreV1().ResourceQuotas(f.Namespace), 0
	f.WaitFor("the quota's status", func() bool {
		quotas, err := client.List(f.Ctx, metav1.ListOptions{})
		f.Must(err)
		stale := slices.IndexFunc(quotas.Items, f.miscounts)
		// Admission and the controller race over the status, and the controller counts again only every
		// five minutes, or when a limit changes.
		if polls++; stale >= 0 && polls%10 == 0 {
			f.Must(cluster.Update(f.Ctx, client, quotas.Items[stale].Name, func(quota *corev1.ResourceQuota) {
				services := quota.Spec.Hard[corev1.ResourceServices]
				services.Add(resource.MustParse("100"))
				quota.Spec.Hard[corev1.ResourceServices] = services
			}))
		}
		return stale < 0
	})
}

func (f *fixture) miscounts(quota corev1.ResourceQuota) bool {
	for name, used := range usage(f.AllPods()) {
		if recorded, limited := quota.Status.Used[name]; limited && !recorded.Equal(used) {
			return true
		}
	}
	return len(quota.Status.Used) != len(quota.Spec.Hard)
}

// usage is what pods count against the limits that these tests set.
func usage(pods []corev1.Pod) corev1.ResourceList {
	var cpu, memory resource.Quantity
	for _, pod := range pods {
		for _, container := range pod.Spec.Containers {
			cpu.Add(*container.Resources.Requests.Cpu())
			memory.Add(*container.Resources.Requests.Memory())
		}
	}
	return corev1.ResourceList{
		corev1.ResourcePods:        *resource.NewQuantity(int64(len(pods)), resource.DecimalSI),
		corev1.ResourceRequestsCPU: cpu, corev1.ResourceRequestsMemory: memory,
	}
}

func (f *fixture) describe() string {
	var text strings.Builder
	objects := f.Objects()
	for _, rs := range objects.ReplicaSets {
		fmt.Fprintf(&text, "replicaset %s: %d of %d %v\n", rs.Name, rs.Status.Replicas, *rs.Spec.Replicas, rs.Status.Conditions)
	}
	for _, pod := range objects.Pods {
		where := pod.Spec.NodeName
		if where == "" && len(pod.Status.Conditions) > 0 {
			where = pod.Status.Conditions[0].Message
		}
		fmt.Fprintf(&text, "pod %s, %s: %s\n", pod.Name, cluster.Image(&pod), where)
	}
	return text.String()
}
