// Package preview_test runs `kubectl rollplan preview` against a real control plane, and holds its answers
// against what then happens.
package preview_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m, cluster.Options{}) }

const (
	v1 = "shop/app:1"
	v2 = "shop/app:2"
	v3 = "shop/app:3"

	deployment  = "Deployment"
	statefulSet = "StatefulSet"
	daemonSet   = "DaemonSet"
)

type fixture struct {
	*cluster.Scenario
	t     *testing.T
	nodes []string
}

// start begins a scenario that runs beside the others.
func start(t *testing.T, nodes int, options ...cluster.NodeOption) *fixture {
	t.Helper()
	t.Parallel()
	return startAlone(t, nodes, options...)
}

func startAlone(t *testing.T, nodes int, options ...cluster.NodeOption) *fixture {
	t.Helper()
	s := cluster.New(t)
	return &fixture{Scenario: s, t: t, nodes: s.AddNodes(nodes, options...)}
}

// eachKind runs a test for each kind, on three nodes.
func eachKind(t *testing.T, test func(f *fixture, kind string)) {
	t.Parallel()
	for _, kind := range []string{deployment, statefulSet, daemonSet} {
		t.Run(kind, func(t *testing.T) { test(start(t, 3), kind) })
	}
}

// An edit adjusts a pod template.
type edit func(*corev1.PodTemplateSpec)

// app builds a workload of three pods that is called app.
func (f *fixture) app(kind, image string, edits ...edit) runtime.Object {
	switch kind {
	case statefulSet:
		set := f.StatefulSet("app", 3, image)
		editTemplate(&set.Spec.Template, edits)
		return set
	case daemonSet:
		set := f.DaemonSet("app", image)
		editTemplate(&set.Spec.Template, edits)
		return set
	}
	return f.deployment(3, image, edits...)
}

func (f *fixture) deployment(replicas int32, image string, edits ...edit) *appsv1.Deployment {
	d := f.Deployment("app", replicas, image)
	editTemplate(&d.Spec.Template, edits)
	return d
}

func editTemplate(template *corev1.PodTemplateSpec, edits []edit) {
	for _, edit := range edits {
		edit(template)
	}
}

func rolling(d *appsv1.Deployment, surge, unavailable string) *appsv1.Deployment {
	d.Spec.Strategy = cluster.RollingUpdate(surge, unavailable)
	return d
}

func recreating(d *appsv1.Deployment) *appsv1.Deployment {
	d.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	return d
}

func requesting(pairs ...string) edit {
	return func(t *corev1.PodTemplateSpec) { t.Spec.Containers[0].Resources.Requests = resources(pairs...) }
}

func onePerNode(t *corev1.PodTemplateSpec) { t.Spec.Affinity = cluster.OnePerNode(t.Labels["app"]) }

func hostPort(t *corev1.PodTemplateSpec) { t.Spec.Containers[0].Ports[0].HostPort = 8080 }

func mounting(source corev1.VolumeSource) edit {
	return func(t *corev1.PodTemplateSpec) {
		t.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: source}}
		t.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}
	}
}

func claiming(name string) edit {
	return mounting(corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}})
}

