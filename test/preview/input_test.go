package preview_test

import (
	"fmt"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

func TestFilesFoldersAndKustomize(t *testing.T) {
	f := start(t, 3)
	f.rollOut(f.deployment(3, v1))
	dir := t.TempDir()
	file := writeFile(t, dir, "app.yaml", f.Manifest(f.deployment(3, v2)))
	writeFile(t, dir, "README.md", "Not a manifest.")
	writeFile(t, dir, "more/agent.yml", f.Manifest(f.DaemonSet("agent", v1)))

	f.ask("-f", file).is(report.ChangeRollout, report.Finishes)
	f.ask("-f", dir).is(report.ChangeRollout, report.Finishes)
	answersOf(t, f.Run("preview", "-R", "-f", dir, "-o", "json"))["agent"].is(report.ChangeCreate, report.Finishes)

	settings := envFrom(corev1.EnvFromSource{ConfigMapRef: &corev1.ConfigMapEnvSource{Name: "settings"}})
	overlay := t.TempDir()
	writeFile(t, overlay, "app.yaml", f.Manifest(f.deployment(3, v1, settings)))
	writeFile(t, overlay, "kustomization.yaml", fmt.Sprintf(`namespace: %s
resources: [app.yaml]
images: [{name: shop/app, newTag: "3"}]
configMapGenerator: [{name: settings, literals: [A=1]}]
`, f.Namespace))
	if got := f.ask("-k", overlay).is(report.ChangeRollout, report.Finishes).quiet(); got.Images[0] != v3 {
		got.failf("want the image of the overlay")
	}
}

func TestHelmTemplateOutput(t *testing.T) {
	f := start(t, 3)
	f.rollOut(f.deployment(3, v1), f.StatefulSet("db", 1, v1))
	migrate := &batchv1.Job{ObjectMeta: named("migrate"), Spec: batchv1.JobSpec{Template: f.PodTemplate("migrate", v2)}}
	manifest := f.Manifest(f.Service("app"), f.deployment(3, v2), f.StatefulSet("db", 1, v1), f.DaemonSet("agent", v1), migrate)
	manifest = strings.ReplaceAll(manifest, "  namespace: "+f.Namespace+"\n", "")
	manifest = "---\n# Source: shop/templates/empty.yaml\n" + strings.ReplaceAll(manifest, "---\n", "---\n# Source: shop/templates/all.yaml\n") + customResource

	got := answersOf(t, f.runPreview(manifest, "-o", "json"))
	if len(got) != 3 {
		t.Fatalf("want the three workloads, got %s", got["app"].run)
	}
	got["app"].is(report.ChangeRollout, report.Finishes).quiet()
	got["db"].is(report.ChangeNone, report.Finishes).quiet()
	got["agent"].is(report.ChangeCreate, report.Finishes).quiet()
}

func TestNamespaceOnlyInTheInput(t *testing.T) {
	f := start(t, 2)
	namespace := &corev1.Namespace{ObjectMeta: named(f.Namespace + "-new")}
	d := f.deployment(2, v1, onePerNode)
	d.Namespace = namespace.Name

	if got := f.preview(namespace, d).quiet().doesNotKnow(namespace.Name); got.Preview.Change != report.ChangeCreate || got.run.ExitCode != 0 {
		got.failf("want it created")
	}
	f.preview(d).is(report.ChangeRefused, report.Blocked).finds(report.InvalidManifest, report.Error, namespace.Name)
	d.Spec.Replicas = new(int32(3))
	f.preview(namespace, d).is(report.ChangeCreate, report.Blocked).finds(report.Unschedulable, report.Error)
}

func TestInputThatCannotBeJudged(t *testing.T) {
	f := start(t, 0)
	for name, run := range map[string]cluster.Result{
		"not YAML":          f.runPreview("kind: [Deployment"),
		"no such file":      f.Run("preview", "-f", "absent.yaml"),
		"no such workload":  f.Run("preview", "deploy/absent"),
		"nothing to ask of": f.Run("preview"),
	} {
		if run.ExitCode != 2 || run.Stdout != "" || strings.Count(run.Stderr, "\n") != 1 {
			t.Errorf("%s: want one line and exit 2, got %s", name, run)
		}
	}
}

var (
	namespaceReads = []rbacv1.PolicyRule{cluster.Read("", "*"), cluster.Read("apps", "*"), cluster.Read("autoscaling", "*"), cluster.Read("discovery.k8s.io", "*")}
	workloadWrites = rbacv1.PolicyRule{Verbs: []string{"create", "patch"}, APIGroups: []string{"apps"}, Resources: []string{"*"}}
	podWrites      = rbacv1.PolicyRule{Verbs: []string{"create"}, APIGroups: []string{""}, Resources: []string{"pods"}}
)

func TestDryRunsForbidden(t *testing.T) {
	eachKind(t, func(f *fixture, kind string) {
		f.rollOut(f.app(kind, v1))
		f.rollOut(f.app(kind, v2))
		reader := "--kubeconfig=" + f.User(cluster.Rights{Cluster: namespaceReads})
		preview := func(image string, edits ...edit) answer {
			return f.previewText(f.Manifest(f.app(kind, image, edits...)), reader)
		}
		// With no server to fill in defaults, the same template must still be known as the same.
		preview(v2).is(report.ChangeNone, report.OutcomeUnknown).steps("").quiet()
		if got := preview(v1).quiet().doesNotKnow("create", "pods"); got.Preview.Change != report.ChangeReturn || got.run.ExitCode != 0 {
			got.failf("want a return to revision 1")
		}
		if got := preview(v3).quiet().doesNotKnow("patch"); got.Preview.Change != report.ChangeRollout || len(got.Plan.Steps) != 3 || len(got.Preview.Changes) != 1 {
			got.failf("want a rollout of the image in 3 steps")
		}
		preview(v3, requesting("cpu", "17")).is(report.ChangeRollout, report.Blocked).finds(report.Unschedulable, report.Error)
		// A limit is the default request.
		preview(v3, func(t *corev1.PodTemplateSpec) { t.Spec.Containers[0].Resources.Limits = resources("cpu", "17") }).is(report.ChangeRollout, report.Blocked)
		reselected := strings.ReplaceAll(f.Manifest(f.app(kind, v3)), "app: app", "app: other")
		f.previewText(reselected, reader).is(report.ChangeRefused, report.Blocked).finds(report.InvalidManifest, report.Error, "selector")
	})
}

func TestNamespaceOnlyRights(t *testing.T) {
	f := start(t, 3)
	f.rollOut(f.deployment(3, v1, onePerNode))
	tenant := "--kubeconfig=" + f.User(cluster.Rights{Namespace: append([]rbacv1.PolicyRule{workloadWrites, podWrites}, namespaceReads...)})
	next := f.Manifest(f.deployment(3, v2, onePerNode))

	f.previewText(next, tenant).is(report.ChangeRollout, report.OutcomeUnknown).steps("1/3 2/2 3/1").doesNotKnow("nodes").quiet()
	f.previewText(f.Manifest(f.deployment(3, v1, onePerNode)), tenant).is(report.ChangeNone, report.Finishes)
	f.quota("pods", "3")
	f.previewText(next, tenant).is(report.ChangeRollout, report.Blocked).finds(report.Deadlock, report.Error, "budget")

	if run := f.runPreview(next, "--kubeconfig="+f.User(cluster.Rights{})); run.ExitCode != 2 {
		t.Errorf("want exit 2 for a user who may read nothing, got %s", run)
	}
}

func TestNothingChanges(t *testing.T) {
	f := start(t, 3)
	f.rollOut(f.deployment(3, v1), f.StatefulSet("db", 1, v1), f.DaemonSet("agent", v1))
	f.quota("pods", "20")
	state := func() string {
		return f.Kubectl("get", "deploy,rs,sts,ds,controllerrevisions,pods,quota,secrets,services,serviceaccounts", "-o",
			"custom-columns=KIND:.kind,NAME:.metadata.name,VERSION:.metadata.resourceVersion")
	}
	before := state()
	manifest := f.Manifest(f.deployment(5, v2), f.StatefulSet("db", 2, v2), f.DaemonSet("agent", v2), f.Deployment("new", 1, v1),
		f.Service("app"), &corev1.Secret{ObjectMeta: named("new")}, quotaOf("pods", "30"))
	answersOf(t, f.runPreview(manifest, "-o", "json"))
	f.ask("deploy/app", "--replicas=7", "--max-surge=3", "--compare")
	f.WaitForRest()
	if after := state(); after != before {
		t.Errorf("the cluster changed from\n%s\nto\n%s", before, after)
	}
}

func TestSecretsStayUnprinted(t *testing.T) {
	f := start(t, 2)
	password := func(value string) edit {
		return func(t *corev1.PodTemplateSpec) {
			t.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "PASSWORD", Value: value}}
		}
	}
	f.rollOut(f.deployment(2, v1, password("hunter-old")))
	secret := &corev1.Secret{ObjectMeta: named("db"), StringData: map[string]string{"password": "hunter-secret"}}
	// The API server quotes a whole patch, or a whole list of containers, in some refusals.
	twoSources := func(t *corev1.PodTemplateSpec) {
		t.Spec.Containers[0].Env[0].ValueFrom = &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}
	}
	valid := f.Manifest(secret, f.deployment(2, v1, password("hunter-new")))
	for _, manifest := range []string{
		valid,
		strings.Replace(valid, "readinessProbe:", "readinessProbeee:", 1),
		strings.Replace(valid, "containerPort: 8080", "containerPort: eighty", 1),
		f.Manifest(f.deployment(2, v1, password("hunter-new"), twoSources)),
	} {
		for _, flags := range [][]string{nil, {"-o", "json"}} {
			if run := f.runPreview(manifest, flags...); run.Stdout+run.Stderr == "" || strings.Contains(run.Stdout+run.Stderr, "hunter") {
				t.Errorf("want an answer without the values, got %s", run)
			}
		}
	}
	if got := f.previewText(valid); !holdsAll(fmt.Sprint(got.Preview.Changes), []string{"PASSWORD"}) {
		got.failf("want the changed variable named")
	}
}

