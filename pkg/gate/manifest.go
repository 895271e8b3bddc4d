package gate

import (
	"time"

	"rollplan/pkg/check"
	"rollplan/pkg/report"
	"rollplan/pkg/words"
)

// mostFields keeps the fields that differ on a line or two. JSON has them all.
const mostFields = 8

// adopt takes up a workload that did not exist when the gate began, and so had no UID.
func (t *tracker) adopt(reports []*report.Report) {
	if !t.absent {
		return
	}
	for _, r := range reports {
		nameOnly := r.Workload
		nameOnly.UID = ""
		if nameOnly == t.workload {
			t.workload, t.absent = r.Workload, r.Manifest.IsAbsent()
		}
	}
}

// judgeWorkload lets the tracker judge once the input has been applied. An --image that is yet
// to come is waited for first, and a --revision that has been replaced is not waited for.
func (g *Gate) judgeWorkload(t *tracker, r *report.Report, awaitedImage string, clock *check.Clock) outcome {
	isReplaced := t.Revision != 0 && r.Revision > t.Revision
	if t.template != "" || !mayBeUnapplied(r) || awaitedImage != "" || isReplaced {
		return t.judge(r, awaitedImage, clock)
	}
	return g.awaitManifest(r.Manifest, deadline(r), clock)
}

// mayBeUnapplied is also true of a broken workload whose manifest only removes something, as that may be the fix.
func mayBeUnapplied(r *report.Report) bool {
	removes := r.Manifest != nil && len(r.Manifest.Removes) > 0
	return r.Manifest.Awaited() || removes && broken(r).verdict != ""
}

// awaitManifest gives up undecided once the gate has run for a time, unless that is zero.
func (g *Gate) awaitManifest(manifest *report.Manifest, limit time.Duration, clock *check.Clock) outcome {
	why := "it does not exist"
	if !manifest.Absent {
		fields := manifest.Differences
		if len(fields) == 0 {
			fields = manifest.Removes
		}
		why = "the live pod template differs in " + words.List(fields, mostFields)
	}
	if limit > 0 && clock.Reached(g.began.Add(limit)) {
		return outcome{report.TimedOut, "the manifest was not applied within " + words.Duration(limit) + ": " + why}
	}
	return waiting("waiting for the manifest to be applied: %s", why)
}
