package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"

	"rollplan/pkg/inspect"
	"rollplan/pkg/plan"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// dryRunsAtOnce spares an API server whose webhooks are slow.
const dryRunsAtOnce = 16

// Question is what the user asks beyond "what would this do".
type Question struct {
	workload.Style
	// MinAvailable and MaxPods are bounds to work a strategy out from.
	MinAvailable, MaxPods *int32
	Compare               bool
}

// AboutStrategy reports whether the question wants a rollout even if nothing would roll.
func (q Question) AboutStrategy() bool {
	return q.Replicas != nil || q.Rolls() || q.MinAvailable != nil || q.MaxPods != nil || q.Compare
}

// Job is one preview.
type Job struct {
	Input
	Question
	Options  inspect.Options
	Snapshot *snapshot.Snapshot
	// Server is nil if there is no cluster to ask.
	Server Server
	// Live are workloads to ask about as they are. It is used if the input has no documents.
	Live []workload.Found
}

// Imaginary is a Job on a healthy Deployment that exists nowhere.
func Imaginary(question Question) Job {
	return Job{Question: question, Snapshot: snapshot.FromDocuments(nil), Live: []workload.Found{{Kind: workload.Kinds[0], Object: &appsv1.Deployment{}}}}
}

// Run previews every workload of a Job.
func (j Job) Run(ctx context.Context) (*report.List, error) {
	proposals, err := j.propose(ctx)
	if err != nil {
		return nil, err
	}
	j.overlay(j.Snapshot)
	inspector := inspect.New(j.Snapshot, j.Options)
	previews := make([]*preview, len(proposals))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(dryRunsAtOnce)
	for i, p := range proposals {
		v := &preview{Proposal: p, job: &j, all: previews}
		if err := v.prepare(inspector); err != nil {
			return nil, errors.Join(err, group.Wait())
		}
		if previews[i] = v; j.Server != nil && v.startsPods() {
			admit := p.admission(j.Server, v.W, &j.Input)
			group.Go(func() error { return admit(ctx) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	list, resizing := inspect.NewList(), resizers(previews)
	for _, v := range previews {
		v.resizers = resizing
		list.Items = append(list.Items, v.report())
	}
	return list, nil
}

func (j Job) propose(ctx context.Context) ([]*Proposal, error) {
	var proposals []*Proposal
	for _, found := range j.Live {
		proposals = append(proposals, Unchanged(found))
	}
	manifests := slices.DeleteFunc(slices.Clone(j.Documents), func(d snapshot.Document) bool { return workload.KindOf(d.Resource) == nil })
	proposed := make([]*Proposal, len(manifests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(dryRunsAtOnce)
	for i, manifest := range manifests {
		namespace, name := manifest.Object.GetNamespace(), manifest.Object.GetName()
		live, gap := j.Snapshot.Get(manifest.Resource, namespace, name), j.Snapshot.Gap(manifest.Resource.One(namespace, name))
		group.Go(func() (err error) {
			if live == nil && gap != nil {
				return gap
			}
			proposed[i], err = j.Propose(ctx, j.Server, live, manifest)
			return err
		})
	}
	err := group.Wait()
	return append(proposals, proposed...), err
}

// preview is the work on one Proposal.
type preview struct {
	*Proposal
	*inspect.Subject
	job *Job
	// all are the previews of the Job, and resizers those of them that change the room for the rest.
	all      []*preview
	resizers []resizer
	// before is nil for a workload that does not exist yet.
	before       *workload.Workload
	result       report.Preview
	hypothetical bool
	// doubts is set once something that bears on the outcome could not be checked.
	doubts bool
}

// prepare applies the question to the proposal, and sorts out what kind of change it is.
func (v *preview) prepare(inspector *inspect.Inspector) (err error) {
	s := inspector.Snapshot
	if v.Live != nil {
		if v.before, err = workload.New(v.Kind, v.Live, s); err != nil {
			return err
		}
		v.result.ReplicasBefore = &v.before.Strategy.Replicas
	}
	w, err := workload.New(v.Kind, v.Object, s)
	if invalid := new(workload.InvalidError); errors.As(err, &invalid) && !errors.Is(err, plan.ErrTooLarge) {
		v.Rejection = invalid.Err.Error()
	} else if err != nil {
		return fmt.Errorf("%s: %w", v.Source, err)
	}
	if v.Rejection == "" && v.before != nil && v.before.Selector.String() != w.Selector.String() {
		v.Rejection = "spec.selector: field is immutable"
	}
	if v.Rejection != "" {
		v.result.Change = report.ChangeRefused
		v.Subject = inspector.About(&workload.Workload{Kind: v.Kind, Object: v.Object, Namespace: v.Object.GetNamespace(), Name: v.Object.GetName(), Template: v.Kind.Template(v.Object)})
		return nil
	}
	v.classify(w)

	v.hypothetical = v.Source == "" || v.job.AboutStrategy() && v.result.Change != report.ChangeRollout && v.result.Change != report.ChangeReturn
	if w, err = v.ask(s); err != nil {
		return err
	}
	own := *inspector
	own.Services = append(v.job.servicesOf(v.before), own.Services...)
	v.Subject = own.About(w)
	v.guessPod(w, s)
	return nil
}

func (v *preview) classify(w *workload.Workload) {
	switch result := &v.result; {
	case v.before == nil:
		result.Change = report.ChangeCreate
	case !workload.SameTemplate(v.before.Template, w.Template):
		result.Change, result.Changes = report.ChangeRollout, inspect.Changes(v.before.Template, w.Template)
		if w.Current != nil {
			result.Change, result.ReturnsTo = report.ChangeReturn, w.Current.Number
		}
	case v.before.Strategy.Replicas != w.Strategy.Replicas:
		result.Change = report.ChangeScale
	default:
		result.Change = report.ChangeNone
	}
}

// ask returns the workload with the question's size and strategy. For a
// question about a rollout that is not coming, it is restarted to have one.
func (v *preview) ask(s *snapshot.Snapshot) (*workload.Workload, error) {
	object, err := v.Kind.Restyle(v.Object, v.job.Style)
	if err != nil {
		return nil, err
	}
	if v.hypothetical {
		template := v.Kind.Template(object)
		template.Annotations = labels.Merge(template.Annotations, labels.Set{"kubectl.kubernetes.io/restartedAt": "preview"})
		object.SetGeneration(object.GetGeneration() + 1)
	}
	w, err := workload.New(v.Kind, object, s)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if v.job.MinAvailable == nil && v.job.MaxPods == nil {
		return w, nil
	}
	return v.advise(w, s)
}

// rolls reports whether there are steps to take.
func (v *preview) rolls() bool {
	change := v.result.Change
	underWay := len(v.W.Active(false)) > int(v.W.Strategy.Partition)
	return v.hypothetical || change != report.ChangeNone && change != report.ChangeScale || underWay
}

func (v *preview) startsPods() bool {
	return v.Rejection == "" && v.W.Strategy.Replicas > 0 && (v.rolls() || v.W.Strategy.Replicas > int32(len(v.W.Active(true))))
}

func (v *preview) report() *report.Report {
	r := v.Report
	r.Preview, r.Unknown, r.Since = &v.result, append(r.Unknown, v.Unknown...), time.Time{}
	v.doubts = len(v.Unknown) > 0
	if v.Rejection != "" {
		v.refuse()
	} else {
		v.examine()
	}
	v.Finish()
	switch v.result.Outcome = v.outcome(); {
	case v.result.Outcome == report.Blocked:
		r.State = report.Stuck
	case len(r.Plan.Steps) == 0 || v.hypothetical:
		r.State = report.Complete
	case r.Status.Paused:
		r.State = report.Paused
	default:
		r.State = report.Progressing
	}
	return r
}

func (v *preview) outcome() report.Outcome {
	switch {
	case slices.ContainsFunc(v.Report.Findings, func(f report.Finding) bool { return f.Severity == report.Error }):
		return report.Blocked
	case v.doubts:
		return report.OutcomeUnknown
	}
	return report.Finishes
}

func (v *preview) examine() {
	v.plan()
	if v.W.Name == "" {
		v.doubts = true
	} else {
		v.check()
		v.Risks()
	}
	if v.job.Compare {
		v.compare()
	}
}

// plan adds the steps. A question about another size is answered as if the workload had it already.
func (v *preview) plan() {
	w := v.W
	resized := v.before == nil || v.before.Strategy.Replicas != w.Strategy.Replicas
	if v.hypothetical && (resized || w.Status.Assumed) {
		w.Rollout = w.Rollout.Fresh()
	}
	w.Status.Observed = true
	v.Plan(false)
	p := v.Report.Plan
	if p.Hypothetical, p.StepsDone = v.hypothetical, 0; !v.rolls() {
		p.Steps, p.SecondsLeft = []report.Step{}, nil
	}
	// A server that knows the field gives it a default.
	if b := v.before; b != nil && b.Strategy.Type == report.RollingUpdate && b.Strategy.MaxUnavailableSpec == "" && w.Strategy.MaxUnavailable > 1 {
		p.Notes = append(p.Notes, "The live object has no maxUnavailable: before Kubernetes 1.35, the server drops it unless a feature gate is on.")
	}
}
