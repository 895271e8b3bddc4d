package gate_test

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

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
		s.addSmallNode()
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
