package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
)

const (
	// A YAML parser takes 30 times the size of a document. So the items of a List
	// above largeDocument are parsed one by one, and nothing else may be above maxDocument.
	largeDocument = 1 << 20
	maxDocument   = 256 << 20
)

// piece is a part of a file, with the number of its first line.
type piece struct {
	text []byte
	line int
}

// cut removes the first n bytes and returns them.
func (p *piece) cut(n int) piece {
	front := piece{p.text[:n], p.line}
	p.text, p.line = p.text[n:], p.line+bytes.Count(front.text, []byte("\n"))
	return front
}

// split cuts a piece before each line that starts with a prefix.
func (p piece) split(prefix string) (pieces []piece) {
	for len(p.text) > 0 {
		end := bytes.Index(p.text, []byte("\n"+prefix)) + 1
		if end == 0 {
			end = len(p.text)
		}
		pieces = append(pieces, p.cut(end))
	}
	return pieces
}

// value is an object or a List, as JSON. The items of a large List are taken out, and are yet to be converted.
type value struct {
	piece
	items []piece
}

// valuesIn parses what lies between two lines of ---, which for JSON may be several values.
func valuesIn(document piece) (values []value, err error) {
	var items []piece
	if len(document.text) > largeDocument && yaml.IsJSONBuffer(document.text) {
		return splitJSON(document)
	}
	if parts := document.split("kind:"); len(parts) > 2 && len(document.split("apiVersion:")) > 1 {
		// A parser would keep the last object, and drop the others without a word.
		return nil, parts[2].explain(errors.New("a second object begins; put a line of --- between objects"))
	}
	if len(document.text) > largeDocument {
		document, items = splitYAML(document)
	}
	if len(document.text) > maxDocument {
		return nil, fmt.Errorf("larger than the limit of %d MiB for anything but a List", maxDocument>>20)
	}
	if err := checkAliases(document.text); err != nil {
		return nil, err
	}
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(document.text), 4096)
	for {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return values, nil
		}
		if err != nil {
			return values, document.explain(err)
		}
		if len(raw) > 0 && string(raw) != "null" {
			values = append(values, value{piece{raw, document.line}, items})
		}
	}
}

var firstItem = regexp.MustCompile(`(?m)^items: *\n( *-)\s`)

// splitYAML takes the items out of a List in block style. Blank lines take their place.
func splitYAML(document piece) (rest piece, items []piece) {
	at := firstItem.FindSubmatchIndex(document.text)
	if at == nil {
		return document, nil
	}
	dash := string(document.text[at[2]:at[3]])
	head := document.cut(at[2])
	size := 0
	for line := range bytes.Lines(document.text) {
		if !strings.ContainsRune(" -#\n", rune(line[0])) {
			break
		}
		size += len(line)
	}
	body := document.cut(size)
	blank := bytes.Repeat([]byte("\n"), document.line-body.line)
	return piece{slices.Concat(head.text, blank, document.text), head.line}, body.split(dash)
}

// splitJSON takes the items out of each List in a stream, without a copy of the text.
func splitJSON(document piece) (values []value, err error) {
	decoder, size := json.NewDecoder(bytes.NewReader(document.text)), len(document.text)
	// Each step does nothing after the first error.
	token := func() (t json.Token) {
		if err == nil {
			t, err = decoder.Token()
		}
		return t
	}
	take := func() piece { return document.cut(int(decoder.InputOffset()) - (size - len(document.text))) }
	skipValue := func() {
		if err == nil {
			err = decoder.Decode(new(unread))
		}
	}
	for err == nil && decoder.More() {
		take()
		v := value{line: document.line}
		token() // {
		for err == nil && decoder.More() {
			if token() != "items" {
				skipValue()
			} else if token() == json.Delim('[') {
				v.text = append(v.text, take().text...)
				for err == nil && decoder.More() {
					skipValue()
					v.items = append(v.items, take())
				}
				token() // ]
			}
		}
		token() // }
		v.text = append(v.text, take().text...)
		values = append(values, v)
	}
	if err != nil {
		return nil, document.explain(err)
	}
	return values, nil
}

// itemToJSON converts an item of a List: a YAML sequence of one item, or JSON after a comma or none.
func itemToJSON(item []byte) ([]byte, error) {
	if bytes.HasPrefix(bytes.TrimSpace(item), []byte("-")) {
		if err := checkAliases(item); err != nil {
			return nil, err
		}
		sequence, err := yaml.ToJSON(item)
		return bytes.TrimSuffix(bytes.TrimPrefix(sequence, []byte("[")), []byte("]")), err
	}
	// Most of it is indentation, which each further pass would read again.
	var compact bytes.Buffer
	err := json.Compact(&compact, bytes.TrimLeft(item, ", \t\n"))
	return bytes.Clone(compact.Bytes()), err
}
