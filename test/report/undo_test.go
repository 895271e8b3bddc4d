package report_test

import (
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

func TestBackAndForth(t *testing.T) {
	for name, test := range map[string]struct {
		steps []string
		want  int64
	}{
		"a second try at a broken release": {[]string{"set image deploy/app app=shop/app:broken", "rollout undo deploy/app", "set image deploy/app app=shop/app:broken"}, 3},
		"a restart after an undo":          {[]string{"set image deploy/app app=shop/app:broken", "rollout undo deploy/app", "rollout restart deploy/app"}, 0},
		"a restart of the broken release":  {[]string{"set image deploy/app app=shop/app:broken", "rollout restart deploy/app", "rollout undo deploy/app --to-revision=1"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := scenario(t, 1)
			s.SetRule(cluster.ByImage(map[string]cluster.State{"shop/app:broken": cluster.Unready()}))
			s.Create(s.Deployment("app", 2, "shop/app:1"))
			s.WaitForRest()
			for _, step := range test.steps {
				roll(s, strings.Fields(step)...)
			}
			equal(t, "recommended", ask(s, "history", "deploy/app").Undo.Recommended, test.want)
		})
	}
	t.Parallel()
}

func TestUndoWhilePaused(t *testing.T) {
	s, _ := scenario(t, 1)
	app := s.Deployment("app", 2, "shop/app:1")
	app.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	s.Create(app)
	s.WaitForRest()
	s.Kubectl("rollout", "pause", "deploy/app")
	release(s, "deploy/app", "shop/app:2")
	before := ask(s, "deploy/app")

	paste(t, s, before.Undo.Command)
	after := ask(s, "deploy/app")
	equal(t, "state", []any{after.State, after.Status.Paused, after.Images}, []any{report.Complete, false, []string{"shop/app:1"}})
	equal(t, "the same pods", after.Pods[0].Name, before.Pods[0].Name)
}

func TestUndoOfAPausedCanaryStopsNoOldPod(t *testing.T) {
	s, _ := scenario(t, 1)
	s.SetRule(cluster.ByImage(map[string]cluster.State{"shop/app:2": cluster.Creating()}))
	s.Create(s.Deployment("app", 8, "shop/app:1"))
	const cause = `it's "first" $(false) ::error:: ##[x]`
	s.Kubectl("annotate", "deploy/app", "kubernetes.io/change-cause="+cause)
	s.WaitForRest()
	release(s, "deploy/app", "shop/app:2")
	s.Kubectl("annotate", "--overwrite", "deploy/app", "kubernetes.io/change-cause=second")
	s.Kubectl("rollout", "pause", "deploy/app")
	s.MakeReady(s.PodsWithImage("shop/app:2")...)
	s.WaitForRest()
	old := s.PodsWithImage("shop/app:1")

	command := ask(s, "deploy/app").Undo.Command
	if text := s.Run("deploy/app").Stdout; len(command) > 130 || !strings.Contains(text, command) {
		t.Errorf("want a short command, printed as it is, got %q in:\n%s", command, text)
	}
	paste(t, s, command)
	after := ask(s, "deploy/app")
	equal(t, "state and cause", []any{after.State, after.Revisions[0].ChangeCause}, []any{report.Complete, cause})
	for _, pod := range old {
		s.Kubectl("get", "pod", pod.Name)
	}
}

func paste(t *testing.T, s *cluster.Scenario, command string, programs ...string) {
	t.Helper()
	if result := s.Spawn(s.Shell(command, programs...)).Wait(cluster.Timeout); result.ExitCode != 0 {
		t.Fatal(result)
	}
	s.WaitForRest()
}

func TestTwoUndoneReleasesOfADaemonSet(t *testing.T) {
	s, _ := scenario(t, 1)
	s.Create(s.DaemonSet("app", "shop/app:1"))
	for _, image := range []string{"shop/app:2", "shop/app:3"} {
		s.WaitForRest()
		time.Sleep(time.Second) // revisions are told apart by age, in whole seconds
		release(s, "ds/app", image)
		roll(s, "rollout", "undo", "ds/app")
	}
	equal(t, "recommended", ask(s, "history", "ds/app").Undo.Recommended, int64(0))
}

func TestStatefulSetGoesBackToWhatLastRolledOut(t *testing.T) {
	s, _ := scenario(t, 1)
	s.SetRule(cluster.ByImage(map[string]cluster.State{
		"shop/app:2": cluster.ImageNotFound("shop/app:2"), "shop/app:3": cluster.ImageNotFound("shop/app:3"),
	}))
	s.Create(s.StatefulSet("app", 1, "shop/app:1"))
	s.WaitForRest()
	release(s, "sts/app", "shop/app:2")
	release(s, "sts/app", "shop/app:3")
	// The pod of revision 2 outlasts any undo, and has to be deleted.
	equal(t, "while it is held up", ask(s, "history", "sts/app").Undo.Recommended, int64(0))
	s.RemovePod(s.Pods()[0])
	s.WaitForRest()
	r := ask(s, "history", "sts/app")
	equal(t, "undo", [2]int64{r.Undo.Default, r.Undo.Recommended}, [2]int64{2, 1})
}

func TestOnDeleteDoesNotGoBackToItsFirstRevision(t *testing.T) {
	s, _ := scenario(t, 1)
	s.SetRule(cluster.ByImage(map[string]cluster.State{"shop/app:3": cluster.Unready()}))
	set := s.StatefulSet("app", 1, "shop/app:1")
	set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
	s.Create(set)
	for _, image := range []string{"shop/app:2", "shop/app:3"} {
		s.WaitForRest()
		release(s, "sts/app", image)
		s.RemovePod(s.Pods()[0])
	}
	s.WaitForRest()
	equal(t, "recommended", ask(s, "history", "sts/app").Undo.Recommended, int64(2))
}

func TestARevisionThatNeverFinishedIsPassedOver(t *testing.T) {
	t.Parallel()
	for image, want := range map[string]int64{"shop/app:missing": 1, "shop/app:2": 2} {
		t.Run(image, func(t *testing.T) {
			s, _ := scenario(t, 1)
			s.SetRule(cluster.ByImage(map[string]cluster.State{
				"shop/app:missing": cluster.ImageNotFound("shop/app:missing"), "shop/app:3": cluster.Creating(),
			}))
			s.Create(s.Deployment("app", 1, "shop/app:1"))
			s.WaitForRest()
			release(s, "deploy/app", image)
			release(s, "deploy/app", "shop/app:3")
			time.Sleep(time.Second) // a pod takes longer to start than the grain of managedFields
			s.MakeReady(s.PodsWithImage("shop/app:3")...)
			s.WaitForRest()
			r := ask(s, "deploy/app")
			equal(t, "undo", []any{r.State, r.Undo.Recommended}, []any{report.Complete, want})
		})
	}
}

func TestConfigurationWrittenSinceIsNamed(t *testing.T) {
	s, _ := scenario(t, 1)
	app := s.Deployment("app", 1, "shop/app:1")
	container := &app.Spec.Template.Spec.Containers[0]
	for _, name := range []string{"edited", "untouched", "late"} {
		source := &corev1.ConfigMapEnvSource{Name: name}
		container.EnvFrom = append(container.EnvFrom, corev1.EnvFromSource{ConfigMapRef: source})
	}
	s.Kubectl("create", "configmap", "edited", "--from-literal=a=1")
	s.Kubectl("create", "configmap", "untouched", "--from-literal=a=1")
	s.Create(app)
	s.WaitForRest()
	roll(s, "create", "configmap", "late", "--from-literal=a=1")
	roll(s, "patch", "configmap/edited", "-p", `{"data":{"a":"2"}}`)
	release(s, "deploy/app", "shop/app:2")

	equal(t, "written", ask(s, "deploy/app").Revisions[1].WrittenSince, []string{"configmap/edited"})
	if text := s.Run("deploy/app").Stdout; !strings.Contains(text, "configmap/edited was written after revision 1") {
		t.Errorf("the report does not name it:\n%s", text)
	}
}
