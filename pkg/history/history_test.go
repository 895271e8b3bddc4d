package history

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"rollplan/pkg/check"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

func deploymentWith(t *testing.T, metadata string) check.Input {
	t.Helper()
	d := &appsv1.Deployment{Namespace: "shop", Name: "app"}
	if err := yaml.UnmarshalStrict([]byte(metadata), &d.ObjectMeta); err != nil {
		t.Fatal(err)
	}
	s := snapshot.New()
	w, err := workload.New(workload.KindOf(snapshot.Deployments.Resource), d, s)
	if err != nil {
		t.Fatal(err)
	}
	return check.NewInput(s, check.Options{}).For(w)
}

func TestOwnerOf(t *testing.T) {
	const helm = "annotations: {meta.helm.sh/release-name: web}\n"
	const flux = "labels: {helm.toolkit.fluxcd.io/name: web, helm.toolkit.fluxcd.io/namespace: flux}\n"
	const instance = "labels: {app.kubernetes.io/instance: web, app.kubernetes.io/managed-by: Helm}\n"
	const tracked = "annotations: {argocd.argoproj.io/tracking-id: 'web:apps/Deployment:shop/app'}"
	application := &report.Owner{Manager: report.ArgoCD, Kind: "Application", Name: "web"}
	for name, test := range map[string]struct {
		metadata string
		want     *report.Owner
	}{
		"Helm":                     {helm, &report.Owner{Manager: report.Helm, Kind: "Release", Name: "web", Namespace: "shop"}},
		"helm template, applied":   {instance, nil},
		"Flux runs Helm":           {helm + flux, &report.Owner{Manager: report.Flux, Kind: "HelmRelease", Name: "web", Namespace: "flux"}},
		"Flux's field manager":     {"managedFields: [{manager: kustomize-controller}]", &report.Owner{Manager: report.Flux, Kind: "Kustomization"}},
		"Argo CD's annotation":     {tracked, application},
		"a copied annotation":      {strings.Replace(tracked, "shop/app", "shop/other", 1), nil},
		"Argo CD's field manager":  {instance + "managedFields: [{manager: argocd-controller}]", application},
		"an owner that only holds": {"ownerReferences: [{kind: Shop, name: web}]", nil},
		"an operator copies labels": {
			helm + flux + "ownerReferences: [{kind: Shop, name: web, controller: true}]",
			&report.Owner{Manager: report.Controller, Kind: "Shop", Name: "web"},
		},
	} {
		if diff := cmp.Diff(test.want, OwnerOf(deploymentWith(t, test.metadata).Workload)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestHelmRollbackGoesToTheSameCluster(t *testing.T) {
	for _, test := range []struct{ release, connection, want string }{
		{"web", "--context prod --as ci", "helm rollback -n shop --kube-context prod --kube-as-user ci web"},
		{"web", "--cluster prod", ""},
		{"--kube-apiserver=elsewhere", "", ""},
	} {
		in := deploymentWith(t, "annotations: {meta.helm.sh/release-name: "+test.release+"}")
		in.Connection = strings.Fields(test.connection)
		if got := helmRollback(in, OwnerOf(in.Workload)); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestHelmRevisionWithTemplate(t *testing.T) {
	minute := func(n int) time.Time { return time.Unix(0, 0).Add(time.Duration(n) * time.Minute) }
	w := &workload.Workload{Object: &appsv1.Deployment{}, Number: 3, Complete: true}
	for i, image := range []string{"a", "b", "c"} {
		template := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: image}}}}
		w.Revisions = append(w.Revisions, &workload.Revision{Number: int64(i + 1), Created: minute(10 * i), Stored: template})
	}
	for name, test := range map[string]struct {
		history helmHistory
		want    int64
	}{
		"one for one":          {helmHistory{{1, minute(0), true}, {2, minute(10), true}, {3, minute(20), true}}, 2},
		"a later one is alike": {helmHistory{{1, minute(0), true}, {2, minute(10), true}, {3, minute(15), true}, {4, minute(20), true}}, 3},
		"a later one failed":   {helmHistory{{1, minute(0), true}, {2, minute(10), true}, {3, minute(15), false}, {4, minute(20), true}}, 2},
		"it was made by hand":  {helmHistory{{1, minute(0), true}, {2, minute(20), true}}, 0},
		"Helm has dropped it":  {helmHistory{{3, minute(20), true}}, 0},
	} {
		if got := test.history.withTemplate(w, w.Revisions[1]); got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}

func TestMixedDigests(t *testing.T) {
	first, second := &workload.Revision{Number: 1}, &workload.Revision{Number: 2}
	pod := func(name string, revision *workload.Revision, node, imageID string) *workload.Pod {
		return &workload.Pod{Revision: revision, Pod: &corev1.Pod{
			Name:   name,
			Spec:   corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "app", Image: "shop/app:1"}}},
			Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "app", ImageID: imageID}}},
		}}
	}
	for name, test := range map[string]struct {
		other *workload.Pod
		want  string
	}{
		"pushed again": {
			pod("b", first, "amd64", "shop/app@sha256:bb"),
			"the pods of revision 1 run 2 builds of shop/app:1: sha256:aa in 1 pod, sha256:bb in 1 pod",
		},
		"the same build":       {pod("b", first, "amd64", "shop/app@sha256:aa"), ""},
		"another revision":     {pod("b", second, "amd64", "shop/app@sha256:bb"), ""},
		"another architecture": {pod("b", first, "arm64", "shop/app@sha256:bb"), ""},
		"from a mirror":        {pod("b", first, "amd64", "mirror/app@sha256:bb"), ""},
		"not pulled yet":       {pod("b", first, "amd64", ""), ""},
	} {
		in := deploymentWith(t, "")
		for _, architecture := range []string{"amd64", "arm64"} {
			node := &corev1.Node{Name: architecture}
			node.Status.NodeInfo.Architecture = architecture
			in.Snapshot = in.Snapshot.With([]snapshot.Document{{Resource: snapshot.Nodes.Resource, Object: node}})
		}
		in.Workload.Pods = []*workload.Pod{pod("a", first, "amd64", "shop/app@sha256:aa"), test.other}
		var got string
		for _, finding := range MixedDigests(in) {
			got += finding.Message
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
