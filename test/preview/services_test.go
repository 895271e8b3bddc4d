package preview_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"rollplan/pkg/report"
)

func TestServices(t *testing.T) {
	eachKind(t, func(f *fixture, kind string) {
		labelled := func(track string) edit { return func(t *corev1.PodTemplateSpec) { t.Labels["track"] = track } }
		selecting := func(track string) *corev1.Service {
			service := f.Service("front")
			service.Spec.Selector = map[string]string{"app": "app", "track": track}
			return service
		}
		portRenamed := func(t *corev1.PodTemplateSpec) { t.Spec.Containers[0].Ports[0].Name = "web" }
		f.rollOut(f.app(kind, v1, labelled("a")), selecting("a"), f.Service("unrelated"))
		same, moved, renamed := f.app(kind, v2, labelled("a")), f.app(kind, v2, labelled("b")), f.app(kind, v2, labelled("a"), portRenamed)

		f.preview(same).is(report.ChangeRollout, report.Finishes).quiet()
		f.preview(moved).is(report.ChangeRollout, report.Blocked).finds(report.SelectorMismatch, report.Error, "front", "track")
		f.preview(moved, selecting("b")).is(report.ChangeRollout, report.Finishes).finds(report.SelectorMismatch, report.Warning, "until a new one is ready")
		f.preview(same, selecting("b")).is(report.ChangeRollout, report.Blocked).finds(report.SelectorMismatch, report.Error, "front")

		extended := selecting("a")
		extended.Spec.Ports[0].Name = "http"
		extended.Spec.Ports = append(extended.Spec.Ports, corev1.ServicePort{Name: "metrics", Port: 9090, TargetPort: intstr.FromString("metrics")})
		f.preview(extended, f.app(kind, v2, labelled("a"), func(t *corev1.PodTemplateSpec) {
			t.Spec.Containers[0].Ports = append(t.Spec.Containers[0].Ports, corev1.ContainerPort{Name: "metrics", ContainerPort: 9090})
		})).is(report.ChangeRollout, report.Finishes).quiet()

		followed := selecting("a")
		followed.Spec.Ports[0].TargetPort = intstr.FromString("web")
		f.preview(renamed).is(report.ChangeRollout, report.Blocked).finds(report.PortMismatch, report.Error, "front", "http")
		f.preview(renamed, followed).is(report.ChangeRollout, report.Finishes).finds(report.PortMismatch, report.Warning, "until a new one is ready")
		f.preview(same, followed).is(report.ChangeRollout, report.Blocked).finds(report.PortMismatch, report.Error, "front", "web")
	})
}

func TestServiceOfANewWorkload(t *testing.T) {
	f := start(t, 1)
	typo := f.Service("app")
	typo.Spec.Selector["app"] = "ap"
	f.preview(f.deployment(2, v1), f.Service("app")).is(report.ChangeCreate, report.Finishes).quiet()
	f.preview(f.deployment(2, v1), typo).is(report.ChangeCreate, report.Blocked).finds(report.SelectorMismatch, report.Error)
	f.preview(f.deployment(0, v1), typo).is(report.ChangeCreate, report.Finishes).quiet()
}

func TestServicesThatSelectOthersOnPurpose(t *testing.T) {
	f := start(t, 1)
	leader := f.Service("leader")
	leader.Spec.Selector = map[string]string{"app": "app", "role": "leader"}
	f.rollOut(f.deployment(2, v1), f.Service("app"), leader)
	f.Kubectl("label", "pod", f.Pods()[0].Name, "role=leader")
	f.preview(f.deployment(2, v2)).is(report.ChangeRollout, report.Finishes).quiet()

	// Blue/green: the same input hands the Service to another workload.
	switched := f.Service("app")
	switched.Spec.Selector["app"] = "green"
	for _, got := range answersOf(t, f.runPreview(f.Manifest(f.deployment(2, v2), f.Deployment("green", 2, v2), switched), "-o", "json")) {
		got.quiet()
	}
}

func TestApplyMergesASelector(t *testing.T) {
	f := start(t, 1)
	f.rollOut(f.deployment(1, v1))
	f.Kubectl("expose", "deploy/app", "--port=80", "--target-port=8080")
	next, service := f.Deployment("next", 1, v1), f.Service("app")
	next.Spec.Template.Labels["name"], service.Spec.Selector = "next", map[string]string{"name": "next"}
	if got := f.runPreview(f.Manifest(next, service)); got.ExitCode != 1 || !holdsAll(got.Stdout, []string{"SelectorMismatch", "name=next"}) {
		t.Errorf("want a Service that selects no pod, got %s", got)
	}
	f.rollOut(next, service)
	if selector := f.Kubectl("get", "service/app", "-o", "jsonpath={.spec.selector}"); selector != `{"app":"app","name":"next"}` {
		t.Errorf("the selector became %s", selector)
	}
}
