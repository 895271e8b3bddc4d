package inspect

import (
	"cmp"
	"slices"

	"rollplan/pkg/report"
)

// trouble ranks a Report: the lower, the worse.
func trouble(r *report.Report) int {
	has := func(severity report.Severity) bool {
		return slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Severity == severity })
	}
	return slices.Index([]bool{
		r.State == report.Stuck, has(report.Error), has(report.Warning), r.State == report.Paused, r.State == report.Progressing, true,
	}, true)
}

// SortWorstFirst orders Reports by how much they need a person.
func SortWorstFirst(reports []*report.Report) {
	slices.SortStableFunc(reports, func(a, b *report.Report) int {
		return cmp.Or(cmp.Compare(trouble(a), trouble(b)), cmp.Compare(a.Workload.Namespace, b.Workload.Namespace), cmp.Compare(a.Workload.Name, b.Workload.Name))
	})
}

// Healthy is true for a workload that is complete or moving, with no warning.
func Healthy(r *report.Report) bool {
	return trouble(r) >= trouble(&report.Report{State: report.Progressing})
}
