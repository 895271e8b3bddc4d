package gate_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

func TestLostPodsAreNotAnAutoscalers(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.running(1)
	s.Create(&autoscalingv1.HorizontalPodAutoscaler{ObjectMeta: named("app"), Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv1.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "app"}, MaxReplicas: 10,
	}})
	s.Kubectl("scale", s.target, "--replicas=4")
	s.release()
	s.awaitComplete()
	time.Sleep(time.Second) // timestamps are whole seconds, and the replacements must be seen to come later
	pods := s.awaitPods(v2, 4, cluster.IsReady)
	s.MakeReady(pods[0])
	s.newPods(cluster.ImageNotFound(v2))
	for _, pod := range pods[1:] {
		s.RemovePod(pod)
	}
	s.WaitForRest()
	s.judge(1, s.target)
}

func TestDrainDuringTheSettleTime(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.nodes = s.AddNodes(2)
	s.running(2, strategy("0", "1"), func(d *appsv1.Deployment) { d.Spec.Template.Spec.Affinity = cluster.OnePerNode("app") })
	s.settle = longSettle
	s.startGate(s.target)
	s.awaitLog("must stay Ready")
	pod := s.Pods()[0]
	s.Kubectl("cordon", pod.Spec.NodeName)
	s.RemovePod(pod)
	s.awaitLog(string(report.Unschedulable))
	s.holdsFor(2 * s.patience)
	s.Kubectl("uncordon", pod.Spec.NodeName)
	s.ends(0)
}

func TestAJobsPodDoesNotRunAnEmptyWorkload(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.running(0)
	template := s.PodTemplate("app", v1)
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	job := &batchv1.Job{ObjectMeta: named("migrate"), Spec: batchv1.JobSpec{Template: template}}
	job, err := s.Client.BatchV1().Jobs(s.Namespace).Create(s.Ctx, job, metav1.CreateOptions{})
	s.Must(err)
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Name, pod.OwnerReferences = "migrate", []metav1.OwnerReference{*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job"))}
	s.Create(pod)
	s.judge(0, s.target)
}

func TestAServiceThatIsNotJudgedIsStillNamed(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.running(1)
	s.selects("role", "primary")
	mentions(t, s.judge(0, s.target).Stdout, "service/app reaches none of them")
}

func TestAdviceForAPodThatWouldComeBack(t *testing.T) {
	t.Parallel()
	for name, rolling := range map[string]*appsv1.RollingUpdateStatefulSetStrategy{"partition": {Partition: new(int32(2))}, "no rollingUpdate": nil} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t)
			s.runningStatefulSet(func(spec *appsv1.StatefulSetSpec) {
				spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.RollingUpdateStatefulSetStrategyType, RollingUpdate: rolling}
			})
			s.Set(cluster.Crash(1, 5), s.Pods()[0])
			s.WaitForRest()
			s.setImage(v2)
			mentions(t, s.judge(1, s.target).Stdout, "StuckPod", "only bring back the same revision")

			s.Kubectl("patch", s.target, "-p", `{"spec": {"updateStrategy": {"rollingUpdate": {"partition": 0}}}}`)
			s.WaitForRest()
			s.RemovePod(s.Pods()[0])
			s.awaitReady(v2, 3)
		})
	}
}
