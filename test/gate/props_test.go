package gate_test

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/test/cluster"
)

type edit = func(*appsv1.Deployment)

func container(d *appsv1.Deployment) *corev1.Container { return &d.Spec.Template.Spec.Containers[0] }

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

// quickProbe keeps what the probe allows below even a short patience.
func quickProbe(template *corev1.PodTemplateSpec) {
	template.Spec.Containers[0].ReadinessProbe.PeriodSeconds = 1
}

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

func migration(d *appsv1.Deployment) {
	d.Spec.Template.Spec.InitContainers = []corev1.Container{{Name: "migrate", Image: "shop/migrate:2"}}
}

const loadBalancerGate = "lb.example.com/registered"

func readinessGate(d *appsv1.Deployment) {
	d.Spec.Template.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: loadBalancerGate}}
}

func usesConfigMap(d *appsv1.Deployment) {
	container(d).EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "settings"}}}}
}

func usesSecret(d *appsv1.Deployment) {
	container(d).EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "db-login"}}}}
}

func usesAccount(d *appsv1.Deployment) { d.Spec.Template.Spec.ServiceAccountName = "runner" }

func mounts(source corev1.VolumeSource) edit {
	return func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.Volumes = []corev1.Volume{{Name: "store", VolumeSource: source}}
		container(d).VolumeMounts = []corev1.VolumeMount{{Name: "store", MountPath: "/store"}}
	}
}

var mountsClaim = mounts(corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}})

func renamesPort(d *appsv1.Deployment) { container(d).Ports[0].Name = "web" }

func onTrack(track string) edit {
	return func(d *appsv1.Deployment) { d.Spec.Template.Labels["track"] = track }
}

func configError(message string) cluster.State {
	return cluster.Waiting("CreateContainerConfigError", message).WithEvent("Failed", "Error: "+message)
}

func mountFailing(cause string) cluster.State {
	return cluster.Creating().WithEvent("FailedMount", `MountVolume.SetUp failed for volume "store" : `+cause)
}

// restarting paces restarts as the kubelet's back-off does, in proportion to patience: by default at 0, 10, 30 and 70 s.
func (s *stage) restarting(state func(restarts int32) cluster.State) cluster.Rule {
	return func(pod *corev1.Pod) cluster.State {
		restarts := int32(1)
		for cluster.Age(pod) >= s.patience/3*(1<<restarts-1) {
			restarts++
		}
		return state(restarts)
	}
}

func exits(restarts int32) cluster.State { return cluster.Crash(1, restarts) }

// quota creates a ResourceQuota, and waits until admission can use it.
func (s *stage) quota(name corev1.ResourceName, hard string) {
	s.t.Helper()
	s.Create(&corev1.ResourceQuota{ObjectMeta: named("team"), Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{name: resource.MustParse(hard)}}})
	s.WaitFor("the quota's status", func() bool {
		quota, err := s.Client.CoreV1().ResourceQuotas(s.Namespace).Get(s.Ctx, "team", metav1.GetOptions{})
		s.Must(err)
		return len(quota.Status.Used) > 0
	})
}

// awaitRefusal waits until admission, which works from caches, refuses the pods that the edits lead to.
func (s *stage) awaitRefusal(edits ...edit) {
	s.t.Helper()
	pod := &corev1.Pod{ObjectMeta: named("trial"), Spec: s.app(1, edits...).Spec.Template.Spec}
	s.WaitFor("admission to refuse a pod", func() bool {
		_, err := s.Client.CoreV1().Pods(s.Namespace).Create(s.Ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err != nil
	})
}

// claim creates the claim "data", bound to a volume that one node at a time can attach.
func (s *stage) claim() {
	s.t.Helper()
	size, modes := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	s.Create(&corev1.PersistentVolume{ObjectMeta: named(s.volume()), Spec: corev1.PersistentVolumeSpec{
		Capacity: size, AccessModes: modes, ClaimRef: &corev1.ObjectReference{Namespace: s.Namespace, Name: "data"},
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disk.example.com", VolumeHandle: s.volume()}},
	}}, &corev1.PersistentVolumeClaim{ObjectMeta: named("data"), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: modes, VolumeName: s.volume(), Resources: corev1.VolumeResourceRequirements{Requests: size},
	}})
	s.WaitFor("the claim to be bound", func() bool {
		claim, err := s.Client.CoreV1().PersistentVolumeClaims(s.Namespace).Get(s.Ctx, "data", metav1.GetOptions{})
		s.Must(err)
		return claim.Status.Phase == corev1.ClaimBound
	})
}

