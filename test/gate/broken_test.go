package gate_test

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

// releaseOf releases four replicas whose new pods are all in one state.
func releaseOf(state cluster.State, edits ...edit) func(*stage) {
	return func(s *stage) {
		s.running(4)
		s.newPods(state)
		s.release(edits...)
	}
}

// crashesOf releases four replicas whose new pods keep restarting.
func crashesOf(state func(restarts int32) cluster.State, edits ...edit) func(*stage) {
	return func(s *stage) {
		s.running(4)
		s.newPodsFollow(s.restarting(state))
		s.release(edits...)
	}
}

// shortDeadline is for blockers that only the progress deadline makes an error.
func (s *stage) shortDeadline() edit { return deadline(3 * s.patience) }

// untilShortDeadline is releaseOf, with a deadline that cannot pass before the kubelet has reported.
func untilShortDeadline(state cluster.State, edits ...edit) func(*stage) {
	return func(s *stage) {
		releaseOf(state, edits...)(s)
		s.awaitPods(v2, 2, reported)
		s.EditDeployment("app", s.shortDeadline())
	}
}

var (
	unauthorized = cluster.PullFailing(v2, "pull access denied, repository does not exist or may require authorization: server message: insufficient_scope")
	registryDown = cluster.PullFailing(v2, `failed to do request: Head "https://registry.example.com/v2/shop/app/manifests/2": dial tcp 192.0.2.1:443: i/o timeout`)
	unhealthy    = cluster.ProbeFailing("HTTP probe failed with statuscode: 503")
)