// resources reads names and quantities in turn.
func resources(pairs ...string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for pair := range slices.Chunk(pairs, 2) {
		list[corev1.ResourceName(pair[0])] = resource.MustParse(pair[1])
	}
	return list
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func quotaOf(pairs ...string) *corev1.ResourceQuota {
	return &corev1.ResourceQuota{ObjectMeta: named("budget"), Spec: corev1.ResourceQuotaSpec{Hard: resources(pairs...)}}
}

// quota creates a quota, and waits until it is enforced.
func (f *fixture) quota(pairs ...string) {
	f.t.Helper()
	f.Create(quotaOf(pairs...))
	f.waitForQuotas()
}

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// answer is the report on one workload, and the run that printed it.
type answer struct {
	*report.Report
	t   *testing.T
	run cluster.Result
}

func (f *fixture) preview(objects ...runtime.Object) answer {
	f.t.Helper()
	return f.previewText(f.Manifest(objects...))
}

func (f *fixture) previewText(manifest string, flags ...string) answer {
	f.t.Helper()
	return answerOf(f.t, f.runPreview(manifest, append(flags, "-o", "json")...))
}

func (f *fixture) runPreview(manifest string, flags ...string) cluster.Result {
	f.t.Helper()
	return f.RunWithInput(manifest, append([]string{"preview", "-f", "-"}, flags...)...)
}

// ask runs preview with no input.
func (f *fixture) ask(args ...string) answer {
	f.t.Helper()
	return answerOf(f.t, f.Run(append([]string{"preview", "-o", "json"}, args...)...))
}

func answerOf(t *testing.T, run cluster.Result) answer {
	t.Helper()
	r := cluster.Decode[*report.Report](t, run)
	if r.Kind != report.KindReport || r.Preview == nil {
		t.Fatalf("want one report with a preview, got %s", run)
	}
	return answer{r, t, run}
}

// answersOf reads a list of reports, by workload name. Each keeps the exit code of its own outcome, once that of
// the whole run has been checked.
func answersOf(t *testing.T, run cluster.Result) map[string]answer {
	t.Helper()
	answers, worst := map[string]answer{}, 0
	for _, item := range cluster.Decode[report.List](t, run).Items {
		own := run
		own.ExitCode = exitCodeFor(item.Preview.Outcome)
		answers[item.Workload.Name], worst = answer{item, t, own}, max(worst, own.ExitCode)
	}
	if len(answers) == 0 || run.ExitCode != worst {
		t.Fatalf("want a list of reports and exit %d, got %s", worst, run)
	}
	return answers
}

func exitCodeFor(outcome report.Outcome) int {
	if outcome == report.Blocked {
		return 1
	}
	return 0
}

func (a answer) failf(format string, args ...any) {
	a.t.Helper()
	a.t.Fatalf("%s, in %s", fmt.Sprintf(format, args...), a.run)
}

// is checks the change and the outcome, and that the exit code and the findings agree with the outcome.
func (a answer) is(change report.Change, outcome report.Outcome) answer {
	a.t.Helper()
	if a.Preview.Change != change || a.Preview.Outcome != outcome {
		a.failf("want %s and %s, got %s and %s", change, outcome, a.Preview.Change, a.Preview.Outcome)
	}
	hasError := slices.ContainsFunc(a.Findings, func(f report.Finding) bool { return f.Severity == report.Error })
	if a.run.ExitCode != exitCodeFor(outcome) || hasError != (outcome == report.Blocked) {
		a.failf("the exit code or the findings do not match the outcome %s", outcome)
	}
	if outcome == report.OutcomeUnknown && len(a.Unknown) == 0 && len(a.Findings) == 0 {
		a.failf("nothing says why the outcome is unknown")
	}
	return a
}

// finds checks for a finding whose message, objects, fix and command together hold all the words.
func (a answer) finds(code report.Code, severity report.Severity, words ...string) answer {
	a.t.Helper()
	for _, f := range a.Findings {
		if f.Code == code && f.Severity == severity && holdsAll(fmt.Sprint(f.Message, f.Objects, f.Fix, f.Command), words) {
			return a
		}
	}
	a.failf("want a %s %s that says %q", code, severity, words)
	return a
}

// quiet checks that nothing is worse than a note.
func (a answer) quiet() answer {
	a.t.Helper()
	for _, f := range a.Findings {
		if f.Severity != report.Info {
			a.failf("false alarm %s: %s", f.Code, f.Message)
		}
	}
	return a
}

func (a answer) doesNotKnow(words ...string) answer {
	a.t.Helper()
	if !slices.ContainsFunc(a.Unknown, func(u report.Unknown) bool { return holdsAll(u.What+" "+u.Why, words) }) {
		a.failf("want an unknown that says %q", words)
	}
	return a
}

// steps checks the steps, written as "new/old new/old".
func (a answer) steps(want string) answer {
	a.t.Helper()
	if a.Plan == nil || a.Plan.Steps == nil {
		a.failf("want plan.steps")
	}
	var got []string
	for _, step := range a.Plan.Steps {
		got = append(got, fmt.Sprintf("%d/%d", step.New, step.Old))
	}
	if strings.Join(got, " ") != want {
		a.failf("want steps %q, got %q", want, got)
	}
	return a
}

func holdsAll(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}
