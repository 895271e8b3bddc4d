package report_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

func messages(r report.Report, code report.Code) (found []string) {
	for _, f := range r.Findings {
		if f.Code == code {
			found = append(found, f.Message)
		}
	}
	slices.Sort(found)
	return found
}

func TestRoutes(t *testing.T) {
	s, _ := scenario(t, 1)
	s.InstallHTTPRoutes()
	unusual := s.Ingress("app", "app:80", "app:http", "numbered:8080", "portless:80", "external:443", "other:81",
		"ssl-redirect:use-annotation", "app:use-annotation", "cm-acme-http-solver-x7k2p:8089")
	unusual.Spec.DefaultBackend = &networkingv1.IngressBackend{
		Resource: &corev1.TypedLocalObjectReference{APIGroup: new("shop.example"), Kind: "Bucket", Name: "assets"},
	}
	s.Create(s.Deployment("app", 1, "shop/app:1"), s.Service("app"), s.Service("other"),
		unusual, s.Ingress("unrelated", "gone:80"),
		serviceFor(s, "numbered", func(spec *corev1.ServiceSpec) { spec.Ports[0].TargetPort = intstr.FromInt32(8080) }),
		serviceFor(s, "portless", func(spec *corev1.ServiceSpec) { spec.ClusterIP, spec.Ports = "None", nil }),
		serviceFor(s, "external", func(spec *corev1.ServiceSpec) {
			spec.Type, spec.ExternalName = corev1.ServiceTypeExternalName, "shop.example"
		}))
	s.Apply(cluster.HTTPRoute("app", `{name: app, port: 80}, {name: app, namespace: elsewhere, port: 81},
    {name: app, group: multicluster.x-k8s.io, kind: ServiceImport, port: 81}, {name: next, port: 80, weight: 0}`))
	s.WaitForEndpoints("app")
	healthy := ask(s, "deploy/app", "--patience=0s")
	equal(t, "alarms", alarms(healthy), []string{})
	equal(t, "unknown", healthy.Unknown, []report.Unknown{})

	s.Create(s.Ingress("admin", "app:81", "app:81", "app:web"))
	s.Apply(cluster.HTTPRoute("app", `{name: ap, port: 80}, {name: numbered, group: "", kind: Service, port: 8080}`))
	want := []string{
		"httproute/app sends traffic to port 8080 of service/numbered, which has only port 80 (http)",
		"httproute/app sends traffic to service/ap, which does not exist",
		"ingress/admin sends traffic to port 81 of service/app, which has only port 80 (http)",
		"ingress/admin sends traffic to port web of service/app, which has only port 80 (http)",
	}
	r := ask(s, "deploy/app", "--patience=0s")
	equal(t, "messages", messages(r, report.RouteMismatch), want)
	equal(t, "alarms while one route works", slices.Compact(alarms(r)), []string{"warning RouteMismatch"})
	all := cluster.Decode[report.List](t, s.Run("-o", "json"))
	equal(t, "in the namespace's view", messages(*all.Items[0], report.RouteMismatch), want)

	dump := s.Kubectl("get", "deploy,rs,pods,services,ingresses,httproutes", "-o", "json")
	local := cluster.Decode[report.Report](t, s.RunWithInput(dump, "deploy/app", "--local", "-f", "-", "-o", "json"))
	equal(t, "in a dump", messages(local, report.RouteMismatch), want)

	file := filepath.Join(t.TempDir(), "saved.json")
	ask(s, "deploy/app", "--save", file)
	equal(t, "in a saved file", messages(ask(s, "deploy/app", "--local", "-f", file), report.RouteMismatch), want)

	user := s.User(cluster.Rights{Namespace: []rbacv1.PolicyRule{
		cluster.Read("apps", "deployments", "replicasets"), cluster.Read("", "pods", "services"),
	}})
	blind := ask(s, "deploy/app", "--kubeconfig", user, "--save", file)
	equal(t, "unknown in a saved file", ask(s, "deploy/app", "--local", "-f", file).Unknown, blind.Unknown)
	equal(t, "alarms without the permissions", alarms(blind), []string{})
	for _, what := range []string{"ingresses", "httproutes"} {
		if !slices.ContainsFunc(blind.Unknown, func(u report.Unknown) bool { return u.What == what }) {
			t.Errorf("want %s among %v", what, blind.Unknown)
		}
	}
}

func TestDroppedPortNumber(t *testing.T) {
	s, _ := scenario(t, 1)
	app := s.Deployment("app", 1, "shop/app:1")
	app.Spec.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80}, {ContainerPort: 8080}}
	targeting := func(name string, port int32) *corev1.Service {
		return serviceFor(s, name, func(spec *corev1.ServiceSpec) { spec.Ports[0].TargetPort = intstr.FromInt32(port) })
	}
	s.Create(app, targeting("app", 80), targeting("probed", 8080), targeting("undeclared", 9090))
	s.WaitForEndpoints("app")
	equal(t, "alarms before", alarms(ask(s, "deploy/app")), []string{})

	s.EditDeployment("app", func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 8000}}
	})
	s.WaitForEndpoints("app")
	r := ask(s, "gate", "deploy/app", "--patience=0s", "--settle=0s")
	equal(t, "verdict", r.Verdict, report.Passed)
	equal(t, "messages", messages(r, report.PortMismatch), []string{
		"service/app sends traffic to port 80, which the old pods declared and the new pods do not",
	})
}

