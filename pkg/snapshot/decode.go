package snapshot

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The API's protobuf encoding is a prefix, then a runtime.Unknown whose field 2
// is the object or list. A list has its metadata in field 1, and items in field 2.
const (
	protobufPrefix = "k8s\x00"
	contentField   = 2
)

// decode reads a response. client-go would hold a list three times over before
// any of it could be trimmed, so the items of a protobuf list are taken from the stream one by one.
func decode(body io.Reader, request Request) (*objectList, error) {
	list, r := new(objectList), bufio.NewReader(body)
	if request.Resource == ReadyNodes.Resource {
		return list, decodeReadyNodes(r, list)
	}
	if prefix, _ := r.Peek(len(protobufPrefix)); string(prefix) != protobufPrefix {
		return list, decodeJSON(r, request, list)
	}
	content, err := protobufContent(r)
	if err != nil {
		return nil, err
	}
	items := itemDecoder{resource: request.Resource}
	var buffer bytes.Buffer
	for content.N > 0 {
		// The content of a get is one object, with no header of its own.
		field, size := uint64(contentField), content.N
		if request.Name == "" {
			if field, size, err = fieldHeader(content); err != nil {
				return nil, err
			}
		}
		buffer.Reset()
		if _, err = io.CopyN(&buffer, content, size); err != nil {
			return nil, err
		}
		if field == contentField {
			err = items.add(buffer.Bytes(), list)
		} else {
			err = list.ListMeta.Unmarshal(buffer.Bytes())
		}
		if err != nil {
			return nil, err
		}
	}
	// Reading to the end lets an HTTP/1 connection be used again.
	_, err = io.Copy(io.Discard, r)
	return list, err
}

// itemDecoder decodes the protobuf items of one list, each as a change to the one before.
type itemDecoder struct {
	resource     *Resource
	previous     reflect.Value
	previousData []byte
	shared       sharer
}

func (d *itemDecoder) add(data []byte, list *objectList) error {
	object := d.resource.New()
	value := reflect.ValueOf(object).Elem()
	if d.previous.IsValid() {
		value.Set(d.previous)
	}
	if err := unmarshalDelta(value, data, d.previousData); err != nil {
		return err
	}
	d.resource.trim(object)
	d.shared.share(object)
	list.Items = append(list.Items, object)
	// Trimming rewrites the values of a ConfigMap, so it no longer is what its bytes say.
	if _, isConfigMap := object.(*corev1.ConfigMap); !isConfigMap {
		d.previous, d.previousData = value, append(d.previousData[:0], data...)
	}
	return nil
}

// protobufContent skips to the content of the envelope.
func protobufContent(r *bufio.Reader) (content byteReader, err error) {
	field, size := uint64(0), int64(len(protobufPrefix))
	for err == nil && field != contentField {
		_, _ = r.Discard(int(size)) // fieldHeader meets the same error
		field, size, err = fieldHeader(r)
	}
	return byteReader{&io.LimitedReader{R: r, N: size}}, err
}

// fieldHeader reads the start of a length-delimited field, the only sort that the envelope and a list have.
func fieldHeader(r io.ByteReader) (field uint64, size int64, err error) {
	tag, tagErr := binary.ReadUvarint(r)
	length, err := binary.ReadUvarint(r)
	return tag >> 3, int64(length), errors.Join(tagErr, err)
}

type byteReader struct{ *io.LimitedReader }

func (r byteReader) ReadByte() (byte, error) {
	var b [1]byte
	_, err := io.ReadFull(r, b[:])
	return b[0], err
}

func decodeJSON(r io.Reader, request Request, list *objectList) error {
	add := func(data []byte) error {
		object := request.Resource.New()
		err := json.Unmarshal(data, object)
		request.Resource.trim(object)
		list.Items = append(list.Items, object)
		return err
	}
	text, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	if request.Name != "" {
		return add(text)
	}
	var page metav1.List
	if err := json.Unmarshal(text, &page); err != nil {
		return err
	}
	if !strings.HasSuffix(page.Kind, "List") {
		return errors.New("the response is not a list")
	}
	list.ListMeta = page.ListMeta
	for _, item := range page.Items {
		if err := add(item.Raw); err != nil {
			return err
		}
	}
	return nil
}

func decodeReadyNodes(r io.Reader, list *objectList) error {
	var table metav1.Table
	if err := json.NewDecoder(r).Decode(&table); err != nil {
		return err
	}
	status := slices.IndexFunc(table.ColumnDefinitions, func(c metav1.TableColumnDefinition) bool {
		return c.Name == "Status"
	})
	if status < 0 || slices.ContainsFunc(table.Rows, func(row metav1.TableRow) bool { return len(row.Cells) <= status }) {
		return errors.New("the response is not a table of nodes")
	}
	list.ListMeta = table.ListMeta
	for _, row := range table.Rows {
		if strings.HasPrefix(fmt.Sprint(row.Cells[status]), "Ready") {
			list.Items = append(list.Items, &metadata{Name: fmt.Sprint(row.Cells[0])})
		}
	}
	return nil
}
