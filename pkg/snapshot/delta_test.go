package snapshot

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"
)

func marshal(t testing.TB, object Object) []byte {
	t.Helper()
	data, err := object.(interface{ Marshal() ([]byte, error) }).Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// changeSome fills a few parts of a value anew, at any depth.
func changeSome(value reflect.Value, filler *randfill.Filler, random *rand.Rand) {
	switch {
	case !value.CanSet():
	case random.IntN(12) == 0:
		filler.Fill(value.Addr().Interface())
	case value.Kind() == reflect.Pointer && !value.IsNil():
		changeSome(value.Elem(), filler, random)
	case value.Kind() == reflect.Slice:
		for i := range value.Len() {
			changeSome(value.Index(i), filler, random)
		}
	case value.Kind() == reflect.Struct && fieldsByNumber(value.Type()) != nil:
		for _, field := range value.Fields() {
			changeSome(field, filler, random)
		}
	}
}

// wantSameAsGenerated decodes some messages as a list, and wants what the generated code makes of each alone.
func wantSameAsGenerated(t *testing.T, r *Resource, messages ...[]byte) *objectList {
	t.Helper()
	list, items := new(objectList), itemDecoder{resource: r}
	var wanted []Object
	for _, data := range messages {
		want := r.New()
		wantErr := unmarshalProtobuf(data, want)
		if err := items.add(data, list); (err == nil) != (wantErr == nil) {
			t.Fatalf("%s: got error %v, want %v", r, err, wantErr)
		}
		if wantErr != nil {
			break
		}
		r.trim(want)
		wanted = append(wanted, want)
	}
	// They are compared at the end, as a later item must not change an earlier one.
	for i, want := range wanted {
		if !reflect.DeepEqual(list.Items[i], want) {
			t.Fatalf("%s, item %d:\ngot  %v\nwant %v", r, i, list.Items[i], want)
		}
	}
	return list
}

func TestDeltasDecodeAsTheGeneratedCodeDoes(t *testing.T) {
	for seed := range int64(25) {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		filler := randfill.NewWithSeed(seed).NilChance(0.3).NumElements(0, 2).Funcs(
			func(q *resource.Quantity, c randfill.Continue) { q.Set(c.Int63n(1000)) },
			func(f *metav1.FieldsV1, c randfill.Continue) { f.SetRawBytes([]byte(c.String(0))) },
		)
		for _, r := range resources {
			if r.custom || r == ControllerRevisions.Resource {
				continue // randfill cannot fill an interface
			}
			object := r.New()
			filler.Fill(object)
			var messages [][]byte
			for range 5 {
				messages = append(messages, marshal(t, object))
				changeSome(reflect.ValueOf(object).Elem(), filler, random)
			}
			wantSameAsGenerated(t, r, messages...)
		}
	}
}

func twoPods(t testing.TB) (first, second []byte) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Args: []string{"serve"}}}}}
	pod.Name = "a"
	first = marshal(t, pod)
	pod.Name, pod.Spec.Containers[0].Image = "b", "shop/app:2"
	return first, marshal(t, pod)
}

func TestEqualPartsAreDecodedOnce(t *testing.T) {
	first, second := twoPods(t)
	pods := as[*corev1.Pod](wantSameAsGenerated(t, Pods.Resource, first, second).Items)
	if &pods[0].Spec.Containers[0].Args[0] != &pods[1].Spec.Containers[0].Args[0] {
		t.Error("equal arguments are not shared")
	}
}

func FuzzDelta(f *testing.F) {
	first, second := twoPods(f)
	const unknownField = "\xf8\x07\x01"
	f.Add(first, slices.Concat(second, first))
	f.Add(slices.Concat(second, first), second)
	f.Add(first, append(slices.Clone(second), unknownField...))
	f.Add(first, second[:len(second)/2])
	f.Add(first, []byte{})
	f.Fuzz(func(t *testing.T, first, second []byte) {
		wantSameAsGenerated(t, Pods.Resource, first, second, first)
	})
}
