package cluster

import (
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// ContextName names the context, cluster and user in every kubeconfig.
const ContextName = "test"

// Rights are what a user may do: in the scenario's namespace, and everywhere.
type Rights struct {
	Namespace, Cluster []rbacv1.PolicyRule
}

// Read allows get, list and watch on resources of one API group ("" is the core group).
func Read(group string, resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: []string{"get", "list", "watch"}, APIGroups: []string{group}, Resources: resources}
}

// User makes a user with these rights alone, and returns the path of its kubeconfig.
func (s *Scenario) User(rights Rights) string {
	s.T.Helper()
	meta := metav1.ObjectMeta{Name: fmt.Sprintf("user-%d", s.serial.Add(1))}
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: s.Namespace, Name: meta.Name}}
	s.Create(
		&corev1.ServiceAccount{ObjectMeta: meta},
		&rbacv1.Role{ObjectMeta: meta, Rules: rights.Namespace},
		&rbacv1.ClusterRole{ObjectMeta: meta, Rules: rights.Cluster},
		&rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: meta.Name}},
		&rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name}},
	)
	s.waitForRights(meta.Name, s.Namespace, rights.Namespace)
	s.waitForRights(meta.Name, metav1.NamespaceAll, rights.Cluster)

	token, err := s.Client.CoreV1().ServiceAccounts(s.Namespace).CreateToken(s.Ctx, meta.Name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	s.Must(err)
	path := s.newKubeconfigPath()
	s.Must(s.writeKubeconfig(path, token.Status.Token, s.Namespace))
	return path
}

// waitForRights waits for the authorizer's cache to hold a role and its binding.
func (s *Scenario) waitForRights(account, namespace string, rules []rbacv1.PolicyRule) {
	s.T.Helper()
	if len(rules) == 0 || len(rules[0].Resources) == 0 || len(rules[0].ResourceNames) > 0 {
		return
	}
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: "system:serviceaccount:" + s.Namespace + ":" + account,
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: namespace, Verb: rules[0].Verbs[0], Group: rules[0].APIGroups[0], Resource: rules[0].Resources[0],
		},
	}}
	s.WaitFor("the rights of "+account, func() bool {
		got, err := s.Client.AuthorizationV1().SubjectAccessReviews().Create(s.Ctx, review, metav1.CreateOptions{})
		s.Must(err)
		return got.Status.Allowed
	})
}

// KubeconfigVia copies a kubeconfig, pointing it at a relay such as "https://127.0.0.1:4000".
// A relay that passes TCP through to Cluster.Address on 127.0.0.1 needs no other certificate.
func (s *Scenario) KubeconfigVia(kubeconfig, server string) string {
	s.T.Helper()
	return s.EditKubeconfig(kubeconfig, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) { cluster.Server = server })
}

// EditKubeconfig returns the path of an edited copy of a kubeconfig.
func (s *Scenario) EditKubeconfig(kubeconfig string, edit func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) string {
	s.T.Helper()
	config, err := clientcmd.LoadFromFile(kubeconfig)
	s.Must(err)
	edit(config.Clusters[ContextName], config.AuthInfos[ContextName])
	path := s.newKubeconfigPath()
	s.Must(clientcmd.WriteToFile(*config, path))
	return path
}

func (c *Cluster) newKubeconfigPath() string {
	return c.path(fmt.Sprintf("kubeconfig-%d", c.serial.Add(1)))
}

func (c *Cluster) writeKubeconfig(path, token, namespace string) error {
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{ContextName: {Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{ContextName: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{ContextName: {Cluster: ContextName, AuthInfo: ContextName, Namespace: namespace}},
		CurrentContext: ContextName,
	}, path)
}
