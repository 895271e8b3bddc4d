package gate_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

// TestSharedSurgeRoom has room for one more pod, and two workloads that each want it.
func TestSharedSurgeRoom(t *testing.T) {
	t.Parallel()
	for code, tighten := range map[report.Code]func(*stage){
		report.Quota:         func(s *stage) { s.quota(corev1.ResourcePods, "3") },
		report.Unschedulable: func(s *stage) { s.nodes = s.AddNodes(1, cluster.WithAllocatable("3", "8Gi")) },
	} {
		t.Run(string(code), func(t *testing.T) {
			t.Parallel()
			s := newStage(t)
			tighten(s)
			neighbour := s.Deployment("neighbour", 1, v1)
			requests("1")(neighbour)
			s.create(neighbour)
			s.running(1, requests("1"))
			s.SetRule(cluster.ByImage(map[string]cluster.State{v3: cluster.Creating()}))
			s.SetImage("neighbour", v3)
			s.WaitForRest()
			s.release()

			s.patience = roomyPatience
			s.startGate(s.target)
			s.awaitLog("another workload's rollout")
			s.outlasts(code, 1)
			s.heal()
			s.ends(0)
		})
	}
}

// TestSetbacksThatPass holds each state past the time at which a blocker without its excuse would be an error.
func TestSetbacksThatPass(t *testing.T) {
	t.Parallel()
	for name, begin := range map[string]func(*stage){
		"one restart in a long life": func(s *stage) {
			s.running(2)
			pod := s.Pods()[0]
			s.Set(cluster.Unready().AfterRestarts(1, 5), pod)
			s.EditPodStatus(pod.Name, func(pod *corev1.Pod) {
				pod.Status.ContainerStatuses[0].LastTerminationState.Terminated.StartedAt.Time = time.Now().Add(-72 * time.Hour)
			})
		},
		"a sibling has pulled the late image": func(s *stage) {
			s.running(4)
			s.newPods(cluster.ImageNotFound(v2))
			s.release()
			s.WaitForRest()
			s.MakeUnready(s.PodsWithImage(v2)[0])
		},
		"no route to the registry's token service": func(s *stage) {
			s.running(1)
			s.newPods(cluster.PullFailing(v2, "failed to authorize: failed to fetch anonymous token: dial tcp 192.0.2.9:443: connect: no route to host"))
			s.release()
		},
		"an attach that succeeded in the end": func(s *stage) {
			s.running(1)
			s.newPods(cluster.Creating().WithEvent("FailedAttachVolume", "rpc error: code = DeadlineExceeded"))
			s.release()
			s.WaitForRest()
			time.Sleep(time.Second)
			s.Create(cluster.PodEvent(&s.PodsWithImage(v2)[0], "SuccessfulAttachVolume", "AttachVolume.Attach succeeded"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t)
			begin(s)
			s.WaitForRest()
			time.Sleep(time.Second)
			got := cluster.Decode[report.Report](t, s.Run(s.target, "--patience=0s", "-o", "json"))
			for _, code := range []report.Code{report.CrashLoop, report.ImagePull, report.VolumeMount} {
				if f := find(got, code); f != nil && f.Severity == report.Error {
					t.Errorf("an error, even with no patience: %+v", f)
				}
			}
			if got.State == report.Complete {
				t.Error("there was no setback")
			}
		})
	}
}

func TestReplacementsAreNotAnAutoscalersPods(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.running(6)
	s.Create(&autoscalingv1.HorizontalPodAutoscaler{ObjectMeta: named("app"), Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
		MaxReplicas: 10, ScaleTargetRef: autoscalingv1.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "app"},
	}})
	time.Sleep(2 * time.Second)
	pods := s.Pods()
	s.MakeReady(pods...)
	s.SetRule(cluster.Always(cluster.Crash(1, 5)))
	s.startGate(s.target, "--settle=1h")
	for _, pod := range pods[1:] {
		s.RemovePod(pod)
	}
	s.ends(1, "CrashLoop")
}

func TestEvictedPodsAreNamed(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.running(1)
	s.newPods(cluster.Creating())
	s.release()
	for range 2 {
		s.WaitForRest()
		for _, pod := range s.PodsWithImage(v2) {
			if pod.Status.Phase == corev1.PodFailed {
				continue
			}
			s.Set(cluster.Unready(), pod)
			s.EditPodStatus(pod.Name, func(pod *corev1.Pod) {
				pod.Status.Phase, pod.Status.Reason, pod.Status.Message = corev1.PodFailed, "Evicted", "ephemeral local storage"
			})
		}
	}
	s.WaitForRest()
	mentions(t, s.Run(s.target).Stdout, "CrashLoop", "Evicted: ephemeral local storage")
}

func TestWhatMustNotPass(t *testing.T) {
	t.Parallel()
	t.Run("a DaemonSet that matches no node", func(t *testing.T) {
		t.Parallel()
		s := newStage(t)
		s.runningDaemonSet(nil)
		s.EditDaemonSet("app", func(set *appsv1.DaemonSet) { set.Spec.Template.Spec.NodeSelector[corev1.LabelOSStable] = "linxu" })
		mentions(t, s.judge(3, s.target).Stdout, "matches no node")
	})
	t.Run("a selector with a role that no pod has", func(t *testing.T) {
		t.Parallel()
		s := newStage(t)
		s.running(2)
		s.editService(func(service *corev1.Service) { service.Spec.Selector["role"] = "frontend" })
		mentions(t, s.judge(1, s.target).Stdout, "SelectorMismatch")
	})
	t.Run("a revision that cannot be read", func(t *testing.T) {
		t.Parallel()
		s := newStage(t)
		s.runningStatefulSet(nil)
		s.user = s.User(cluster.Rights{Namespace: []rbacv1.PolicyRule{cluster.Read("apps", "statefulsets")}})
		mentions(t, s.judge(2, s.target, "--revision=7").Stderr, "controllerrevisions")
		mentions(t, s.judge(0, "-l", "app=app").Stdout, "permission to list deployments")
	})
}
