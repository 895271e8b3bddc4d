package fit_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/pkg/fit"
	"rollplan/pkg/podspec"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
)

var someDigest = "@sha256:" + strings.Repeat("ab", 32)

func pullOnNode(image, runtime string, names ...string) report.Pull {
	node := &corev1.Node{Name: "node"}
	node.Status.Images, node.Status.NodeInfo.ContainerRuntimeVersion = []corev1.ContainerImage{{Names: names}}, runtime
	cluster := fit.NewCluster(snapshot.FromDocuments([]snapshot.Document{{Resource: snapshot.Nodes.Resource, Object: node}}))
	return cluster.Cached([]podspec.Image{{Name: image}}, cluster.Eligible(&corev1.Pod{})).Pull
}

func TestImageNamesOnNodes(t *testing.T) {
	for _, test := range []struct {
		image, runtime, listed string
		want                   report.Pull
	}{
		{"nginx:1.27", "containerd", "docker.io/library/nginx:1.27", report.PullNone},
		{"index.docker.io/nginx", "containerd", "docker.io/library/nginx:latest", report.PullNone},
		{"docker.io/library/nginx:1.27", "docker", "nginx:1.27", report.PullNone},
		{"localhost:5000/app:1" + someDigest, "containerd", "localhost:5000/app" + someDigest, report.PullNone},
		{"shop/app:1" + someDigest, "containerd", "docker.io/shop/app:1", report.PullNeeded},
		{"shop/app:1", "containerd", "docker.io/shop/app:10", report.PullNeeded},
		{"shop/app:1", "containerd", "registry.example/shop/app:1", report.PullNeeded},
		{"shop/app:1", "cri-o://1.34", "registry.example/shop/app:1", report.PullUnknown},
		{"shop/app:6", "containerd", "shop/app:1 shop/app:2 shop/app:3 shop/app:4 shop/app:5", report.PullUnknown},
	} {
		if got := pullOnNode(test.image, test.runtime, strings.Fields(test.listed)...); got != test.want {
			t.Errorf("%s on a %s node with %s: %s, want %s", test.image, test.runtime, test.listed, got, test.want)
		}
	}
}

func nodeListing(name string, images int) *corev1.Node {
	node := sizedNode(name, 1)
	for i := range images {
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprint("shop/big:", i)}})
	}
	return node
}

func TestOnlyAWholeListProvesAbsence(t *testing.T) {
	running := func(image string, age time.Duration) *corev1.Pod {
		pod := sizedPod("other", 0, on("a"))
		pod.Spec.Containers[0].Image = image
		state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(now.Add(-age))}}
		pod.Status.Phase, pod.Status.ContainerStatuses = corev1.PodRunning, []corev1.ContainerStatus{{State: state}}
		return pod
	}
	type objects = []snapshot.Object
	for name, test := range map[string]struct {
		objects objects
		lacking int
	}{
		"empty":                       {objects{nodeListing("a", 0)}, 0},
		"the default limit":           {objects{nodeListing("a", 50)}, 0},
		"GKE's limit":                 {objects{nodeListing("a", 25), nodeListing("b", 25)}, 0},
		"one below GKE's limit":       {objects{nodeListing("a", 25), nodeListing("b", 24)}, 1},
		"25, but another lists more":  {objects{nodeListing("a", 25), nodeListing("b", 31)}, 2},
		"runs what it does not list":  {objects{nodeListing("a", 3), running("shop/small:1", time.Hour)}, 0},
		"runs what it lists":          {objects{nodeListing("a", 3), running("shop/big:1", time.Hour)}, 1},
		"has only just pulled others": {objects{nodeListing("a", 3), running("shop/small:1", time.Second)}, 1},
	} {
		cluster := clusterOf(test.objects...)
		cache := cluster.Cached([]podspec.Image{{Name: "shop/app:1"}}, cluster.Eligible(&corev1.Pod{}))
		if cache.Lacking.Len() != test.lacking || (cache.Pull == report.PullUnknown) != (test.lacking == 0) {
			t.Errorf("%s: %s with %d nodes lacking it, want %d", name, cache.Pull, cache.Lacking.Len(), test.lacking)
		}
	}
}

func FuzzImageName(f *testing.F) {
	for _, seed := range []string{"nginx", "a.b:5000/c/d:e", "app:1" + someDigest, "Bad:Name", "", "[::1]:80/a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		parsed, err := podspec.ParseImage(name)
		if err != nil {
			return
		}
		if got := pullOnNode(name, "containerd", parsed.Full); got != report.PullNone {
			t.Fatalf("%q is not found under %q", name, parsed.Full)
		}
		if !strings.HasPrefix(parsed.Full, parsed.Repository) || parsed.Pinned == (parsed.Tag != "") {
			t.Fatalf("%q gives %+v", name, parsed)
		}
	})
}
