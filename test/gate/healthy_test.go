package gate_test

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

// healsAfter has new pods become ready once a blocker has outlasted a number of patiences.
func healsAfter(code report.Code, patiences int) func(*stage) {
	return func(s *stage) {
		s.outlasts(code, patiences)
		s.heal()
	}
}

// healsLate is healsAfter for a wait that need not be reported as a blocker.
func healsLate(s *stage) {
	s.holdsFor(5 * s.patience)
	s.heal()
}

// mendedInTime mends a blocker ten seconds after the release, well within the default patience.
func mendedInTime(code report.Code, mend func(*stage)) func(*stage) {
	return func(s *stage) {
		s.warnsOf(code)
		s.holdsFor(time.Until(s.released.Add(10 * time.Second)))
		mend(s)
	}
}

func nodeArrives(code report.Code) func(*stage) {
	return func(s *stage) {
		s.outlasts(code, 1)
		s.smallNodes(1)
	}
}

func drainEnds(code report.Code, patiences int) func(*stage) {
	return func(s *stage) {
		s.outlasts(code, patiences)
		s.Linger(0)
		s.heal()
	}
}

// slowToDrain gives pods a grace period that outlasts any scenario.
func slowToDrain(d *appsv1.Deployment) {
	d.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64(1800))
}

const autoscalerLabel = "karpenter.sh/nodepool"

var autoscaled = cluster.WithLabels(map[string]string{autoscalerLabel: "default"})

var awkwardPods = []rollout{
	{name: "plain rollout", begin: releaseOf(cluster.Ready())},
	{
		name: "slow warm-up, as before", then: healsLate,
		begin: func(s *stage) {
			s.SetRule(cluster.ReadyAfter(3 * s.patience))
			s.running(2)
			s.newPods(unhealthy)
			s.release()
		},
	},
	{
		name: "slow warm-up that a startup probe allows", then: healsLate,
		begin: releaseOf(cluster.Unready(), func(d *appsv1.Deployment) {
			container(d).StartupProbe = &corev1.Probe{ProbeHandler: container(d).ReadinessProbe.ProbeHandler, PeriodSeconds: 10, FailureThreshold: 30}
		}),
	},
	{
		name: "slow warm-up of a first release", then: healsAfter(report.ReadinessFailing, 4),
		begin: func(s *stage) {
			s.SetRule(cluster.Always(unhealthy))
			s.create(s.app(2), s.Service("app"))
		},
	},
	{name: "long migration in an init container", begin: releaseOf(cluster.Unready().In("migrate"), migration), then: healsLate},
	{name: "large image pulls slowly", begin: releaseOf(cluster.Creating()), then: healsLate},
	{
		name: "readiness gate opens late", begin: releaseOf(cluster.Ready(), readinessGate, strategy("100%", "0")),
		then: func(s *stage) {
			s.outlasts(report.ReadinessFailing, 4)
			for _, pod := range s.PodsWithImage(v2) {
				s.EditPodStatus(pod.Name, func(pod *corev1.Pod) {
					pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: loadBalancerGate, Status: corev1.ConditionTrue})
				})
			}
		},
	},
	{name: "one crash while a database starts", begin: releaseOf(exits(1)), then: healsAfter(report.CrashLoop, 1)},
	{
		name: "three quick crashes, then a sound start", patient: true, begin: releaseOf(exits(3)),
		then: mendedInTime(report.CrashLoop, (*stage).heal),
	},
	{
		name: "old version crashes", then: func(s *stage) {
			s.holdsFor(2 * s.patience)
			s.newPodsAlone(cluster.Ready())
		},
		begin: func(s *stage) {
			s.running(4)
			s.newPodsAlone(cluster.Creating())
			s.release()
		},
	},
	{name: "registry times out", begin: releaseOf(registryDown), then: healsAfter(report.ImagePull, 1)},
	{
		name: "registry limits the rate", then: healsAfter(report.ImagePull, 1),
		begin: releaseOf(cluster.PullFailing(v2, "unexpected status from HEAD request: 429 Too Many Requests")),
	},
	{
		name: "registry's token service times out", then: healsAfter(report.ImagePull, 1),
		begin: releaseOf(cluster.PullFailing(v2, `failed to authorize: failed to fetch anonymous token: Get "https://auth.example.com/token": dial tcp 192.0.2.1:443: i/o timeout`)),
	},
	{name: "image pushed ten seconds late", patient: true, begin: releaseOf(cluster.ImageNotFound(v2)), then: mendedInTime(report.ImagePull, (*stage).heal)},
	{
		name: "one node cannot pull for a while", then: healsAfter(report.ImagePull, 2),
		begin: func(s *stage) {
			s.nodes = s.AddNodes(3)
			s.running(3, hostPort, strategy("0", "3"))
			s.newPodsFollow(func(pod *corev1.Pod) cluster.State {
				if pod.Spec.NodeName == s.nodes[0] {
					return unauthorized
				}
				return cluster.Ready()
			})
			s.release()
			s.awaitReady(v2, 2)
		},
	},
	{
		name: "ConfigMap applied ten seconds late", patient: true,
		begin: releaseOf(configError(`configmap "settings" not found`), usesConfigMap),
		then: mendedInTime(report.ContainerConfig, func(s *stage) {
			s.Create(&corev1.ConfigMap{ObjectMeta: named("settings")})
			s.heal()
		}),
	},
	{
		name: "operator creates the Secret late",
		begin: func(s *stage) {
			s.patience = max(s.patience, roomyPatience)
			releaseOf(configError(`secret "db-login" not found`), usesSecret)(s)
		},
		then: func(s *stage) {
			s.outlasts(report.ContainerConfig, 1)
			s.Create(&corev1.Secret{ObjectMeta: named("db-login")})
			s.heal()
		},
	},
	{
		name: "volume mounts at the second try", patient: true, then: mendedInTime(report.VolumeMount, (*stage).heal),
		begin: func(s *stage) {
			s.claim()
			releaseOf(mountFailing("rpc error: code = DeadlineExceeded"), mountsClaim)(s)
		},
	},
	{
		name: "ReadWriteOnce volume whose holder is terminating", then: drainEnds(report.VolumeMount, 4),
		begin: func(s *stage) {
			s.Linger(cluster.Forever)
			s.movesWithClaim(strategy("0", "1"), slowToDrain)
		},
	},
}