func (s *stage) volume() string { return "pv-" + s.Namespace }

// movesWithClaim releases one replica whose successor lands on another node, and cannot attach the volume.
func (s *stage) movesWithClaim(edits ...edit) {
	s.t.Helper()
	s.nodes = s.AddNodes(2)
	s.claim()
	s.running(1, append(edits, mountsClaim)...)
	holder := s.Pods()[0]
	s.EditNode(holder.Spec.NodeName, func(node *corev1.Node) { node.Spec.Unschedulable = true })
	s.newPods(cluster.Creating().WithEvent("FailedAttachVolume",
		`Multi-Attach error for volume "`+s.volume()+`" Volume is already used by pod(s) `+holder.Name))
	s.release()
}

// oneNodeFull brings up three spread replicas: two on a large node, and one that fills a small node.
func (s *stage) oneNodeFull(edits ...edit) {
	s.t.Helper()
	s.nodes = append(s.AddNodes(1), s.AddNodes(1, cluster.WithAllocatable("1", "8Gi"))...)
	s.running(3, append(edits, requests("1"))...)
}

// addSmallNode gives the stage a node of two CPUs.
func (s *stage) addSmallNode(options ...cluster.NodeOption) {
	s.t.Helper()
	s.nodes = append(s.nodes, s.AddNodes(1, append(options, cluster.WithAllocatable("2", "8Gi"))...)...)
}

// autoscalerSays records a cluster autoscaler's event on the new pod that has no node.
func (s *stage) autoscalerSays(reason, message string) {
	s.t.Helper()
	event := cluster.PodEvent(&s.awaitPods(v2, 1, reported)[0], reason, message)
	event.Type, event.Source = corev1.EventTypeNormal, corev1.EventSource{Component: "cluster-autoscaler"}
	s.Create(event)
}

// webhook puts a validating webhook, served on loopback, before the namespace's pods.
// It is down if denial is empty. It admits every pod once webhookUp is set.
func (s *stage) webhook(denial string) {
	s.t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		allowed := s.webhookUp.Load()
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil || denial == "" && !allowed {
			http.Error(w, "starting", http.StatusServiceUnavailable)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: allowed, Result: &metav1.Status{Message: denial}}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review) // the API server reports a broken answer
	}))
	s.t.Cleanup(server.Close)
	s.Create(&registrationv1.ValidatingWebhookConfiguration{ObjectMeta: named(s.Namespace), Webhooks: []registrationv1.ValidatingWebhook{{
		Name: "policy.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone),
		ClientConfig:      registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: certificate(server)},
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.Namespace}},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.Create},
			Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
		}},
	}}})
	s.awaitRefusal()
}

func certificate(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

func (s *stage) editService(edit func(*corev1.Service)) {
	s.t.Helper()
	s.Must(cluster.Update(s.Ctx, s.Client.CoreV1().Services(s.Namespace), "app", edit))
}

// selects makes the Service app also select on a label.
func (s *stage) selects(key, value string) {
	s.t.Helper()
	s.editService(func(service *corev1.Service) { service.Spec.Selector[key] = value })
}

var readsWithoutEvents = []rbacv1.PolicyRule{
	cluster.Read("apps", "deployments", "replicasets", "statefulsets", "daemonsets", "controllerrevisions"),
	cluster.Read("", "pods", "services", "endpoints", "resourcequotas", "configmaps", "serviceaccounts", "persistentvolumeclaims"),
	cluster.Read("discovery.k8s.io", "endpointslices"),
}

// asNamespaceUser runs the gate with about the rights of the view role, in this namespace alone.
func (s *stage) asNamespaceUser() {
	s.user = s.User(cluster.Rights{Namespace: append([]rbacv1.PolicyRule{cluster.Read("", "events")}, readsWithoutEvents...)})
}

func (s *stage) asUserWithoutEvents() {
	s.user = s.User(cluster.Rights{Cluster: append([]rbacv1.PolicyRule{cluster.Read("", "nodes"), cluster.Read("coordination.k8s.io", "leases")}, readsWithoutEvents...)})
}

// asDeploymentUser runs the gate with the least that kubectl rollout status needs.
func (s *stage) asDeploymentUser() {
	rule := cluster.Read("apps", "deployments")
	rule.ResourceNames = []string{"app"}
	s.user = s.User(cluster.Rights{Namespace: []rbacv1.PolicyRule{rule}})
	s.WaitFor("the user's rights", func() bool {
		return s.StartKubectl("get", "deploy/app", "--kubeconfig", s.user).Wait(cluster.Timeout).ExitCode == 0
	})
}
