package main

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/test/cluster"
)

var withSSD = map[string]string{"disk": "ssd"}

func addFirstNodes(s *cluster.Scenario) []string {
	return s.AddHollowNodes(2, cluster.WithLabels(withSSD))
}

// playAppHistory takes the Deployment app through three good revisions.
// It adds a third node, and returns a fourth, which runs one pod and takes no others.
func playAppHistory(s *cluster.Scenario, nodes []string) (ghostNode string) {
	const prunedConfig, config = "app-config-7g2hk", "app-config-b9c4t"
	app := deployment(s, "app", 10, "shop/app:1.6")
	app.Annotations = changeCause("release 1.6")
	useConfig(app, prunedConfig)
	s.Create(configMap(prunedConfig), configMap(config), app, s.Service("app"))
	s.WaitForReady("shop/app:1.6", 10)
	release(s, "app", "shop/app:1.7", "release 1.7: saved carts", func(d *appsv1.Deployment) { useConfig(d, config) })
	s.WaitForReady("shop/app:1.7", 10)
	s.Must(s.Client.CoreV1().ConfigMaps(s.Namespace).Delete(s.Ctx, prunedConfig, metav1.DeleteOptions{}))

	// This node comes too late to have 1.7, so an undo to that would have to pull.
	nodes = append(nodes, s.AddHollowNodes(1, cluster.WithLabels(withSSD), cluster.WithImages("shop/app:1.6"))...)
	release(s, "app", "shop/app:1.8", "release 1.8: gift cards")
	s.WaitForReady("shop/app:1.8", 10)

	ghostNode = s.AddHollowNodes(1, cluster.WithImages("shop/app:1.8"))[0]
	cordon(s, true, nodes...)
	s.RemovePod(s.PodsWithImage("shop/app:1.8")[0])
	s.WaitForReady("shop/app:1.8", 10)
	cordon(s, false, nodes...)
	cordon(s, true, ghostNode)
	return ghostNode
}

// stickApp releases a fourth revision, which never becomes ready.
// A ReplicaSet stops pods on crowded nodes first, so the lone pod stays.
func stickApp(s *cluster.Scenario) {
	release(s, "app", "shop/app:1.9", "release 1.9: new session store")
	s.WaitForRest()
}

// keepSilent holds a node in the half minute in which only its Lease shows that it is gone.
// The node controller sees the renewal time advance, and so never steps in.
func keepSilent(s *cluster.Scenario, node string) {
	for {
		s.Silence(node, 30*time.Second)
		time.Sleep(5 * time.Second)
	}
}

// dump plays the stuck Deployment alone, in real time, and returns what kubectl prints of it.
func dump(s *cluster.Scenario) string {
	ghostNode := playAppHistory(s, addFirstNodes(s))
	stickApp(s)
	time.Sleep(100 * time.Second)
	s.Silence(ghostNode, 0)
	time.Sleep(39 * time.Second)

	get := func(args ...string) string {
		return s.Kubectl(append([]string{"get", "--output=yaml", "--show-managed-fields"}, args...)...)
	}
	return "# The output of kubectl get on the test cluster. To make it again:\n" +
		"#   go run ./test/demo -dump examples/stuck-rollout.yaml\n" +
		get("deployments,replicasets,pods,services,endpoints,endpointslices,configmaps,serviceaccounts,nodes") +
		"---\n" + get("events", "--field-selector=type=Warning") + // the scheduler's other events carry the host's name
		"---\n" + get("leases", "--namespace="+corev1.NamespaceNodeLease)
}

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{Name: name, Data: map[string]string{"LOG_LEVEL": "info"}}
}

func useConfig(d *appsv1.Deployment, name string) {
	d.Spec.Template.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{
		ConfigMapRef: &corev1.ConfigMapEnvSource{Name: name},
	}}
}

func cordon(s *cluster.Scenario, cordoned bool, nodes ...string) {
	for _, name := range nodes {
		s.EditNode(name, func(node *corev1.Node) { node.Spec.Unschedulable = cordoned })
	}
	s.WaitForRest()
}
