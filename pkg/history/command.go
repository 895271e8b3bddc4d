package history

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"rollplan/pkg/check"
	"rollplan/pkg/workload"
)

// undoCommand returns a workload to a revision with kubectl.
func undoCommand(in check.Input, revision *workload.Revision) string {
	w, number := in.Workload, strconv.FormatInt(revision.Number, 10)
	if commands, _ := workload.OwnUndo(w, revision); commands != nil {
		var lines []string
		for _, command := range commands {
			lines = append(lines, in.Command(command))
		}
		return strings.Join(lines, " && ")
	}
	undo := in.Kubectl("rollout undo", w.Ref(), "--to-revision="+number)
	switch {
	case !w.Status.Paused:
		return undo
	case w.Complete:
		// kubectl refuses to undo a paused Deployment.
		return in.Kubectl("rollout resume", w.Ref()) + " && " + undo
	}
	// Resuming first would let what waits behind the pause replace more pods, so one patch does both.
	patch := in.Kubectl("rollplan history", w.Ref(), "--revision="+number, "--patch")
	return in.Kubectl("patch", w.Ref(), "--type=json", "-p") + ` "$(` + patch + `)"`
}

// operation is one step of a JSON patch.
type operation[V any] struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value V      `json:"value"`
}

func set[V any](path string, value V) operation[V] { return operation[V]{"add", path, value} }

// Patch is a JSON patch that returns a workload to a revision, and resumes it if it is paused.
func Patch(w *workload.Workload, number int64) ([]byte, error) {
	revision, err := findRevision(w, number)
	if err != nil {
		return nil, err
	}
	if commands, _ := workload.OwnUndo(w, revision); commands != nil {
		return nil, fmt.Errorf("a %s has no such patch: history prints its own undo", w.Kind.Kind)
	}
	patch := []any{set("/spec/template", revision.Template())}
	if w.Status.Paused {
		patch = append(patch, set("/spec/paused", false))
	}
	annotations := w.Object.GetAnnotations()
	if len(annotations) > 0 && annotations[workload.ChangeCauseAnnotation] != revision.WholeChangeCause {
		// The controller would copy the present cause onto the revision.
		key := strings.ReplaceAll(workload.ChangeCauseAnnotation, "/", "~1")
		patch = append(patch, set("/metadata/annotations/"+key, revision.WholeChangeCause))
	}
	return json.Marshal(patch)
}
