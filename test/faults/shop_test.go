package faults

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

const missingImage = "shop/app:missing"

// shop is a namespace at rest, and jobs whose answers there are known.
type shop struct {
	*cluster.Scenario
	jobs []job
}

// job is a command with its right answer.
type job struct {
	name string
	args []string
	want answer
}

// answer is what a user acts on.
type answer struct {
	Exit    int
	State   report.State
	Verdict report.Verdict
	Outcome report.Outcome
	Alarms  []report.Code
	Serving string
	// Pulls is by revision, from the first.
	Pulls   []report.Pull
	Missing []string
	Undo    int64
}

// newShop has three Deployments: app is healthy, broken lacks its new image, and astray's Service misses its pods.
func newShop(t *testing.T) shop {
	s := cluster.New(t)
	s.AddNodes(3, cluster.WithImages("shop/app:2", "shop/app:3"))
	s.SetRule(cluster.ByImage(map[string]cluster.State{missingImage: cluster.ImageNotFound(missingImage)}))
	addSupplies(s)
	astray := s.Service("astray")
	astray.Spec.Selector["app"] = "typo"
	s.Create(app(s, "shop/app:1", "gone"), s.Service("app"), s.Deployment("broken", 2, "shop/app:2"), s.Service("broken"), s.Deployment("astray", 1, "shop/app:2"), astray)
	// Rest comes sooner than a claim is bound, and a revision that had no pod by then would never have finished.
	s.WaitForReady("shop/app:1", 3)
	s.SetImage("broken", missingImage)
	for _, image := range []string{"shop/app:2", "shop/app:3"} {
		s.EditDeployment("app", func(d *appsv1.Deployment) { d.Spec.Template = app(s, image, "config").Spec.Template })
		s.WaitForRest()
	}
	fine, blocked := filepath.Join(t.TempDir(), "fine.yaml"), filepath.Join(t.TempDir(), "blocked.yaml")
	s.Must(os.WriteFile(fine, []byte(s.Manifest(app(s, "shop/app:4", "config"))), 0o600))
	s.Must(os.WriteFile(blocked, []byte(s.Manifest(app(s, "shop/app:4", "gone"))), 0o600))

	history := answer{State: report.Complete, Pulls: []report.Pull{report.PullNeeded, report.PullNone, report.PullNone}, Missing: []string{"configmap/gone"}, Undo: 2}
	healthy := history
	healthy.Serving = "app 3"
	stuck := answer{State: report.Stuck, Alarms: []report.Code{report.ImagePull}, Serving: "broken 2", Pulls: []report.Pull{report.PullNone, report.PullNeeded}, Undo: 1}
	failed := stuck
	failed.Exit, failed.Verdict = 1, report.Failed
	gate := func(name string) []string { return []string{"gate", name, "--settle=0s", "--patience=0s"} }
	p := shop{s, []job{
		{"report", []string{"app"}, healthy},
		{"report of broken", []string{"broken", "--patience=0s"}, stuck},
		{"history", []string{"history", "app"}, history},
		{"preview", []string{"preview", "-f", fine}, answer{State: report.Progressing, Outcome: report.Finishes}},
		{"preview of blocked", []string{"preview", "-f", blocked}, answer{Exit: 1, State: report.Stuck, Outcome: report.Blocked, Alarms: []report.Code{report.ContainerConfig}}},
		{"gate", gate("app"), answer{State: report.Complete, Verdict: report.Passed, Serving: "app 3"}},
		{"gate of broken", gate("broken"), failed},
		{"gate of astray", gate("astray"), answer{
			Exit: 1, State: report.Complete, Verdict: report.Failed, Alarms: []report.Code{report.SelectorMismatch}, Serving: "astray 0", Pulls: []report.Pull{report.PullNone},
		}},
		{"watch", []string{"app", "--watch"}, healthy},
	}}
	s.WaitForEndpoints("app")
	p.wantRight(t, p.jobs[0], p.run(t, p.jobs[0], s.Kubeconfig))
	return p
}

// app needs one object of each kind that pods can require.
func app(s *cluster.Scenario, image, configMap string) *appsv1.Deployment {
	d := s.Deployment("app", 3, image)
	spec := &d.Spec.Template.Spec
	spec.ServiceAccountName = "app"
	spec.Containers[0].EnvFrom = []corev1.EnvFromSource{
		{ConfigMapRef: &corev1.ConfigMapEnvSource{Name: configMap}},
		{SecretRef: &corev1.SecretEnvSource{Name: "app"}},
	}
	spec.Volumes = []corev1.Volume{{
		Name:                  "data",
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "app", ReadOnly: true},
	}}
	return d
}

func addSupplies(s *cluster.Scenario) {
	named := metav1.ObjectMeta{Name: "app"}
	size, modes := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}, []corev1.PersistentVolumeAccessMode{corev1.ReadOnlyMany}
	s.Create(&corev1.ConfigMap{Name: "config"}, &corev1.Secret{ObjectMeta: named}, &corev1.ServiceAccount{ObjectMeta: named},
		&corev1.PersistentVolume{Name: s.Namespace, Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes, PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}},
		}},
		&corev1.PersistentVolumeClaim{ObjectMeta: named, Spec: corev1.PersistentVolumeClaimSpec{
			VolumeName: s.Namespace, AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size},
		}})
}

func (j job) waits() bool { return j.args[0] == "gate" || slices.Contains(j.args, "--watch") }

