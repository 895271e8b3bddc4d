package snapshot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/yaml"
)

// parse decodes a stream of YAML or JSON documents.
func parse(source string, text []byte) ([]Document, error) {
	if bytes.IndexByte(text, '\r') >= 0 {
		// YAML takes a lone CR as a line break, but the splitter of documents does not.
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	documents, rest := parseDumps(source, text)
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(rest), 4096)
	for {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		var parsed []Document
		if err == nil {
			parsed, err = flatten(source, raw, header{})
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s", source, withoutValues(cmp.Or(unrendered(text), err)))
		}
		documents = append(documents, parsed...)
	}
}

// A List as kubectl get -o yaml writes it.
const dumpStart, dumpEnd = "apiVersion: v1\nitems:\n- ", "\nkind: List\nmetadata:\n  resourceVersion: \"\"\n"

var preamble = regexp.MustCompile(`^(?:(?:---|#.*|)\n)*`)

// parseDumps takes the Lists from the start of a text item by item, since YAML
// parsed in one piece takes thirty times its size. It leaves whatever it cannot
// take so, such as a List edited to share anchors among its items.
func parseDumps(source string, text []byte) (documents []Document, rest []byte) {
	for {
		body, isDump := bytes.CutPrefix(text[len(preamble.Find(text)):], []byte(dumpStart))
		body, after, ends := bytes.Cut(body, []byte(dumpEnd))
		if !isDump || !ends || bytes.Contains(body, []byte("\n---")) {
			return documents, text
		}
		parsed, err := eachItem(bytes.Split(body, []byte("\n- ")), func(item []byte) ([]Document, error) {
			converted, err := yaml.ToJSON(slices.Concat([]byte("  "), item, []byte("\n")))
			if err != nil {
				return nil, err
			}
			return flatten(source, converted, header{})
		})
		if err != nil {
			return documents, text
		}
		documents, text = append(documents, parsed...), after
	}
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
