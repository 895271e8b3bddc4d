package report_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

func serviceFor(s *cluster.Scenario, name string, edit func(*corev1.ServiceSpec)) *corev1.Service {
	service := s.Service("app")
	service.Name = name
	edit(&service.Spec)
	return service
}

func TestUnusualServicesRaiseNoAlarm(t *testing.T) {
	s, _ := scenario(t, 2)
	s.Linger(time.Hour)
	app := s.Deployment("app", 4, "shop/app:1")
	app.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64(1800))
	s.Create(app, s.Deployment("worker", 2, "shop/worker:1"), s.Service("app"),
		serviceFor(s, "dual", func(spec *corev1.ServiceSpec) { spec.IPFamilyPolicy = new(corev1.IPFamilyPolicyRequireDualStack) }),
		serviceFor(s, "headless", func(spec *corev1.ServiceSpec) { spec.ClusterIP = corev1.ClusterIPNone }),
		serviceFor(s, "portless", func(spec *corev1.ServiceSpec) { spec.ClusterIP, spec.Ports = corev1.ClusterIPNone, nil }),
		serviceFor(s, "peers", func(spec *corev1.ServiceSpec) { spec.PublishNotReadyAddresses = true }),
		serviceFor(s, "ports", func(spec *corev1.ServiceSpec) {
			spec.Ports = append(spec.Ports, corev1.ServicePort{Name: "metrics", Port: 9090, TargetPort: intstr.FromInt32(9090)})
		}),
		serviceFor(s, "external", func(spec *corev1.ServiceSpec) {
			spec.Type, spec.ExternalName = corev1.ServiceTypeExternalName, "shop.example"
		}),
		serviceFor(s, "worker", func(spec *corev1.ServiceSpec) { spec.Selector = nil }),
	)
	s.WaitForRest()
	s.Kubectl("scale", "deploy/app", "--replicas=3")
	s.WaitForRest()
	time.Sleep(pastLag)

	r := ask(s, "deploy/app")
	equal(t, "alarms", alarms(r), []string{})
	equal(t, "state", r.State, report.Complete)
	equal(t, "terminating", r.Plan.Terminating, 1)
	// publishNotReadyAddresses keeps sending traffic to the draining pod.
	equal(t, "serving", serving(r), map[string]int32{"app": 3, "dual": 3, "headless": 3, "portless": 3, "peers": 4, "ports": 3})

	worker := ask(s, "deploy/worker")
	equal(t, "the worker's findings", worker.Findings, []report.Finding{})
	equal(t, "the worker's Services", serving(worker), map[string]int32{})
}

func TestOverAThousandAddresses(t *testing.T) {
	if !cluster.Full() {
		t.Skip("starts 1,010 pods: make test-full runs it")
	}
	// Not in parallel, as it would starve the others.
	s := cluster.New(t)
	s.AddNodes(12)
	s.Create(s.Deployment("app", 1010, "shop/app:1"), s.Service("app"))
	s.Kubectl("rollout", "status", "deploy/app")
	s.WaitForRest()
	time.Sleep(pastLag)

	equal(t, "Endpoints", s.Kubectl("get", "endpoints/app", "-o", `jsonpath={.metadata.annotations.endpoints\.kubernetes\.io/over-capacity}`), "truncated")
	r := ask(s, "deploy/app")
	equal(t, "alarms", alarms(r), []string{})
	equal(t, "serving", serving(r), map[string]int32{"app": 1010})
}

func spread(s *cluster.Scenario, name string, replicas int32) *appsv1.Deployment {
	d := s.Deployment(name, replicas, "shop/"+name+":1")
	d.Spec.Template.Spec.Affinity = cluster.OnePerNode(name)
	return d
}

func podOn(s *cluster.Scenario, node string) string {
	pods := s.Pods("app=app")
	return pods[slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node })].Name
}

