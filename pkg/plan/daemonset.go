package plan

import "rollplan/pkg/report"

// DaemonSet is a rollout by nodes. Each field counts nodes by what is on them.
type DaemonSet struct {
	Limits
	// Updated have an available new pod, and Starting one that is not yet available.
	Updated, Starting int32
	// Surging have an available old pod beside a new one that is not yet available.
	Surging int32
	// Old have an available old pod, and Broken one that is not.
	Old, Broken int32
	// Empty have no pod yet.
	Empty int32
	// Unreachable have a pod that can neither run nor go. They are not counted
	// in the steps, but use up maxUnavailable.
	Unreachable int32
}

// Next implements Rollout.
func (d DaemonSet) Next() Rollout {
	d.Old, d.Broken = d.Old+d.Updated+d.Surging, d.Broken+d.Starting
	d.Updated, d.Starting, d.Surging = 0, 0, 0
	return d
}

// Fresh implements Rollout.
func (d DaemonSet) Fresh() Rollout {
	return DaemonSet{Limits: d.Limits, Old: d.Replicas}
}

// Stalled reports whether unreachable nodes leave no budget for the rest.
func (d DaemonSet) Stalled() bool {
	return d.Surge == 0 && d.Old > 0 && d.Unreachable >= d.Unavailable
}

func (d DaemonSet) step() report.Step {
	return report.Step{
		New: d.Updated + d.Starting + d.Surging, NewAvailable: d.Updated,
		Old: d.Old + d.Broken + d.Surging, OldAvailable: d.Old + d.Surging,
	}
}

// Plan implements Rollout.
func (d DaemonSet) Plan() *report.Plan {
	total := func() int32 { return d.step().New + d.step().Old }
	r := newRecorder(total(), d.Updated+d.Old+d.Surging)
	for {
		// A pod that is already unavailable is replaced outside the budget.
		replaced, surged := d.Broken, int32(0)
		if d.Surge > 0 {
			surged = max(0, min(d.Old, d.Surge-d.Surging))
			d.Old, d.Surging = d.Old-surged, d.Surging+surged
		} else {
			healthy := max(0, min(d.Old, d.Unavailable-d.Starting-d.Surging-d.Broken-d.Empty-d.Unreachable))
			d.Old, replaced = d.Old-healthy, replaced+healthy
		}
		started := replaced + d.Empty
		d.Starting, d.Broken, d.Empty = d.Starting+started, 0, 0
		r.move(report.Stop, replaced, 0)
		r.move(report.Start, started+surged, total())

		switch {
		case d.Starting+d.Surging > 0:
			r.rest(d.step())
		case d.Old > 0:
			r.rest(d.step())
			r.note("Unreachable nodes use up maxUnavailable, so the update goes no further.")
			return &r.plan
		default:
			return r.finish(d.step())
		}
		r.move(report.Stop, d.Surging, 0)
		d.Updated, d.Starting, d.Surging = d.Updated+d.Starting+d.Surging, 0, 0
	}
}
