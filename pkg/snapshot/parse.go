package snapshot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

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
		} else if errors.As(err, new(yaml.YAMLSyntaxError)) {
			err = cmp.Or(syntaxError(text), err)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s", source, withoutValues(cmp.Or(unrendered(text), err)))
		}
		documents = append(documents, parsed...)
	}
}
