package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

// viewRules let a user read workloads and pods, and no Secret.
var viewRules = []rbacv1.PolicyRule{{
	APIGroups: []string{"", "apps"}, Resources: []string{"deployments", "replicasets", "pods"}, Verbs: []string{"get", "list"},
}}

// helmUpgrade releases an image and a setting. It waits a second first, as Helm's records have no finer grain.
func helmUpgrade(s *cluster.Scenario, image, setting string) {
	settings := &corev1.ConfigMap{Name: "settings", Data: map[string]string{"a": setting}}
	app := s.Deployment("app", 2, image)
	source := &corev1.ConfigMapEnvSource{Name: "settings"}
	app.Spec.Template.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: source}}
	chart := s.Chart("shop", map[string]string{"all.yaml": s.Manifest(settings, app)})
	time.Sleep(time.Second)
	s.Helm("upgrade", "--install", "shop", chart)
	s.WaitForRest()
}

func liveSetting(s *cluster.Scenario) string {
	return s.Kubectl("get", "configmap/settings", "-o", "jsonpath={.data.a}")
}

func TestHelmRollsBackToWhatLastWorked(t *testing.T) {
	helm := cluster.Helm(t)
	s, _ := scenario(t, 1)
	s.SetRule(cluster.ByImage(map[string]cluster.State{
		"shop/app:2": cluster.ImageNotFound("shop/app:2"), "shop/app:3": cluster.ImageNotFound("shop/app:3"),
	}))
	helmUpgrade(s, "shop/app:1", "first")
	helmUpgrade(s, "shop/app:1", "second") // Helm's numbers now run ahead of the Deployment's
	helmUpgrade(s, "shop/app:2", "third")
	helmUpgrade(s, "shop/app:3", "fourth")

	want := "helm rollback -n " + s.Namespace + " shop 2"
	for _, args := range [][]string{{"deploy/app"}, {"history", "deploy/app"}, {"gate", "deploy/app", "--patience=1s"}} {
		undo := ask(s, args...).Undo
		equal(t, args[0], []any{undo.Recommended, undo.Owner.Manager, undo.Command}, []any{int64(1), report.Helm, want})
	}
	if text := s.Run("history", "deploy/app", "--revision=1").Stdout; strings.Contains(text, "--to-revision") {
		t.Errorf("history offers kubectl's undo under Helm:\n%s", text)
	}

	// Without Helm's records, its previous revision is not known to be the good one.
	viewer := s.User(cluster.Rights{Namespace: viewRules})
	blind := ask(s, "history", "deploy/app", "--kubeconfig", viewer).Undo
	equal(t, "without Secrets", []any{blind.Recommended, blind.Command}, []any{int64(1), ""})

	paste(t, s, want, helm)
	equal(t, "after the rollback", []any{ask(s, "deploy/app").Images, liveSetting(s)}, []any{[]string{"shop/app:1"}, "second"})

	helmUpgrade(s, "shop/app:4", "fifth")
	equal(t, "the next release", ask(s, "deploy/app").Undo.Command, "helm rollback -n "+s.Namespace+" shop 5")
}

func TestHelmTakesBackAnEditByHand(t *testing.T) {
	helm := cluster.Helm(t)
	s, _ := scenario(t, 1)
	helmUpgrade(s, "shop/app:1", "first")
	helmUpgrade(s, "shop/app:2", "second")

	// The command repeats the viewer's kubeconfig, who may not roll back.
	viewer := s.User(cluster.Rights{Namespace: viewRules})
	blind := ask(s, "history", "deploy/app", "--kubeconfig", viewer).Undo.Command
	equal(t, "without Secrets", blind, "helm rollback -n "+s.Namespace+" --kubeconfig "+viewer+" shop")
	time.Sleep(time.Second)
	paste(t, s, strings.Replace(blind, viewer, s.Kubeconfig, 1), helm)
	equal(t, "one revision back", ask(s, "deploy/app").Images, []string{"shop/app:1"})

	release(s, "deploy/app", "shop/app:by-hand")
	command := ask(s, "deploy/app").Undo.Command
	equal(t, "command", command, "helm rollback -n "+s.Namespace+" shop 3 --force-conflicts")
	paste(t, s, command, helm)
	equal(t, "images", ask(s, "deploy/app").Images, []string{"shop/app:1"})
	helmUpgrade(s, "shop/app:3", "third")
}

