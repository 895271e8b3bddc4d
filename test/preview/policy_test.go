package preview_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

func TestRulesThatComeWithTheInput(t *testing.T) {
	f := start(t, 1)
	greedy := f.deployment(1, v1, func(t *corev1.PodTemplateSpec) { t.Spec.Containers[0].Resources.Limits = resources("cpu", "2") })
	limits := &corev1.LimitRange{ObjectMeta: named("limits"), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{
		Type: corev1.LimitTypeContainer, Max: resources("cpu", "1"),
	}}}}
	f.preview(limits, greedy).is(report.ChangeCreate, report.Blocked).finds(report.AdmissionDenied, report.Error, "maximum cpu")
	f.preview(quotaOf("requests.cpu", "4"), f.deployment(1, v1)).is(report.ChangeCreate, report.Blocked).finds(report.Quota, report.Error, "must specify")
	f.preview(quotaOf("requests.cpu", "4"), greedy).is(report.ChangeCreate, report.Finishes)

	strict := &corev1.Namespace{Name: f.Namespace, Labels: map[string]string{enforceLabel: "restricted"}}
	f.preview(strict, greedy).is(report.ChangeCreate, report.OutcomeUnknown).doesNotKnow("Pod Security", "restricted")
}

func TestLimitRangeThatTheInputChanges(t *testing.T) {
	t.Parallel()
	requesting := func(cpu string) *corev1.LimitRange {
		item := corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, DefaultRequest: resources("cpu", cpu)}
		return &corev1.LimitRange{ObjectMeta: named("limits"), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{item}}}
	}
	for _, c := range []struct {
		live, next string
		want       report.Outcome
	}{{"1", "100m", report.Finishes}, {"100m", "1", report.Blocked}} {
		t.Run(c.next, func(t *testing.T) {
			f := start(t, 1)
			app := f.deployment(4, v1)
			apply := func(cpu string) {
				f.Apply(f.Manifest(requesting(cpu)))
				f.awaitAdmission(app, func(pod *corev1.Pod, err error) bool {
					return err == nil && pod.Spec.Containers[0].Resources.Requests.Cpu().String() == cpu
				})
			}
			apply(c.live)
			f.quota("requests.cpu", "2")
			f.preview(requesting(c.next), app).is(report.ChangeCreate, c.want)
			if apply(c.next); f.finishes(app) != (c.want == report.Finishes) {
				t.Errorf("the rollout did otherwise:\n%s", f.describe())
			}
		})
	}
}

func TestDefaultLimitOfTheInputBelowARequest(t *testing.T) {
	f := start(t, 1)
	item := corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, Default: resources("cpu", "100m")}
	limits := &corev1.LimitRange{ObjectMeta: named("limits"), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{item}}}
	app := f.deployment(1, v1, requesting("cpu", "200m"))
	f.preview(limits, app).is(report.ChangeCreate, report.Blocked).finds(report.AdmissionDenied, report.Error, "cpu limit")
	f.Create(limits)
	f.awaitAdmission(app, refusal)
}

func TestQuotaThatTheInputRelaxes(t *testing.T) {
	f := start(t, 1)
	f.quota("limits.cpu", "2")
	f.awaitAdmission(f.deployment(2, v1), refusal)
	f.preview(f.deployment(2, v1)).is(report.ChangeCreate, report.Blocked)
	f.preview(quotaOf("pods", "9"), f.deployment(2, v1)).is(report.ChangeCreate, report.OutcomeUnknown).quiet()
}

func TestCopyOfALiveWorkload(t *testing.T) {
	f := start(t, 1)
	f.rollOut(f.deployment(1, v1))
	edited := strings.ReplaceAll(f.Kubectl("get", "deploy/app", "-o", "yaml"), v1, v2)
	f.previewText(edited).is(report.ChangeRollout, report.Finishes)
	f.Kubectl("label", "deploy/app", "changed=since")
	f.previewText(edited).is(report.ChangeRefused, report.Blocked).finds(report.InvalidManifest, report.Error, "resourceVersion")
	if applied := f.Spawn(f.Command(f.Programs["kubectl"], edited, "apply", "-f", "-")).Wait(cluster.Timeout); applied.ExitCode == 0 {
		t.Errorf("kubectl takes the manifest: %s", applied)
	}
}

func TestQuotaOnReplicaSets(t *testing.T) {
	f := start(t, 1)
	f.rollOut(f.deployment(1, v1))
	f.Create(quotaOf("count/replicasets.apps", "1"))
	f.WaitFor("the quota's count", func() bool { return strings.Contains(f.Kubectl("get", "quota"), "1/1") })
	f.preview(f.deployment(1, v2)).is(report.ChangeRollout, report.Blocked).finds(report.Quota, report.Error, "count/replicasets.apps")
	f.preview(f.deployment(2, v1)).is(report.ChangeScale, report.Finishes)
}

func TestStrategyOfAWorkloadThatDoesNotExistYet(t *testing.T) {
	f := start(t, 3)
	manifest := f.Manifest(f.deployment(3, v1, onePerNode))
	f.previewText(manifest).is(report.ChangeCreate, report.Finishes)
	got := f.previewText(manifest, "--compare").is(report.ChangeCreate, report.Blocked).finds(report.Deadlock, report.Error, "anti-affinity")
	for _, alternative := range got.Preview.Compare {
		if finishes := alternative.Outcome == report.Finishes; finishes != (alternative.Strategy.MaxUnavailable > 0) {
			t.Errorf("%+v", alternative)
		}
	}
}

func TestServiceOfAWorkloadOutsideTheInput(t *testing.T) {
	f := start(t, 1)
	service := f.Service("app")
	f.rollOut(f.deployment(2, v1), service)
	if got := f.runPreview(f.Manifest(service)); got.ExitCode != 0 {
		t.Errorf("an unchanged Service: %s", got)
	}
	service.Spec.Selector["app"] = "ap"
	answersOf(t, f.runPreview(f.Manifest(service), "-o", "json"))["app"].is(report.ChangeNone, report.Blocked).finds(report.SelectorMismatch, report.Error, "app=ap")
}

func TestNothingToPreviewIsNoPass(t *testing.T) {
	f := start(t, 1)
	for name, got := range map[string]int{"no input": f.runPreview("\n").ExitCode, "no match": f.Run("preview", "-l", "no=match").ExitCode} {
		if got != 2 {
			t.Errorf("%s: exit %d", name, got)
		}
	}
}

func TestMisplacedFieldsAndNames(t *testing.T) {
	f := start(t, 1)
	f.previewText(f.Manifest(f.deployment(1, v1))+"replicas: 4\n").is(report.ChangeRefused, report.Blocked).finds(report.InvalidManifest, report.Error, "unknown field")

	// The controller labels each pod with this name and a hash, which is too long for a label.
	long := f.StatefulSet("app", 1, v1)
	long.Name = strings.Repeat("a", 56)
	f.preview(long).is(report.ChangeCreate, report.Blocked).finds(report.AdmissionDenied, report.Error, "63")
}

func TestNodeNameGoesAroundACordon(t *testing.T) {
	f := start(t, 1)
	f.Kubectl("cordon", f.nodes[0])
	pinned := f.deployment(1, v1, func(t *corev1.PodTemplateSpec) { t.Spec.NodeName = f.nodes[0] })
	f.preview(pinned).is(report.ChangeCreate, report.Finishes)
	f.rollOut(pinned)
}
