package gate_test

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/test/cluster"
)

// quota creates a ResourceQuota, and waits until admission can use it.
func (s *stage) quota(name corev1.ResourceName, hard string) {
	s.t.Helper()
	limits := corev1.ResourceList{name: resource.MustParse(hard)}
	s.Create(&corev1.ResourceQuota{ObjectMeta: named("team"), Spec: corev1.ResourceQuotaSpec{Hard: limits}})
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
	dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	s.WaitFor("admission to refuse a pod", func() bool {
		_, err := s.Client.CoreV1().Pods(s.Namespace).Create(s.Ctx, pod, dryRun)
		return err != nil
	})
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
	s.nodes = append(s.nodes, s.AddNodes(1, append(options, smallNode)...)...)
}

var smallNode = cluster.WithAllocatable("2", "8Gi")

// autoscalerSays records a cluster autoscaler's event on the new pod that has no node.
func (s *stage) autoscalerSays(reason, message string) {
	s.t.Helper()
	event := cluster.PodEvent(&s.awaitPods(v2, 1, reported)[0], reason, message)
	event.Type, event.Source = corev1.EventTypeNormal, corev1.EventSource{Component: "cluster-autoscaler"}
	s.Create(event)
}

// webhook puts a validating webhook, served on loopback, before the namespace's pods.
// It is down if denial is empty. It admits every pod once the stage is healed.
func (s *stage) webhook(denial string) {
	s.t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		allowed := s.healed.sent()
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil || denial == "" && !allowed {
			http.Error(w, "starting", http.StatusServiceUnavailable)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: allowed, Result: &metav1.Status{Message: denial},
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review) // the API server reports a broken answer
	}))
	s.t.Cleanup(server.Close)
	webhooks := []registrationv1.ValidatingWebhook{{
		Name: "policy.example.com", AdmissionReviewVersions: []string{"v1"},
		SideEffects:       new(registrationv1.SideEffectClassNone),
		ClientConfig:      registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: certificate(server)},
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.Namespace}},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.Create},
			APIGroups:  []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"},
		}},
	}}
	s.Create(&registrationv1.ValidatingWebhookConfiguration{ObjectMeta: named(s.Namespace), Webhooks: webhooks})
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

// addHPA gives the Deployment a HorizontalPodAutoscaler. It has no metrics, so the scenario scales in its place.
func (s *stage) addHPA() {
	s.t.Helper()
	target := autoscalingv1.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "app"}
	spec := autoscalingv1.HorizontalPodAutoscalerSpec{ScaleTargetRef: target, MaxReplicas: 10}
	s.Create(&autoscalingv1.HorizontalPodAutoscaler{ObjectMeta: named("app"), Spec: spec})
}