func TestGhostPods(t *testing.T) {
	for name, test := range map[string]struct {
		kill  func(s *cluster.Scenario, node string)
		ghost bool
	}{
		"no heartbeat":         {func(s *cluster.Scenario, node string) { s.Silence(node, 30*time.Second) }, true},
		"one missed heartbeat": {func(s *cluster.Scenario, node string) { s.Silence(node, 0) }, false},
		"deleted": {func(s *cluster.Scenario, node string) {
			s.Silence(node, 0)
			s.Kubectl("delete", "node", node)
		}, true},
		"not Ready": {func(s *cluster.Scenario, node string) {
			s.EditNode(node, cluster.WithReady(corev1.ConditionFalse))
		}, true},
		"a clock an hour behind": {func(s *cluster.Scenario, node string) {
			s.Silence(node, 0)
			s.Must(s.RenewLease(node, time.Now().Add(-time.Hour)))
		}, false},
		"no Lease": {func(s *cluster.Scenario, node string) {
			s.Silence(node, 0)
			s.Kubectl("delete", "lease", "-n", corev1.NamespaceNodeLease, node)
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s, nodes := scenario(t, 4)
			s.Create(spread(s, "app", 4), s.Service("app"))
			s.WaitForEndpoints("app")
			pod := podOn(s, nodes[0])
			test.kill(s, nodes[0])

			r := ask(s, "deploy/app")
			if !test.ghost {
				equal(t, "alarms", alarms(r), []string{})
				equal(t, "serving", serving(r)["app"], 4)
				return
			}
			equal(t, "serving", serving(r)["app"], 3)
			if r.Serving.ReadyReplicas == 3 && name == "not Ready" {
				// The node controller got there first, so the counts agree.
				return
			}
			equal(t, "alarms", alarms(r), []string{"warning NodeSilent"})
			equal(t, "objects", finding(t, r, report.NodeSilent).Objects, []string{"pod/" + pod, "node/" + nodes[0]})
		})
	}
	t.Parallel()
}

func TestStaleEndpoints(t *testing.T) {
	s, _ := scenario(t, 1)
	s.Create(s.Deployment("app", 4, "shop/app:1"), s.Service("app"))
	s.WaitForEndpoints("app")
	endpoints, err := s.Client.CoreV1().Endpoints(s.Namespace).Get(s.Ctx, "app", metav1.GetOptions{})
	s.Must(err)
	subset := &endpoints.Subsets[0]
	subset.NotReadyAddresses, subset.Addresses = subset.Addresses[:1], subset.Addresses[1:]
	_, err = s.Client.CoreV1().Endpoints(s.Namespace).Update(s.Ctx, endpoints, metav1.UpdateOptions{})
	s.Must(err)
	time.Sleep(pastLag)

	r := ask(s, "deploy/app")
	equal(t, "alarms", alarms(r), []string{"warning EndpointMismatch"})
	equal(t, "objects", finding(t, r, report.EndpointMismatch).Objects, []string{"pod/" + subset.NotReadyAddresses[0].TargetRef.Name, "endpoints/app"})
	equal(t, "serving, by the slices", serving(r)["app"], 4)
}

func TestStaleSlice(t *testing.T) {
	s, _ := scenario(t, 1)
	s.Create(s.Deployment("app", 2, "shop/app:1"), s.Service("app"))
	s.WaitForRest()
	pod := s.Pods()[0]
	// No controller looks after this slice, so it goes on listing the pod.
	s.Create(&discoveryv1.EndpointSlice{
		Name: "left-behind", Labels: map[string]string{discoveryv1.LabelServiceName: "app"},
		AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{pod.Status.PodIP}, TargetRef: &corev1.ObjectReference{Kind: "Pod", Name: pod.Name, UID: pod.UID}}},
	})
	s.RemovePod(pod)
	s.WaitForRest()
	time.Sleep(pastLag)

	f := finding(t, ask(s, "deploy/app"), report.EndpointMismatch)
	equal(t, "objects", f.Objects, []string{"pod/" + pod.Name, "endpointslice/left-behind"})
}

func TestMismatchedServices(t *testing.T) {
	s, _ := scenario(t, 1)
	s.Create(s.Deployment("app", 2, "shop/app:1"),
		serviceFor(s, "app", func(spec *corev1.ServiceSpec) { spec.Selector = map[string]string{"app": "ap"} }),
		serviceFor(s, "grpc", func(spec *corev1.ServiceSpec) { spec.Ports[0].TargetPort = intstr.FromString("grpc") }),
		serviceFor(s, "unrelated", func(spec *corev1.ServiceSpec) { spec.Selector = map[string]string{"app": "other"} }),
	)
	s.WaitForRest()
	patient := ask(s, "deploy/app", "--patience=1h")
	equal(t, "alarms within patience", alarms(patient), []string{"warning SelectorMismatch", "warning PortMismatch"})
	r := ask(s, "deploy/app", "--patience=0s")
	equal(t, "alarms", alarms(r), []string{"error SelectorMismatch", "error PortMismatch"})
	equal(t, "serving", serving(r), map[string]int32{"app": 0, "grpc": 0})

	s.Kubectl("scale", "deploy/app", "--replicas=0")
	s.WaitForRest()
	equal(t, "alarms at zero replicas", alarms(ask(s, "deploy/app")), []string{})
}

