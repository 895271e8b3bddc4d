package preview_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"rollplan/pkg/report"
)

func asAccount(name string) edit {
	return func(t *corev1.PodTemplateSpec) { t.Spec.ServiceAccountName = name }
}

func readingSecret(name string) edit {
	return envFrom(corev1.EnvFromSource{SecretRef: &corev1.SecretEnvSource{Name: name}})
}

func TestSecretThatTheSoftwareMakes(t *testing.T) {
	f := start(t, 1)
	setUp := func(t *corev1.PodTemplateSpec) {
		t.Spec.InitContainers = []corev1.Container{{Name: "set-up", Image: v1}}
	}
	mounted := mounting(corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "key"}})
	create := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"create"}}
	get := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"get"}, ResourceNames: []string{"key"}}
	install := func(rules []rbacv1.PolicyRule, edits ...edit) answer {
		return f.preview(
			&corev1.ServiceAccount{ObjectMeta: named("maker")}, &rbacv1.Role{ObjectMeta: named("maker"), Rules: rules},
			&rbacv1.RoleBinding{
				ObjectMeta: named("maker"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "maker"},
				Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: "maker"}},
			},
			f.deployment(1, v1, append(edits, asAccount("maker"), readingSecret("key"))...))
	}
	both := []rbacv1.PolicyRule{create, get}
	install(both, setUp).is(report.ChangeCreate, report.Finishes).quiet().finds(report.ContainerConfig, report.Info, "secret/key")
	install(both[:1], setUp).is(report.ChangeCreate, report.OutcomeUnknown)
	install(both[1:], setUp).is(report.ChangeCreate, report.Blocked)
	// Nothing of the pod would run before the Secret is there.
	install(both).is(report.ChangeCreate, report.Blocked)
	install(both, setUp, mounted).is(report.ChangeCreate, report.Blocked)
}

func TestCustomResourceExcusesOnlyWhatItCouldMake(t *testing.T) {
	f := start(t, 1)
	app := f.Manifest(f.deployment(1, v1, readingSecret("shop-login")))
	for custom, want := range map[string]report.Outcome{
		"apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: shop}":          report.Blocked,
		"apiVersion: db.example.com/v1, kind: Database, metadata: {name: other}":                      report.Blocked,
		"apiVersion: db.example.com/v1, kind: Database, metadata: {name: shop}":                       report.OutcomeUnknown,
		"apiVersion: db.example.com/v1, kind: Database, metadata: {name: db}, spec: {to: shop-login}": report.OutcomeUnknown,
	} {
		f.previewText(fmt.Sprintf("%s---\n{%s}\n", app, custom)).is(report.ChangeCreate, want)
	}
}

func TestNewAccountWithAProjectedToken(t *testing.T) {
	f := start(t, 1)
	token := corev1.VolumeProjection{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token"}}
	app := f.deployment(1, v1, asAccount("new"),
		mounting(corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{token}}}))
	f.preview(&corev1.ServiceAccount{ObjectMeta: named("new")}, app).is(report.ChangeCreate, report.Finishes).quiet()
	f.preview(app).is(report.ChangeCreate, report.Blocked)
}

func TestPriorityClassOfTheInput(t *testing.T) {
	f := start(t, 1)
	app := f.deployment(1, v1, func(t *corev1.PodTemplateSpec) { t.Spec.PriorityClassName = "urgent" })
	class := &schedulingv1.PriorityClass{ObjectMeta: named("urgent"), Value: 1000}
	f.preview(class, app).is(report.ChangeCreate, report.Finishes).quiet()
	class.Name = "other"
	f.preview(class, app).is(report.ChangeCreate, report.Blocked).finds(report.AdmissionDenied, report.Error, "urgent")
}

func TestFirstInstallInANewNamespace(t *testing.T) {
	f := start(t, 1)
	app, service := f.deployment(1, v1), f.Service("app")
	app.Namespace, service.Namespace = f.Namespace+"-next", f.Namespace+"-next"
	f.preview(service, app).is(report.ChangeRefused, report.Blocked)

	// One object with Helm's label shows who installs them all.
	service.Labels["app.kubernetes.io/managed-by"] = "Helm"
	f.preview(service, app).is(report.ChangeCreate, report.Finishes).quiet().doesNotKnow("policies", app.Namespace)
	misspelt := strings.Replace(f.Manifest(service, app), "readinessProbe:", "readynessProbe:", 1)
	f.previewText(misspelt).is(report.ChangeRefused, report.Blocked).finds(report.InvalidManifest, report.Error, "readynessProbe")
}

func TestNewClaims(t *testing.T) {
	f := start(t, 1)
	// The class stays in the input, as a live default would reach the claims of other tests.
	class := &storagev1.StorageClass{ObjectMeta: named("standard"), Provisioner: "disk.example.com"}
	install := func(mode corev1.PersistentVolumeAccessMode, others ...runtime.Object) answer {
		set := f.StatefulSet("db", 2, v1)
		set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{*claimOf("data", mode)}
		return f.preview(append(others, set)...).quiet()
	}
	install(corev1.ReadWriteOnce, class).is(report.ChangeCreate, report.OutcomeUnknown).doesNotKnow("no default StorageClass")
	class.Annotations = map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}
	install(corev1.ReadWriteOnce, class).is(report.ChangeCreate, report.Finishes)
	install(corev1.ReadWriteMany, class).is(report.ChangeCreate, report.OutcomeUnknown)
	class.Provisioner = "kubernetes.io/no-provisioner"
	install(corev1.ReadWriteOnce, class).is(report.ChangeCreate, report.OutcomeUnknown).doesNotKnow("makes no volumes")
}
