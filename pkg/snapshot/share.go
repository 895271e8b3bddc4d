package snapshot

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// share makes an object point at the parts of another that equal its own.
// Neighbours in a list are mostly siblings, such as the pods of one workload,
// so a list then takes a fraction of the memory. No object is changed afterwards.
func share(object, earlier Object) {
	shareValue(reflect.ValueOf(object).Elem(), reflect.ValueOf(earlier).Elem())
}

// shareValue reports whether the two are equal.
func shareValue(own, other reflect.Value) (equal bool) {
	switch own.Kind() {
	case reflect.Struct:
		equal = true
		for i := range own.NumField() {
			field := own.Field(i)
			if !field.CanSet() {
				return own.Comparable() && own.Equal(other)
			}
			equal = shareValue(field, other.Field(i)) && equal
		}
		return equal
	case reflect.Pointer:
		if own.IsNil() || other.IsNil() {
			return own.IsNil() && other.IsNil()
		}
		equal = shareValue(own.Elem(), other.Elem())
	case reflect.Slice:
		equal = own.Len() == other.Len() && own.IsNil() == other.IsNil()
		if own.Type().Elem().Kind() == reflect.Uint8 {
			return equal && own.Len() == 0
		}
		for i := range min(own.Len(), other.Len()) {
			equal = shareValue(own.Index(i), other.Index(i)) && equal
		}
	case reflect.Map:
		if own.IsNil() || other.IsNil() {
			return own.IsNil() && other.IsNil()
		}
		switch m := own.Interface().(type) {
		case map[string]string:
			equal = maps.Equal(m, other.Interface().(map[string]string))
		case corev1.ResourceList:
			equal = maps.Equal(m, other.Interface().(corev1.ResourceList))
		}
	case reflect.String:
		equal = own.String() == other.String()
	default:
		return own.Equal(other)
	}
	if equal && !own.IsZero() {
		own.Set(other)
	}
	return equal
}

// imageNames lets the nodes of one list, which hold many of the same images, share their names.
type imageNames map[string][]string

func (known imageNames) share(node *corev1.Node) {
	for i, image := range node.Status.Images {
		if len(image.Names) == 0 {
			continue
		}
		if names, seen := known[image.Names[0]]; seen && slices.Equal(names, image.Names) {
			node.Status.Images[i].Names = names
		} else if len(known) < mostSharedImages {
			known[image.Names[0]] = image.Names
		}
	}
}

// mostSharedImages keeps images that only one node has from filling the table.
const mostSharedImages = 10_000

// sharer returns a function to be given the objects of one list, in order.
func sharer() func(Object) {
	var earlier Object
	images := imageNames{}
	return func(object Object) {
		if reflect.TypeOf(object) != reflect.TypeOf(earlier) {
			earlier = nil
		}
		if node, isNode := object.(*corev1.Node); isNode {
			images.share(node)
			if earlier != nil && maps.Equal(node.Status.Allocatable, earlier.(*corev1.Node).Status.Allocatable) {
				node.Status.Allocatable = earlier.(*corev1.Node).Status.Allocatable
			}
		} else if earlier != nil {
			share(object, earlier)
		}
		earlier = object
	}
}