var brokenPods = []rollout{
	{name: "image not found", code: report.ImagePull, patiences: 1, says: []string{v2, "not found"}, begin: releaseOf(cluster.ImageNotFound(v2))},
	{name: "image unauthorized", code: report.ImagePull, patiences: 1, says: []string{v2, "imagePullSecrets"}, begin: releaseOf(unauthorized)},
	{
		name: "invalid image name", code: report.ImagePull, says: []string{"shop/App:2"},
		begin: func(s *stage) {
			s.running(4)
			s.SetRule(cluster.ByImage(map[string]cluster.State{"shop/App:2": cluster.Waiting("InvalidImageName",
				`Failed to apply default image tag "shop/App:2": couldn't parse image name "shop/App:2": invalid reference format: repository name (shop/App) must be lowercase`)}))
			s.setImage("shop/App:2")
		},
	},
	{
		name: "init image not found", code: report.ImagePull, patiences: 1, says: []string{"shop/migrate:2"},
		begin: releaseOf(cluster.ImageNotFound("shop/migrate:2").In("migrate"), migration),
	},
	{
		name: "registry down until a short deadline", code: report.ImagePull, patiences: 3, says: []string{"timeout"},
		begin: untilShortDeadline(registryDown),
	},
	{
		name: "image not found, events forbidden", code: report.ImagePull, patiences: 1,
		begin: func(s *stage) {
			s.asUserWithoutEvents()
			releaseOf(cluster.ImageNotFound(v2))(s)
		},
	},
	{
		name: "only replica gone, Available is True", code: report.ImagePull, patiences: 1,
		begin: func(s *stage) {
			s.running(1, strategy("0", "1"))
			s.newPods(cluster.ImageNotFound(v2))
			s.release()
		},
		check: func(s *stage, r report.Report) {
			if find(r, report.FullOutage) == nil || *r.Serving.Services[0].Serving != 0 {
				s.t.Errorf("want FullOutage and nothing serving, got %+v and %+v", r.Findings, r.Serving)
			}
		},
	},
	{
		name: "StatefulSet image not found", code: report.ImagePull, patiences: 1, says: []string{"pod/app-2"},
		begin: func(s *stage) {
			s.runningStatefulSet(nil)
			s.newPods(cluster.ImageNotFound(v2))
			s.setImage(v2)
		},
	},

	{name: "crash loop", code: report.CrashLoop, patiences: 1, says: []string{"code 1", "kubectl logs"}, begin: crashesOf(exits)},
	{name: "out of memory", code: report.CrashLoop, patiences: 1, says: []string{"memory"}, begin: crashesOf(cluster.OOMKilled)},
	{
		name: "init container crashes", code: report.CrashLoop, patiences: 1, says: []string{"migrate"},
		begin: crashesOf(func(restarts int32) cluster.State { return exits(restarts).In("migrate") }, migration),
	},
	{
		name: "liveness probe kills it", code: report.CrashLoop, patiences: 1, says: []string{"liveness"},
		begin: crashesOf(func(restarts int32) cluster.State {
			return cluster.Crash(137, restarts).WithEvent("Unhealthy", "Liveness probe failed: HTTP probe failed with statuscode: 500")
		}, func(d *appsv1.Deployment) { container(d).LivenessProbe = container(d).ReadinessProbe }),
	},
	{
		name: "crashes just after completion", code: report.CrashLoop, patiences: 1, says: []string{"minReadySeconds"}, settles: true,
		begin: releaseOf(cluster.Ready(), strategy("100%", "0"), func(d *appsv1.Deployment) { container(d).ReadinessProbe = nil }),
		then: func(s *stage) {
			s.awaitLog("must stay Ready")
			s.holdsFor(time.Second)
			s.newPodsFollow(s.restarting(exits))
		},
	},
	{
		name: "DaemonSet crash loop", code: report.CrashLoop, patiences: 1,
		begin: func(s *stage) {
			s.runningDaemonSet(nil)
			s.newPodsFollow(s.restarting(exits))
			s.setImage(v2)
		},
	},

	{
		name: "missing ConfigMap", code: report.ContainerConfig, patiences: 1, says: []string{"settings"},
		begin: releaseOf(configError(`configmap "settings" not found`), usesConfigMap),
	},
	{
		name: "missing Secret", code: report.ContainerConfig, patiences: 4, says: []string{"db-login"},
		begin: releaseOf(configError(`secret "db-login" not found`), usesSecret),
	},
	{
		name: "missing key in a Secret", code: report.ContainerConfig, patiences: 4, says: []string{"password"},
		begin: func(s *stage) {
			s.Create(&corev1.Secret{ObjectMeta: named("db-login")})
			releaseOf(configError("couldn't find key password in Secret "+s.Namespace+"/db-login"), usesSecret)(s)
		},
	},

	{
		name: "image would run as root", code: report.ContainerConfig, patiences: 1, says: []string{"runAsUser"},
		begin: releaseOf(configError(`container has runAsNonRoot and image will run as root (pod: "app_shop(uid)", container: app)`)),
	},

	{name: "readiness probe fails", code: report.ReadinessFailing, patiences: 4, says: []string{"503"}, begin: releaseOf(unhealthy)},
	{
		name: "readiness gate closed until a short deadline", code: report.ReadinessFailing, patiences: 3, says: []string{loadBalancerGate},
		begin: untilShortDeadline(cluster.Ready(), readinessGate),
	},

	{
		name: "volume does not mount", code: report.VolumeMount, patiences: 4, says: []string{"store", "access denied"},
		begin: func(s *stage) {
			s.claim()
			releaseOf(mountFailing("mount failed: access denied by server"), mountsClaim)(s)
		},
	},
	{name: "missing claim", code: report.VolumeMount, patiences: 4, says: []string{"data"}, begin: releaseOf(cluster.Ready(), mountsClaim)},
}

