package workload

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"rollplan/pkg/report"
)

// Command is a kubectl command, without the flags that choose the cluster and the namespace.
type Command struct {
	Verb string
	Args []string
}

// Resume is the command that lets a paused rollout go on.
func Resume(w *Workload) Command {
	r, isArgo := w.Object.(*argoRollout)
	switch {
	case !isArgo:
		return Command{"rollout resume", []string{w.Ref()}}
	case r.Spec.Paused:
		// Here promote would also skip the present step.
		return Command{"patch", []string{w.Ref(), "--type=merge", "-p", `{"spec":{"paused":false}}`}}
	}
	return Command{"argo rollouts promote", []string{w.Name}}
}

// OwnUndo gives the commands that return to a revision, or nil for the kinds that kubectl rollout undo knows.
// The note is a side effect of theirs, if there is one.
func OwnUndo(w *Workload, revision *Revision) (commands []Command, note string) {
	r, isArgo := w.Object.(*argoRollout)
	if !isArgo {
		return nil, ""
	}
	undo := Command{"argo rollouts undo", []string{w.Name, "--to-revision=" + strconv.FormatInt(revision.Number, 10)}}
	if revision.altered {
		// Argo's undo copies the set's template with what the controller added, and so makes a new revision.
		if patch := imagePatch(w, revision); patch != nil {
			undo = *patch
		} else {
			note = "This undo also copies the labels or anti-affinity that Argo Rollouts added, and so goes " +
				"through the Rollout's steps. To avoid that, apply the earlier manifest."
		}
	}
	if note == "" && revision.hash != r.Status.StableRS && hasWaits(w.Rollout.Fresh().Plan()) {
		note = "It is not the stable revision, so the undo may go through the Rollout's pauses and analyses."
	}
	if r.Spec.Paused {
		return []Command{undo, Resume(w)}, note
	}
	return []Command{undo}, note
}

func hasWaits(p *report.Plan) bool {
	return slices.ContainsFunc(p.Steps, func(step report.Step) bool { return step.WaitsFor != "" })
}

// imagePatch returns to a revision that differs in one image alone. Otherwise it is nil.
func imagePatch(w *Workload, revision *Revision) *Command {
	target := w.Ref()
	if w.referenced != nil {
		target = deploymentKind.Singular() + "/" + w.referenced.GetName()
	}
	containers := revision.Stored.Spec.Containers
	for i := range min(len(containers), len(w.Template.Spec.Containers)) {
		patched := w.Template.DeepCopy()
		patched.Spec.Containers[i].Image = containers[i].Image
		if SameTemplate(patched, revision.Template()) && w.TemplateErr == nil {
			image, _ := json.Marshal(containers[i].Image)
			patch := fmt.Sprintf(`[{"op":"replace","path":"/spec/template/spec/containers/%d/image","value":%s}]`, i, image)
			return &Command{"patch", []string{target, "--type=json", "-p", patch}}
		}
	}
	return nil
}
