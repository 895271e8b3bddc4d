package cluster_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"rollplan/test/cluster"
)

const image = "shop/app:1"

func onPool(t *testing.T) *cluster.Scenario {
	t.Helper()
	t.Parallel()
	s := cluster.New(t)
	s.UseHollowPool()
	return s
}

// newPod builds a pod called app, which is probed every second.
func newPod(s *cluster.Scenario) *corev1.Pod {
	pod := &corev1.Pod{Name: "app", Spec: s.PodTemplate("app", image).Spec}
	pod.Spec.Containers[0].ReadinessProbe.PeriodSeconds = 1
	return pod
}

func execProbe(command ...string) *corev1.Probe {
	handler := corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: command}}
	return &corev1.Probe{ProbeHandler: handler, PeriodSeconds: 1}
}

func httpProbe(path string) *corev1.Probe {
	handler := corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString("http")}}
	return &corev1.Probe{ProbeHandler: handler, PeriodSeconds: 1}
}

// waitForWords waits until the pod's status, or an event as "Reason: message", matches.
func waitForWords(s *cluster.Scenario, pattern string) {
	s.T.Helper()
	want := regexp.MustCompile(pattern)
	var words string
	defer func() {
		if !want.MatchString(words) {
			s.T.Logf("the kubelet said:\n%s", words)
		}
	}()
	s.WaitFor(pattern, func() bool {
		time.Sleep(time.Second / 2)
		words = ""
		for _, pod := range s.Pods() {
			words += pod.Status.String() + "\n"
		}
		events, err := s.Client.CoreV1().Events(s.Namespace).List(s.Ctx, metav1.ListOptions{})
		s.Must(err)
		for _, event := range events.Items {
			words += event.Reason + ": " + event.Message + "\n"
		}
		return want.MatchString(words)
	})
}

func TestHollowKubeletReportsWhatProgramsDo(t *testing.T) {
	t.Parallel()
	const podAddress = `198\.18\.\d+\.\d+:8080`
	refused := `Get "http://` + podAddress + `/healthz": dial tcp ` + podAddress + `: connect: connection refused`
	hangs := cluster.Answers(0, cluster.Answer(cluster.NoAnswer))
	unavailable := cluster.Answers(0, cluster.Answer(http.StatusServiceUnavailable))
	otherPort := cluster.Program{Main: func(c *cluster.Container) cluster.Exit {
		c.ListenOn(80, cluster.Answer(http.StatusOK))
		return c.RunUntilStopped()
	}}
	for name, test := range map[string]struct {
		program cluster.Program
		edit    func(*corev1.Container)
		want    string
	}{
		"crash":         {program: cluster.Exits(0, 3), want: `(?s)ExitCode:3,.*BackOff: Back-off restarting`},
		"out of memory": {program: cluster.Leaks(time.Second), want: `ExitCode:137,Signal:0,Reason:OOMKilled`},
		"no executable": {program: cluster.LacksExecutable("serve"), want: `Reason:StartError,.*"serve": executable`},
		"not listening": {program: cluster.Serves(cluster.Forever), want: "Readiness probe failed: " + refused},
		"other port":    {program: otherPort, want: "Readiness probe failed: " + refused},
		"HTTP status":   {program: unavailable, want: `Readiness probe failed: HTTP probe failed with statuscode: 503`},
		"HTTP timeout":  {program: hangs, want: podAddress + `/healthz": context deadline exceeded`},
		"liveness": {
			program: unavailable,
			edit:    func(c *corev1.Container) { c.LivenessProbe = httpProbe("/live") },
			want:    `Killing: Container app failed liveness probe`,
		},
		"startup": {
			program: unavailable,
			edit:    func(c *corev1.Container) { c.StartupProbe = execProbe("check", "/started") },
			want:    `(?s)Startup probe failed: 503.*Killing: Container app failed startup probe`,
		},
		"exec timeout": {
			program: hangs,
			edit:    func(c *corev1.Container) { c.ReadinessProbe = execProbe("check") },
			want:    `Readiness probe failed: command timed out: "check" timed out after 1s`,
		},
		"no probe command": {
			program: cluster.Program{MissingCommands: []string{"curl"}},
			edit:    func(c *corev1.Container) { c.ReadinessProbe = execProbe("curl", "/healthz") },
			want:    `Readiness probe errored.*"curl": executable file not found`,
		},
		"postStart": {
			edit: func(c *corev1.Container) {
				c.Lifecycle = &corev1.Lifecycle{PostStart: &corev1.LifecycleHandler{Exec: execProbe("false").Exec}}
			},
			want: `FailedPostStartHook`,
		},
		"root image": {
			edit: func(c *corev1.Container) { c.SecurityContext = &corev1.SecurityContext{RunAsNonRoot: new(true)} },
			want: `CreateContainerConfigError,Message:container has runAsNonRoot and image will run as root`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := onPool(t)
			s.SetProgram(image, test.program)
			pod := newPod(s)
			if test.edit != nil {
				test.edit(&pod.Spec.Containers[0])
			}
			s.Create(pod)
			waitForWords(s, test.want)
		})
	}
}

