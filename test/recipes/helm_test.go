package recipes_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"rollplan/pkg/check"
	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

func newHelmPipeline(t *testing.T) *pipeline {
	helm := cluster.Helm(t)
	p := newPipeline(t)
	p.programs = []string{helm}
	p.write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	return p
}

func (p *pipeline) commitChart(objects ...runtime.Object) {
	p.commit("chart/templates/shop.yaml", objects...)
}

func TestHelmRollsBackAReleaseWhoseJobFails(t *testing.T) {
	p := newHelmPipeline(t)
	p.UseHollowPool()
	p.SetProgram("shop/migrate:2", cluster.Exits(time.Second, 3))
	p.commitChart(p.app("app", v1), p.Service("app"), p.job("migrate-1", "shop/migrate:1"))
	p.expect(p.start("Helm"), 0, "Release PASSED")

	p.commitChart(p.app("app", v2), p.Service("app"), p.job("migrate-2", "shop/migrate:2"))
	p.expect(p.start("Helm"), 1, "exits with code 3", "Release FAILED: job/migrate-2", "Release PASSED")
	p.wantImage(v1)

	// The rollback leaves nothing in the way of the next upgrade.
	p.commitChart(p.app("app", v3), p.Service("app"))
	p.expect(p.start("Helm"), 0)
	p.wantImage(v3)
}

func TestHelmDoesNotRollBackToABrokenRelease(t *testing.T) {
	p := newHelmPipeline(t)
	p.AddNodes(1)
	p.SetRule(cluster.ByImage(map[string]cluster.State{v2: crashing, v3: crashing}))
	p.commitChart(p.app("app", v1))
	p.expect(p.start("Helm"), 0)
	p.commitChart(p.app("app", v2))
	p.expect(p.shell("helm upgrade shop ./chart"), 0)
	p.expect(p.shell(gateRelease), 1)

	p.commitChart(p.app("app", v3))
	p.expect(p.start("Helm"), 1)
	p.wantImage(v3)

	// The printed command goes past the broken release, and overrides what was changed by hand.
	p.Kubectl("scale", "deploy/app", "--replicas=3")
	p.runUndo(p.shell("kubectl rollplan history deploy/app -o json").Wait(cluster.Timeout))
	p.wantImage(v1)
}

const gateRelease = "helm get manifest shop | kubectl rollplan gate -f -"

// runUndo runs the command in an answer's JSON.
func (p *pipeline) runUndo(answer cluster.Result) {
	p.t.Helper()
	command := cluster.Decode[report.Report](p.t, answer).Undo.Command
	if command == "" {
		p.t.Fatalf("no command in %s", answer)
	}
	p.expect(p.shell(command), 0)
}

// The release before is the way back, though the pod template came with an earlier one.
func TestHelmTakesBackAnUpgradeThatLeftTheTemplateAlone(t *testing.T) {
	for name, breakage := range map[string]func(*pipeline) []runtime.Object{
		"a Service": func(p *pipeline) []runtime.Object {
			if cluster.Full() {
				time.Sleep(check.ReleaseWindow + 2*time.Second)
			}
			service := p.Service("app")
			service.Spec.Selector["tier"] = "typo"
			return []runtime.Object{service}
		},
		"a Job": func(p *pipeline) []runtime.Object {
			return []runtime.Object{p.Service("app"), p.job("migrate", "shop/migrate:2")}
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newHelmPipeline(t)
			p.UseHollowPool()
			p.SetProgram("shop/migrate:2", cluster.Exits(time.Second, 3))
			for _, image := range []string{v1, v2} {
				p.commitChart(p.app("app", image), p.Service("app"))
				p.expect(p.start("Helm"), 0)
			}
			p.commitChart(append(breakage(p), p.app("app", v2))...)
			p.expect(p.shell("helm upgrade shop ./chart"), 0)
			p.runUndo(p.expect(p.shell(gateRelease+" -o json"), 1))
			p.wantImage(v2)
			p.expect(p.shell(gateRelease), 0)
		})
	}
}

func TestHelmBringsBackAKeyThatItRenamed(t *testing.T) {
	p := newHelmPipeline(t)
	p.AddNodes(1)
	p.SetRule(cluster.ByImage(map[string]cluster.State{v2: crashing}))
	for _, release := range [][2]string{{v1, "old"}, {v2, "new"}} {
		image, key := release[0], release[1]
		settings := &corev1.ConfigMap{Name: "settings", Data: map[string]string{key: "x"}}
		source := &corev1.ConfigMapKeySelector{Name: "settings", Key: key}
		app := p.app("app", image)
		app.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{
			{Name: "A", ValueFrom: &corev1.EnvVarSource{ConfigMapKeyRef: source}},
		}
		p.commitChart(settings, app)
		p.expect(p.shell("helm upgrade --install shop ./chart"), 0)
		p.WaitForReady(v1, 2)
		time.Sleep(time.Second)
	}
	p.runUndo(p.expect(p.shell(gateRelease+" -o json"), 1))
	p.wantImage(v1)
}

func TestHelmPreviewKeepsAGeneratedPassword(t *testing.T) {
	p := newHelmPipeline(t)
	p.AddNodes(1)
	const secret = `{{ $stored := lookup "v1" "Secret" .Release.Namespace "db" }}
{{- $password := $stored | dig "data" "password" (randAlphaNum 12 | b64enc) }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data: {password: "{{ $password }}"}
`
	app := p.app("app", v1)
	app.Spec.Template.Annotations = map[string]string{"checksum": "{{ sha256sum $password }}"}
	p.write("chart/templates/shop.yaml", secret+p.Manifest(app))
	p.expect(p.shell("helm install shop ./chart"), 0)
	p.WaitForReady(v1, 2)

	const rollout = "annotations[checksum]"
	p.expect(p.shell("helm template shop ./chart | kubectl rollplan preview -f -"), 0, rollout)
	if result := p.expect(p.start("Helm preview"), 0, "deployment/app"); strings.Contains(result.Stdout, rollout) {
		t.Errorf("want no rollout, got %s", result)
	}
}
