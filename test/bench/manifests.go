package main

import (
	"errors"
	"os"
	"path/filepath"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"
)

// The files that cells read, in the cluster's folder.
const (
	// manifestFile has the next revision of app, and fleetFile that of each workload of the fleet.
	manifestFile = "new.yaml"
	fleetFile    = "fleet.yaml"
	// releaseFile has app as it is, and a Job.
	releaseFile = "release.yaml"
)

func (w *world) writeManifests() error {
	var resized []any
	for _, a := range w.fleet() {
		next := a.manifest(nextRevision)
		// Workloads that change their requests change the room for each other, which is the most work for a preview.
		next.Spec.Template.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("150m")
		resized = append(resized, next)
	}
	return errors.Join(
		w.writeYAML(manifestFile, w.app().manifest(nextRevision)),
		w.writeYAML(fleetFile, resized...),
		w.writeYAML(releaseFile, w.app().manifest(revisions), migration()),
	)
}

func (w *world) writeYAML(name string, objects ...any) error {
	var text []byte
	for _, object := range objects {
		document, err := yaml.Marshal(object)
		if err != nil {
			return err
		}
		text = append(text, "---\n"...)
		text = append(text, document...)
	}
	return os.WriteFile(filepath.Join(w.Dir, name), text, 0o644)
}

func migration() *batchv1.Job {
	a := app{namespace: shop, name: "migrate"}
	template := a.template(revisions)
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return &batchv1.Job{
		APIVersion: "batch/v1", Kind: "Job", ObjectMeta: a.meta(),
		Spec: batchv1.JobSpec{Template: template},
	}
}
