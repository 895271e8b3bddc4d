// Package manifest says whether the objects of a gate's input have been applied, and which of them run pods.
package manifest

import (
	"bytes"
	"encoding/json"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/pkg/check"
	"rollplan/pkg/podspec"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// Manifest is the input of gate -f or -k. The zero value is no input.
type Manifest struct {
	// Jobs are those of the input that have a name.
	Jobs []*batchv1.Job
	// NotJudged is what runs pods, and is neither a workload nor one of Jobs.
	NotJudged []report.NotJudged

	objects map[check.ObjectName]snapshot.Object
	// images are those of --image, which the input is not expected to have.
	images []string
}

// New sorts the documents of an input. Those without a namespace are taken to be in the given one.
func New(documents []snapshot.Document, namespace string, images []string) Manifest {
	m := Manifest{objects: map[check.ObjectName]snapshot.Object{}, images: images}
	var jobs []check.ObjectName
	for _, d := range documents {
		name := nameOf(d, namespace)
		isJob := d.Resource == snapshot.Jobs.Resource
		switch {
		case isJob && d.Object.GetName() == "":
			m.NotJudged = append(m.NotJudged, notJudged(name, "it has no name to be found by"))
		case isJob || workload.KindOf(d.Resource) != nil:
			if isJob && m.objects[name] == nil {
				jobs = append(jobs, name)
			}
			// As with kubectl apply, the last document of a name wins.
			m.objects[name] = d.Object
		case runsPods(d):
			m.NotJudged = append(m.NotJudged, notJudged(name, "this kind is not judged"))
		}
	}
	for _, name := range jobs {
		m.Jobs = append(m.Jobs, m.objects[name].(*batchv1.Job))
	}
	return m
}

func notJudged(name check.ObjectName, why string) report.NotJudged {
	return report.NotJudged{Kind: name.Kind, Namespace: name.Namespace, Name: name.Name, Why: why}
}

func nameOf(d snapshot.Document, namespace string) check.ObjectName {
	var object metav1.Object = d.Object
	if d.Object == nil {
		var partial metav1.PartialObjectMetadata
		// What cannot be read of an unknown kind stays empty.
		_ = json.Unmarshal(d.JSON, &partial)
		object = &partial
	}
	name := check.ObjectName{Kind: d.Kind, Namespace: object.GetNamespace(), Name: object.GetName()}
	if name.Namespace == "" {
		name.Namespace = namespace
	}
	if name.Name == "" {
		name.Name = object.GetGenerateName()
	}
	return name
}

// runsPods goes by a list of containers or the name of an image, for a kind that it does not know.
func runsPods(d snapshot.Document) bool {
	if d.Resource != nil {
		return d.Resource == snapshot.Pods.Resource || d.Resource == snapshot.ReplicaSets.Resource
	}
	var object struct{ Spec json.RawMessage }
	if d.Kind == "CustomResourceDefinition" || json.Unmarshal(d.JSON, &object) != nil {
		return false
	}
	var spec bytes.Buffer
	_ = json.Compact(&spec, object.Spec)
	return slices.ContainsFunc([]string{`"containers":[`, `"image":"`, `"imageName":"`}, func(sign string) bool {
		return bytes.Contains(spec.Bytes(), []byte(sign))
	})
}

// Object returns a workload or Job as the input has it, or nil.
func (m Manifest) Object(kind *workload.Kind, namespace, name string) snapshot.Object {
	return m.objects[check.ObjectName{Kind: kind.Kind, Namespace: namespace, Name: name}]
}

// Compare holds a live workload against the input. It returns nil if they agree.
func (m Manifest) Compare(w *workload.Workload) *report.Manifest {
	object := m.Object(w.Kind, w.Namespace, w.Name)
	if object == nil {
		return nil
	}
	live, wanted := w.Kind.Template(w.Object), w.Kind.Template(object)
	lacking, extra := lackedBy(live, wanted, m.images), onlyIn(live, wanted)
	if len(lacking)+len(extra) == 0 {
		return nil
	}
	result, managers := &report.Manifest{}, managersOf(w.Object)
	changed := m.changedSinceApplied(w, wanted, lacking, managers)
	for i, field := range lacking {
		if changed[i] {
			result.TakenOver = append(result.TakenOver, field.String())
		} else {
			result.Differences = append(result.Differences, field.String())
		}
	}
	for _, field := range extra {
		if managers.applied(field) {
			result.Removes = append(result.Removes, field.String())
		}
	}
	if len(result.TakenOver)+len(result.Differences)+len(result.Removes) == 0 {
		return nil
	}
	return result
}

// changedSinceApplied tells, for each field that the live template lacks, whether it was applied and then changed.
func (m Manifest) changedSinceApplied(w *workload.Workload, wanted *corev1.PodTemplateSpec, lacking []path, managers managers) []bool {
	if len(lacking) == 0 {
		return nil
	}
	if applied := podspec.TemplateIn([]byte(w.Object.GetAnnotations()[corev1.LastAppliedConfigAnnotation])); applied != nil {
		return m.haveValues(wanted, lacking, applied)
	}
	var templates []*corev1.PodTemplateSpec
	for _, revision := range w.Revisions {
		templates = append(templates, revision.Template())
	}
	wasInRevision, changed := m.haveValues(wanted, lacking, templates...), make([]bool, len(lacking))
	for i, field := range lacking {
		// Without earlier revisions, the managers are all there is to go by.
		changed[i] = managers.tookOver(field, len(w.Revisions) < 2 || wasInRevision[i])
	}
	return changed
}

// haveValues tells, for each field, whether any of some templates has its wanted value.
func (m Manifest) haveValues(wanted *corev1.PodTemplateSpec, fields []path, templates ...*corev1.PodTemplateSpec) []bool {
	have := make([]bool, len(fields))
	for _, template := range templates {
		lacked := lackedBy(template, wanted, m.images)
		for i, field := range fields {
			have[i] = have[i] || !slices.ContainsFunc(lacked, field.overlaps)
		}
	}
	return have
}
