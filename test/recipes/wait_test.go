package recipes_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"rollplan/test/cluster"
)

// brokenRelease has the default patience and settle time. A breakage changes it, or the world around it.
type brokenRelease struct {
	*pipeline
	deployment *appsv1.Deployment
	service    *corev1.Service
	others     []runtime.Object
}

func (r *brokenRelease) container() *corev1.Container {
	return &r.deployment.Spec.Template.Spec.Containers[0]
}

var breakages = map[string]func(*brokenRelease){
	"the image does not exist": func(r *brokenRelease) { r.SetPull(v2, cluster.Pull{Error: cluster.PullNotFound}) },
	"the program crashes":      func(r *brokenRelease) { r.SetProgram(v2, cluster.Exits(time.Second, 1)) },
	"the probe gets 503": func(r *brokenRelease) {
		r.SetProgram(v2, cluster.Answers(0, cluster.Answer(http.StatusServiceUnavailable)))
	},
	"a Secret is missing": func(r *brokenRelease) {
		missing := &corev1.SecretEnvSource{Name: "db"}
		r.container().EnvFrom = []corev1.EnvFromSource{{SecretRef: missing}}
	},
	"the pod fits no node": func(r *brokenRelease) {
		r.container().Resources.Requests = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("4Ti")}
	},
	"a StatefulSet crashes": func(r *brokenRelease) {
		r.SetProgram("shop/db:1", cluster.Exits(time.Second, 1))
		r.others = []runtime.Object{r.StatefulSet("db", 1, "shop/db:1")}
	},
	"a Job fails": func(r *brokenRelease) {
		r.SetProgram("shop/migrate:2", cluster.Exits(time.Second, 3))
		r.others = []runtime.Object{r.job("migrate", "shop/migrate:2")}
	},
	"the Service selects no pod": func(r *brokenRelease) { r.service.Spec.Selector["tier"] = "web" },
}

// TestTheGateCatchesWhatHelmWaitDoesSooner gives both the same release at the same time. It logs a row for each.
func TestTheGateCatchesWhatHelmWaitDoesSooner(t *testing.T) {
	if !cluster.Full() {
		t.Skip("only in make test-full, as Helm takes its whole timeout")
	}
	const helmTimeout = 3 * time.Minute
	for name, breakage := range breakages {
		t.Run(name, func(t *testing.T) {
			p := newHelmPipeline(t)
			p.UseHollowPool()
			p.commitChart(p.Deployment("app", 1, v1), p.Service("app"))
			p.expect(p.shell("helm install shop ./chart"), 0)
			p.WaitForReady(v1, 1)

			r := &brokenRelease{pipeline: p, deployment: p.Deployment("app", 1, v2), service: p.Service("app")}
			breakage(r)
			p.commitChart(append(r.others, r.deployment, r.service)...)
			began := time.Now()
			helm := p.shell(fmt.Sprintf("helm upgrade shop ./chart --wait --wait-for-jobs --timeout %s", helmTimeout))
			p.WaitForPod("Helm to apply it", func(pod *corev1.Pod) bool { return cluster.Image(pod) == v2 })
			gate := p.shell("helm get manifest shop | kubectl rollplan gate -f -")

			ours, theirs := gate.Wait(2*helmTimeout), helm.Wait(2*helmTimeout)
			t.Logf("| %s | exit %d after %.0f s | exit %d after %.0f s |", name,
				theirs.ExitCode, theirs.Ended.Sub(began).Seconds(), ours.ExitCode, ours.Ended.Sub(began).Seconds())
			latest := theirs.Ended
			if theirs.Elapsed < helmTimeout {
				// Helm goes by a failed Job's condition too, so that is a tie.
				latest = latest.Add(10 * time.Second)
			}
			if ours.ExitCode != 1 || theirs.ExitCode != 0 && ours.Ended.After(latest) {
				t.Errorf("want exit 1, no later than Helm fails\nthe gate: %s\nHelm: %s", ours, theirs)
			}
		})
	}
}
