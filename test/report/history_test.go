package report_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

// pulls gives each revision as "3: Needed 1/2", with its unknown nodes if it has any.
func pulls(r report.Report) (lines []string) {
	for _, v := range r.Revisions {
		line := fmt.Sprintf("%d: %s %d/%d", v.Revision, v.Pull, v.Nodes.Cached, v.Nodes.Eligible)
		if v.Nodes.Unknown > 0 {
			line += fmt.Sprintf(" ?%d", v.Nodes.Unknown)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestCachedImages(t *testing.T) {
	s, _ := scenario(t, 1, cluster.WithImages("shop/app:1", "shop/app:2", "shop/app:3"))
	s.AddNodes(1, cluster.WithImages("shop/app:1", "shop/app:3"))
	s.AddNodes(1, cluster.WithImages("other:1"), cluster.WithTaints(corev1.Taint{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}))
	s.Kubectl("cordon", s.AddNodes(1, cluster.WithImages("other:1"))[0])
	s.Create(s.Deployment("app", 1, "shop/app:1"))
	s.WaitForRest()
	release(s, "deploy/app", "docker.io/shop/app:2")
	release(s, "deploy/app", "shop/app:3")

	r := ask(s, "history", "deploy/app")
	equal(t, "pulls", pulls(r), []string{"3: None 2/2", "2: Needed 1/2", "1: None 2/2"})
	equal(t, "being cached does not decide", r.Undo.Recommended, 2)
	equal(t, "--no-pull", pulls(ask(s, "history", "deploy/app", "--no-pull")), []string{"3: None 2/2", "1: None 2/2"})
	equal(t, "the report agrees", pulls(ask(s, "deploy/app")), pulls(r))

	user := s.User(cluster.Rights{Namespace: []rbacv1.PolicyRule{cluster.Read("apps", "*"), cluster.Read("", "pods")}})
	r = ask(s, "history", "deploy/app", "--kubeconfig", user)
	equal(t, "without nodes", pulls(r), []string{"3: Unknown 0/0", "2: Unknown 0/0", "1: Unknown 0/0"})
	equal(t, "unknown", r.Unknown, []report.Unknown{{What: "nodes", Why: "forbidden: needs permission to list nodes across the cluster"}})
	equal(t, "command", r.Undo.Command, "kubectl rollout undo -n "+s.Namespace+" --kubeconfig "+user+" deployment/app --to-revision=2")
}

func TestFullImageListProvesNothing(t *testing.T) {
	var largest []string
	for i := range 50 {
		largest = append(largest, fmt.Sprintf("big/image-%d:1", i))
	}
	s, _ := scenario(t, 1, cluster.WithImages(largest...))
	s.Create(s.Deployment("app", 1, "shop/app:1"), s.Deployment("other", 1, "shop/app:2"))
	s.WaitForRest()
	release(s, "deploy/app", "shop/app:2")
	release(s, "deploy/app", "shop/app:3")
	// Revisions 3 and 2 are proved by running containers, one of them another workload's.
	equal(t, "pulls", pulls(ask(s, "history", "deploy/app")), []string{"3: None 1/1", "2: None 1/1", "1: Unknown 0/1 ?1"})
}

func TestUndoOfAnUndo(t *testing.T) {
	for workload, build := range map[string]func(*cluster.Scenario) runtime.Object{
		"deployment":  func(s *cluster.Scenario) runtime.Object { return s.Deployment("app", 2, "shop/app:a") },
		"statefulset": func(s *cluster.Scenario) runtime.Object { return s.StatefulSet("app", 2, "shop/app:a") },
		"daemonset":   func(s *cluster.Scenario) runtime.Object { return s.DaemonSet("app", "shop/app:a") },
	} {
		t.Run(workload, func(t *testing.T) {
			s, _ := scenario(t, 2)
			target := workload + "/app"
			s.Create(build(s))
			s.WaitForRest()
			release(s, target, "shop/app:b")

			before := ask(s, "history", target)
			equal(t, "recommended", before.Undo.Recommended, 1)
			roll(s, strings.Fields(before.Undo.Command)[1:]...)

			r := ask(s, "history", target)
			equal(t, "images", r.Images, []string{"shop/app:a"})
			equal(t, "revision", r.Revision, 3)
			equal(t, "undo", r.Undo, report.Undo{Default: 2, Note: "A plain undo goes to revision 2, which was itself undone."})
			if workload == "deployment" {
				equal(t, "former numbers", r.Revisions[0].Formerly, []int64{1})
				equal(t, "a former number", s.Run("history", target, "--revision=1").Stderr, "error: deployment/app has no revision 1: it has become revision 3\n")
			}
			roll(s, "rollout", "undo", target)
			equal(t, "where kubectl's plain undo went", ask(s, target).Images, r.Revisions[1].Images)
		})
	}
	t.Parallel()
}

func TestRecommendation(t *testing.T) {
	s, _ := scenario(t, 2)
	s.SetRule(cluster.ByImage(map[string]cluster.State{"shop/app:3": cluster.Unready(), "shop/app:4": cluster.Unready()}))
	s.Create(s.Deployment("app", 4, "shop/app:1"))
	s.WaitForRest()
	release(s, "deploy/app", "shop/app:2")
	roll(s, "rollout", "restart", "deploy/app")
	undo := ask(s, "history", "deploy/app").Undo
	equal(t, "after a restart", [2]int64{undo.Default, undo.Recommended}, [2]int64{2, 1})

	release(s, "deploy/app", "shop/app:3")
	release(s, "deploy/app", "shop/app:4")
	undo = ask(s, "history", "deploy/app").Undo
	equal(t, "after two broken releases", [2]int64{undo.Default, undo.Recommended}, [2]int64{4, 3})
}

func TestMovingTag(t *testing.T) {
	s, _ := scenario(t, 1, cluster.WithImages("shop/app:latest", "shop/pinned:1"))
	s.Create(s.Deployment("app", 1, "shop/app:latest"), s.Deployment("pinned", 1, "shop/pinned:1"))
	s.WaitForRest()
	roll(s, "set", "env", "deploy/app", "deploy/pinned", "TOKEN=hunter2")

	earlier := ask(s, "history", "deploy/app").Revisions[1]
	equal(t, "pull", earlier.Pull, report.PullAlways)
	equal(t, "moving", earlier.MovingTags, []string{"shop/app:latest"})
	pinned := ask(s, "history", "deploy/pinned")
	equal(t, "a version does not move", pinned.Revisions[1].MovingTags, nil)
	equal(t, "changes", pinned.Revisions[0].Changes, []string{"containers[pinned].env[TOKEN]"})

	for args, shown := range map[string]bool{
		"history": false, "history -o json": false, "deploy/app -o yaml": false, "-o wide": false,
		"history deploy/app --revision=2": true, "history deploy/app --diff": true,
	} {
		equal(t, "env value shown by "+args, strings.Contains(s.Run(strings.Fields(args)...).Stdout, "hunter2"), shown)
	}
}

func TestPrunedConfigMap(t *testing.T) {
	s, _ := scenario(t, 1, cluster.WithImages("shop/app:1"))
	use := func(d *appsv1.Deployment, name string) {
		s.Create(&corev1.ConfigMap{Name: name})
		d.Spec.Template.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{
			{ConfigMapRef: &corev1.ConfigMapEnvSource{Name: name}},
			{SecretRef: &corev1.SecretEnvSource{Name: "extra", Optional: new(true)}},
		}
	}
	app := s.Deployment("app", 1, "shop/app:1")
	use(app, "config-a")
	s.Create(app)
	for _, name := range []string{"config-b", "config-c"} {
		s.WaitForRest()
		use(app, name)
		s.EditDeployment("app", func(d *appsv1.Deployment) { d.Spec.Template = app.Spec.Template })
	}
	s.WaitForRest()
	s.Kubectl("delete", "configmap/config-b")

	r := ask(s, "history", "deploy/app")
	equal(t, "missing", r.Revisions[1].Missing, []string{"configmap/config-b"})
	equal(t, "though cached", r.Revisions[1].Pull, report.PullNone)
	equal(t, "undo", [2]int64{r.Undo.Default, r.Undo.Recommended}, [2]int64{2, 1})
}

func TestRemovedKey(t *testing.T) {
	s, _ := scenario(t, 1, cluster.WithImages("shop/app:1"))
	s.Kubectl("create", "configmap", "settings", "--from-literal=a=1", "--from-literal=b=1")
	s.Kubectl("create", "secret", "generic", "settings", "--from-literal=a=1", "--from-literal=b=1")
	s.Create(s.Deployment("app", 1, "shop/app:1"))
	settings := corev1.LocalObjectReference{Name: "settings"}
	for _, key := range []string{"a", "b", "a"} {
		s.WaitForRest()
		s.EditDeployment("app", func(d *appsv1.Deployment) {
			container := &d.Spec.Template.Spec.Containers[0]
			container.Args = append(container.Args, key)
			container.Env = []corev1.EnvVar{
				{Name: "PLAIN", ValueFrom: &corev1.EnvVarSource{ConfigMapKeyRef: &corev1.ConfigMapKeySelector{LocalObjectReference: settings, Key: key}}},
				{Name: "SECRET", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: settings, Key: key}}},
			}
		})
	}
	s.WaitForRest()
	equal(t, "undo while the keys exist", ask(s, "history", "deploy/app").Undo.Recommended, int64(3))
	s.Kubectl("patch", "configmap/settings", "secret/settings", "-p", `{"data": {"b": null}}`)

	r := ask(s, "history", "deploy/app")
	equal(t, "missing keys", r.Revisions[1].MissingKeys, []string{"configmap/settings[b]"})
	equal(t, "keys known from metadata alone", r.Revisions[1].Unchecked, []string{"secret/settings[b]"})
	equal(t, "undo", [2]int64{r.Undo.Default, r.Undo.Recommended}, [2]int64{3, 2})
}

func TestLocalVolumePinsAStatefulPod(t *testing.T) {
	s, nodes := scenario(t, 1, cluster.WithImages("shop/app:1", "shop/app:2"))
	s.AddNodes(2, cluster.WithImages("other:1"))
	size, modes := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	_, err := s.Client.CoreV1().PersistentVolumes().Create(s.Ctx, &corev1.PersistentVolume{
		Name: s.Namespace,
		Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes, StorageClassName: s.Namespace,
			PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/data"}},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: nodes}},
			}}}},
		},
	}, metav1.CreateOptions{})
	s.Must(err)
	set := s.StatefulSet("app", 1, "shop/app:1")
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{
		Name: "data",
		Spec: corev1.PersistentVolumeClaimSpec{AccessModes: modes, StorageClassName: &s.Namespace, Resources: corev1.VolumeResourceRequirements{Requests: size}},
	}}
	set.Spec.Template.Spec.Volumes = []corev1.Volume{{
		Name:                  "data",
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "replaced-by-the-template"},
	}}
	s.Create(set)
	s.Kubectl("rollout", "status", "sts/app")
	release(s, "sts/app", "shop/app:2")
	r := ask(s, "history", "sts/app")
	equal(t, "pulls", pulls(r), []string{"2: None 1/1", "1: None 1/1"})
	equal(t, "missing", r.Revisions[1].Missing, []string{})
}
