package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// lineError is why a file is refused.
type lineError struct {
	line int
	text string
	// cause may quote the input, so it is never printed.
	cause error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %s", e.line, e.text) }
func (e *lineError) Unwrap() error { return e.cause }

var (
	yamlLine    = regexp.MustCompile(`yaml: line (\d+): (.*)`)
	placeholder = regexp.MustCompile(`(?m)^[ \t]*(?:- )?([\w./-]+: )?[ \t]*[^\s"'#{]*\{\{`)
	helmOutput  = regexp.MustCompile(`(?m)^(Pulled: |Digest: sha256|LAST DEPLOYED: |NOTES:$|Release ".*" (has|does))`)
)

// explain gives an error in a piece its line in the file, and names the usual causes.
func (p piece) explain(err error) error {
	if errors.As(err, new(*lineError)) {
		return err
	}
	lineAt := func(offset int) int { return p.line + bytes.Count(p.text[:min(offset, len(p.text))], []byte("\n")) }
	e := &lineError{line: p.line, text: withoutValues(err), cause: err}
	if at := placeholder.FindSubmatchIndex(p.text); at != nil && !bytes.Contains(p.text[:at[0]], []byte(": |")) {
		field := p.text[max(0, at[2]):max(0, at[3])]
		e.line = lineAt(at[0])
		e.text = string(field) + "{{ is an unrendered template; render it first, as with helm template"
	} else if at := helmOutput.FindIndex(p.text); at != nil {
		e.line = lineAt(at[0])
		e.text = "this is a message from Helm, not a manifest; use helm template, and remove all before its first ---"
	} else if match := yamlLine.FindStringSubmatch(e.text); match != nil {
		line, _ := strconv.Atoi(match[1])
		e.line, e.text = p.line+line-1, match[2]
	} else if syntax, ok := errors.AsType[yaml.JSONSyntaxError](err); ok {
		e.line, e.text = lineAt(int(syntax.Offset)), syntax.Err.Error()
	}
	return e
}

var (
	typeError = regexp.MustCompile(`cannot unmarshal (\w+).* into Go struct field \w*\.(\S+) of type (\S+)`)
	// amounts matches the fields of JSON that hold a quantity for each resource.
	amounts = regexp.MustCompile(
		`"(limits|requests|overhead|hard|default|defaultRequest|max|min|capacity)":\s*(\{[^{}]*\})`)
)

// withField rewords a failure to decode an object, to name the field.
func withField(err error, object []byte) error {
	if errors.Is(err, errHugeQuantity) {
		return err
	}
	if field := typeError.FindStringSubmatch(err.Error()); field != nil {
		// The decoder's own message quotes Go types, and may quote a value.
		return fmt.Errorf("%s: a %s is not allowed here; expected %s", field[2], field[1], field[3])
	}
	for _, field := range amounts.FindAllSubmatch(object, -1) {
		var values map[string]json.RawMessage
		_ = json.Unmarshal(field[2], &values)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if errors.Is(UnmarshalJSON(values[name], new(resource.Quantity)), err) {
				return fmt.Errorf("%s.%s: %s is not a quantity, such as 500m, 2, 1G or 1Gi", field[1], name, values[name])
			}
		}
	}
	return err
}

// quotesInput matches an error of the YAML parser or of kustomize from the point
// at which it repeats a piece of the input, which may be a secret.
var quotesInput = regexp.MustCompile(
	`(?s)(unknown anchor|cannot decode|(?:invalid|unsupported) map key|literal source|env source|\bpatch)s?[: ].*`)

func withoutValues(err error) string {
	return quotesInput.ReplaceAllString(err.Error(), "$1 (the text is left out, as it may be secret)")
}
