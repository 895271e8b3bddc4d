package history

import (
	"fmt"
	"slices"

	"github.com/rogpeppe/go-internal/diff"
	"go.yaml.in/yaml/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"rollplan/pkg/report"
	"rollplan/pkg/words"
	"rollplan/pkg/workload"
)

// Detail narrows a history, and adds templates to it. Templates hold env
// values, so they are only ever shown on request.
type Detail struct {
	// Revision keeps one revision, and shows it in full.
	Revision     int64
	Diff, NoPull bool
}

// Apply changes the revisions of a Report on w.
func (d Detail) Apply(r *report.Report, w *workload.Workload) error {
	if d.Revision != 0 {
		if _, err := findRevision(w, d.Revision); err != nil {
			return err
		}
	}
	r.Revisions = slices.DeleteFunc(r.Revisions, func(entry report.Revision) bool {
		return d.Revision != 0 && entry.Revision != d.Revision || d.NoPull && entry.Pull != report.PullNone
	})
	if d.Revision == 0 && !d.Diff {
		return nil
	}
	current, err := templateYAML(w.Template)
	if err != nil {
		return err
	}
	for i := range r.Revisions {
		entry := &r.Revisions[i]
		at := slices.IndexFunc(w.Revisions, func(revision *workload.Revision) bool { return revision.Name == entry.Name })
		template, err := templateYAML(w.Revisions[at].Template())
		if err != nil {
			return err
		}
		if d.Diff {
			entry.Diff = string(diff.Diff("current", current, fmt.Sprintf("revision %d", entry.Revision), template))
		} else {
			entry.Template = string(template)
		}
	}
	return nil
}

// templateYAML does not go through JSON text, which YAML refuses if it holds control characters.
func templateYAML(template *corev1.PodTemplateSpec) ([]byte, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(template)
	if err != nil {
		return nil, err
	}
	return yaml.Marshal(fields)
}

func findRevision(w *workload.Workload, number int64) (*workload.Revision, error) {
	if w.RevisionsErr != nil {
		return nil, fmt.Errorf("%s: revisions are unknown: %w", w.Ref(), w.RevisionsErr)
	}
	var available []int64
	for _, revision := range w.Revisions {
		if revision.Number == number {
			return revision, nil
		}
		if slices.Contains(revision.Formerly, number) {
			return nil, fmt.Errorf("%s has no revision %d: it has become revision %d", w.Ref(), number, revision.Number)
		}
		available = append(available, revision.Number)
	}
	return nil, fmt.Errorf("%s has no revision %d; available: %s", w.Ref(), number, words.Numbers(available))
}
