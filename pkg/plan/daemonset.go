package plan

import "rollplan/pkg/report"

// DaemonSet is a rollout by nodes. Each field counts nodes by what is on them.
type DaemonSet struct {
	Limits
	// Updated have an available new pod, and Starting one that is not yet available.
	Updated, Starting int32
	// Surging have a ready old pod beside a new one that is not yet available.
	Surging int32
	// Old have an available old pod, Warming one that is only ready, and Broken one that is neither.
	Old, Warming, Broken int32
	// Empty have no pod yet.
	Empty int32
	// Unreachable have a pod that can neither run nor go. They are not counted
	// in the steps, but use up maxUnavailable.
	Unreachable int32

	// SurgingWarm is how many of Surging have an old pod that is not yet available.
	SurgingWarm int32
	// Surplus counts pods, not nodes: those that the controller removes before all else.
	Surplus int32
}

// Next implements Rollout.
func (d DaemonSet) Next() Rollout {
	d.Old, d.Warming, d.Broken = d.Old+d.Updated+d.Surging-d.SurgingWarm, d.Warming+d.SurgingWarm, d.Broken+d.Starting
	d.Surplus += d.Surging
	d.Updated, d.Starting, d.Surging, d.SurgingWarm = 0, 0, 0, 0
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
		Old: d.Old + d.Warming + d.Broken + d.Surging, OldAvailable: d.Old + d.Surging - d.SurgingWarm,
	}
}

func (d DaemonSet) total() int32 { return d.step().New + d.step().Old }

// OverlapNote says that a surging DaemonSet can pass its peak for an instant.
const OverlapNote = "The next pods may start an instant before those just replaced are stopped."

// Plan implements Rollout.
func (d DaemonSet) Plan() *report.Plan {
	r := newRecorder(d.total()+d.Surplus, d.Updated+d.step().OldAvailable)
	r.move(report.Stop, d.Surplus, 0)
	if d.Surge > 0 && d.Old > 0 && d.Old+d.Surging > d.Surge {
		// Within one sync, the controller creates pods before it deletes any.
		r.note(OverlapNote)
	}
	for {
		if d.Surge > 0 {
			d.surge(r)
		} else {
			d.replace(r)
		}
		switch {
		case d.Starting+d.Surging > 0:
			r.rest(d.step())
		case d.Old > 0:
			return r.stall(d.step(), "Unreachable nodes use up maxUnavailable, so the update goes no further.")
		case d.Unreachable > 0 && d.Updated < d.Replicas:
			return r.stall(d.step(), "The update is not complete until the unreachable nodes come back or are deleted.")
		default:
			return r.finish(d.step())
		}
		r.move(report.Stop, d.Surging, 0)
		d.Updated, d.Starting, d.Surging, d.SurgingWarm = d.Updated+d.Starting+d.Surging, 0, 0, 0
	}
}

// surge starts new pods beside old ones. A node whose old pod is unavailable gets
// its new one outside the limit, and only then loses an old one that is not ready.
func (d *DaemonSet) surge(r *recorder) {
	healthy := max(0, min(d.Old, d.Surge-d.Surging))
	started := healthy + d.Warming + d.Broken + d.Empty
	r.move(report.Start, started, d.total()+started)
	r.move(report.Stop, d.Broken, 0)
	d.Old, d.Starting = d.Old-healthy, d.Starting+d.Broken+d.Empty
	d.Surging, d.SurgingWarm = d.Surging+healthy+d.Warming, d.SurgingWarm+d.Warming
	d.Warming, d.Broken, d.Empty = 0, 0, 0
}

// replace stops old pods and then starts new ones. Unavailable pods all go, and use up the limit.
func (d *DaemonSet) replace(r *recorder) {
	down := d.Warming + d.Broken
	healthy := max(0, min(d.Old, d.Unavailable-d.Starting-d.Surging-down-d.Empty-d.Unreachable))
	started := healthy + down + d.Empty
	d.Old, d.Starting = d.Old-healthy, d.Starting+started
	d.Warming, d.Broken, d.Empty = 0, 0, 0
	r.move(report.Stop, healthy+down, 0)
	r.move(report.Start, started, d.total())
}