func TestSliceWithoutThePort(t *testing.T) {
	s, _ := scenario(t, 1)
	s.Create(s.Deployment("app", 1, "shop/app:1"), s.Service("app"),
		serviceFor(s, "stale", func(*corev1.ServiceSpec) {}))
	s.WaitForEndpoints("app")
	s.WaitForEndpoints("stale")
	pod := s.Pods()[0]
	for _, service := range []string{"app", "stale"} {
		labels := map[string]string{discoveryv1.LabelServiceName: service}
		s.Create(&discoveryv1.EndpointSlice{
			Name: service + "-portless", Labels: labels,
			AddressType: discoveryv1.AddressTypeIPv4,
			Endpoints: []discoveryv1.Endpoint{{
				Addresses: []string{pod.Status.PodIP}, TargetRef: &corev1.ObjectReference{Kind: "Pod", Name: pod.Name},
			}},
		})
	}
	// The quota keeps the controller from making its own slice again.
	s.Kubectl("create", "quota", "slices", "--hard=count/endpointslices.discovery.k8s.io=0")
	s.WaitFor("the quota", func() bool {
		return s.Kubectl("get", "quota/slices", "-o", "jsonpath={.status.used}") != ""
	})
	s.Kubectl("delete", "endpointslices", "-l", discoveryv1.LabelServiceName+"=stale,"+discoveryv1.LabelManagedBy)
	time.Sleep(pastLag)

	r := ask(s, "deploy/app")
	equal(t, "serving", serving(r), map[string]int32{"app": 1, "stale": 0})
	equal(t, "messages", messages(r, report.EndpointMismatch), []string{
		"the EndpointSlice object of service/stale is stale: it lists " + pod.Name + " without the target of port 80",
	})
}

func TestLoadBalancersThatDropRequests(t *testing.T) {
	s, _ := scenario(t, 1)
	const aws = "service.beta.kubernetes.io/aws-load-balancer-nlb-target-type"
	const alb = "alb.ingress.kubernetes.io/target-type"
	service := func(name string, kind corev1.ServiceType, local bool, key, value string) *corev1.Service {
		v := serviceFor(s, name, func(spec *corev1.ServiceSpec) { spec.Type = kind })
		v.Annotations = map[string]string{key: value}
		if local {
			v.Spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal
		}
		return v
	}
	ingress, overridden := s.Ingress("alb", "app:80"), s.Ingress("overridden", "by-node:80")
	ingress.Annotations, overridden.Annotations = map[string]string{alb: "ip"}, map[string]string{alb: "ip"}
	s.Create(s.Deployment("app", 1, "shop/app:1"), s.Service("app"), ingress, overridden,
		service("nlb", corev1.ServiceTypeLoadBalancer, false, aws, "ip"),
		service("local", corev1.ServiceTypeLoadBalancer, true, aws, "instance"),
		service("neg", corev1.ServiceTypeClusterIP, false, "cloud.google.com/neg-status", `{"zones":["a"]}`),
		service("plain", corev1.ServiceTypeLoadBalancer, false, aws, "instance"),
		service("by-node", corev1.ServiceTypeNodePort, true, alb, "instance"),
		service("unused-neg", corev1.ServiceTypeClusterIP, false, "cloud.google.com/neg", `{"ingress":true}`))
	s.WaitForEndpoints("app")
	risks := func() (found []string) {
		for _, f := range ask(s, "deploy/app").Findings {
			lacks := "gate"
			if strings.Contains(f.Fix, "preStop") {
				lacks = "preStop"
			}
			if f.Code == report.DroppedRequests {
				found = append(found, f.Objects[0]+" "+lacks)
			}
		}
		return found
	}
	equal(t, "alarms", alarms(ask(s, "deploy/app")), []string{})
	equal(t, "with neither", risks(), []string{
		"ingress/alb preStop", "ingress/alb gate", "service/local preStop", "service/neg preStop",
		"service/nlb preStop", "service/nlb gate",
	})

	s.EditDeployment("app", func(d *appsv1.Deployment) {
		hook := &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"/wait-shutdown"}}}
		d.Spec.Template.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: hook}
	})
	s.WaitForEndpoints("app")
	equal(t, "with a preStop hook", risks(), []string{"ingress/alb gate", "service/nlb gate"})

	s.EditDeployment("app", func(d *appsv1.Deployment) {
		gate := corev1.PodReadinessGate{ConditionType: "target-health.elbv2.k8s.aws/app"}
		d.Spec.Template.Spec.ReadinessGates = []corev1.PodReadinessGate{gate}
	})
	s.WaitForRest()
	equal(t, "with both", risks(), nil)
}

func TestMixedDigestsInEachCommand(t *testing.T) {
	s, _ := scenario(t, 1)
	app := s.Deployment("app", 2, "shop/app:1")
	s.Apply(s.Manifest(app))
	s.WaitForRest()
	equal(t, "alarms with one build", alarms(ask(s, "deploy/app")), []string{})

	pod := s.Pods()[0]
	repository, _, _ := strings.Cut(pod.Status.ContainerStatuses[0].ImageID, "@")
	pod.Status.ContainerStatuses[0].ImageID = repository + "@sha256:" + strings.Repeat("b", 64)
	_, err := s.Client.CoreV1().Pods(s.Namespace).UpdateStatus(s.Ctx, &pod, metav1.UpdateOptions{})
	s.Must(err)
	s.WaitForRest()
	preview := func() report.Report {
		return cluster.Decode[report.Report](t, s.RunWithInput(s.Manifest(app), "preview", "-f", "-", "-o", "json"))
	}
	want := []string{"warning MixedDigests"}
	equal(t, "report", alarms(ask(s, "deploy/app")), want)
	equal(t, "gate", alarms(ask(s, "gate", "deploy/app", "--settle=0s")), want)
	equal(t, "preview of no change", alarms(preview()), want)
	app.Spec.Template.Spec.Containers[0].Image = "shop/app:2"
	equal(t, "preview of a rollout", alarms(preview()), []string{})
}
