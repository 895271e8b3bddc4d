package gate_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

// verdicts checks a list's own verdict, and that of each workload by name.
func (s *stage) verdicts(result cluster.Result, overall report.Verdict, want map[string]report.Verdict) {
	s.t.Helper()
	list := cluster.Decode[report.List](s.t, expect(s.t, result, exitCode(overall)))
	got := map[string]report.Verdict{}
	for _, item := range list.Items {
		got[item.Workload.Name] = item.Verdict
	}
	if diff := cmp.Diff(want, got); diff != "" || list.Kind != report.KindList || list.Verdict != overall {
		s.t.Errorf("want a list that is %s, got a %s that is %s (-want +got):\n%s", overall, list.Kind, list.Verdict, diff)
	}
}

func (s *stage) write(dir, name, content string) string {
	path := filepath.Join(dir, name)
	s.Must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestReleaseOfAllThreeKinds(t *testing.T) {
	s := parallelStage(t)
	s.SetPull(v3, cluster.Pull{Error: cluster.PullNotFound})
	apply := func(image, daemonImage string) cluster.Result {
		manifest := s.Manifest(&corev1.ConfigMap{ObjectMeta: named("settings")},
			s.Deployment("web", 2, image), s.Service("web"),
			s.StatefulSet("db", 2, image), s.Service("db"), s.DaemonSet("logs", daemonImage))
		s.Apply(manifest)
		return s.Run(s.gateArgs("-f", s.write(t.TempDir(), "release.yaml", manifest), "-o", "json")...)
	}
	passed := map[string]report.Verdict{"web": report.Passed, "db": report.Passed, "logs": report.Passed}
	s.verdicts(apply(v1, v1), report.Passed, passed)
	s.verdicts(apply(v2, v2), report.Passed, passed)
	if left := s.PodsWithImage(v1); len(left) > 0 {
		t.Errorf("passed with %d old pods", len(left))
	}
	s.verdicts(apply(v2, v3), report.Failed,
		map[string]report.Verdict{"web": report.Passed, "db": report.Passed, "logs": report.Failed})
}

func TestWaysToNameWorkloads(t *testing.T) {
	s := parallelStage(t)
	web, api := s.Deployment("web", 1, v1), s.Deployment("api", 1, v1)
	web.Labels["tier"], api.Labels["tier"] = "shop", "shop"
	s.SetPull(v3, cluster.Pull{Error: cluster.PullNotFound})
	s.create(web, api, s.Deployment("bystander", 1, v3))
	dir, manifest := t.TempDir(), s.Manifest(web, api)
	s.write(dir, "shop.yaml", manifest)
	overlay := t.TempDir()
	s.write(overlay, "shop.yaml", manifest)
	s.write(overlay, "kustomization.yaml", "resources: [shop.yaml]\n")

	for _, targets := range [][]string{
		{"deploy/web", "deploy/api"}, {"deployment", "web", "api"}, {"-l", "tier=shop"},
		{"-f", dir}, {"-f", "-"}, {"-k", overlay},
	} {
		result := s.RunWithInput(manifest, s.gateArgs(append(targets, "-o", "json")...)...)
		s.verdicts(result, report.Passed, map[string]report.Verdict{"web": report.Passed, "api": report.Passed})
	}
	s.judge(2, "-l", "tier=none")
	s.judge(2, "-f", s.write(t.TempDir(), "service.yaml", s.Manifest(s.Service("web"))))
	expect(t, s.judge(2, "deploy/web", "deploy/typo"), 2, "typo")
	expect(t, s.judge(2, "job/migrate"), 2, "no rollout")
}

func TestFirstFailureEndsTheWait(t *testing.T) {
	s := parallelStage(t)
	pullsSlowly(s)
	s.SetPull(v3, cluster.Pull{Error: cluster.PullNotFound})
	s.create(s.Deployment("done", 1, v1), s.Deployment("slow", 1, v2))
	s.judge(0, "deploy/done")
	s.Create(s.Deployment("broken", 1, v3))
	targets := []string{"deploy/done", "deploy/slow", "deploy/broken"}
	s.verdicts(s.Run(s.gateArgs(append(targets, "-o", "json")...)...), report.Failed,
		map[string]report.Verdict{"done": report.Passed, "slow": "", "broken": report.Failed})
	mentions(t, s.judge(1, targets...).Stdout, "deployment/done", "deployment/slow", "deployment/broken")
}

func TestZeroReplicas(t *testing.T) {
	s := standInStage(t)
	s.running(0)
	expect(t, s.judge(0, "deploy/app"), 0, "nothing ran")

	// As Argo Rollouts does for a Deployment that it refers to.
	template := s.PodTemplate("app", v1)
	owner := &corev1.ConfigMap{ObjectMeta: named("other-controller")}
	owner, err := s.Client.CoreV1().ConfigMaps(s.Namespace).Create(s.Ctx, owner, metav1.CreateOptions{})
	s.Must(err)
	s.Create(&appsv1.ReplicaSet{
		Name: "canary", Labels: template.Labels, OwnerReferences: []metav1.OwnerReference{
			*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap")),
		},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: new(int32(2)), Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: template,
		},
	})
	s.awaitReady(v1, 2)
	expect(t, s.judge(3, "deploy/app"), 3, "canary")
}

func TestPaused(t *testing.T) {
	s := standInStage(t)
	s.running(2)
	s.Kubectl("rollout", "pause", "deploy/app")
	s.judge(0, "deploy/app")
	s.release()
	expect(t, s.judge(3, "deploy/app"), 3, "kubectl rollout resume")
}

func TestOnDeleteWaitsForAPerson(t *testing.T) {
	t.Parallel()
	for kind, begin := range map[string]func(*stage){
		"StatefulSet": func(s *stage) {
			s.runningStatefulSet(func(spec *appsv1.StatefulSetSpec) {
				spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
			})
		},
		"DaemonSet": func(s *stage) {
			s.runningDaemonSet(func(spec *appsv1.DaemonSetSpec) {
				spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
			})
		},
	} {
		t.Run(kind, func(t *testing.T) {
			s := parallelStage(t)
			s.nodes = s.AddNodes(3)
			begin(s)
			s.judge(0, s.target)
			s.setImage(v2)
			expect(t, s.judge(3, s.target), 3, "OnDelete")
			for _, pod := range s.Pods() {
				s.RemovePod(pod)
			}
			s.awaitReady(v2, 3)
			s.judge(0, s.target)
		})
	}
}

func TestDeletedWorkload(t *testing.T) {
	t.Parallel()
	for _, cascade := range []string{"background", "foreground"} {
		t.Run(cascade, func(t *testing.T) {
			s := parallelStage(t)
			s.running(1, slowToDrain)
			pullsSlowly(s)
			s.release()
			s.startGate("deploy/app")
			s.Kubectl("delete", "deploy/app", "--wait=false", "--cascade="+cascade)
			s.ends(2, "deleted")
		})
	}
}

func TestSignalsNeverPass(t *testing.T) {
	s := standInStage(t)
	s.running(1)
	for signal, exitCode := range map[os.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		s.startGate("deploy/app", "--settle=1h")
		s.Must(s.gate.Signal(signal))
		s.ends(exitCode)
	}
}