// once keeps a gate from waiting.
func (j job) once() job {
	if j.args[0] == "gate" {
		j.args = append(slices.Clone(j.args), "--watch=false")
	}
	return j
}

// run runs a job to its end, or --watch to its first report.
func (p shop) run(t *testing.T, j job, kubeconfig string, flags ...string) cluster.Result {
	t.Helper()
	s := within(t, p.Scenario)
	process := s.Start(slices.Concat(j.args, flags, []string{"-o", "json", "--kubeconfig", kubeconfig})...)
	if !slices.Contains(j.args, "--watch") {
		return process.Wait(cluster.Timeout)
	}
	s.WaitFor("the first report", func() bool { return !process.Running() || strings.Contains(process.Stdout(), "\n}\n") })
	got := process.Wait(0)
	got.ExitCode = max(0, got.ExitCode)
	return got
}

func reportOf(t *testing.T, got cluster.Result) (r report.Report) {
	t.Helper()
	if err := json.NewDecoder(strings.NewReader(got.Stdout)).Decode(&r); err != nil {
		t.Fatalf("no report: %s", got)
	}
	return r
}

// reportsIn gives a list's own unknowns as a first report.
func reportsIn(t *testing.T, got cluster.Result) []*report.Report {
	t.Helper()
	reports := []*report.Report{new(reportOf(t, got))}
	if reports[0].Kind == report.KindList {
		reports = append(reports, cluster.Decode[report.List](t, got).Items...)
	}
	return reports
}

func answerOf(t *testing.T, got cluster.Result) answer {
	t.Helper()
	r := reportOf(t, got)
	a := answer{Exit: got.ExitCode, State: r.State, Verdict: r.Verdict, Undo: r.Undo.Recommended}
	if r.Preview != nil {
		a.Outcome, a.Undo, r.Revisions, r.Serving = r.Preview.Outcome, 0, nil, nil
	}
	for _, finding := range r.Findings {
		if finding.Severity != report.Info {
			a.Alarms = append(a.Alarms, finding.Code)
		}
	}
	if r.Serving != nil && len(r.Serving.Services) > 0 && r.Serving.Services[0].Serving != nil {
		a.Serving = fmt.Sprint(r.Serving.Services[0].Name, " ", *r.Serving.Services[0].Serving)
	}
	slices.SortFunc(r.Revisions, func(a, b report.Revision) int { return int(a.Revision - b.Revision) })
	for _, revision := range r.Revisions {
		a.Pulls, a.Missing = append(a.Pulls, revision.Pull), append(a.Missing, revision.Missing...)
	}
	return a
}

// wantRight wants the job's answer, with nothing unknown.
func (p shop) wantRight(t *testing.T, j job, got cluster.Result) {
	t.Helper()
	unknown := reportOf(t, got).Unknown
	if j.args[0] == "gate" && len(unknown) == 1 && strings.HasSuffix(unknown[0].Why, "read in time") {
		// A gate does not hold its verdict back for long for the undo targets.
		j.want.Pulls, j.want.Undo, unknown = nil, 0, nil
	}
	if diff := cmp.Diff(j.want, answerOf(t, got)); diff != "" || len(unknown) > 0 {
		t.Errorf("%s (-want +got):\n%s\nunknown: %v\nstderr: %s", j.name, diff, unknown, got.Stderr)
	}
}

// wantHonest allows an answer that says less than the right one, if an unknown holds each of the words.
func (p shop) wantHonest(t *testing.T, j job, got cluster.Result, words ...string) {
	t.Helper()
	a, unknowns := answerOf(t, got), reportOf(t, got).Unknown
	stated := slices.ContainsFunc(unknowns, func(u report.Unknown) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(u.Why, word) })
	})
	if diff := cmp.Diff(j.want, a); diff != "" && (!stated || !a.saysLessThan(j.want)) {
		t.Errorf("%s claims too much, or has no unknown with %q (-right +got):\n%s\nunknown: %v", j.name, words, diff, unknowns)
	}
}

// saysLessThan reports whether all that an answer claims is true.
func (a answer) saysLessThan(right answer) bool {
	for i, pull := range a.Pulls {
		if pull != report.PullUnknown && (i >= len(right.Pulls) || pull != right.Pulls[i]) {
			return false
		}
	}
	// A gate skips what it may not see, so it can pass a complete rollout, though never an unfinished one.
	exit := a.Exit == right.Exit || right.Exit == 1 && (a.Exit == 3 || a.Outcome == report.OutcomeUnknown || right.State == report.Complete)
	return exit && subset(a.Alarms, right.Alarms) && subset(a.Missing, right.Missing) &&
		(a.State == right.State || right.State == report.Stuck && a.State == report.Progressing) &&
		(a.Outcome == right.Outcome || a.Outcome == report.OutcomeUnknown) &&
		(a.Serving == right.Serving || a.Serving == "") && (a.Undo == right.Undo || a.Undo == 0)
}

func subset[E comparable](part, whole []E) bool {
	return !slices.ContainsFunc(part, func(e E) bool { return !slices.Contains(whole, e) })
}

// eachJob runs a parallel subtest for each job.
func (p shop) eachJob(t *testing.T, name string, test func(*testing.T, job)) {
	for _, j := range p.jobs {
		t.Run(name+"/"+j.name, func(t *testing.T) {
			t.Parallel()
			test(t, j)
		})
	}
}