var brokenPlacement = []rollout{
	{
		name: "too large for any node", code: report.Unschedulable, patiences: 1, says: []string{"Insufficient cpu", "requests 64"},
		begin: releaseOf(cluster.Ready(), requests("64")),
	},
	{
		name: "node selector matches nothing", code: report.Unschedulable, patiences: 1, says: []string{"selector"},
		begin: releaseOf(cluster.Ready(), func(d *appsv1.Deployment) { d.Spec.Template.Spec.NodeSelector["disk"] = "nvme" }),
	},
	{
		name: "too large, namespace-only user", code: report.Unschedulable, patiences: 1, says: []string{"cpu"},
		begin: func(s *stage) {
			s.asNamespaceUser()
			releaseOf(cluster.Ready(), requests("64"))(s)
		},
	},
	{
		name: "autoscaler declines", code: report.Unschedulable, patiences: 1, autoscaled: true,
		begin: func(s *stage) {
			s.smallNodes(1, autoscaled)
			s.running(1)
			s.release(requests("64"))
			s.autoscalerSays("NotTriggerScaleUp", "pod didn't trigger scale-up: 1 Insufficient cpu")
		},
	},
	{
		name: "quota too small for the new pods", code: report.Quota, patiences: 1, says: []string{"team", "requests.cpu", "requested 5, used 3, limit 4"},
		begin: func(s *stage) {
			s.quota("requests.cpu", "4")
			s.running(3, requests("1"))
			s.release(requests("5"))
		},
	},
	{
		name: "quota wants requests", code: report.Quota, patiences: 1, says: []string{"must specify requests.cpu"},
		begin: func(s *stage) {
			s.running(2)
			s.quota("requests.cpu", "4")
			s.awaitRefusal()
			s.release()
		},
	},
	{
		name: "Pod Security refuses", code: report.AdmissionDenied, says: []string{"privileged"},
		begin: func(s *stage) {
			privileged := func(d *appsv1.Deployment) {
				container(d).SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
			}
			s.running(2)
			s.Kubectl("label", "namespace", s.Namespace, "pod-security.kubernetes.io/enforce=baseline")
			s.awaitRefusal(privileged)
			s.release(privileged)
		},
	},
	{
		name: "LimitRange refuses", code: report.AdmissionDenied, says: []string{"maximum cpu"},
		begin: func(s *stage) {
			greedy := func(d *appsv1.Deployment) { container(d).Resources.Limits = cpu("2") }
			s.running(2)
			s.Create(&corev1.LimitRange{ObjectMeta: named("modest"), Spec: corev1.LimitRangeSpec{
				Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, Max: cpu("1")}},
			}})
			s.awaitRefusal(greedy)
			s.release(greedy)
		},
	},
	{name: "missing ServiceAccount", code: report.AdmissionDenied, patiences: 1, says: []string{"runner"}, begin: releaseOf(cluster.Ready(), usesAccount)},
	{
		name: "webhook denies", code: report.AdmissionDenied, patiences: 1, says: []string{"image is not signed"},
		begin: func(s *stage) {
			s.running(2)
			s.webhook("image is not signed")
			s.release()
		},
	},
}

var deadlocks = []rollout{
	{
		name: "deadlock: anti-affinity", code: report.Deadlock, patiences: 1, says: []string{"anti-affinity", "25%"}, mend: followFix,
		begin: func(s *stage) {
			s.nodes = s.AddNodes(3)
			s.running(3, onePerNode)
			s.release()
		},
	},
	{
		name: "deadlock: topology spread", code: report.Deadlock, patiences: 1, says: []string{"spread", "matchLabelKeys"}, mend: followFix,
		begin: func(s *stage) {
			s.oneNodeFull(spread())
			s.release()
		},
	},
	{
		name: "deadlock: host port", code: report.Deadlock, patiences: 1, says: []string{"port"}, mend: followFix,
		begin: func(s *stage) {
			s.nodes = s.AddNodes(3)
			s.running(3, hostPort)
			s.release()
		},
	},
	{
		name: "deadlock: node capacity", code: report.Deadlock, patiences: 1, says: []string{"cpu"}, mend: followFix,
		begin: func(s *stage) {
			s.smallNodes(1)
			s.running(2, requests("1"))
			s.release()
		},
	},
	{
		name: "deadlock: node capacity, namespace-only user", code: report.Deadlock, patiences: 1, says: []string{"cpu"},
		begin: func(s *stage) {
			s.asNamespaceUser()
			s.smallNodes(1)
			s.running(2, requests("1"))
			s.release()
		},
	},
	{
		name: "deadlock: quota", code: report.Deadlock, patiences: 1, says: []string{"team"}, mend: followFix,
		begin: func(s *stage) {
			s.quota(corev1.ResourcePods, "3")
			s.running(3)
			s.release()
		},
	},
	{
		name: "deadlock: ReadWriteOnce volume", code: report.Deadlock, patiences: 1, says: []string{"data"},
		begin: func(s *stage) { s.movesWithClaim() },
		check: func(s *stage, r report.Report) {
			mentions(s.t, describe(find(r, report.Deadlock)), s.PodsWithImage(v1)[0].Name)
		},
		mend: func(s *stage, finding *report.Finding) {
			s.paste(finding.Command)
			s.WaitFor("the volume's holder to go", func() bool { return len(s.PodsWithImage(v1)) == 0 })
			s.heal()
			s.awaitComplete()
		},
	},
}

