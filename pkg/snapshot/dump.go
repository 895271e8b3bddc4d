package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/yaml"
)

// dumpFormat is a List as kubectl get writes it, whose items can be told apart by their indentation.
type dumpFormat struct {
	start, between, end string
	toJSON              func(item []byte) ([]byte, error)
}

var (
	yamlDump = dumpFormat{
		"apiVersion: v1\nitems:\n- ", "\n- ", "\nkind: List\nmetadata:\n  resourceVersion: \"\"\n",
		func(item []byte) ([]byte, error) { return yaml.ToJSON(slices.Concat([]byte("  "), item, []byte("\n"))) },
	}
	jsonDump = dumpFormat{
		"{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n        {", "\n        },\n        {",
		"\n        }\n    ],\n    \"kind\": \"List\",\n    \"metadata\": {\n        \"resourceVersion\": \"\"\n    }\n}\n",
		func(item []byte) ([]byte, error) {
			// Most of it is indentation, which each further pass would read again.
			var compact bytes.Buffer
			err := json.Compact(&compact, slices.Concat([]byte("{"), item, []byte("}")))
			return bytes.Clone(compact.Bytes()), err
		},
	}
)

var preamble = regexp.MustCompile(`^(?:(?:---|#.*|)\n)*`)

var errNotAnItem = errors.New("not an item by itself")

// parseDumps takes the Lists from the start of a text item by item, on all cores.
// It leaves whatever it cannot take so, such as a List edited to share anchors among its items.
func parseDumps(source string, text []byte) (documents []Document, rest []byte, err error) {
	for {
		list, format := text[len(preamble.Find(text)):], yamlDump
		if yaml.IsJSONBuffer(list) {
			format = jsonDump
		}
		body, isDump := bytes.CutPrefix(list, []byte(format.start))
		body, after, ends := bytes.Cut(body, []byte(format.end))
		if !isDump || !ends || bytes.Contains(body, []byte("\n---")) {
			return documents, text, nil
		}
		parsed, err := eachItem(bytes.Split(body, []byte(format.between)), func(item []byte) ([]Document, error) {
			converted, err := format.toJSON(item)
			if err != nil {
				return nil, errNotAnItem
			}
			return flatten(source, converted, header{})
		})
		if errors.Is(err, errNotAnItem) {
			return documents, text, nil
		} else if err != nil {
			return nil, nil, err
		}
		documents, text = append(documents, parsed...), after
	}
}