func TestImageThatComesLate(t *testing.T) {
	s := onPool(t) // other scenarios have pulled the same name on these nodes
	s.SetPull(image, cluster.Pull{Error: cluster.PullNotFound})
	s.Create(newPod(s))
	waitForWords(s, `Failed to pull image "shop/app:1": rpc error: code = NotFound .* docker.io/shop/app:1: not found`)
	s.SetPull(image, cluster.Pull{Takes: 2 * time.Second})
	waitForWords(s, `Successfully pulled image "shop/app:1" in 2`)
	s.WaitForReady(image, 1)
}

func TestRegistrySeesThePullSecret(t *testing.T) {
	s := onPool(t)
	s.SetRegistry(func(r cluster.PullRequest) cluster.Pull {
		if r.Username != "robot" {
			return cluster.Pull{Error: cluster.PullUnauthorized}
		}
		return cluster.Pull{}
	})
	pod := newPod(s)
	pod.Spec.Containers[0].Image = "registry.example/shop/private:1"
	pod.Spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "login"}}
	s.Create(pod)
	waitForWords(s, `401 Unauthorized`)
	s.Create(&corev1.Secret{
		Name: "login",
		Type: corev1.SecretTypeDockerConfigJson,
		StringData: map[string]string{
			corev1.DockerConfigJsonKey: `{"auths":{"registry.example":{"username":"robot","password":"x"}}}`,
		},
	})
	s.WaitForReady(cluster.Image(pod), 1)
}

func TestInitContainersSidecarsAndAProgramThatChanges(t *testing.T) {
	s := onPool(t)
	migrated := make(chan struct{})
	s.SetProgram("shop/migrate:1", cluster.Program{Main: func(c *cluster.Container) cluster.Exit {
		c.Await(migrated)
		return cluster.Exit{}
	}})
	var status atomic.Int32
	status.Store(http.StatusOK)
	s.SetProgram(image, cluster.Answers(0, func(string) int { return int(status.Load()) }))
	pod := newPod(s)
	pod.Spec.InitContainers = []corev1.Container{
		{Name: "setup", Image: "shop/setup:1"},
		{
			Name: "proxy", Image: "shop/proxy:1",
			RestartPolicy: new(corev1.ContainerRestartPolicyAlways), StartupProbe: execProbe("check"),
		},
		{Name: "migrate", Image: "shop/migrate:1"},
	}
	s.Create(pod)
	waiting := s.WaitForPod("the migration", func(pod *corev1.Pod) bool {
		statuses := pod.Status.InitContainerStatuses
		return len(statuses) == 3 && statuses[2].State.Running != nil
	})
	if got := waiting.Status.InitContainerStatuses; got[0].State.Terminated == nil || got[1].State.Running == nil {
		t.Errorf("want setup done and the proxy running, got %v", got)
	}
	close(migrated)
	s.WaitForReady(image, 1)
	status.Store(http.StatusServiceUnavailable)
	s.WaitForReady(image, 0)
}

