package preview_test

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

const enforceLabel = "pod-security.kubernetes.io/enforce"

func privileged(t *corev1.PodTemplateSpec) {
	t.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
}

// awaitAdmission waits until a dry run of a pod shows that the API server's caches hold a new policy.
func (f *fixture) awaitAdmission(d *appsv1.Deployment, shows func(*corev1.Pod, error) bool) {
	f.t.Helper()
	pod := &corev1.Pod{ObjectMeta: named("probe"), Spec: d.Spec.Template.Spec}
	f.WaitFor("admission", func() bool {
		return shows(f.Client.CoreV1().Pods(f.Namespace).Create(f.Ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}))
	})
}

func refusal(_ *corev1.Pod, err error) bool { return err != nil }

func TestPodSecurity(t *testing.T) {
	eachKind(t, func(f *fixture, kind string) {
		f.rollOut(f.app(kind, v1))
		f.Kubectl("label", "namespace", f.Namespace, enforceLabel+"=baseline")
		f.awaitAdmission(f.deployment(1, v2, privileged), refusal)
		f.preview(f.app(kind, v2)).is(report.ChangeRollout, report.Finishes).quiet()
		f.preview(f.app(kind, v2, privileged)).is(report.ChangeRollout, report.Blocked).finds(report.AdmissionDenied, report.Error, "PodSecurity", "privileged")
		// No pod is made, so none is refused.
		f.Kubectl("label", "--overwrite", "namespace", f.Namespace, enforceLabel+"=restricted")
		f.awaitAdmission(f.deployment(1, v1), refusal)
		f.preview(f.app(kind, v1)).is(report.ChangeNone, report.Finishes)
		f.sticks(f.app(kind, v2, privileged))
	})
}

func TestPolicyRelaxedByTheSameInput(t *testing.T) {
	f := start(t, 1)
	f.Kubectl("label", "namespace", f.Namespace, enforceLabel+"=baseline")
	next := f.deployment(1, v1, privileged)
	f.awaitAdmission(next, refusal)
	relaxed := &corev1.Namespace{Name: f.Namespace, Labels: map[string]string{enforceLabel: "privileged"}}
	f.preview(relaxed, next).is(report.ChangeCreate, report.OutcomeUnknown)
	f.rollOut(relaxed, next)
}

func TestLimitRange(t *testing.T) {
	f := start(t, 1, cluster.WithAllocatable("3", "8Gi"))
	f.rollOut(f.deployment(3, v1))
	f.Create(&corev1.LimitRange{ObjectMeta: named("limits"), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{
		Type: corev1.LimitTypeContainer, Max: resources("cpu", "2"), DefaultRequest: resources("cpu", "1"),
	}}}})
	greedy := f.deployment(3, v2, func(t *corev1.PodTemplateSpec) { t.Spec.Containers[0].Resources.Limits = resources("cpu", "3") })
	f.awaitAdmission(greedy, refusal)
	f.preview(greedy).is(report.ChangeRollout, report.Blocked).finds(report.AdmissionDenied, report.Error, "maximum cpu")

	// The default request is in no template, and still fills the node.
	if got := f.preview(f.deployment(3, v2)).is(report.ChangeRollout, report.Finishes); got.Preview.PeakCPU != "3" {
		got.failf("want a peak of 3 CPUs")
	}
	f.preview(f.deployment(4, v2)).is(report.ChangeRollout, report.Blocked).finds(report.Unschedulable, report.Error, "cpu")
	// A full quota refuses the dry run, which must not hide the default.
	f.quota("pods", "3")
	f.preview(rolling(f.deployment(3, v2), "0", "1")).is(report.ChangeRollout, report.Finishes)
	f.Create(&corev1.ResourceQuota{ObjectMeta: named("cpu"), Spec: corev1.ResourceQuotaSpec{Hard: resources("requests.cpu", "2")}})
	f.waitForQuotas()
	f.preview(rolling(f.deployment(3, v2), "0", "1")).is(report.ChangeRollout, report.Blocked).finds(report.Quota, report.Error, "requests.cpu")
	f.sticks(rolling(f.deployment(3, v2), "0", "1"))
}

// webhook has a server on loopback review what is created or updated in the namespace.
func (f *fixture) webhook(group, plural string, review func(object []byte) admissionv1.AdmissionResponse) *httptest.Server {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var exchange admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&exchange); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		response := review(exchange.Request.Object.Raw)
		response.UID = exchange.Request.UID
		_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: exchange.TypeMeta, Response: &response})
	}))
	f.t.Cleanup(server.Close)
	operations := []registrationv1.OperationType{registrationv1.Create}
	if plural != "pods" {
		operations = append(operations, registrationv1.Update)
	}
	f.Create(&registrationv1.MutatingWebhookConfiguration{ObjectMeta: named(f.Namespace), Webhooks: []registrationv1.MutatingWebhook{{
		Name: "policy.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone), TimeoutSeconds: new(int32(30)),
		ClientConfig: registrationv1.WebhookClientConfig{
			URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		},
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: f.Namespace}},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: operations, APIGroups: []string{group}, APIVersions: []string{"v1"}, Resources: []string{plural},
		}},
	}}})
	return server
}

// refuseV2 answers as most policy engines do, with no status code of its own.
func refuseV2(object []byte) admissionv1.AdmissionResponse {
	return admissionv1.AdmissionResponse{Allowed: !strings.Contains(string(object), v2), Result: &metav1.Status{Message: "the image is not signed"}}
}