// newPodsAlone is newPods while the first version crashes.
func (s *stage) newPodsAlone(state cluster.State) {
	s.SetRule(cluster.ByImage(map[string]cluster.State{v1: exits(9), v2: state}))
}

var awkwardPlacement = []rollout{
	{
		name: "autoscaler adds a node", then: nodeArrives(report.Deadlock),
		begin: func(s *stage) {
			s.nodes = s.AddNodes(3)
			s.running(3, onePerNode)
			s.release()
			s.autoscalerSays("TriggeredScaleUp", "pod triggered scale-up: [{workers 3->4 (max: 10)}]")
		},
	},
	{
		name: "autoscaler known only by its labels", autoscaled: true, then: nodeArrives(report.Unschedulable),
		begin: func(s *stage) {
			s.nodes = s.AddNodes(1, autoscaled, cluster.WithAllocatable("1", "8Gi"))
			s.running(1)
			s.release(requests("2"))
		},
	},
	{
		name: "node comes while events are forbidden", then: nodeArrives(report.Unschedulable),
		begin: func(s *stage) {
			s.asUserWithoutEvents()
			s.nodes = s.AddNodes(1, cluster.WithAllocatable("1", "8Gi"))
			s.running(1)
			s.release(requests("2"))
		},
	},
	{
		name: "scheduling gate lifts late",
		begin: releaseOf(cluster.Ready(), strategy("100%", "0"), func(d *appsv1.Deployment) {
			d.Spec.Template.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "queue.example.com/admission"}}
		}),
		then: func(s *stage) {
			s.outlasts(report.Unschedulable, 1)
			for _, pod := range s.PodsWithImage(v2) {
				s.Must(cluster.Update(s.Ctx, s.Client.CoreV1().Pods(s.Namespace), pod.Name, func(pod *corev1.Pod) { pod.Spec.SchedulingGates = nil }))
			}
		},
	},
	{
		name: "draining pod holds the node", then: drainEnds(report.Unschedulable, 1),
		begin: func(s *stage) {
			s.nodes = s.AddNodes(3)
			s.running(3, onePerNode, strategy("0", "1"), slowToDrain)
			s.Linger(cluster.Forever)
			s.release()
		},
	},
	{
		name: "draining pod holds the node, namespace-only user", then: drainEnds(report.Unschedulable, 1),
		begin: func(s *stage) {
			s.patience = max(s.patience, roomyPatience)
			s.asNamespaceUser()
			s.nodes = s.AddNodes(3)
			s.running(3, onePerNode, strategy("0", "1"), slowToDrain)
			s.Linger(cluster.Forever)
			s.release()
		},
	},
	{
		name: "draining pod holds the quota", then: drainEnds(report.Quota, 1),
		begin: func(s *stage) {
			s.patience = max(s.patience, roomyPatience)
			s.quota(corev1.ResourcePods, "2")
			s.running(2, strategy("0", "1"), slowToDrain)
			s.Linger(cluster.Forever)
			s.release()
		},
	},
	{
		name: "quota only slows slow pods", then: healsAfter(report.Quota, 1),
		begin: func(s *stage) {
			s.quota(corev1.ResourcePods, "3")
			s.running(2, strategy("100%", "0"))
			s.newPods(cluster.Creating())
			s.release()
		},
	},
	{
		name: "quota only slows, while an autoscaler adds a node", then: nodeArrives(report.Quota),
		begin: func(s *stage) {
			s.quota(corev1.ResourcePods, "3")
			s.smallNodes(1)
			s.running(2, requests("1"), strategy("100%", "0"))
			s.release()
			s.autoscalerSays("TriggeredScaleUp", "pod triggered scale-up: [{workers 1->2 (max: 10)}]")
		},
	},
	{
		name: "preempted pod is slow to leave", then: drainEnds(report.Unschedulable, 1),
		begin: func(s *stage) {
			s.smallNodes(1)
			batch := s.Deployment("batch", 1, "shop/batch:1")
			requests("2")(batch)
			slowToDrain(batch)
			s.create(batch, &schedulingv1.PriorityClass{ObjectMeta: named(s.Namespace), Value: 1000})
			s.awaitReady("shop/batch:1", 1)
			s.Linger(cluster.Forever)
			s.create(s.app(1, requests("1"), func(d *appsv1.Deployment) { d.Spec.Template.Spec.PriorityClassName = s.Namespace }))
			s.awaitPods(v1, 1, func(pod *corev1.Pod) bool { return pod.Status.NominatedNodeName != "" })
		},
	},
	{
		name: "tight node only slows slow pods", then: healsAfter(report.Unschedulable, 1),
		begin: func(s *stage) {
			s.smallNodes(1)
			s.running(2, requests("600m"), strategy("100%", "0"))
			s.newPods(cluster.Creating())
			s.release()
		},
	},
	{
		name: "quota only slows slow pods, user sees only the Deployment",
		begin: func(s *stage) {
			s.quota(corev1.ResourcePods, "3")
			s.running(2, strategy("100%", "0"))
			s.asDeploymentUser()
			s.newPods(cluster.Creating())
			s.release()
		},
		then: func(s *stage) {
			s.holdsFor(2 * s.patience)
			s.heal()
		},
	},
	{
		name: "host port with a spare node", begin: func(s *stage) {
			s.nodes = s.AddNodes(3)
			s.running(2, hostPort)
			s.release()
		},
	},
	{
		name: "spread that counts one revision", begin: func(s *stage) {
			s.nodes = s.AddNodes(3)
			s.running(3, spread(appsv1.DefaultDeploymentUniqueLabelKey))
			s.release()
		},
	},
	{
		name: "ServiceAccount applied late", patient: true, begin: releaseOf(cluster.Ready(), usesAccount),
		then: func(s *stage) {
			s.warnsOf(report.AdmissionDenied)
			s.Create(&corev1.ServiceAccount{ObjectMeta: named("runner")})
		},
	},
	{
		name: "webhook is restarting",
		begin: func(s *stage) {
			s.running(2)
			s.webhook("")
			s.release()
		},
		then: func(s *stage) {
			s.outlasts(report.AdmissionDenied, 1)
			s.webhookUp.Store(true)
		},
	},
}