func TestPreStopHookAndGracePeriod(t *testing.T) {
	s := onPool(t)
	var drained atomic.Bool
	program := cluster.Answers(0, func(path string) int {
		drained.CompareAndSwap(false, path == "/drain")
		return http.StatusOK
	})
	program.StopTime = cluster.Forever
	s.SetProgram(image, program)
	pod := newPod(s)
	pod.Finalizers = []string{"test.rollplan/keep"}
	pod.Spec.TerminationGracePeriodSeconds = new(int64(3))
	drain := &corev1.LifecycleHandler{HTTPGet: httpProbe("/drain").HTTPGet}
	pod.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: drain}
	s.Create(pod)
	s.WaitForReady(image, 1)
	s.Must(s.Client.CoreV1().Pods(s.Namespace).Delete(s.Ctx, "app", metav1.DeleteOptions{}))
	var ended *corev1.ContainerStateTerminated
	s.WaitFor("the container to end", func() bool {
		ended = s.AllPods()[0].Status.ContainerStatuses[0].State.Terminated
		return ended != nil
	})
	if ended.ExitCode != 137 || !drained.Load() {
		t.Errorf("exit code %d and hook called %t, want 137 and true", ended.ExitCode, drained.Load())
	}
}

func TestVolumesThatComeLate(t *testing.T) {
	s := onPool(t)
	pod := newPod(s)
	cluster.Mount(&pod.Spec, s.AddClaim("data"))
	secret := corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "tls"}}
	cluster.Mount(&pod.Spec, corev1.Volume{Name: "tls", VolumeSource: secret})
	config := &corev1.ConfigMapVolumeSource{Name: "config"}
	cluster.Mount(&pod.Spec, corev1.Volume{Name: "config", ConfigMap: config})
	s.SetMountError("data", "Connection timed out")
	s.Create(pod)
	waitForWords(s, `FailedMount: MountVolume.SetUp failed for volume "tls" : secret "tls" not found`)
	waitForWords(s, `FailedMount: MountVolume.SetUp failed for volume "config" : configmap "config" not found`)
	waitForWords(s, `(?s)FailedMount: MountVolume.SetUp failed for volume "\w+-data".*mount.nfs: Connection timed out`)
	s.SetMountError("data", "")
	s.Create(&corev1.Secret{Name: "tls"})
	s.Create(&corev1.ConfigMap{Name: "config"})
	s.WaitForReady(image, 1)
}

func TestNetworkPluginThatIsDown(t *testing.T) {
	s := onPool(t)
	s.SetNetworkError("no IP addresses available")
	s.Create(newPod(s))
	waitForWords(s, `FailedCreatePodSandBox: .*no IP addresses available`)
	s.SetNetworkError("")
	s.WaitForReady(image, 1)
}

func TestKubeletAdmission(t *testing.T) {
	s := onPool(t)
	pod := newPod(s)
	pod.Spec.SecurityContext = &corev1.PodSecurityContext{Sysctls: []corev1.Sysctl{{Name: "kernel.msgmax", Value: "1"}}}
	s.Create(pod)
	waitForWords(s, `Phase:Failed,.*Reason:SysctlForbidden`)
}

