package preview_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/pkg/report"
)

// volume makes a bound claim called data.
func (f *fixture) volume(mode corev1.PersistentVolumeAccessMode, affinity *corev1.NodeSelector) {
	f.t.Helper()
	volume := &corev1.PersistentVolume{ObjectMeta: named(f.Namespace), Spec: corev1.PersistentVolumeSpec{
		Capacity: resources("storage", "1Gi"), AccessModes: []corev1.PersistentVolumeAccessMode{mode},
		ClaimRef:               &corev1.ObjectReference{Namespace: f.Namespace, Name: "data"},
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disk.example.com", VolumeHandle: f.Namespace}},
	}}
	if affinity != nil {
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: affinity}
	}
	claim := claimOf("data", mode)
	claim.Spec.VolumeName = volume.Name
	f.Create(volume, claim)
	f.WaitFor("the claim to be bound", func() bool {
		claim, err := f.Client.CoreV1().PersistentVolumeClaims(f.Namespace).Get(f.Ctx, "data", metav1.GetOptions{})
		return err == nil && claim.Status.Phase == corev1.ClaimBound
	})
}

func claimOf(name string, mode corev1.PersistentVolumeAccessMode) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: named(name), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{mode}, Resources: corev1.VolumeResourceRequirements{Requests: resources("storage", "1Gi")},
	}}
}

func TestVolumes(t *testing.T) {
	t.Parallel()
	data := claiming("data")
	begin := func(t *testing.T, nodes int, mode corev1.PersistentVolumeAccessMode, edits ...edit) *fixture {
		f := start(t, nodes)
		f.volume(mode, nil)
		f.rollOut(f.deployment(1, v1, append(edits, data)...))
		return f
	}
	t.Run("ReadWriteOnce, and the new pod must go elsewhere", func(t *testing.T) {
		f := begin(t, 2, corev1.ReadWriteOnce, onePerNode)
		f.preview(f.deployment(1, v2, data, onePerNode)).is(report.ChangeRollout, report.Blocked).finds(report.Deadlock, report.Error, "data")
		f.preview(recreating(f.deployment(1, v2, data, onePerNode))).is(report.ChangeRollout, report.Finishes)
	})
	t.Run("ReadWriteOnce, and the scheduler chooses", func(t *testing.T) {
		f := begin(t, 2, corev1.ReadWriteOnce)
		f.preview(f.deployment(1, v2, data)).is(report.ChangeRollout, report.OutcomeUnknown).finds(report.Deadlock, report.Warning, "data")
	})
	t.Run("ReadWriteOnce on the only node", func(t *testing.T) {
		f := begin(t, 1, corev1.ReadWriteOnce)
		f.preview(f.deployment(1, v2, data)).is(report.ChangeRollout, report.Finishes)
	})
	t.Run("ReadWriteOnce for replicas that must be apart", func(t *testing.T) {
		f := begin(t, 2, corev1.ReadWriteOnce, onePerNode)
		f.preview(f.deployment(2, v1, data, onePerNode)).is(report.ChangeScale, report.Blocked).finds(report.VolumeMount, report.Error, "data")
	})
	t.Run("ReadWriteOnce and local", func(t *testing.T) {
		f := start(t, 2)
		f.volume(corev1.ReadWriteOnce, nodesWhere(corev1.LabelHostname, corev1.NodeSelectorOpIn, f.nodes[1]))
		f.rollOut(f.deployment(1, v1, data))
		f.preview(f.deployment(1, v2, data)).is(report.ChangeRollout, report.Finishes)
	})
	t.Run("ReadWriteOncePod", func(t *testing.T) {
		f := begin(t, 2, corev1.ReadWriteOncePod)
		f.preview(f.deployment(1, v2, data)).is(report.ChangeRollout, report.Blocked).finds(report.Deadlock, report.Error, "ReadWriteOncePod")
		f.sticks(f.deployment(1, v2, data))
	})
	t.Run("ReadWriteMany", func(t *testing.T) {
		f := begin(t, 2, corev1.ReadWriteMany)
		f.preview(f.deployment(1, v2, data)).is(report.ChangeRollout, report.Finishes).quiet()
	})
}
