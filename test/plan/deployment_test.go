package plan_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

const mostReplicas = 12

var deploymentSituations = []situation{
	{"not begun", func(r *rollout) { r.check() }},
	{"halfway", func(r *rollout) { r.halfway(); r.check() }},
	{"old pods unready", func(r *rollout) {
		r.breakPods(5)
		r.apply(r.newImage())
		r.advance(r.between(0, 1))
		r.check()
	}},
	{"pods turn unready halfway", func(r *rollout) { r.halfway(); r.breakPods(4); r.check() }},
	{"several old sets", func(r *rollout) {
		for range r.between(2, 3) {
			r.halfway()
		}
		r.check()
	}},
	{"undone halfway", func(r *rollout) { r.halfway(); r.apply(r.undoTo(1)); r.check() }},
	{"scaled halfway", func(r *rollout) { r.halfway(); r.apply(r.rescale(2 * mostReplicas)); r.check() }},
	{"paused", func(r *rollout) { r.halfway(); r.apply(r.pause(true)); r.advance(r.between(0, 1)); r.check() }},
	{"paused and edited", func(r *rollout) { r.halfway(); r.apply(r.pause(true)); r.apply(r.anyEdits()...); r.check() }},
	{"recreate", func(r *rollout) {
		r.apply(recreate)
		if r.chance(2) {
			r.halfway()
		}
		r.check()
	}},
	{"zero replicas", func(r *rollout) {
		r.halfway()
		if r.chance(2) {
			r.checkUnobserved(r.scaleTo(0))
			return
		}
		r.apply(r.scaleTo(0))
		r.check()
	}},
	{"unobserved image", func(r *rollout) { r.checkUnobserved(r.newImage()) }},
	{"unobserved edits", func(r *rollout) { r.checkUnobserved(r.anyEdits()...) }},
	{"unobserved scale halfway", func(r *rollout) { r.halfway(); r.checkUnobserved(r.rescale(2 * mostReplicas)) }},
	{"unobserved edits halfway", func(r *rollout) { r.halfway(); r.checkUnobserved(r.anyEdits()...) }},
	{"unobserved edits with several sets", func(r *rollout) {
		r.halfway()
		r.halfway()
		r.checkUnobserved(r.anyEdits()...)
	}},
	{"unobserved pause", func(r *rollout) { r.halfway(); r.checkUnobserved(append(r.anyEdits(), r.pause(true))...) }},
	{"unobserved recreate", func(r *rollout) { r.halfway(); r.checkUnobserved(recreate, r.newImage()) }},
}

var recreate = set("strategy", appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType})

func TestDeployments(t *testing.T) {
	t.Parallel()
	runSeeds(t, cluster.Shared(t), cluster.Seeds(len(deploymentSituations), 126), deploymentSituations, func(r *rollout) {
		r.startDeployment(r.between(1, mostReplicas), r.rollingUpdate())
	})
}

func (r *rollout) startDeployment(replicas int32, strategy appsv1.DeploymentStrategy) {
	r.t.Logf("%d replicas, surge %s, unavailable %s, minReadySeconds %d",
		replicas, strategy.RollingUpdate.MaxSurge, strategy.RollingUpdate.MaxUnavailable, r.minReadySeconds)
	// On several nodes a ReplicaSet may stop an available pod before one that is only ready, which is down to placement.
	r.replicas, r.nodes = replicas, r.AddNodes(1)
	d := r.Deployment(name, replicas, r.image())
	d.Spec.Strategy, d.Spec.MinReadySeconds, d.Spec.ProgressDeadlineSeconds = strategy, r.minReadySeconds, new(r.minReadySeconds+600)
	r.start("deployments", d)
}

func (r *rollout) rollingUpdate() appsv1.DeploymentStrategy {
	switch r.IntN(5) {
	case 0:
		return cluster.RollingUpdate("0", r.amount())
	case 1:
		return cluster.RollingUpdate(r.amount(), "0")
	}
	return cluster.RollingUpdate(r.amount(), r.amount())
}

func (r *rollout) pause(paused bool) edit {
	r.paused = paused
	return set("paused", paused)
}

// anyEdits changes the replicas, the image or both, and sometimes the strategy too.
func (r *rollout) anyEdits() []edit {
	var edits []edit
	if r.chance(2) {
		edits = append(edits, r.rescale(2*mostReplicas))
	}
	switch {
	case r.version > 1 && r.chance(3):
		edits = append(edits, r.undoTo(1+r.IntN(r.version-1)))
	case len(edits) == 0 || r.chance(2):
		edits = append(edits, r.newImage())
	}
	if r.chance(3) {
		edits = append(edits, set("strategy", r.rollingUpdate()))
	}
	return edits
}

func TestObservedSteps(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("../../pkg/plan/testdata/steps.tsv")
	if err != nil {
		t.Fatal(err)
	}
	reader := csv.NewReader(strings.NewReader(string(data)))
	reader.Comma, reader.Comment = '\t', '#'
	rows, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for i, row := range rows[1:] {
		t.Run(strings.Join(row[:4], " "), func(t *testing.T) {
			t.Parallel()
			r := newRollout(t, cluster.Shared(t), uint64(i))
			number := func(text string) int {
				n, err := strconv.Atoi(text)
				r.Must(err)
				return n
			}
			r.startDeployment(int32(number(row[0])), cluster.RollingUpdate(row[1], row[2]))
			if unready := number(row[3]); unready > 0 {
				r.MakeUnready(r.Pods()[:unready]...)
				r.apply(r.newImage())
			}
			var got []string
			for _, step := range r.check().Steps {
				got = append(got, fmt.Sprintf("%d/%d", step.New, step.Old))
			}
			if strings.Join(got, " ") != row[4] {
				t.Errorf("steps %v, want %s", got, row[4])
			}
		})
	}
}

// One edit to a stuck rollout sets 30 replicas and another image: scaling comes first, 8/5 to 20/13.
func TestScalingComesBeforeTheNewImage(t *testing.T) {
	t.Parallel()
	r := newRollout(t, cluster.Shared(t), 1)
	r.startDeployment(10, cluster.RollingUpdate("3", "2"))
	r.apply(r.newImage())
	r.checkUnobserved(r.scaleTo(30), r.newImage())
}

// The controller cuts one old pod, counting on it to be the one that is not yet available. The ReplicaSet
// picks an available one from the crowded node, so fewer are available than the strategy allows.
func TestPlanWarnsWherePlacementDecides(t *testing.T) {
	t.Parallel()
	r := newRollout(t, cluster.Shared(t), 1)
	r.minReadySeconds = int32(minReady.Seconds())
	r.startDeployment(3, cluster.RollingUpdate("0", "1"))
	r.EditNode(r.nodes[0], cluster.WithTaints(corev1.Taint{Key: "full", Effect: corev1.TaintEffectNoSchedule}))
	r.AddNodes(1)
	r.apply(r.scaleTo(4))
	r.MakeReady(r.awaited(r.Pods())...)

	image := r.newImage()
	plan := r.askUnobserved(image).Plan
	if !strings.Contains(fmt.Sprint(plan.Notes), "minReadySeconds") || plan.MinAvailable != 3 {
		t.Errorf("at least %d available, notes %q; want 3, and a note on minReadySeconds", plan.MinAvailable, plan.Notes)
	}
	r.apply(image)
	r.restsAt("step 1", report.Step{New: 1, Old: 3, OldAvailable: 2})
}