// followFix runs the finding's command, after which the real controller must finish the rollout.
func followFix(s *stage, finding *report.Finding) {
	s.paste(finding.Command)
	s.WaitFor("the rollout to finish", func() bool { return len(s.PodsWithImage(v1)) == 0 })
	s.awaitReady(v2, int(*s.live().Spec.Replicas))
}

var brokenOtherwise = []rollout{
	{
		name: "pods hang until a short deadline", code: report.DeadlineExceeded, patiences: 3,
		begin: untilShortDeadline(cluster.Creating()),
	},
	{
		name: "short deadline, user sees only the Deployment", code: report.DeadlineExceeded, patiences: 3,
		begin: func(s *stage) {
			releaseOf(cluster.ImageNotFound(v2), s.shortDeadline())(s)
			s.asDeploymentUser()
		},
	},
	{
		// The controller's own deadline never fires here.
		name: "Recreate waits past a short deadline for a pod to go", code: report.DeadlineExceeded, patiences: 3,
		begin: func(s *stage) {
			s.running(2, recreate, slowToDrain)
			s.Linger(cluster.Forever)
			s.release(s.shortDeadline())
		},
	},
	{
		// Each time that the old pod is Ready again, the controller starts its deadline anew.
		name: "pods hang past a short deadline while an old one flaps", code: report.DeadlineExceeded, patiences: 3, gateOnly: true,
		begin: func(s *stage) {
			s.running(1)
			s.SetRule(func(pod *corev1.Pod) cluster.State {
				switch {
				case cluster.Image(pod) == v2:
					return cluster.Creating()
				case time.Now().Unix()%4 < 2:
					return cluster.Unready()
				}
				return cluster.Ready()
			})
			s.release(s.shortDeadline())
		},
	},
	{
		name: "StatefulSet reverted, broken pod stays", code: report.StuckPod, patiences: 1, says: []string{"pod/app-2"},
		begin: func(s *stage) {
			s.runningStatefulSet(nil)
			s.revertsBrokenPod()
		},
		mend: func(s *stage, finding *report.Finding) {
			s.paste(finding.Command)
			s.awaitReady(v1, 3)
		},
	},
	{
		name: "DaemonSet's budget spent on an unreachable node", code: report.StuckPod, patiences: 1, says: []string{"node-1"}, slow: true,
		begin: func(s *stage) {
			s.runningDaemonSet(nil)
			s.loseNode()
			s.setImage(v2)
		},
	},
	{
		name: "Service selects only the old labels", code: report.SelectorMismatch, patiences: 1, says: []string{"service/app", "track"},
		begin: func(s *stage) {
			s.running(2, labelled("track", "stable"))
			s.selects("track", "stable")
			s.release(labelled("track", "main"))
		},
	},
	{name: "Service names a port that is gone", code: report.PortMismatch, patiences: 1, says: []string{"service/app", "http"}, begin: releaseOf(cluster.Ready(), renamesPort)},
}

// revertsBrokenPod gives a StatefulSet a version that cannot start, and then the first again.
func (s *stage) revertsBrokenPod() {
	s.newPods(cluster.ImageNotFound(v2))
	s.setImage(v2)
	s.awaitPods(v2, 1, reported)
	s.setImage(v1)
}

// loseNode does to the first node what the node controller does some 50 s after its last heartbeat.
func (s *stage) loseNode() {
	s.Silence(s.nodes[0], time.Minute)
	s.EditNode(s.nodes[0], cluster.WithReady(corev1.ConditionUnknown))
	for _, pod := range s.Pods() {
		if pod.Spec.NodeName == s.nodes[0] {
			s.MakeUnready(pod)
		}
	}
}
