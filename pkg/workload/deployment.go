package workload

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"

	"rollplan/pkg/plan"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
)

const deploymentAnnotation = "deployment.kubernetes.io/"

var deploymentKind = &Kind{
	Resource: snapshot.Deployments.Resource, Revisions: snapshot.ReplicaSets.Resource, Short: "deploy",
	strategyField: "strategy", canSurge: true, mixesSurge: true, revisionsOwnPods: true, Rounding: plan.RoundDown,
	outline: func(object snapshot.Object) outline {
		d := object.(*appsv1.Deployment)
		return outline{d.Spec.Selector, &d.Spec.Template, d.Status.Replicas}
	},
	build:       buildDeployment,
	setStrategy: setDeploymentStrategy,
}

func buildDeployment(w *Workload, s *snapshot.Snapshot) error {
	d := w.Object.(*appsv1.Deployment)
	if err := deploymentStrategy(w, &d.Spec); err != nil {
		return err
	}
	w.hashLabel = appsv1.DefaultDeploymentUniqueLabelKey
	w.HistoryLimit = valueOr(d.Spec.RevisionHistoryLimit, defaultHistoryLimit)
	w.Status = report.Status{
		Observed: d.Status.ObservedGeneration >= d.Generation, Paused: d.Spec.Paused,
		Replicas: d.Status.Replicas, Updated: d.Status.UpdatedReplicas,
		Ready: d.Status.ReadyReplicas, Available: d.Status.AvailableReplicas,
	}
	for _, c := range d.Status.Conditions {
		w.Status.Conditions = append(w.Status.Conditions,
			report.Condition{Type: string(c.Type), Status: string(c.Status), Reason: c.Reason, Message: c.Message})
	}
	if s.Local && d.UID == "" && equality.Semantic.DeepEqual(d.Status, appsv1.DeploymentStatus{}) {
		w.assumeHealthy()
	}

	n, status := w.Strategy.Replicas, w.Status
	rollout := plan.Deployment{Limits: w.Limits(), Recreate: w.Strategy.Type == report.Recreate, Paused: d.Spec.Paused}
	w.Complete = status.Observed && status.Updated >= n && status.Replicas <= status.Updated && status.Available >= n
	if w.RevisionsErr == nil {
		rollout.Sets = readReplicaSets(w, s)
		w.Complete = w.Complete && (w.Current != nil || n == 0) &&
			!slices.ContainsFunc(rollout.Sets, func(set plan.ReplicaSet) bool { return !set.New && set.Pods > 0 })
	} else {
		// The status does not tell old sets apart, so it is unknown how a pause would resize them.
		rollout.Sets, rollout.Paused = setsFromStatus(w.Status), false
		w.Number, _ = strconv.ParseInt(d.Annotations[deploymentAnnotation+"revision"], 10, 64)
		w.Since, w.PodsErr = snapshot.SpecWritten(d, true), cmp.Or(w.PodsErr, w.RevisionsErr)
	}
	w.Rollout = rollout
	if rollout.Recreate && !w.Complete {
		w.blockOnTerminating(func(pod *Pod) bool { return !pod.New })
	}
	w.Status.Observed = w.Status.Observed || cannotStoreRevision(w, d)
	readDeploymentConditions(w, d)
	return nil
}

// cannotStoreRevision reports whether the controller has failed to make this spec's ReplicaSet.
// It then ends each sync early, and never updates observedGeneration.
func cannotStoreRevision(w *Workload, d *appsv1.Deployment) bool {
	written := snapshot.SpecWritten(d, true)
	if written.IsZero() || w.Current != nil {
		return false
	}
	isCopy := func(revision *Revision) bool { return !revision.Created.Before(written) }
	isRefusal := func(c appsv1.DeploymentCondition) bool {
		return c.Reason == "ReplicaSetCreateError" && !c.LastUpdateTime.Time.Before(written)
	}
	return slices.ContainsFunc(AlteredCopies(w), isCopy) || slices.ContainsFunc(d.Status.Conditions, isRefusal)
}

