package diagnose

import (
	"fmt"

	"rollplan/pkg/podspec"
	"rollplan/pkg/report"
	"rollplan/pkg/words"
	"rollplan/pkg/workload"
)

// alteredTemplateCause is a webhook that changes each new revision as it is stored.
// The controller then never finds the one that it made, and makes another.
func alteredTemplateCause() cause { return cause{workload: liveAlteredTemplate} }

func liveAlteredTemplate(l *live) []*blocker {
	w := l.Workload
	copies := workload.AlteredCopies(w)
	if len(copies) == 0 {
		return nil
	}
	return []*blocker{{
		code: report.TemplateAltered, since: copies[0].Created, wait: l.Patience,
		message: fmt.Sprintf("the controller has made %s for one template, as admission changes each in %s",
			words.Count(len(copies), w.Kind.Revisions.Kind), words.List(podspec.Changes(w.Template, copies[0].Template()), 3)),
		fix:     "Make that mutating webhook change only pods, or write its change into the template.",
		command: l.Kubectl("get", "mutatingwebhookconfigurations"),
	}}
}
