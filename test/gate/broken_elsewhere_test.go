package gate_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

// causesElsewhere are rollouts whose cause lies beside the pod, so that the finding must name another object.
var causesElsewhere = []rollout{
	{
		name: "Ready only as leader", code: report.ReadinessFailing, patiences: 4, says: []string{"lease/leader", "Recreate"},
		begin: func(s *stage) {
			s.running(1)
			s.holdLease(s.Pods()[0].Name + "_5f1c")
			warmsUp(s)
			s.release()
		},
	},
	{
		name: "unready beside another program's Lease", code: report.ReadinessFailing, patiences: 4,
		begin: func(s *stage) {
			s.running(1)
			s.holdLease("operator-0_5f1c")
			warmsUp(s)
			s.release()
		},
		check: func(s *stage, r report.Report) { omits(s.t, describe(find(r, report.ReadinessFailing)), "Lease") },
	},
	{
		name: "first member waits for its withheld peers", code: report.ReadinessFailing, patiences: 4,
		says: []string{"does not create 2 other pods", "Parallel"},
		begin: func(s *stage) {
			s.SetProgram(v1, cluster.Answers(0, cluster.Answer(http.StatusInternalServerError)))
			s.target = "statefulset/app"
			s.create(s.StatefulSet("app", 3, v1))
		},
	},
	{
		name: "pull Secret does not exist", code: report.ImagePull, patiences: 1, says: []string{"secret/registry-login", "does not exist"},
		begin: releaseOf(pullFails(cluster.PullUnauthorized), usesPullSecret),
	},
	{
		name: "pull Secret exists, and is refused", code: report.ImagePull, patiences: 1, says: []string{"imagePullSecrets"},
		begin: releaseOf(func(s *stage) {
			s.Create(&corev1.Secret{ObjectMeta: named("registry-login")})
			pullFails(cluster.PullUnauthorized)(s)
		}, usesPullSecret),
		check: func(s *stage, r report.Report) { omits(s.t, describe(find(r, report.ImagePull)), "secret/") },
	},
	{
		name: "DaemonSet's pod does not fit one node", code: report.Unschedulable, patiences: 1,
		says: []string{"does not fit on its node", "Insufficient cpu"},
		begin: func(s *stage) {
			s.nodes = s.AddNodes(2)
			s.addSmallNode()
			s.runningDaemonSet(func(spec *appsv1.DaemonSetSpec) {
				spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromString("100%"))}
			})
			s.Kubectl("set", "resources", s.target, "--requests=cpu=3")
		},
		check: func(s *stage, r report.Report) { mentions(s.t, describe(find(r, report.Unschedulable)), s.nodes[2]) },
	},
	{
		name: "webhook alters each ReplicaSet", code: report.TemplateAltered, patiences: 1, standIn: true,
		says: []string{"mutating webhook"},
		begin: func(s *stage) {
			s.running(1)
			s.alterReplicaSets()
			s.release()
			s.await("four copies", func() bool { return len(s.Objects().ReplicaSets) > 4 })
		},
		check: func(s *stage, r report.Report) {
			if r.Undo.Recommended != 1 {
				s.t.Errorf("want an undo to revision 1 and not to a copy, got %+v", r.Undo)
			}
		},
	},
	{
		name: "quota has no room for the ReplicaSet", code: report.Quota, patiences: 1, standIn: true,
		says: []string{"count/replicasets.apps"},
		begin: func(s *stage) {
			s.running(1)
			s.quota("count/replicasets.apps", "1")
			s.release()
		},
	},
	{
		name: "a second release keeps the first one's bad selector", code: report.Unschedulable, patiences: 1, standIn: true,
		begin: func(s *stage) {
			releaseOf(sound, func(d *appsv1.Deployment) { d.Spec.Template.Spec.NodeSelector["disk"] = "nvme" })(s)
			s.awaitPods(v2, 1, reported)
			s.release(usesImage(v3))
		},
	},
	{
		name: "init container waits for a Job that failed", code: report.PodWaiting, patiences: 1,
		says: []string{"init container migrate", "job/schema has failed"},
		begin: func(s *stage) {
			s.running(1)
			s.SetProgram(batchImage, crashes)
			s.SetProgram(migrateImage, s.endsWhenHealed())
			job := s.job("schema", "schema", batchImage)
			job.Spec.BackoffLimit = new(int32(0))
			s.Create(job)
			s.release(migration, func(d *appsv1.Deployment) {
				d.Spec.Template.Spec.InitContainers[0].Args = []string{"wait-for", "job/schema"}
			})
		},
	},
	{
		name: "readiness gate is closed for a reason", code: report.ReadinessFailing, patiences: 3,
		says: []string{"Target.FailedHealthChecks"},
		begin: untilShortDeadline(containersReady, func(s *stage) {
			releaseOf(sound, readinessGate)(s)
			refused := corev1.PodCondition{Type: loadBalancerGate, Status: corev1.ConditionFalse, Reason: "Target.FailedHealthChecks"}
			s.EditPodStatus(s.awaitPods(v2, 1, containersReady)[0].Name, func(pod *corev1.Pod) {
				pod.Status.Conditions = append(pod.Status.Conditions, refused)
			})
		}),
	},
}

func usesPullSecret(d *appsv1.Deployment) {
	d.Spec.Template.Spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "registry-login"}}
}

func (s *stage) holdLease(holder string) {
	s.t.Helper()
	s.Create(&coordinationv1.Lease{ObjectMeta: named("leader"), Spec: coordinationv1.LeaseSpec{HolderIdentity: &holder}})
}

// alterReplicaSets has a webhook change the template of each new ReplicaSet. It is slow, to keep their number small.
func (s *stage) alterReplicaSets() {
	s.t.Helper()
	const patch = `[{"op":"add","path":"/spec/template/spec/enableServiceLinks","value":false}]`
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		time.Sleep(time.Second)
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, Patch: []byte(patch), PatchType: new(admissionv1.PatchTypeJSONPatch),
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review) // the API server reports a broken answer
	}))
	s.t.Cleanup(server.Close)
	s.Create(&registrationv1.MutatingWebhookConfiguration{ObjectMeta: named(s.Namespace), Webhooks: []registrationv1.MutatingWebhook{{
		Name: "defaults.example.com", AdmissionReviewVersions: []string{"v1"},
		SideEffects:       new(registrationv1.SideEffectClassNone),
		ClientConfig:      registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: certificate(server)},
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.Namespace}},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.Create},
			APIGroups:  []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{"replicasets"},
		}},
	}}})

	app := s.app(1)
	trial := &appsv1.ReplicaSet{ObjectMeta: named("trial"), Spec: appsv1.ReplicaSetSpec{Selector: app.Spec.Selector, Template: app.Spec.Template}}
	s.WaitFor("admission to call the webhook", func() bool {
		stored, err := s.Client.AppsV1().ReplicaSets(s.Namespace).Create(s.Ctx, trial, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		s.Must(err)
		return stored.Spec.Template.Spec.EnableServiceLinks != nil
	})
}
