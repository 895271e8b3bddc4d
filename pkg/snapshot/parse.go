package snapshot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"k8s.io/apimachinery/pkg/util/yaml"
)

// maxPiece is the most bytes that are parsed in one piece, which for YAML takes thirty times their size.
const maxPiece = 256 << 20

// parse decodes a stream of YAML or JSON documents.
func parse(source string, text []byte) ([]Document, error) {
	if bytes.IndexByte(text, '\r') >= 0 {
		// YAML takes a lone CR as a line break, but the splitter of documents does not.
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	documents, rest, err := parseDumps(source, text)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", source, withoutValues(err))
	}
	if len(rest) > maxPiece {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB for anything but a List as kubectl get writes it", source, maxPiece>>20)
	}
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
