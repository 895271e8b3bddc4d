package plan

import "rollplan/pkg/report"

// Manual is an OnDelete rollout: a pod changes only when someone deletes it.
type Manual struct {
	// Now counts the pods once the controller has created the missing ones.
	Now report.Step
}

// Next implements Rollout.
func (m Manual) Next() Rollout {
	return Manual{Now: report.Step{Old: m.Now.Old + m.Now.New, OldAvailable: m.Now.OldAvailable + m.Now.NewAvailable}}
}

// Fresh implements Rollout.
func (m Manual) Fresh() Rollout { return m.Next() }

// Plan implements Rollout.
func (m Manual) Plan() *report.Plan {
	r := newRecorder(m.Now.New+m.Now.Old, m.Now.NewAvailable+m.Now.OldAvailable)
	if m.Now.Old > 0 {
		return r.stall(m.Now, "With OnDelete, each old pod is replaced only when someone deletes it.")
	}
	if m.Now.NewAvailable < m.Now.New {
		r.rest(m.Now)
	}
	return r.finish(report.Step{New: m.Now.New, NewAvailable: m.Now.New})
}