// Without dry runs preview fills in defaults itself, and must arrive at the template that the server stored.
func TestDefaultsMatchTheServer(t *testing.T) {
	f := start(t, 0)
	const full = `apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  replicas: 0
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      serviceAccountName: default
      initContainers: [{name: init, image: busybox}]
      containers:
      - name: app
        image: shop/app:1
        ports: [{containerPort: 80}]
        resources: {limits: {cpu: 0.5, memory: 1024Mi}}
        env:
        - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
        livenessProbe: {grpc: {port: 80}}
        startupProbe: {httpGet: {port: 80}}
        lifecycle: {preStop: {httpGet: {port: 80}}}
      volumes:
      - {name: scratch}
      - {name: host, hostPath: {path: /var/log}}
      - {name: config, configMap: {name: config}}
      - {name: secret, secret: {secretName: secret}}
      - {name: own, downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}}
      - {name: disk, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
      - name: mixed
        projected:
          sources:
          - serviceAccountToken: {path: token}
          - downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}
`
	f.Apply(full)
	f.WaitForRest()
	reader := "--kubeconfig=" + f.User(cluster.Rights{Cluster: namespaceReads})
	f.previewText(full, reader).is(report.ChangeNone, report.OutcomeUnknown)
	f.rollOut(f.deployment(0, v2))
	f.previewText(full, reader).is(report.ChangeReturn, report.OutcomeUnknown)
}
