package saved

import (
	"bufio"
	"encoding/json"
	"io"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"rollplan/pkg/redact"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// Write writes the file, with an object on each line.
func (f *File) Write(w io.Writer) error {
	h := header{
		APIVersion: report.APIVersion, Kind: headerKind,
		Version: version, Question: f.stored(),
	}
	record, items, err := f.Snapshot.Export(encoder(f.Snapshot))
	if err != nil {
		return err
	}
	h.Record = record
	if f.Verdict != nil {
		if h.Verdict, err = storeVerdict(f.Verdict); err != nil {
			return err
		}
	}
	first, err := json.Marshal(h)
	if err != nil {
		return err
	}
	// A Writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	_, _ = out.WriteString(`{"apiVersion":"v1","kind":"List","items":[` + "\n")
	_, _ = out.Write(first)
	for _, item := range items {
		_, _ = out.WriteString(",\n")
		_, _ = out.Write(item)
	}
	_, _ = out.WriteString("\n]}\n")
	return out.Flush()
}

func encoder(s *snapshot.Snapshot) func(*snapshot.Resource, snapshot.Object) ([]byte, error) {
	jobs := sets.New[string]()
	for _, job := range snapshot.Jobs.In(s, "") {
		jobs.Insert(job.Name)
	}
	hasher := redact.NewHasher(jobs)
	specs := podSpecs{s, map[snapshot.Object]*corev1.PodSpec{}}
	return func(resource *snapshot.Resource, object snapshot.Object) ([]byte, error) {
		safe := hasher.Object(object, specs.of(resource, object)).(snapshot.Object)
		// A server then refuses kubectl apply of the file, which would put hashes in place of values.
		safe.SetResourceVersion("1")
		safe.GetObjectKind().SetGroupVersionKind(resource.WithKind(resource.Kind))
		return json.Marshal(safe)
	}
}

// podSpecs finds the spec whose values the messages in an object may repeat.
type podSpecs struct {
	snapshot    *snapshot.Snapshot
	ofWorkloads map[snapshot.Object]*corev1.PodSpec
}

func (p podSpecs) of(resource *snapshot.Resource, object snapshot.Object) *corev1.PodSpec {
	switch o := object.(type) {
	case *corev1.Pod:
		return &o.Spec
	case *appsv1.ReplicaSet:
		return &o.Spec.Template.Spec
	case *batchv1.Job:
		return &o.Spec.Template.Spec
	case *corev1.Event:
		return p.ofInvolved(o)
	}
	if kind := workload.KindOf(resource); kind != nil && p.ofWorkloads[object] == nil {
		// The template may be another object's.
		if w, err := workload.New(kind, object, p.snapshot); err == nil {
			p.ofWorkloads[object] = &w.Template.Spec
		}
	}
	return p.ofWorkloads[object]
}

func (p podSpecs) ofInvolved(event *corev1.Event) *corev1.PodSpec {
	involved := event.InvolvedObject
	resources := []*snapshot.Resource{snapshot.Pods.Resource, snapshot.ReplicaSets.Resource, snapshot.Jobs.Resource}
	for _, kind := range workload.Kinds {
		resources = append(resources, kind.Resource)
	}
	for _, resource := range resources {
		object := p.snapshot.Get(resource, event.Namespace, involved.Name)
		if object == nil {
			continue
		}
		// Some writers of events leave out the UID.
		isByKind := involved.UID == "" && involved.Kind == resource.Kind
		if isByKind || involved.UID != "" && involved.UID == object.GetUID() {
			return p.of(resource, object)
		}
	}
	return nil
}
