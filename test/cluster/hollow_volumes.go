package cluster

import (
	"fmt"
	"path"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// nfsServer is a name only. A hollow node's mounter keeps a list, and connects to nothing.
const nfsServer = "files.example"

// AddClaim creates a claim that is bound to an NFS volume, and returns the volume for a pod to name.
// The kubelet passes over a volume that no container mounts.
func (s *Scenario) AddClaim(name string) corev1.Volume {
	s.T.Helper()
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
	export := &corev1.NFSVolumeSource{Server: nfsServer, Path: path.Join("/", s.Namespace, name)}
	volume := &corev1.PersistentVolume{
		Name: s.Namespace + "-" + name,
		Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes, PersistentVolumeSource: corev1.PersistentVolumeSource{NFS: export},
		},
	}
	claim := &corev1.PersistentVolumeClaim{
		Name: name,
		Spec: corev1.PersistentVolumeClaimSpec{
			VolumeName: volume.Name, StorageClassName: new(""), AccessModes: modes,
			Resources: corev1.VolumeResourceRequirements{Requests: size},
		},
	}
	s.Create(volume, claim)
	s.WaitFor("claim "+name+" to be bound", func() bool {
		live, err := s.Client.CoreV1().PersistentVolumeClaims(s.Namespace).Get(s.Ctx, name, metav1.GetOptions{})
		s.Must(err)
		return live.Status.Phase == corev1.ClaimBound
	})
	source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}
	return corev1.Volume{Name: name, PersistentVolumeClaim: source}
}

// SetMountError has mounts of a claim from AddClaim fail, such as with "Connection timed out". "" mends it.
func (s *Scenario) SetMountError(claim, cause string) {
	s.script.mu.Lock()
	defer s.script.mu.Unlock()
	s.script.mountErrors[claim] = cause
}

// Mount adds a volume to a pod, and mounts it in the first container.
func Mount(pod *corev1.PodSpec, volume corev1.Volume) {
	pod.Volumes = append(pod.Volumes, volume)
	mount := corev1.VolumeMount{Name: volume.Name, MountPath: path.Join("/mnt", volume.Name)}
	pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, mount)
}

// mountFailure is the wording of k8s.io/mount-utils around what mount.nfs printed.
func mountFailure(source, cause string) string {
	return fmt.Sprintf("mount failed: exit status 32\nMounting command: mount\nMounting arguments: -t nfs %s\n"+
		"Output: mount.nfs: %s\n", source, cause)
}
