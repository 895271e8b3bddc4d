package gate_test

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"rollplan/test/cluster"
)

type edit = func(*appsv1.Deployment)

func container(d *appsv1.Deployment) *corev1.Container { return &d.Spec.Template.Spec.Containers[0] }

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func strategy(maxSurge, maxUnavailable string) edit {
	return func(d *appsv1.Deployment) { d.Spec.Strategy = cluster.RollingUpdate(maxSurge, maxUnavailable) }
}

func recreate(d *appsv1.Deployment) {
	d.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
}

func deadline(after time.Duration) edit {
	return func(d *appsv1.Deployment) { d.Spec.ProgressDeadlineSeconds = new(int32(after.Seconds())) }
}

func replicas(n int32) edit { return func(d *appsv1.Deployment) { d.Spec.Replicas = &n } }

func cpu(amount string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

func requests(amount string) edit {
	return func(d *appsv1.Deployment) { container(d).Resources.Requests = cpu(amount) }
}

func onePerNode(d *appsv1.Deployment) { d.Spec.Template.Spec.Affinity = cluster.OnePerNode("app") }

func hostPort(d *appsv1.Deployment) { container(d).Ports[0].HostPort = 8080 }

func spread(matchLabelKeys ...string) edit {
	return func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector: d.Spec.Selector, MatchLabelKeys: matchLabelKeys,
		}}
	}
}

func usesImage(image string) edit { return func(d *appsv1.Deployment) { container(d).Image = image } }

// alwaysPulls lets the registry decide about a pod whose image is on its node already.
func alwaysPulls(d *appsv1.Deployment) { container(d).ImagePullPolicy = corev1.PullAlways }

func migration(d *appsv1.Deployment) {
	d.Spec.Template.Spec.InitContainers = []corev1.Container{{Name: "migrate", Image: migrateImage}}
}

// sidecar adds a native sidecar, whose startup probe allows it ten minutes as Istio's does.
func sidecar(d *appsv1.Deployment) {
	probe := httpProbe(readyPath)
	probe.FailureThreshold = 300
	d.Spec.Template.Spec.InitContainers = []corev1.Container{{
		Name: "proxy", Image: proxyImage, RestartPolicy: new(corev1.ContainerRestartPolicyAlways), StartupProbe: probe,
	}}
}

// sidecarWithSlowHook has a startup probe that allows far less time than its hook takes.
func sidecarWithSlowHook(d *appsv1.Deployment) {
	sidecar(d)
	proxy := &d.Spec.Template.Spec.InitContainers[0]
	proxy.StartupProbe = httpProbe(readyPath)
	proxy.Lifecycle = &corev1.Lifecycle{PostStart: &corev1.LifecycleHandler{HTTPGet: httpGet(slowPath)}}
}

// probeWith keeps what a probe allows below a short slow-start limit. Its timeout outlasts a busy machine.
func probeWith(handler corev1.ProbeHandler) *corev1.Probe {
	return &corev1.Probe{ProbeHandler: handler, PeriodSeconds: 2, TimeoutSeconds: 30}
}

func httpProbe(path string) *corev1.Probe {
	return probeWith(corev1.ProbeHandler{HTTPGet: httpGet(path)})
}

func execProbe(path string) *corev1.Probe {
	return probeWith(corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"check", path}}})
}

func httpGet(path string) *corev1.HTTPGetAction {
	return &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(8080)}
}

// failsAfter sets how many failures in a row a probe allows.
func failsAfter(failures int32, probe *corev1.Probe) *corev1.Probe {
	probe.FailureThreshold = failures
	return probe
}

func readiness(probe *corev1.Probe) edit {
	return func(d *appsv1.Deployment) { container(d).ReadinessProbe = probe }
}

func liveness(probe *corev1.Probe) edit {
	return func(d *appsv1.Deployment) { container(d).LivenessProbe = probe }
}

func startup(probe *corev1.Probe) edit {
	return func(d *appsv1.Deployment) { container(d).StartupProbe = probe }
}

func postStart(hook corev1.LifecycleHandler) edit {
	return func(d *appsv1.Deployment) { container(d).Lifecycle = &corev1.Lifecycle{PostStart: &hook} }
}

// slowToDrain keeps a terminating pod in its preStop hook until the stage is healed.
func slowToDrain(d *appsv1.Deployment) {
	d.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64(1800))
	container(d).Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{HTTPGet: httpGet(slowPath)}}
}

func runsAsNonRoot(d *appsv1.Deployment) {
	container(d).SecurityContext = &corev1.SecurityContext{RunAsNonRoot: new(true)}
}

// forbiddenSysctl passes the API server, but no kubelet admits it.
func forbiddenSysctl(d *appsv1.Deployment) {
	sysctls := []corev1.Sysctl{{Name: "kernel.msgmax", Value: "65536"}}
	d.Spec.Template.Spec.SecurityContext = &corev1.PodSecurityContext{Sysctls: sysctls}
}

const loadBalancerGate = "lb.example.com/registered"

func readinessGate(d *appsv1.Deployment) {
	d.Spec.Template.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: loadBalancerGate}}
}

var (
	settings = corev1.LocalObjectReference{Name: "settings"}
	dbLogin  = corev1.LocalObjectReference{Name: "db-login"}
)

func usesConfigMap(d *appsv1.Deployment) {
	source := &corev1.ConfigMapEnvSource{LocalObjectReference: settings}
	container(d).EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: source}}
}

func usesSecret(d *appsv1.Deployment) {
	container(d).EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: dbLogin}}}
}

func usesSecretKey(d *appsv1.Deployment) {
	key := &corev1.SecretKeySelector{LocalObjectReference: dbLogin, Key: "password"}
	container(d).Env = []corev1.EnvVar{{Name: "DB_PASSWORD", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: key}}}
}

func usesAccount(d *appsv1.Deployment) { d.Spec.Template.Spec.ServiceAccountName = "runner" }

func mounts(source corev1.VolumeSource) edit {
	return func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.Volumes = []corev1.Volume{{Name: "store", VolumeSource: source}}
		container(d).VolumeMounts = []corev1.VolumeMount{{Name: "store", MountPath: "/store"}}
	}
}

var (
	mountsClaim = mounts(corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"},
	})
	mountsConfigMap = mounts(corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: settings}})
	mountsSecret    = mounts(corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: dbLogin.Name}})
)

func renamesPort(d *appsv1.Deployment) { container(d).Ports[0].Name = "web" }

func onTrack(track string) edit {
	return func(d *appsv1.Deployment) { d.Spec.Template.Labels["track"] = track }
}
