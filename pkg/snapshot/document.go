package snapshot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	kjson "sigs.k8s.io/json"
)

// Document is one object of the input.
type Document struct {
	Source string
	schema.GroupVersionKind
	// JSON is the object as it was written, without defaults.
	JSON []byte
	// Resource and Object are nil for a kind that rollplan does not read.
	Resource *Resource
	Object   Object
}

type header struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Items      json.RawMessage `json:"items"`
}

func parse(source string, text []byte) ([]Document, error) {
	var documents []Document
	// YAML takes a lone CR as a line break, but the splitter of documents does not.
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 4096)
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
			return nil, fmt.Errorf("%s: %w", source, cmp.Or(unrendered(text), err))
		}
		documents = append(documents, parsed...)
	}
}

// flatten decodes an object or a list. Items of a typed list take their kind from it.
func flatten(source string, raw json.RawMessage, h header) ([]Document, error) {
	if len(raw) == 0 || string(raw) == "null" {
		return nil, nil
	}
	if raw[0] != '{' {
		return nil, errors.New("not a Kubernetes object: expected apiVersion, kind and metadata")
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, &h); err != nil {
		return nil, err
	}
	if kind, isList := strings.CutSuffix(h.Kind, "List"); isList && h.Items != nil {
		return flattenItems(source, h.Items, header{APIVersion: h.APIVersion, Kind: kind})
	}
	if h.Kind == "" || h.APIVersion == "" {
		return nil, errors.New("not a Kubernetes object: apiVersion or kind is not set")
	}
	document := Document{Source: source, GroupVersionKind: schema.FromAPIVersionAndKind(h.APIVersion, h.Kind), JSON: raw}
	for _, resource := range resources {
		if resource.Kind == h.Kind && resource.Group == document.Group && (resource.Group != apps.Group || document.Version == apps.Version) {
			document.Resource = resource
			break
		}
		// Passing over a misspelt workload would leave it unjudged. A group with a dot is a custom resource's.
		if resource.Group == apps.Group && strings.EqualFold(resource.Kind, h.Kind) && !strings.Contains(document.Group, ".") {
			return nil, fmt.Errorf("no server takes kind %s in %s: write apiVersion: %s and kind: %s", h.Kind, h.APIVersion, apps, resource.Kind)
		}
	}
	if document.Resource == nil {
		return []Document{document}, nil
	}
	var err error
	document.Object, err = document.decodeAs(document.Resource)
	return []Document{document}, err
}

func flattenItems(source string, raw json.RawMessage, of header) ([]Document, error) {
	var items []json.RawMessage
	if err := json.Unmarshal(raw, &items); err != nil {
		return nil, fmt.Errorf("items: %w", err)
	}
	parsed, errs := make([][]Document, len(items)), make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, item := range items {
		group.Go(func() error {
			parsed[i], errs[i] = flatten(source, item, of)
			return nil
		})
	}
	_ = group.Wait()
	var documents []Document
	for _, some := range parsed {
		documents = append(documents, some...)
	}
	return documents, cmp.Or(errs...)
}

func (d Document) decodeAs(resource *Resource) (Object, error) {
	object := resource.new()
	if err := kjson.UnmarshalCaseSensitivePreserveInts(d.JSON, object); err != nil {
		if field := typeError.FindStringSubmatch(err.Error()); field != nil {
			// The decoder's own message quotes Go types, and may quote a value.
			err = fmt.Errorf("%s: a %s is not allowed here; expected %s", field[2], field[1], field[3])
		}
		return nil, fmt.Errorf("%s: %w", strings.TrimSpace(d.Kind+" "+object.GetName()), err)
	}
	if object.GetName() == "" && object.GetGenerateName() == "" {
		return nil, fmt.Errorf("%s: metadata.name is not set", d.Kind)
	}
	resource.trim(object)
	return object, nil
}

var (
	typeError   = regexp.MustCompile(`cannot unmarshal (\w+).* into Go struct field \w*\.(\S+) of type (\S+)`)
	placeholder = regexp.MustCompile(`(?m)^[ \t]*(?:- )?(?:([\w./-]+):[ \t]+[^\s"'#{]*)?\{\{`)
)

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
