package faults

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"rollplan/test/cluster"
)

const rbacDir = "../../deploy/rbac"

var optionalParts = []string{"optional/capacity.yaml", "optional/secrets.yaml", "optional/preview.yaml"}

// allRights has a rule for each resource of each rule in the manifests. That for Leases is made cluster-wide.
func allRights(s *cluster.Scenario) (rights cluster.Rights) {
	for _, name := range append([]string{"namespace.yaml", "nodes.yaml"}, optionalParts...) {
		file, err := os.Open(filepath.Join(rbacDir, name))
		s.Must(err)
		for decoder := yaml.NewYAMLToJSONDecoder(file); ; {
			var role rbacv1.Role
			if err = decoder.Decode(&role); errors.Is(err, io.EOF) {
				break
			}
			s.Must(err)
			rules := &rights.Cluster
			if role.Kind == "Role" && role.Namespace == "" {
				rules = &rights.Namespace
			}
			for _, rule := range role.Rules {
				for resource := range slices.Chunk(rule.Resources, 1) {
					*rules = append(*rules, rbacv1.PolicyRule{APIGroups: rule.APIGroups, Resources: resource, Verbs: rule.Verbs})
				}
			}
		}
		s.Must(file.Close())
	}
	return rights
}

// without takes some verbs from a resource, or from all for "".
func without(rights cluster.Rights, resource string, verbs ...string) cluster.Rights {
	cut := func(rules []rbacv1.PolicyRule) (kept []rbacv1.PolicyRule) {
		for _, rule := range rules {
			if resource == "" || rule.Resources[0] == resource {
				rule.Verbs = slices.DeleteFunc(slices.Clone(rule.Verbs), func(verb string) bool { return slices.Contains(verbs, verb) })
			}
			if len(rule.Verbs) > 0 {
				kept = append(kept, rule)
			}
		}
		return kept
	}
	return cluster.Rights{Namespace: cut(rights.Namespace), Cluster: cut(rights.Cluster)}
}

// wantHonestAll runs every job as a user who lacks some right.
func (p shop) wantHonestAll(t *testing.T, rights cluster.Rights, words ...string) {
	t.Helper()
	via := newRoute(t, p.Scenario, within(t, p.Scenario).User(rights), nil)
	for _, j := range p.jobs {
		p.wantHonest(t, j, p.run(t, j.once(), via.kubeconfig), append(words, "permission")...)
	}
}

func eachPermissionRemoved(t *testing.T, p shop) {
	all := allRights(within(t, p.Scenario))
	seen := map[string]bool{"deployments": true}
	for _, rule := range slices.Concat(all.Namespace, all.Cluster) {
		if resource := rule.Resources[0]; !seen[resource] {
			seen[resource] = true
			t.Run(resource, func(t *testing.T) {
				t.Parallel()
				p.wantHonestAll(t, without(all, resource, "get", "list", "watch"), resource)
			})
		}
	}
	t.Run("deployments", func(t *testing.T) {
		t.Parallel()
		user := within(t, p.Scenario).User(without(all, "deployments", "get", "list", "watch"))
		for _, j := range p.jobs {
			wantError(t, p.run(t, j, user), "permission", "deployments")
		}
	})
	t.Run("dry runs", func(t *testing.T) {
		t.Parallel()
		p.wantHonestAll(t, without(all, "", "create", "patch"), "dry run")
	})
	t.Run("watch", func(t *testing.T) {
		t.Parallel()
		user := within(t, p.Scenario).User(without(all, "", "watch"))
		for _, j := range p.jobs {
			p.wantRight(t, j, p.run(t, j, user))
		}
	})
}

// onlyDeployments are the rights that kubectl rollout status needs, on some Deployments by name.
func onlyDeployments(names ...string) cluster.Rights {
	rule := cluster.Read("apps", "deployments")
	rule.ResourceNames = names
	// The first rule is there because User can wait for it to take effect.
	return cluster.Rights{Namespace: []rbacv1.PolicyRule{cluster.Read("", "podtemplates"), rule}}
}

func fewRights(t *testing.T, p shop) {
	p.wantHonestAll(t, onlyDeployments("app", "broken", "astray"))
}

// TestManifests applies deploy/rbac part by part, as its comments say.
func TestManifests(t *testing.T) {
	t.Parallel()
	p := newShop(t)
	p.Create(p.StatefulSet("db", 1, "shop/app:2"), p.DaemonSet("agent", "shop/app:2"))
	member := p.EditKubeconfig(p.Kubeconfig, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
		user.Impersonate, user.ImpersonateGroups = "member", []string{"rollplan"}
	})
	jobs := slices.DeleteFunc(slices.Clone(p.jobs), func(j job) bool { return j.args[0] == "preview" })
	jobs = append(jobs, job{args: []string{"statefulset/db"}}, job{args: []string{"daemonset/agent", "--watch"}}, job{args: []string{"deployments,statefulsets,daemonsets"}})
	p.WaitForRest()

	for _, step := range []struct{ parts, unknown []string }{
		{[]string{"namespace.yaml"}, []string{"leases", "nodes", "secrets"}},
		{[]string{"nodes.yaml"}, []string{"secrets", "volumes"}},
		{optionalParts, nil},
	} {
		for _, part := range step.parts {
			manifest, err := os.ReadFile(filepath.Join(rbacDir, part))
			p.Must(err)
			p.Apply(string(manifest))
		}
		// The authorizer learns of roles in order, so it knows those of the manifests once it knows this user's.
		p.User(cluster.Rights{Namespace: []rbacv1.PolicyRule{cluster.Read("", "pods")}, Cluster: []rbacv1.PolicyRule{cluster.Read("", "nodes")}})
		var unknown []string
		for _, j := range jobs {
			unknown = append(unknown, unknownIn(t, p.run(t, j, member))...)
		}
		if slices.Sort(unknown); !slices.Equal(slices.Compact(unknown), step.unknown) {
			t.Errorf("after %v: want only %q unknown, got %q", step.parts, step.unknown, unknown)
		}
	}
	for _, j := range p.jobs {
		p.wantRight(t, j, p.run(t, j, member))
	}
	release := p.Manifest(p.Deployment("new", 1, "shop/app:2"), p.StatefulSet("db", 1, "shop/app:3"), p.DaemonSet("agent", "shop/app:3"))
	if got := p.RunWithInput(release, "preview", "-f", "-", "-o", "json", "--kubeconfig", member); got.ExitCode != 0 || len(unknownIn(t, got)) > 0 {
		t.Errorf("want a preview of each kind with nothing unknown, got %s", got)
	}
}

func unknownIn(t *testing.T, got cluster.Result) (what []string) {
	t.Helper()
	for _, r := range reportsIn(t, got) {
		for _, unknown := range r.Unknown {
			what = append(what, unknown.What)
		}
	}
	return what
}
