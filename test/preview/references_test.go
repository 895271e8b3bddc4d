package preview_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"rollplan/pkg/report"
)

const customResource = `---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: vault
`

func envFrom(source corev1.EnvFromSource) edit {
	return func(t *corev1.PodTemplateSpec) { t.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{source} }
}

func TestMissingReferences(t *testing.T) {
	t.Parallel()
	needed := corev1.LocalObjectReference{Name: "needed"}
	for name, c := range map[string]struct {
		use    edit
		object runtime.Object
		code   report.Code
	}{
		"ConfigMap in env": {envFrom(corev1.EnvFromSource{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: needed}}),
			&corev1.ConfigMap{ObjectMeta: named("needed")}, report.ContainerConfig},
		"Secret in env": {envFrom(corev1.EnvFromSource{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: needed}}),
			&corev1.Secret{ObjectMeta: named("needed")}, report.ContainerConfig},
		"Secret volume": {mounting(corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "needed"}}),
			&corev1.Secret{ObjectMeta: named("needed")}, report.VolumeMount},
		"claim": {claiming("needed"), claimOf("needed", corev1.ReadWriteMany), report.VolumeMount},
		"ServiceAccount": {func(t *corev1.PodTemplateSpec) { t.Spec.ServiceAccountName = "needed" },
			&corev1.ServiceAccount{ObjectMeta: named("needed")}, report.AdmissionDenied},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, 2)
			f.rollOut(f.deployment(2, v1))
			next := f.deployment(2, v2, c.use)
			if got := f.preview(next).is(report.ChangeRollout, report.Blocked).finds(c.code, report.Error, "needed"); len(got.Findings) > 1 && got.Findings[1].Severity != report.Info {
				got.failf("want one finding for one cause")
			}
			f.previewText(f.Manifest(next)+customResource).is(report.ChangeRollout, report.OutcomeUnknown).finds(c.code, report.Warning, "needed")
			if got := f.preview(next, c.object).quiet(); got.run.ExitCode != 0 {
				got.failf("the input has what is needed")
			}
			if name != "claim" {
				f.Create(c.object)
				f.preview(next).is(report.ChangeRollout, report.Finishes).quiet()
			}
		})
	}
}

func TestOptionalReferences(t *testing.T) {
	eachKind(t, func(f *fixture, kind string) {
		absent := corev1.LocalObjectReference{Name: "absent"}
		f.preview(f.app(kind, v1,
			envFrom(corev1.EnvFromSource{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: absent, Optional: new(true)}}),
			mounting(corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "absent", Optional: new(true)}}),
			func(t *corev1.PodTemplateSpec) { t.Spec.ImagePullSecrets = []corev1.LocalObjectReference{absent} },
		)).is(report.ChangeCreate, report.Finishes).quiet()
	})
}

func TestClaimsOfAStatefulSetAreNotMissing(t *testing.T) {
	f := start(t, 2)
	set := f.StatefulSet("db", 2, v1)
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{*claimOf("data", corev1.ReadWriteOnce)}
	set.Spec.Template.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}
	if got := f.preview(set).quiet(); got.Preview.Change != report.ChangeCreate || got.run.ExitCode != 0 {
		got.failf("want it created")
	}
}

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
		f.preview(moved, selecting("b")).is(report.ChangeRollout, report.Finishes).quiet()
		f.preview(same, selecting("b")).is(report.ChangeRollout, report.Blocked).finds(report.SelectorMismatch, report.Error, "front")

		followed := selecting("a")
		followed.Spec.Ports[0].TargetPort = intstr.FromString("web")
		f.preview(renamed).is(report.ChangeRollout, report.Blocked).finds(report.PortMismatch, report.Error, "front", "http")
		f.preview(renamed, followed).is(report.ChangeRollout, report.Finishes).quiet()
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
