package preview

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

func imagine(t *rapid.T, question Question) *report.Report {
	list, err := ArithmeticOnly(question).Run(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	return list.Items[0]
}

func TestAdviceUsesBothBoundsFully(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int32Range(1, 300).Draw(t, "replicas")
		least := rapid.Int32Range(0, n).Draw(t, "least")
		most := rapid.Int32Range(n+max(0, least-n+1), 2*n).Draw(t, "most")
		got := imagine(t, Question{Replicas: &n, MinAvailable: new(intstr.FromInt32(least)), MaxPods: &most})
		if got.Plan.MinAvailable != least || got.Plan.PeakPods != most {
			t.Fatalf("the plan runs from %d to %d pods", got.Plan.MinAvailable, got.Plan.PeakPods)
		}
		advice := got.Preview.Advice
		if advice.MaxSurgePercent == "" || advice.MaxUnavailablePercent == "" {
			if n <= 100 {
				t.Fatalf("up to 100 replicas every count has a percentage, got %+v", advice)
			}
			return
		}
		style := workload.StrategyChange{Replicas: &n, Surge: new(intstr.Parse(advice.MaxSurgePercent)), Unavailable: new(intstr.Parse(advice.MaxUnavailablePercent))}
		if again := imagine(t, Question{StrategyChange: style}).Strategy; again.MaxSurge != most-n || again.MaxUnavailable != n-least {
			t.Fatalf("%+v resolves to %+v", advice, again)
		}
	})
}

func TestEachComparedRowIsThatStrategysOwnPreview(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int32Range(1, 60).Draw(t, "replicas")
		for _, row := range imagine(t, Question{Replicas: &n, Compare: true}).Preview.Compare {
			style := workload.StrategyChange{Recreate: true}
			if row.Strategy.Type == report.RollingUpdate {
				style = written(row.Strategy.MaxSurgeSpec, row.Strategy.MaxUnavailableSpec)
			}
			style.Replicas = &n
			if p := imagine(t, Question{StrategyChange: style}).Plan; len(p.Steps) != row.Steps || p.PeakPods != row.PeakPods || p.MinAvailable != row.MinAvailable {
				t.Fatalf("row %+v, but plan %+v", row, p)
			}
		}
	})
}

func TestWithoutValues(t *testing.T) {
	for _, c := range []struct{ message, keeps string }{
		{`spec.template: Invalid value: {"env":[{"name":"A","value":"hunter"}]}: field is immutable`, "spec.template: field is immutable"},
		{`patch: Invalid value: "{\"value\":\"hunter\"}": strict decoding error: unknown field "spec.x"`, `unknown field "spec.x"`},
		{`patch: Invalid value: "map[spec:map[value:hunter]]": strict decoding error: unknown field "spec.x"`, `unknown field "spec.x"`},
		{`spec.containers: Invalid value: []core.Container{core.Container{Value:"hunter"}}: too many`, "spec.containers: too many"},
		{`spec.template: Invalid value: core.PodSpec{Value:"hunter"}: bad`, "spec.template: bad"},
		{`spec.replicas: Invalid value: -1: must be greater than or equal to 0`, "Invalid value: -1: must be"},
	} {
		if got := withoutValues(c.message); strings.Contains(got, "hunter") || !strings.Contains(got, c.keeps) {
			t.Errorf("%s became %s", c.message, got)
		}
	}
}

// admitsAll stands in for an API server with no policies, and with no workloads to patch.
type admitsAll struct{ Server }

func (admitsAll) DryCreate(_ context.Context, resource *snapshot.Resource, namespace string, body []byte) (snapshot.Object, error) {
	object := resource.New()
	err := json.Unmarshal(body, object)
	object.SetNamespace(namespace)
	object.SetGeneration(1)
	return object, err
}

// release is a Job that creates Deployments of these sizes, under a quota of pods.
func release(quota int64, sizes ...int32) Job {
	pods := corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(quota, resource.DecimalSI)}
	known := []snapshot.Document{
		{Resource: snapshot.Quotas.Resource, Object: &corev1.ResourceQuota{
			Namespace: "shop", Name: "budget", Spec: corev1.ResourceQuotaSpec{Hard: pods},
		}},
		{Resource: snapshot.Nodes.Resource, Object: &corev1.Node{Name: "node"}},
	}
	// A kind is known once one of its objects is.
	for _, resource := range []*snapshot.Resource{snapshot.Deployments.Resource, snapshot.ReplicaSets.Resource, snapshot.Pods.Resource} {
		known = append(known, snapshot.Document{Resource: resource, Object: resource.New()})
	}
	job := Job{Snapshot: snapshot.FromDocuments(known), Server: admitsAll{}}
	job.Snapshot.Local = false
	for i, size := range sizes {
		d := &appsv1.Deployment{Namespace: "shop", Name: fmt.Sprint("app-", i), Spec: appsv1.DeploymentSpec{Replicas: &size}}
		d.Spec.Template.Labels = map[string]string{"app": d.Name}
		d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app", Image: "shop/app:1"}}
		body, _ := json.Marshal(d)
		job.Documents = append(job.Documents, snapshot.Document{Source: "release.yaml", Resource: snapshot.Deployments.Resource, Object: d, JSON: body})
	}
	return job
}

func TestAReleaseFinishesOnlyIfAllOfItFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes, quota := rapid.SliceOfN(rapid.Int32Range(0, 5), 1, 4).Draw(t, "sizes"), rapid.Int64Range(0, 14).Draw(t, "quota")
		list, err := release(quota, sizes...).Run(context.Background())
		if err != nil {
			t.Fatal(err)
		}
		outcomes, total := map[report.Outcome]int{}, int64(0)
		for i, r := range list.Items {
			outcomes[r.Preview.Outcome]++
			total += int64(sizes[i])
		}
		if total <= quota && outcomes[report.Finishes] != len(sizes) || total > quota && outcomes[report.Blocked] == 0 {
			t.Fatalf("%d pods under a quota of %d: %v", total, quota, outcomes)
		}
	})
}

func BenchmarkRelease(b *testing.B) {
	for _, workloads := range []int{10, 100} {
		b.Run(fmt.Sprint(workloads), func(b *testing.B) {
			sizes := make([]int32, workloads)
			for i := range sizes {
				sizes[i] = 3
			}
			for b.Loop() {
				if _, err := release(1000, sizes...).Run(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