func TestHelmRollsBackConfigurationAlone(t *testing.T) {
	helm := cluster.Helm(t)
	s, _ := scenario(t, 1)
	helmUpgrade(s, "shop/app:1", "good")
	helmUpgrade(s, "shop/app:1", "bad")
	equal(t, "while all is well", ask(s, "deploy/app").Undo.Command, "")

	time.Sleep(time.Second)
	pods := s.Pods()
	s.SetRule(func(pod *corev1.Pod) cluster.State {
		if pod.Name == pods[0].Name || pod.Name == pods[1].Name {
			return cluster.Ready()
		}
		return cluster.Crash(1, 5)
	})
	s.RemovePod(pods[1])
	s.WaitForRest()
	r := ask(s, "deploy/app")
	equal(t, "origin", finding(t, r, report.CrashLoop).Origin, report.OriginConfig)
	equal(t, "undo", []any{r.Undo.Recommended, r.Undo.Command}, []any{int64(0), "helm rollback -n " + s.Namespace + " shop 1"})
	paste(t, s, r.Undo.Command, helm)
	equal(t, "setting", liveSetting(s), "good")
}

// syncKind is enough of a GitOps tool's resource for the command that stops its sync.
const syncKind = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.%[3]s}
spec:
  group: %[3]s
  scope: Namespaced
  names: {plural: %[1]ss, singular: %[1]s, kind: %[2]s}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

func TestEmergencyUndoStopsTheSyncFirst(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ kind, group, spec, want string }{
		{"Kustomization", "kustomize.toolkit.fluxcd.io", "{prune: true}", `{"prune":true,"suspend":true}`},
		{"HelmRelease", "helm.toolkit.fluxcd.io", "{interval: 1m}", `{"interval":"1m","suspend":true}`},
		{"Application", "argoproj.io", "{syncPolicy: {automated: {selfHeal: true}}}", `{"syncPolicy":{}}`},
	} {
		t.Run(test.kind, func(t *testing.T) {
			s, _ := scenario(t, 1)
			resource := strings.ToLower(test.kind)
			s.Apply(fmt.Sprintf(syncKind, resource, test.kind, test.group))
			s.WaitFor("the kind to be served", func() bool { return s.StartKubectl("get", resource).Wait(cluster.Timeout).ExitCode == 0 })
			s.Apply(fmt.Sprintf("---\n{apiVersion: %s/v1, kind: %s, metadata: {name: shop}, spec: %s}", test.group, test.kind, test.spec))
			app := s.Deployment("app", 1, "shop/app:1")
			markAsSynced(app, test.group)
			s.Create(app)
			s.WaitForRest()
			release(s, "deploy/app", "shop/app:2")

			undo := ask(s, "deploy/app").Undo
			equal(t, "no bare undo", []any{undo.Recommended, undo.Command, undo.Owner.Name}, []any{int64(1), "", "shop"})
			paste(t, s, strings.Join(undo.Owner.Emergency, "\n"))
			equal(t, "spec", s.Kubectl("get", resource, "shop", "-o", "jsonpath={.spec}"), test.want)
			equal(t, "images", ask(s, "deploy/app").Images, []string{"shop/app:1"})
		})
	}
}

func markAsSynced(app *appsv1.Deployment, group string) {
	if group == "argoproj.io" {
		id := app.Namespace + "_shop:apps/Deployment:" + app.Namespace + "/app"
		app.Annotations = map[string]string{"argocd.argoproj.io/tracking-id": id}
		return
	}
	app.Labels = map[string]string{group + "/name": "shop", group + "/namespace": app.Namespace}
}
