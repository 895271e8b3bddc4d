package preview

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// manifest is what of a file goes to the server: a dump's status, UID and
// resourceVersion would only be in the way.
type manifest struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Metadata   struct {
		Name         string            `json:"name,omitempty"`
		GenerateName string            `json:"generateName,omitempty"`
		Labels       map[string]string `json:"labels,omitempty"`
		Annotations  map[string]string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec json.RawMessage `json:"spec,omitempty"`
}

func applicable(written []byte) ([]byte, error) {
	var m manifest
	if err := json.Unmarshal(written, &m); err != nil {
		return nil, err
	}
	return json.Marshal(m)
}

// applyPatch is the three-way patch that kubectl apply sends.
func applyPatch(kind *workload.Kind, live snapshot.Object, modified []byte) ([]byte, error) {
	schema, err := strategicpatch.NewPatchMetaFromStruct(live)
	if err != nil {
		return nil, err
	}
	current, err := json.Marshal(live)
	if err != nil {
		return nil, err
	}
	original, err := lastApplied(kind, live)
	if err != nil {
		return nil, err
	}
	return strategicpatch.CreateThreeWayMergePatch(original, modified, current, schema, true)
}

// lastApplied is the manifest before this one, which tells which fields this
// one removes. Helm and server-side apply keep no copy on the object, so for
// them the live pod labels and spec stand in; the server puts its defaults back.
func lastApplied(kind *workload.Kind, live snapshot.Object) ([]byte, error) {
	if applied := live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; applied != "" {
		return applicable([]byte(applied))
	}
	prunes := live.GetAnnotations()["meta.helm.sh/release-name"] != ""
	for _, entry := range live.GetManagedFields() {
		prunes = prunes || entry.Operation == metav1.ManagedFieldsOperationApply
	}
	if !prunes {
		return nil, nil
	}
	var original struct {
		Spec struct {
			Template struct {
				Metadata metav1.ObjectMeta `json:"metadata"`
				Spec     corev1.PodSpec    `json:"spec"`
			} `json:"template"`
		} `json:"spec"`
	}
	original.Spec.Template.Metadata.Labels, original.Spec.Template.Spec = kind.Template(live).Labels, kind.Template(live).Spec
	return json.Marshal(original)
}