func TestServiceThatWillLoseItsPods(t *testing.T) {
	s, _ := scenario(t, 1)
	app := s.Deployment("app", 3, "shop/app:1")
	app.Spec.Template.Labels["tier"] = "web"
	s.Create(app, serviceFor(s, "front", func(spec *corev1.ServiceSpec) { spec.Selector["tier"] = "web" }))
	s.WaitForEndpoints("front")
	s.SetRule(cluster.ByImage(map[string]cluster.State{"shop/app:2": cluster.Creating()}))
	s.EditDeployment("app", func(d *appsv1.Deployment) {
		delete(d.Spec.Template.Labels, "tier")
		d.Spec.Template.Spec.Containers[0].Image = "shop/app:2"
	})
	s.WaitForEndpoints("front")
	r := ask(s, "deploy/app")
	equal(t, "alarms halfway", alarms(r), []string{"warning SelectorMismatch"})
	equal(t, "serving halfway", serving(r)["front"], 3)

	s.SetRule(cluster.Always(cluster.Ready()))
	s.Kubectl("rollout", "status", "deploy/app")
	s.WaitForEndpoints("front")
	equal(t, "alarms at the end", alarms(ask(s, "deploy/app", "--patience=0s")), []string{"error SelectorMismatch"})
}

func TestCanaryBehindTheSameService(t *testing.T) {
	s, _ := scenario(t, 1)
	canary := s.Deployment("app", 1, "shop/app:2")
	canary.Name = "app-canary"
	canary.Spec.Selector.MatchLabels["track"], canary.Spec.Template.Labels["track"] = "canary", "canary"
	s.Create(s.Deployment("app", 3, "shop/app:1"), canary, s.Service("app"))
	s.WaitForEndpoints("app")

	for name, own := range map[string]int32{"app": 3, "app-canary": 1} {
		r := ask(s, "deploy/"+name)
		equal(t, name+": alarms", alarms(r), []string{})
		equal(t, name+": serving", serving(r)["app"], own)
		equal(t, name+": foreign pods and the Service", len(finding(t, r, report.ForeignEndpoint).Objects), int(4-own+1))
	}
}

func TestRisks(t *testing.T) {
	s, _ := scenario(t, 1)
	s.SetRule(cluster.Always(cluster.Unready()))
	app := s.Deployment("app", 1, "shop/app:1")
	app.Spec.Strategy, app.Spec.RevisionHistoryLimit = cluster.RollingUpdate("1", "1"), new(int32(0))
	app.Spec.Template.Spec.Containers[0].ReadinessProbe = nil
	s.Create(app, s.Service("app"))
	s.WaitForRest()

	r := ask(s, "deploy/app")
	equal(t, "Available", s.Kubectl("get", "deploy/app", "-o", `jsonpath={.status.conditions[?(@.type=="Available")].status}`), "True")
	equal(t, "state", r.State, report.Progressing)
	equal(t, "serving", serving(r)["app"], 0)
	for _, code := range []report.Code{report.FullOutage, report.NoHistory, report.NoReadinessProbe} {
		if finding(t, r, code).Severity == report.Error {
			t.Errorf("%s is an error", code)
		}
	}
}

func TestTerminatingPodsAreShownBesideThePlan(t *testing.T) {
	s, _ := scenario(t, 2)
	s.Linger(time.Hour)
	s.Create(s.Deployment("app", 15, "shop/app:1"))
	s.WaitForRest()
	s.SetRule(cluster.ByImage(map[string]cluster.State{"shop/app:2": cluster.Creating()}))
	release(s, "deploy/app", "shop/app:2")

	plan := ask(s, "deploy/app").Plan
	equal(t, "counted and terminating", fmt.Sprint(plan.Steps[0].New+plan.Steps[0].Old, plan.Terminating), "19 3")
	if text := s.Run("deploy/app").Stdout; !strings.Contains(text, "19 pods") || !strings.Contains(text, "terminating") {
		t.Errorf("want both counts in:\n%s", text)
	}
}

func TestWorkerUnderASharedSelector(t *testing.T) {
	s, _ := scenario(t, 1)
	worker := s.Deployment("worker", 2, "shop/worker:1")
	worker.Spec.Template.Labels["chart"], worker.Spec.Template.Spec.Containers[0].Ports = "shop", nil
	s.Create(worker, serviceFor(s, "front", func(spec *corev1.ServiceSpec) { spec.Selector = map[string]string{"chart": "shop"} }))
	s.WaitForRest()
	equal(t, "findings", ask(s, "deploy/worker").Findings, []report.Finding{})
}

func TestManyNodesAreReadFromTheirTable(t *testing.T) {
	s, nodes := scenario(t, 45)
	s.Create(s.DaemonSet("app", "shop/app:1"), s.Service("app"))
	s.WaitForEndpoints("app")
	s.Silence(nodes[0], 30*time.Second)
	s.EditNode(nodes[1], cluster.WithReady(corev1.ConditionFalse))

	// The gate reads no sample of whole nodes.
	r := cluster.Decode[report.Report](t, s.Run("gate", "ds/app", "--watch=false", "-o", "json"))
	equal(t, "serving", serving(r)["app"], 43)
}