var awkwardOtherwise = []rollout{
	{
		// The condition stays for as long as no pod can be created.
		name: "deadline left by an earlier revision",
		begin: func(s *stage) {
			s.running(1, strategy("0", "1"))
			s.webhook("")
			s.release()
			s.WaitFor("the old pod to go", func() bool { return s.live().Status.Replicas == 0 })
			s.EditDeployment("app", deadline(2*time.Second))
			s.WaitFor("the deadline to pass", s.timedOut)
			s.release(deadline(10*time.Minute), func(d *appsv1.Deployment) { container(d).Image = v1 })
		},
		then: func(s *stage) {
			s.holdsFor(s.patience)
			if !s.timedOut() {
				s.t.Fatal("the controller has cleared the old condition, so this scenario proves nothing")
			}
			s.webhookUp.Store(true)
		},
	},
	{
		name: "HPA scales up during the settle time", settles: true, begin: releaseOf(cluster.Ready(), strategy("100%", "0")),
		then: func(s *stage) {
			s.awaitLog("must stay Ready")
			s.MakeReady(s.Pods()...)
			s.newPods(cluster.Creating())
			s.EditDeployment("app", replicas(12))
		},
	},
	{
		name: "HPA scaled up before the gate began",
		begin: func(s *stage) {
			s.running(2)
			s.Create(&autoscalingv1.HorizontalPodAutoscaler{ObjectMeta: named("app"), Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
				ScaleTargetRef: autoscalingv1.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "app"}, MaxReplicas: 10,
			}})
			s.MakeReady(s.Pods()...)
			s.SetRule(cluster.Always(cluster.Creating()))
			time.Sleep(time.Second) // timestamps are whole seconds, and the added pods must be seen to come later
			s.EditDeployment("app", replicas(6))
			s.awaitPods(v1, 6, reported)
		},
	},
	{
		name: "HPA scales up halfway", begin: releaseOf(cluster.Creating()),
		then: func(s *stage) {
			s.awaitPods(v2, 2, reported)
			s.EditDeployment("app", replicas(8))
			s.awaitPods(v2, 3, reported)
			s.heal()
		},
	},
	{
		name: "Recreate waits for slow shutdown",
		begin: func(s *stage) {
			s.running(2, recreate, slowToDrain)
			s.Linger(cluster.Forever)
			s.release()
		},
		then: func(s *stage) {
			s.holdsFor(2 * s.patience)
			s.Linger(0)
		},
	},
	{
		name: "old pods drain for half an hour", begin: func(s *stage) {
			s.running(4, slowToDrain)
			s.Linger(cluster.Forever)
			s.release()
		},
		check: func(s *stage, r report.Report) {
			if left := time.Until(r.Plan.TerminatingUntil); r.Plan.Terminating != 4 || left < 25*time.Minute {
				s.t.Errorf("want 4 pods terminating for about 30m, got %d for %s", r.Plan.Terminating, left)
			}
		},
	},
	{
		name: "blue/green Service still on the other colour",
		begin: func(s *stage) {
			blue := s.Deployment("blue", 2, v1)
			service := s.Service("app")
			service.Spec.Selector = blue.Spec.Selector.MatchLabels
			s.create(blue, service)
			s.awaitReady(v1, 2)
			s.create(s.app(2, func(d *appsv1.Deployment) { container(d).Image = v2 }))
		},
	},
	{
		name: "leader-only Service",
		begin: func(s *stage) {
			s.running(3)
			s.selects("role", "leader")
			s.elect(s.Pods()[0])
			s.release()
		},
		then: func(s *stage) {
			s.awaitComplete()
			s.elect(s.Pods()[0])
		},
		patient: true,
	},
	{
		name: "Service's selector applied ten seconds late", patient: true,
		begin: func(s *stage) {
			s.running(2, labelled("track", "stable"))
			s.selects("track", "stable")
			s.release(labelled("track", "main"))
		},
		then: mendedInTime(report.SelectorMismatch, func(s *stage) { s.selects("track", "main") }),
	},
	{
		name: "Service's port applied ten seconds late", patient: true, begin: releaseOf(cluster.Ready(), renamesPort),
		then: mendedInTime(report.PortMismatch, func(s *stage) {
			s.editService(func(service *corev1.Service) { service.Spec.Ports[0].TargetPort = intstr.FromString("web") })
		}),
	},
	{
		name: "worker with no Service", begin: func(s *stage) {
			s.create(s.app(2))
			s.awaitComplete()
			s.release()
		},
	},
	{
		name: "silent node, enough pods serve",
		begin: func(s *stage) {
			s.nodes = s.AddNodes(3)
			s.running(3, hostPort, strategy("0", "1"))
			s.Silence(s.nodes[0], 30*time.Second)
		},
		check: func(s *stage, r report.Report) {
			if find(r, report.NodeSilent) == nil {
				s.t.Errorf("want NodeSilent, got %+v", r.Findings)
			}
		},
	},
	{
		name: "user sees only the Deployment", begin: func(s *stage) {
			s.running(4)
			s.asDeploymentUser()
			s.release()
		},
		check: func(s *stage, r report.Report) {
			if len(r.Unknown) == 0 {
				s.t.Error("the report does not say what it could not read")
			}
		},
	},
	{
		name: "Parallel StatefulSet reverted", begin: func(s *stage) {
			s.runningStatefulSet(func(spec *appsv1.StatefulSetSpec) { spec.PodManagementPolicy = appsv1.ParallelPodManagement })
			s.revertsBrokenPod()
		},
	},
	{
		name: "StatefulSet with a partition", begin: func(s *stage) {
			s.runningStatefulSet(func(spec *appsv1.StatefulSetSpec) {
				spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(2))}
			})
			s.setImage(v2)
		},
	},
	{
		name: "DaemonSet's node reboots", patient: true,
		begin: func(s *stage) {
			s.runningDaemonSet(nil)
			s.loseNode()
			s.setImage(v2)
		},
		then: func(s *stage) {
			s.warnsOf(report.StuckPod)
			s.Revive(s.nodes[0])
		},
	},
}

func (s *stage) elect(leader corev1.Pod) {
	s.Must(cluster.Update(s.Ctx, s.Client.CoreV1().Pods(s.Namespace), leader.Name, func(pod *corev1.Pod) { pod.Labels["role"] = "leader" }))
}

var undecided = []rollout{
	{
		name: "paused halfway", verdict: report.PausedVerdict, begin: releaseOf(cluster.Creating()),
		then: func(s *stage) {
			s.awaitPods(v2, 2, reported)
			s.EditDeployment("app", func(d *appsv1.Deployment) { d.Spec.Paused = true })
		},
	},
	{name: "superseded", verdict: report.Superseded, begin: releaseOf(cluster.Creating()), then: supersededBy(v3)},
	{name: "undone by someone else", verdict: report.Superseded, begin: releaseOf(cluster.Creating()), then: supersededBy(v1)},
}

func supersededBy(image string) func(*stage) {
	return func(s *stage) {
		s.awaitPods(v2, 2, reported)
		s.awaitLog("revision 2")
		s.SetImage("app", image)
	}
}
