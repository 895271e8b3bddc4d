package cluster

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/yaml"
)

var clusterScopedKinds = []string{
	"Namespace", "Node", "PersistentVolume", "StorageClass", "CSIDriver", "CSINode", "VolumeAttachment", "PriorityClass",
	"RuntimeClass", "ClusterRole", "ClusterRoleBinding", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
}

// conflicts outlasts a controller that is busy writing the same object.
var conflicts = wait.Backoff{Steps: 100, Duration: 10 * time.Millisecond, Jitter: 2}

// Create creates typed objects of any built-in kind, in the scenario's namespace unless they name another.
func (s *Scenario) Create(objects ...runtime.Object) {
	s.T.Helper()
	for _, object := range objects {
		s.Must(s.create(object))
	}
}

func (s *Scenario) create(object runtime.Object) error {
	object, err := withKind(object)
	if err != nil {
		return err
	}
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	kind := object.GetObjectKind().GroupVersionKind()
	url := path.Join("/apis", kind.Group, kind.Version)
	if kind.Group == "" {
		url = path.Join("/api", kind.Version)
	}
	if !slices.Contains(clusterScopedKinds, kind.Kind) {
		namespace := object.(metav1.Object).GetNamespace()
		if namespace == "" {
			namespace = s.Namespace
		}
		url = path.Join(url, "namespaces", namespace)
	}
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	return s.Client.CoreV1().RESTClient().Post().AbsPath(url, resource.Resource).
		SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).Do(s.Ctx).Error()
}

// Manifest renders typed objects as YAML documents, for -f.
func (s *Scenario) Manifest(objects ...runtime.Object) string {
	s.T.Helper()
	var manifest strings.Builder
	for _, object := range objects {
		object, err := withKind(object)
		s.Must(err)
		document, err := yaml.Marshal(object)
		s.Must(err)
		manifest.WriteString("---\n" + string(document))
	}
	return manifest.String()
}

// withKind copies a typed object, filling in its apiVersion and kind.
func withKind(object runtime.Object) (runtime.Object, error) {
	kinds, _, err := scheme.Scheme.ObjectKinds(object)
	if err != nil {
		return nil, err
	}
	object = object.DeepCopyObject()
	object.GetObjectKind().SetGroupVersionKind(kinds[0])
	return object, nil
}

// Updater is any typed client.
type Updater[O any] interface {
	Get(context.Context, string, metav1.GetOptions) (O, error)
	Update(context.Context, O, metav1.UpdateOptions) (O, error)
}

// Update reads, edits and writes an object, trying again on a conflict.
func Update[O any](ctx context.Context, client Updater[O], name string, edit func(O)) error {
	return update(ctx, client.Get, client.Update, name, metav1.UpdateOptions{}, edit)
}

func update[O any](ctx context.Context,
	get func(context.Context, string, metav1.GetOptions) (O, error),
	put func(context.Context, O, metav1.UpdateOptions) (O, error),
	name string, options metav1.UpdateOptions, edit func(O),
) error {
	return retry.RetryOnConflict(conflicts, func() error {
		object, err := get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		edit(object)
		_, err = put(ctx, object, options)
		return err
	})
}
