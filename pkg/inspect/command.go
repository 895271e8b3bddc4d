package inspect

import (
	"slices"

	"al.essio.dev/pkg/shellescape"
)

// Kubectl writes a command that can be pasted: verb, namespace, connection flags, arguments.
func (s *Subject) Kubectl(verb string, args ...string) string {
	return "kubectl " + verb + " " + shellescape.QuoteCommand(slices.Concat([]string{"-n", s.W.Namespace}, s.Connection, args))
}
