package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/api/resource"
)

// syntaxError parses a text as one stream, so that the error counts lines from its start and not from the document's.
func syntaxError(text []byte) error {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		if err := decoder.Decode(new(yaml.MapSlice)); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.As(err, new(*yaml.TypeError)) {
			return err
		}
	}
}

var (
	typeError = regexp.MustCompile(`cannot unmarshal (\w+).* into Go struct field \w*\.(\S+) of type (\S+)`)
	// amounts matches the fields of JSON that hold a quantity for each resource.
	amounts = regexp.MustCompile(`"(limits|requests|overhead|hard|default|defaultRequest|max|min|capacity)":\s*(\{[^{}]*\})`)
)

// withField rewords a failure to decode an object, to name the field.
func withField(err error, object []byte) error {
	if field := typeError.FindStringSubmatch(err.Error()); field != nil {
		// The decoder's own message quotes Go types, and may quote a value.
		return fmt.Errorf("%s: a %s is not allowed here; expected %s", field[2], field[1], field[3])
	}
	for _, field := range amounts.FindAllSubmatch(object, -1) {
		var values map[string]json.RawMessage
		_ = json.Unmarshal(field[2], &values)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if errors.Is(new(resource.Quantity).UnmarshalJSON(values[name]), err) {
				return fmt.Errorf("%s.%s: %s is not a quantity, such as 500m, 2, 1G or 1Gi", field[1], name, values[name])
			}
		}
	}
	return err
}

var placeholder = regexp.MustCompile(`(?m)^[ \t]*(?:- )?(?:([\w./-]+):[ \t]+[^\s"'#{]*)?\{\{`)

// unrendered explains a failure to parse, if the text is a template.
func unrendered(text []byte) error {
	at := placeholder.FindSubmatchIndex(text)
	if at == nil {
		return nil
	}
	field := ""
	if at[2] >= 0 {
		field = string(text[at[2]:at[3]]) + ": "
	}
	line := 1 + bytes.Count(text[:at[0]], []byte("\n"))
	return fmt.Errorf("line %d: %s{{ is an unrendered template; render it first, as with helm template", line, field)
}

// quotesInput matches an error of the YAML parser or of kustomize from the point
// at which it repeats a piece of the input, which may be a secret.
var quotesInput = regexp.MustCompile(`(?s)(unknown anchor|cannot decode|(?:invalid|unsupported) map key|literal source|env source|\bpatch)s?[: ].*`)

func withoutValues(err error) string {
	return quotesInput.ReplaceAllString(err.Error(), "$1 (the text is left out, as it may be secret)")
}
