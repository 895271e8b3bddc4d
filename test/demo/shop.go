package main

import (
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"rollplan/test/cluster"
)

const (
	warmUp        = 3 * time.Second
	catalogWarmUp = 40 * time.Second
)

// behaviour is how each image fares, the user's own included.
func behaviour(pod *corev1.Pod) cluster.State {
	switch image := cluster.Image(pod); {
	case image == "shop/app:1.9", strings.HasSuffix(image, "-unready"):
		return cluster.ProbeFailing("HTTP probe failed with statuscode: 503")
	case image == "shop/checkout:2.4", strings.HasSuffix(image, "-missing"):
		return cluster.ImageNotFound(image)
	case image == "shop/payments:5.1", strings.HasSuffix(image, "-crash"):
		return cluster.Crash(1, restartsAfter(cluster.Age(pod)))
	case image == "shop/catalog:7.3":
		return cluster.ReadyAfter(catalogWarmUp)(pod)
	}
	return cluster.ReadyAfter(warmUp)(pod)
}

// restartsAfter follows the kubelet's back-off: 10 s, doubling up to 5 minutes.
func restartsAfter(age time.Duration) int32 {
	restarts := int32(1)
	for delay := 10 * time.Second; age >= delay; delay = min(2*delay, 5*time.Minute) {
		age -= delay
		restarts++
	}
	return restarts
}

// openShop creates every workload of the demo, and returns the node that is to be silent.
func openShop(s *cluster.Scenario) (silentNode string) {
	silentNode = stickApp(s, addNodes(s))

	gateway := s.Deployment("gateway", 3, "shop/gateway:1.14")
	gateway.Spec.Template.Spec.Affinity = cluster.OnePerNode("gateway")
	catalog := s.Deployment("catalog", 12, "shop/catalog:7.2")
	catalog.Spec.Strategy = cluster.RollingUpdate("1", "0")
	catalog.Spec.Template.Spec.Containers[0].ReadinessProbe.InitialDelaySeconds = int32(catalogWarmUp.Seconds())
	search := s.Deployment("search", 6, "shop/search:0.9")
	search.Spec.Strategy = cluster.RollingUpdate("1", "0")
	for _, d := range []*appsv1.Deployment{
		gateway, catalog, search,
		s.Deployment("checkout", 4, "shop/checkout:2.3"), s.Deployment("payments", 3, "shop/payments:5.0"), s.Deployment("web", 2, "shop/web:3.1"),
	} {
		d.Annotations = changeCause("first release")
		s.Create(d, s.Service(d.Name))
	}
	db := s.Service("db")
	db.Spec.ClusterIP = corev1.ClusterIPNone
	monitor := s.DaemonSet("disk-monitor", "shop/disk-monitor:1.4")
	maps.Copy(monitor.Spec.Template.Spec.NodeSelector, withSSD)
	s.Create(db, s.StatefulSet("db", 3, "postgres:17.2"), monitor)
	waitForReady(s, "postgres:17.2", 3)

	release(s, "search", "shop/search:1.0", "release 1.0: fuzzy matching")
	s.WaitFor("the canary", func() bool { return len(s.PodsWithImage("shop/search:1.0")) > 0 })
	s.EditDeployment("search", func(d *appsv1.Deployment) { d.Spec.Paused = true })
	release(s, "checkout", "shop/checkout:2.4", "release 2.4: one-click orders")
	release(s, "payments", "shop/payments:5.1", "release 5.1: new card processor")
	release(s, "gateway", "shop/gateway:1.15", "release 1.15: HTTP/3")
	release(s, "catalog", "shop/catalog:7.3", "release 7.3: warm the price cache")
	release(s, "web", "shop/web:3.2", "release 3.2: dark mode")
	waitForReady(s, "shop/web:3.2", 2)
	return silentNode
}

func release(s *cluster.Scenario, name, image, cause string, edits ...func(*appsv1.Deployment)) {
	s.EditDeployment(name, func(d *appsv1.Deployment) {
		maps.Copy(d.Annotations, changeCause(cause))
		d.Spec.Template.Spec.Containers[0].Image = image
		for _, edit := range edits {
			edit(d)
		}
	})
}

func changeCause(cause string) map[string]string {
	return map[string]string{"kubernetes.io/change-cause": cause}
}

func waitForReady(s *cluster.Scenario, image string, pods int) {
	s.WaitFor(image+" to be ready", func() bool {
		return len(slices.DeleteFunc(s.PodsWithImage(image), func(pod corev1.Pod) bool { return !cluster.IsReady(&pod) })) == pods
	})
	s.WaitForRest()
}