func TestWebhookRefusesThePod(t *testing.T) {
	f := start(t, 2)
	f.rollOut(f.deployment(2, v1))
	server := f.webhook("", "pods", refuseV2)
	f.awaitAdmission(f.deployment(2, v2), refusal)
	f.preview(f.deployment(2, v3)).is(report.ChangeRollout, report.Finishes).quiet()
	f.preview(f.deployment(2, v2)).is(report.ChangeRollout, report.Blocked).finds(report.AdmissionDenied, report.Error, "policy.example.com", "not signed")
	f.sticks(f.deployment(2, v2))

	server.Close()
	f.preview(f.deployment(2, v3)).is(report.ChangeRollout, report.OutcomeUnknown)
}

// TestPoliciesThatOnlyADryRunWouldBreak has two common policies, which the controllers' own pods satisfy.
func TestPoliciesThatOnlyADryRunWouldBreak(t *testing.T) {
	eachKind(t, func(f *fixture, kind string) {
		f.webhook("", "pods", func(object []byte) admissionv1.AdmissionResponse {
			var pod corev1.Pod
			err := json.Unmarshal(object, &pod)
			return admissionv1.AdmissionResponse{Allowed: err == nil && metav1.GetControllerOf(&pod) != nil && pod.Spec.ServiceAccountName != "default"}
		})
		f.awaitAdmission(f.deployment(1, v1), refusal)
		account, own := &corev1.ServiceAccount{ObjectMeta: named("own")}, func(t *corev1.PodTemplateSpec) { t.Spec.ServiceAccountName = "own" }
		f.preview(f.app(kind, v1)).is(report.ChangeCreate, report.Blocked)
		f.preview(account, f.app(kind, v1, own)).is(report.ChangeCreate, report.OutcomeUnknown).doesNotKnow("ServiceAccount").quiet()
		f.rollOut(account, f.app(kind, v1, own))
		f.preview(account, f.app(kind, v2, own)).is(report.ChangeRollout, report.Finishes).quiet()
	})
}

func TestWebhookRefusesTheWorkload(t *testing.T) {
	f := start(t, 2)
	f.rollOut(f.deployment(2, v1))
	f.webhook("apps", "deployments", refuseV2)
	f.WaitFor("the webhook", func() bool {
		_, err := f.Client.AppsV1().Deployments(f.Namespace).Create(f.Ctx, f.Deployment("probe", 1, v2), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err != nil
	})
	f.preview(f.deployment(2, v2)).is(report.ChangeRefused, report.Blocked).finds(report.AdmissionDenied, report.Error, "not signed")
}

func TestWebhookAddsASidecar(t *testing.T) {
	f := start(t, 1, cluster.WithAllocatable("3", "8Gi"))
	f.webhook("", "pods", func([]byte) admissionv1.AdmissionResponse {
		patch := `[{"op":"add","path":"/spec/containers/-","value":{"name":"proxy","image":"mesh/proxy:1","resources":{"requests":{"cpu":"1"}}}}]`
		return admissionv1.AdmissionResponse{Allowed: true, Patch: []byte(patch), PatchType: new(admissionv1.PatchTypeJSONPatch)}
	})
	f.awaitAdmission(f.deployment(3, v1), func(pod *corev1.Pod, err error) bool { return err == nil && len(pod.Spec.Containers) == 2 })
	f.preview(f.deployment(4, v1)).is(report.ChangeCreate, report.Blocked).finds(report.Unschedulable, report.Error, "cpu")
	f.rollOut(f.deployment(3, v1))
	f.preview(f.deployment(3, v2)).is(report.ChangeRollout, report.Blocked).finds(report.Deadlock, report.Error, "cpu")

	// The dry run of a pod is now refused, so the live pods have to show the sidecar.
	f.quota("pods", "3")
	larger := rolling(f.deployment(3, v2, requesting("cpu", "100m")), "0", "1")
	f.preview(larger).is(report.ChangeRollout, report.Blocked).finds(report.Unschedulable, report.Error, "cpu")
	f.sticks(larger)
}

func TestManifestsThatTheServerRefuses(t *testing.T) {
	f := start(t, 3)
	f.rollOut(f.deployment(3, v1), f.StatefulSet("db", 1, v1), f.DaemonSet("agent", v1))

	reselected := f.deployment(3, v2, func(t *corev1.PodTemplateSpec) { t.Labels["tier"] = "web" })
	reselected.Spec.Selector.MatchLabels["tier"] = "web"
	renamed := f.StatefulSet("db", 1, v2)
	renamed.Spec.ServiceName = "other"
	for word, manifest := range map[string]string{
		"selector":       f.Manifest(reselected),
		"maxUnavailable": f.Manifest(rolling(f.deployment(3, v2), "0", "0")),
		"maxSurge":       f.Manifest(surging(f.DaemonSet("agent", v2), "1", "1")),
		"`selector`":     f.Manifest(f.deployment(3, v2, func(t *corev1.PodTemplateSpec) { t.Labels["app"] = "other" })),
		"image":          f.Manifest(f.Deployment("new", 1, "")),
		// The server's words for this differ between releases. Each must lead to the same advice.
		"Keep the live value": f.Manifest(renamed),
		`unknown field "spec.template.spec.containers[0].readinessProbeee"`: strings.Replace(f.Manifest(f.deployment(3, v2)), "readinessProbe:", "readinessProbeee:", 1),
	} {
		if applied := f.Spawn(f.Command(f.Programs["kubectl"], manifest, "apply", "--dry-run=server", "-f", "-")).Wait(cluster.Timeout); applied.ExitCode == 0 {
			t.Fatalf("kubectl takes the manifest: %s", applied)
		}
		f.previewText(manifest).is(report.ChangeRefused, report.Blocked).steps("").finds(report.InvalidManifest, report.Error, word)
	}
}