func deploymentStrategy(w *Workload, spec *appsv1.DeploymentSpec) error {
	if err := w.setReplicas(spec.Replicas); err != nil {
		return err
	}
	w.Strategy.Type = cmp.Or(string(spec.Strategy.Type), report.RollingUpdate)
	w.Strategy.MinReadySeconds = spec.MinReadySeconds
	if deadline := valueOr(spec.ProgressDeadlineSeconds, defaultDeadlineSeconds); deadline != math.MaxInt32 {
		w.Strategy.ProgressDeadlineSeconds = deadline
	}
	switch w.Strategy.Type {
	case report.Recreate:
		return setRecreate(w, spec.Strategy.RollingUpdate != nil)
	case report.RollingUpdate:
		given := valueOr(spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
		quarter := intstr.FromString("25%")
		return w.resolve(valueOr(given.MaxSurge, quarter), valueOr(given.MaxUnavailable, quarter))
	}
	return fmt.Errorf("spec.strategy.type: %q is neither RollingUpdate nor Recreate", w.Strategy.Type)
}

func setRecreate(w *Workload, hasRollingUpdate bool) error {
	if hasRollingUpdate {
		return fmt.Errorf("spec.%s.rollingUpdate: %w", w.Kind.strategyField, errNoRollingUpdate)
	}
	w.Strategy.MaxUnavailable = w.Strategy.Replicas
	return nil
}

func setDeploymentStrategy(object snapshot.Object, change StrategyChange) error {
	spec := &object.(*appsv1.Deployment).Spec
	spec.Replicas = cmp.Or(change.Replicas, spec.Replicas)
	switch {
	case change.Recreate:
		spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	case change.Rolls():
		given := valueOr(spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
		given.MaxSurge = cmp.Or(change.Surge, given.MaxSurge)
		given.MaxUnavailable = cmp.Or(change.Unavailable, given.MaxUnavailable)
		spec.Strategy = appsv1.DeploymentStrategy{Type: report.RollingUpdate, RollingUpdate: &given}
	}
	return nil
}

// readReplicaSets fills in the revisions and pods, and returns the sets in order of creation.
func readReplicaSets(w *Workload, s *snapshot.Snapshot) []plan.ReplicaSet {
	var sets []plan.ReplicaSet
	for _, rs := range replicaSetsOf(w, s) {
		revision := replicaSetRevision(rs, deploymentAnnotation, w.hashLabel)
		w.Revisions = append(w.Revisions, revision)
		// Of several sets with the Deployment's template, the controller takes the oldest.
		isNew := w.Current == nil && SameTemplate(revision.Template(), w.Template)
		if isNew {
			w.Current = revision
		}
		w.addReplicaSet(rs, revision, s)
		sets = append(sets, plan.ReplicaSet{
			Revision: revision.Number, New: isNew, Pods: valueOr(rs.Spec.Replicas, 1),
			Available:       rs.Status.AvailableReplicas,
			OnlyReady:       max(0, rs.Status.ReadyReplicas-rs.Status.AvailableReplicas),
			DesiredReplicas: replicasAnnotation(rs, "desired-replicas"),
			MaxReplicas:     valueOr(replicasAnnotation(rs, "max-replicas"), 0),
		})
	}
	w.setRevisionNumber()
	markUnfinished(w, replicaSetsOf(w, s))
	return sets
}

// replicaSetsOf lists a workload's sets in order of creation.
func replicaSetsOf(w *Workload, s *snapshot.Snapshot) []*appsv1.ReplicaSet {
	owned := snapshot.ReplicaSets.OwnedBy(s, w.Object)
	slices.SortStableFunc(owned, func(a, b *appsv1.ReplicaSet) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return owned
}

// addReplicaSet adds a set's pods and, for the current one, its failure to create more.
func (w *Workload) addReplicaSet(rs *appsv1.ReplicaSet, revision *Revision, s *snapshot.Snapshot) {
	isNew := revision == w.Current
	if isNew {
		w.Creator = rs
		for _, c := range rs.Status.Conditions {
			if failedCreate(string(c.Type), c.Status, c.Reason) {
				w.Refusal = Refusal{c.Message, c.LastTransitionTime.Time}
			}
		}
	}
	if w.PodsErr == nil {
		for _, pod := range snapshot.Pods.OwnedBy(s, rs) {
			w.addPod(pod, revision, isNew, s.Now)
		}
	}
}

func replicasAnnotation(rs *appsv1.ReplicaSet, name string) *int32 {
	replicas, err := strconv.ParseInt(rs.Annotations[deploymentAnnotation+name], 10, 32)
	if err != nil {
		return nil
	}
	return new(int32(replicas))
}

func failedCreate(conditionType string, status corev1.ConditionStatus, reason string) bool {
	return conditionType == "ReplicaFailure" && status == corev1.ConditionTrue && reason == "FailedCreate"
}

func replicaSetRevision(rs *appsv1.ReplicaSet, annotationPrefix, hashLabel string) *Revision {
	revision := &Revision{
		Name: rs.Name, Created: rs.CreationTimestamp.Time, Stored: &rs.Spec.Template, addedLabel: hashLabel,
		Pods: rs.Status.Replicas, Available: rs.Status.AvailableReplicas,
		ChangeCause: rs.Annotations[ChangeCauseAnnotation],
		hash:        rs.Spec.Template.Labels[hashLabel],
	}
	revision.Number, _ = strconv.ParseInt(rs.Annotations[annotationPrefix+"revision"], 10, 64)
	for text := range strings.SplitSeq(rs.Annotations[annotationPrefix+"revision-history"], ",") {
		if number, err := strconv.ParseInt(text, 10, 64); err == nil {
			revision.Formerly, revision.Reused = append(revision.Formerly, number), true
		}
	}
	return revision
}

// setsFromStatus stands in for ReplicaSets that cannot be read. It takes the old pods to be the available ones.
func setsFromStatus(status report.Status) []plan.ReplicaSet {
	if !status.Observed {
		return []plan.ReplicaSet{{Pods: status.Replicas, Available: status.Available}}
	}
	old := max(0, status.Replicas-status.Updated)
	oldAvailable := min(old, status.Available)
	newSet := plan.ReplicaSet{New: true, Pods: status.Updated, Available: status.Available - oldAvailable}
	return []plan.ReplicaSet{{Pods: old, Available: oldAvailable}, newSet}
}

func readDeploymentConditions(w *Workload, d *appsv1.Deployment) {
	for _, c := range d.Status.Conditions {
		// A failure from before the template changed is an old ReplicaSet's.
		recent := !c.LastTransitionTime.Time.Before(w.Since)
		if w.RevisionsErr != nil && recent && failedCreate(string(c.Type), c.Status, c.Reason) {
			w.Refusal = Refusal{c.Message, c.LastTransitionTime.Time}
		}
		if c.Type != appsv1.DeploymentProgressing || !w.Status.Observed {
			continue
		}
		w.Deadline.Progress = c.LastUpdateTime.Time
		switch c.Reason {
		case "ProgressDeadlineExceeded":
			w.Deadline.Passed = aboutCurrentRevision(w, c) && !w.Complete
		case "NewReplicaSetAvailable":
			// While this is the reason, the controller does not check the deadline.
			if aboutCurrentRevision(w, c) {
				w.CompletedAt = c.LastUpdateTime.Time
			}
		case "ReplicaSetCreateError":
			w.Refusal = Refusal{c.Message, c.LastTransitionTime.Time}
		default:
			w.Deadline.Kept = true
		}
	}
}

// aboutCurrentRevision is false for a condition that an earlier revision left behind.
func aboutCurrentRevision(w *Workload, c appsv1.DeploymentCondition) bool {
	switch {
	case w.RevisionsErr != nil:
		return c.LastUpdateTime.After(w.Since)
	case w.Current == nil:
		return !strings.HasPrefix(c.Message, "ReplicaSet ") && c.LastUpdateTime.After(w.Since)
	case w.Current.Reused && c.LastUpdateTime.Time.Before(w.Since):
		return false
	}
	return strings.Contains(c.Message, strconv.Quote(w.Current.Name))
}
