package inspect

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"rollplan/pkg/workload"
)

// Kubectl writes a command that can be pasted: verb, namespace, connection flags, arguments.
func (s *Subject) Kubectl(verb string, args ...string) string {
	return "kubectl " + verb + " " + shellescape.QuoteCommand(slices.Concat([]string{"-n", s.W.Namespace}, s.Connection, args))
}

func (s *Subject) undoCommand(revision *workload.Revision) string {
	w := s.W
	undo, resume := s.Kubectl("rollout undo", w.Ref(), "--to-revision="+strconv.FormatInt(revision.Number, 10)), s.Kubectl("rollout resume", w.Ref())
	switch {
	case !w.Status.Paused:
		return undo
	case w.Complete:
		// kubectl refuses to undo a paused Deployment.
		return resume + " && " + undo
	}
	// Resuming first would let what waits behind the pause replace more pods, so the template goes back first.
	template := s.Kubectl("get", w.Kind.Revisions.Plural+"/"+revision.Name, "-o", "jsonpath={.spec.template}")
	rest := `},{"op":"remove","path":"/spec/template/metadata/labels/` + w.HashLabel() + `"}`
	if w.Object.GetAnnotations()[workload.ChangeCauseAnnotation] != revision.ChangeCause {
		// The controller would copy the present one onto the revision.
		cause, _ := json.Marshal(revision.ChangeCause)
		rest += `,{"op":"add","path":"/metadata/annotations/` + strings.ReplaceAll(workload.ChangeCauseAnnotation, "/", "~1") + `","value":` + string(cause) + `}`
	}
	return s.Kubectl("patch", w.Ref(), "--type=json", "-p") + ` '[{"op":"replace","path":"/spec/template","value":'"$(` + template + `)"` +
		shellescape.Quote(rest+"]") + " && " + resume
}