func TestLogsThroughTheAPIServer(t *testing.T) {
	s := onPool(t)
	s.SetProgram(image, cluster.Program{Main: func(c *cluster.Container) cluster.Exit {
		c.Printf("run %d with MODE=%s", c.Restarts, c.Env["MODE"])
		if c.Restarts == 0 {
			return cluster.Exit{Code: 1}
		}
		c.Listen(cluster.Answer(http.StatusOK))
		return c.RunUntilStopped()
	}})
	pod := newPod(s)
	pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "MODE", Value: "fast"}}
	s.Create(pod)
	s.WaitForReady(image, 1)
	got := s.Kubectl("logs", "app", "--previous") + s.Kubectl("logs", "app", "--tail=1")
	if want := "run 0 with MODE=fast\nrun 1 with MODE=fast\n"; got != want {
		t.Errorf("logs are %q, want %q", got, want)
	}
}

func TestOwnHollowNodeBesideAStandIn(t *testing.T) {
	t.Parallel()
	s := cluster.New(t)
	s.AddNodes(1)
	name := s.AddHollowNodes(1, cluster.WithArch("arm64"), cluster.WithAllocatable("1500m", "2Gi"),
		cluster.WithLabels(map[string]string{"disk": "ssd"}), cluster.WithImages(image))[0]
	s.SetPull(image, cluster.Pull{Error: cluster.PullUnavailable})
	s.SetProgram(image, cluster.Program{Main: func(c *cluster.Container) cluster.Exit {
		return cluster.Exit{Code: 1, Message: "not for " + c.Arch}
	}})
	s.Create(s.DaemonSet("app", image))
	waitForWords(s, `Message:not for arm64`)
	s.WaitForReady(image, 1)

	node, err := s.Client.CoreV1().Nodes().Get(s.Ctx, name, metav1.GetOptions{})
	s.Must(err)
	got := fmt.Sprintln(node.Labels[corev1.LabelArchStable], node.Status.NodeInfo.Architecture, node.Labels["disk"],
		node.Status.Allocatable.Cpu(), node.Status.Allocatable.Memory().Equal(resource.MustParse("2Gi")))
	if want := "arm64 arm64 ssd 1500m true\n"; got != want {
		t.Errorf("the node is %q, want %q", got, want)
	}
}

func TestNodeDiesAndComesBack(t *testing.T) {
	t.Parallel()
	s := cluster.New(t)
	node := s.AddHollowNodes(1)[0]
	s.Create(newPod(s))
	s.WaitForReady(image, 1)
	s.SetPull(image, cluster.Pull{Error: cluster.PullUnavailable}) // the image must survive

	s.KillNode(node)
	if cluster.Full() {
		s.WaitForReady(image, 0) // the node controller takes about 50 s
	}
	s.RebootNode(node)
	pod := s.WaitForPod("a restart", func(pod *corev1.Pod) bool {
		return cluster.IsReady(pod) && pod.Status.ContainerStatuses[0].RestartCount == 1
	})
	if last := pod.Status.ContainerStatuses[0].LastTerminationState.Terminated; last == nil || last.ExitCode != 255 {
		t.Errorf("the run before ended as %v, want exit code 255", last)
	}
	s.WaitFor("the event Rebooted", func() bool {
		options := metav1.ListOptions{FieldSelector: "involvedObject.name=" + node}
		events, err := s.Client.CoreV1().Events(metav1.NamespaceDefault).List(s.Ctx, options)
		s.Must(err)
		return slices.ContainsFunc(events.Items, func(event corev1.Event) bool { return event.Reason == "Rebooted" })
	})
}

func TestSilentHollowNodeReportsNothing(t *testing.T) {
	t.Parallel()
	s := cluster.New(t)
	node := s.AddHollowNodes(1)[0]
	s.WaitFor("its Lease", func() bool {
		return strings.Contains(s.Kubectl("get", "leases", "--namespace", corev1.NamespaceNodeLease), node)
	})
	s.Silence(node, 0)
	s.Create(newPod(s))
	time.Sleep(3 * time.Second)
	if pod := s.WaitForRest().Pods[0]; pod.Spec.NodeName != node || pod.Status.StartTime != nil {
		t.Errorf("want the pod bound and not started, got %v", pod.Status)
	}
	s.Revive(node)
	s.WaitForReady(image, 1)
}
