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
