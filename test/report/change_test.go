package report_test

import (
	"regexp"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

func says(t *testing.T, result cluster.Result, pattern string) {
	t.Helper()
	if !regexp.MustCompile("(?m)" + pattern).MatchString(result.Stdout) {
		t.Errorf("no %q in:\n%s%s", pattern, result.Stdout, result.Stderr)
	}
}

func TestWhatChanged(t *testing.T) {
	s, _ := scenario(t, 1)
	app := s.Deployment("app", 1, "shop/app:1")
	app.Annotations = map[string]string{"meta.helm.sh/release-name": "shop", "kubernetes.io/change-cause": "first"}
	app.Spec.Template.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{
		ConfigMapRef: &corev1.ConfigMapEnvSource{Name: "settings"},
	}}
	s.Create(&corev1.ConfigMap{Name: "settings", Data: map[string]string{"A": "a"}}, app)
	s.WaitForRest()
	equal(t, "a first release", ask(s, "app").LastChange, &report.LastChange{Cause: "first"})

	roll(s, "patch", "deploy/app", "-p",
		`{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"shop/app:2","env":[{"name":"A","value":"b"}]}]}}}}`)
	equal(t, "a release that leaves the old change-cause", ask(s, "app").LastChange, &report.LastChange{
		From: 1, Fields: []string{"containers[app].env[A]"},
		Images: []report.ImageChange{{Container: "app", Old: "shop/app:1", New: "shop/app:2"}},
	})

	roll(s, "rollout", "undo", "deploy/app")
	says(t, s.Run("app"), `revision 2 to 3, a return to revision 1\n +image shop/app:1 \(was shop/app:2\)`)

	roll(s, "rollout", "restart", "deploy/app")
	roll(s, "patch", "configmap/settings", "-p", `{"data":{"A":"b"}}`)
	says(t, s.Run("app"), `revision 3 to 4, only a restart\n +same image: shop/app:1\n`+
		` +configmap/settings was written \d+s ago\n +managed by Helm Release \S+/shop$`)

	roll(s, "patch", "deploy/app", "--type=json", "-p",
		`[{"op":"replace","path":"/spec/template/spec/containers/0","value":{"name":"server","image":"shop/app:3"}}]`)
	says(t, s.Run("app"), `image shop/app:3 \(in new container server\)`)
}

func TestAHalfDonePartition(t *testing.T) {
	s, _ := scenario(t, 1)
	s.Create(s.StatefulSet("db", 3, "shop/db:1"))
	s.WaitForRest()
	roll(s, "patch", "sts/db", "-p", `{"spec":{"updateStrategy":{"rollingUpdate":{"partition":2}}}}`)
	says(t, s.Run("sts/db"), `: COMPLETE at revision 1`)

	roll(s, "set", "image", "sts/db", "*=shop/db:2")
	says(t, s.Run("sts/db"), `: PARTITIONED at revision 2 [^.]*2\sold\spods\sbelow\sthe\spartition`)
	says(t, s.Run("--problems"), `^statefulset/db +Partitioned `)
	equal(t, "the state in JSON", ask(s, "sts/db").State, report.Complete)
}

func TestTheWayOutOfASilentNodeIsToDeleteThePod(t *testing.T) {
	s, nodes := scenario(t, 2)
	s.Create(s.Deployment("app", 1, "shop/app:1"))
	s.WaitForRest()
	release(s, "deploy/app", "shop/app:2")
	s.WaitFor("the old pod to go", func() bool { return len(s.Pods()) == 1 })
	ghost := s.Pods()[0]
	for _, node := range nodes {
		s.EditNode(node, func(n *corev1.Node) { n.Spec.Unschedulable = node == ghost.Spec.NodeName })
	}
	s.Silence(ghost.Spec.NodeName, 30*time.Second)

	r := ask(s, "app")
	equal(t, "the undo", r.Undo, report.Undo{Default: 1, Note: "An undo would not fix this."})
	equal(t, "the command's exit code", s.Spawn(s.Shell(finding(t, r, report.NodeSilent).Command)).Wait(cluster.Timeout).ExitCode, 0)
	s.WaitForPod("a replacement", func(pod *corev1.Pod) bool { return pod.Name != ghost.Name && cluster.IsReady(pod) })
}

func TestSeveralSilentNodesAreNoReasonToDeletePods(t *testing.T) {
	s, nodes := scenario(t, 2)
	app := s.Deployment("app", 2, "shop/app:1")
	app.Spec.Template.Spec.Containers[0].Ports[0].HostPort = 8080 // one pod on each node
	s.Create(app)
	s.WaitForRest()
	for _, node := range nodes {
		s.Silence(node, 30*time.Second)
	}
	r := ask(s, "app")
	equal(t, "the pods on silent nodes", len(r.Serving.Ghosts), 2)
	for _, f := range r.Findings {
		if f.Code == report.NodeSilent {
			equal(t, "the command", f.Command[:len("kubectl describe")], "kubectl describe")
			equal(t, "the start of the advice", f.Fix[:len("Several nodes")], "Several nodes")
		}
	}
}

func TestAPausedPlanSaysWhereItIs(t *testing.T) {
	s, _ := scenario(t, 1)
	s.Create(s.Deployment("app", 4, "shop/app:1"))
	s.WaitForRest()
	s.Kubectl("rollout", "pause", "deploy/app")
	release(s, "deploy/app", "shop/app:2")
	says(t, s.Run("app"), `^  now +0 +4 +▓▓▓▓ +paused\n +1 `)
}

func TestAServiceThatIsEditedToAnUndeclaredPort(t *testing.T) {
	s, _ := scenario(t, 1)
	service := s.Service("app")
	service.Spec.Ports[0].TargetPort = intstr.FromInt32(9090)
	s.Create(s.Deployment("app", 1, "shop/app:1"), service)
	s.WaitForEndpoints("app")
	equal(t, "as it was made", alarms(ask(s, "app")), []string{})
	for _, edit := range []struct {
		port string
		want []string
	}{{"8080", []string{}}, {"9090", []string{"warning PortMismatch"}}} {
		roll(s, "patch", "service/app", "--type=json", "-p",
			`[{"op":"replace","path":"/spec/ports/0/targetPort","value":`+edit.port+`}]`)
		equal(t, "with targetPort "+edit.port, alarms(ask(s, "app")), edit.want)
	}
}
