package gate_test

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

// healsAfter ends the trouble once its blocker has outlasted a number of patiences.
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

// secretComesLate creates the Secret after one patience, as an operator would.
func secretComesLate(name string, code report.Code, uses edit) rollout {
	return rollout{
		name: name,
		begin: func(s *stage) {
			s.patience = max(s.patience, roomyPatience)
			releaseOf(sound, uses)(s)
		},
		then: func(s *stage) {
			s.outlasts(code, 1)
			s.Create(&corev1.Secret{ObjectMeta: named(dbLogin.Name)})
		},
	}
}

var awkwardPods = []rollout{
	{name: "plain rollout", patient: true, begin: releaseOfReplicas(4, sound)},
	{
		name: "exec probes that pass", patient: true,
		begin: releaseOf(sound,
			startup(execProbe(readyPath)), readiness(execProbe(readyPath)), liveness(execProbe(livePath))),
	},
	{
		name: "slow warm-up, as before", then: healsLate,
		begin: func(s *stage) {
			s.SetProgram(v1, cluster.Serves(3*s.patience))
			releaseOf(warmsUp)(s)
		},
	},
	{
		name:  "slow warm-up that a startup probe allows",
		begin: releaseOf(warmsUp, startup(failsAfter(150, httpProbe(readyPath)))), then: healsLate,
	},
	{
		name: "slow warm-up of a first release", then: healsAfter(report.ReadinessFailing, 4),
		begin: func(s *stage) {
			s.SetProgram(v1, s.warmingServer())
			s.create(s.app(1), s.Service("app"))
		},
	},
	{
		name:  "long migration in an init container",
		begin: releaseOf(func(s *stage) { s.SetProgram(migrateImage, s.endsWhenHealed()) }, migration), then: healsLate,
	},
	{
		name: "native sidecar starts slowly", then: healsLate,
		begin: releaseOf(func(s *stage) { s.SetProgram(proxyImage, s.warmingServer()) }, sidecar),
	},
	{
		name: "long postStart hook", then: healsLate,
		begin: releaseOf(sound, postStart(corev1.LifecycleHandler{HTTPGet: httpGet(slowPath)})),
	},
	{
		name: "long postStart hook of a native sidecar", then: healsLate,
		begin: releaseOf(func(s *stage) { s.SetProgram(proxyImage, s.soundServer()) }, sidecarWithSlowHook),
	},
	{
		name: "readiness gate opens late",
		begin: func(s *stage) {
			// Once the gate is open, the kubelet has one patience to say that the pod is Ready.
			s.patience = max(s.patience, roomyPatience)
			releaseOf(sound, readinessGate)(s)
		},
		then: func(s *stage) {
			s.outlasts(report.ReadinessFailing, 4)
			registered := corev1.PodCondition{Type: loadBalancerGate, Status: corev1.ConditionTrue}
			for _, pod := range s.awaitPods(v2, 1, containersReady) {
				s.EditPodStatus(pod.Name, func(pod *corev1.Pod) {
					pod.Status.Conditions = append(pod.Status.Conditions, registered)
				})
			}
		},
	},

	{
		name: "crashes while a database starts", warns: report.CrashLoop,
		begin: func(s *stage) {
			// The crashes outlast this patience, and the kubelet's third restart comes within its slow start.
			s.patience = max(s.patience, 20*time.Second)
			releaseOf(databaseUpAfter(3))(s)
		},
	},
	{
		name: "three quick crashes, then a sound start", patient: true, warns: report.CrashLoop,
		begin: releaseOf(databaseUpAfter(3)),
	},
	{
		name: "crashes until the migration Job is done", warns: report.CrashLoop,
		begin: func(s *stage) {
			s.running(1)
			s.SetProgram(v2, s.needsDatabase())
			s.SetProgram(migrateImage, s.endsWhenHealed())
			s.create(s.job("migrate", "migrate", migrateImage))
			s.release()
		},
		then: func(s *stage) {
			s.awaitPods(v2, 1, crashLooping)
			time.Sleep(2 * shortPatience)
			s.heal()
		},
	},
	{
		name: "old version crashes",
		begin: func(s *stage) {
			s.SetProgram(v1, s.crashesWhenBroken())
			s.running(1)
			s.broken.send()
			s.awaitPods(v1, 1, crashLooping)
			pullsSlowly(s)
			s.release()
		},
		then: func(s *stage) {
			s.holdsFor(2 * s.patience)
			s.heal()
		},
	},

	{
		name: "ConfigMap applied ten seconds late", patient: true, begin: releaseOf(sound, usesConfigMap),
		then: mendedInTime(report.ContainerConfig, func(s *stage) {
			s.Create(&corev1.ConfigMap{ObjectMeta: named(settings.Name)})
		}),
	},
	secretComesLate("operator creates the Secret late", report.ContainerConfig, usesSecret),
	secretComesLate("operator creates a mounted Secret late", report.VolumeMount, mountsSecret),
	{
		name: "volume mounts at a later try", patient: true,
		begin: releaseOf(mountFails("Connection timed out"), mountsClaim),
		then:  mendedInTime(report.VolumeMount, func(s *stage) { s.SetMountError("data", "") }),
	},
	{
		name:  "network plugin recovers",
		begin: releaseOf(func(s *stage) { s.SetNetworkError("no IP addresses available") }),
		then: func(s *stage) {
			s.outlasts(report.ContainerConfig, 1)
			s.SetNetworkError("")
		},
	},
}

// job builds a Job whose pod is labelled app=APP.
func (s *stage) job(name, app, image string) *batchv1.Job {
	template := s.PodTemplate(app, image)
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	template.Spec.Containers[0].ReadinessProbe = nil
	return &batchv1.Job{ObjectMeta: named(name), Spec: batchv1.JobSpec{Template: template}}
}
