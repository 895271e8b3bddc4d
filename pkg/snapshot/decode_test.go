package snapshot

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

func encodedPods(t *testing.T, mediaType string, names ...string) []byte {
	t.Helper()
	list := &corev1.PodList{ResourceVersion: "7", Continue: "more"}
	for _, name := range names {
		list.Items = append(list.Items, corev1.Pod{Name: name})
	}
	info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
	encoded, err := runtime.Encode(scheme.Codecs.EncoderForVersion(info.Serializer, core), list)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func decodePods(body []byte) (meta metav1.ListMeta, names []string, err error) {
	list, err := decode(iotest.HalfReader(bytes.NewReader(body)), Pods.All(""))
	if err != nil {
		return meta, nil, err
	}
	return list.ListMeta, namesOf(as[Object](list.Items)), nil
}

func TestDecodeReadsWhatTheAPIWrites(t *testing.T) {
	for _, mediaType := range []string{runtime.ContentTypeProtobuf, runtime.ContentTypeJSON} {
		for _, count := range []int{0, 1, 2000} {
			var want []string
			for i := range count {
				want = append(want, fmt.Sprint("pod-", i))
			}
			meta, names, err := decodePods(encodedPods(t, mediaType, want...))
			if err != nil || !slices.Equal(names, want) || meta.ResourceVersion != "7" || meta.Continue != "more" {
				t.Errorf("%s, %d pods: got %d, %+v, %v", mediaType, count, len(names), meta, err)
			}
		}
	}
}

func TestACutListIsNeverTakenForAShortOne(t *testing.T) {
	for _, mediaType := range []string{runtime.ContentTypeProtobuf, runtime.ContentTypeJSON} {
		body := encodedPods(t, mediaType, "a", "b", "c")
		for length := range len(body) {
			if _, names, err := decodePods(body[:length]); err == nil && len(names) != 3 {
				t.Errorf("%s cut to %d bytes gives %v", mediaType, length, names)
			}
		}
	}
}

func TestNodesShareOnlyEqualImageNames(t *testing.T) {
	withImages := func(names ...[]string) *corev1.Node {
		node := new(corev1.Node)
		for _, ofImage := range names {
			node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: ofImage})
		}
		return node
	}
	first := withImages([]string{"app@1", "app:1"}, []string{"db@1", "db:1"})
	second := withImages([]string{"db@1", "db:latest"}, nil, []string{"app@1", "app:1"})
	want := second.DeepCopy()
	var shared sharer
	shared.share(first)
	shared.share(second)
	if !reflect.DeepEqual(second, want) {
		t.Errorf("got %v, want %v", second.Status.Images, want.Status.Images)
	}
	if &first.Status.Images[0].Names[0] != &second.Status.Images[2].Names[0] {
		t.Error("equal names are not shared")
	}
}

func namesOf[T Object](objects []T) (names []string) {
	for _, object := range objects {
		names = append(names, object.GetName())
	}
	return names
}

func TestReadyNodesComeFromTheTable(t *testing.T) {
	const table = `{"columnDefinitions": [{"name": "Name"}, {"name": "Status"}], "rows": [
		{"cells": ["a", "Ready"]}, {"cells": ["b", "NotReady"]}, {"cells": ["c", "Ready,SchedulingDisabled"]}]}`
	list, err := decode(strings.NewReader(table), ReadyNodes.All(""))
	if err != nil || !slices.Equal(namesOf(as[Object](list.Items)), []string{"a", "c"}) {
		t.Errorf("got %v, %v", list, err)
	}
	if _, err := decode(strings.NewReader(`{"kind": "NodeList"}`), ReadyNodes.All("")); err == nil {
		t.Error("a list was taken for an empty table")
	}
}
