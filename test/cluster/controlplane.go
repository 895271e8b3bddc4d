package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Options choose the kind of control plane.
type Options struct {
	// NoControllers starts only etcd and the API server: a frozen cluster, whose objects stay as they are written.
	NoControllers bool
	// APIServerFlags and ControllerFlags are added last, such as an audit log or a shorter node grace period.
	APIServerFlags, ControllerFlags []string
}

// Cluster is a running control plane.
type Cluster struct {
	Client     kubernetes.Interface // an administrator, unthrottled
	Config     *rest.Config
	Address    string // the API server's host:port
	Kubeconfig string // path of an administrator's kubeconfig
	Dir        string // data, keys and each program's log; removed by Stop
	Programs   Programs

	options   Options
	hollow    hollowNodes
	etcdURL   string
	servers   map[string]*server
	serial    atomic.Uint32 // makes names unique
	addresses atomic.Uint32 // counts the pod addresses given out
}

// Start runs a control plane on loopback, and returns once it works.
func Start(options Options) (*Cluster, error) {
	programs, err := FindPrograms()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "rollplan-cluster-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Dir: dir, Programs: programs, options: options, servers: map[string]*server{}}
	for _, step := range []func() error{c.configure, c.startEtcd, c.StartAPIServer, c.startControllers} {
		if err := step(); err != nil {
			c.Stop()
			return nil, err
		}
	}
	for _, s := range c.servers {
		go s.restartAfterCrash()
	}
	return c, nil
}

// Stop ends every program and removes the cluster's files.
func (c *Cluster) Stop() {
	c.stopHollowNodes()
	for _, s := range c.servers {
		s.stop()
	}
	_ = os.RemoveAll(c.Dir)
}

// PID is the process ID of a program of the control plane, such as kube-apiserver.
func (c *Cluster) PID(name string) int { return c.servers[name].current().cmd.Process.Pid }

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }

// configure makes the credentials and the client.
func (c *Cluster) configure() error {
	cert, key, certErr := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, []string{"localhost"})
	signingKey, keyErr := keyutil.MakeEllipticPrivateKeyPEM()
	addresses, err := freeAddresses(2)
	if err := errors.Join(certErr, keyErr, err); err != nil {
		return err
	}
	c.Address, c.etcdURL, c.Kubeconfig = addresses[0], "http://"+addresses[1], c.path("kubeconfig")
	c.Config = &rest.Config{
		Host: "https://" + c.Address, BearerToken: rand.Text(), CAData: cert,
		ContentType: runtime.ContentTypeProtobuf,
		QPS:         -1, WarningHandler: rest.NoWarnings{}, UserAgent: "scenario",
	}
	for name, data := range map[string][]byte{
		"tls.crt": cert, "tls.key": key, "signing.key": signingKey,
		"tokens.csv": []byte(c.Config.BearerToken + ",admin,admin,system:masters\n"),
	} {
		if err := os.WriteFile(c.path(name), data, 0o600); err != nil {
			return err
		}
	}
	if c.Client, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}
	return c.writeKubeconfig(c.Kubeconfig, c.Config.BearerToken, metav1.NamespaceDefault)
}

func (c *Cluster) startEtcd() error {
	// A lone member has no peers, so any free port will do for them.
	return c.run("etcd", "--data-dir="+c.path("etcd"), "--unsafe-no-fsync", "--log-level=error",
		"--listen-client-urls="+c.etcdURL, "--advertise-client-urls="+c.etcdURL, "--listen-peer-urls=http://127.0.0.1:0")
}

// StartAPIServer starts the API server again after StopAPIServer, on the same address and data.
func (c *Cluster) StartAPIServer() error {
	host, port, _ := strings.Cut(c.Address, ":")
	err := c.run("kube-apiserver", slices.Concat([]string{
		"--etcd-servers=" + c.etcdURL, "--bind-address=" + host, "--advertise-address=" + host, "--secure-port=" + port,
		"--endpoint-reconciler-type=none", "--tls-cert-file=" + c.path("tls.crt"), "--tls-private-key-file=" + c.path("tls.key"),
		"--authorization-mode=RBAC", "--token-auth-file=" + c.path("tokens.csv"),
		"--service-account-issuer=https://kubernetes.default.svc", "--service-account-key-file=" + c.path("signing.key"),
		"--service-account-signing-key-file=" + c.path("signing.key"),
		"--service-cluster-ip-range=10.96.0.0/16,fd00:10:96::/112", "--allow-privileged",
		// For logs, a node is reached by its loopback address. Its name is never looked up.
		"--kubelet-preferred-address-types=InternalIP",
		// Nodes are created Ready, so they need no taint that only a controller would lift.
		"--disable-admission-plugins=TaintNodesByCondition",
	}, c.options.APIServerFlags)...)
	if err != nil {
		return err
	}
	return c.await("the API server", func(ctx context.Context) error {
		if err := c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		_, err := c.Client.CoreV1().Namespaces().Get(ctx, "kube-node-lease", metav1.GetOptions{})
		return err
	})
}

// StopAPIServer kills the API server, as a crash would. All of the cluster's scenarios feel it.
func (c *Cluster) StopAPIServer() {
	c.servers["kube-apiserver"].stop()
}

// RestartAPIServer kills the API server, and returns when it is ready again.
func (c *Cluster) RestartAPIServer() error {
	c.StopAPIServer()
	return c.StartAPIServer()
}

func (c *Cluster) startControllers() error {
	if c.options.NoControllers {
		return nil
	}
	common := []string{"--kubeconfig=" + c.Kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=2000", "--kube-api-burst=4000"}
	if err := c.run("kube-scheduler", common...); err != nil {
		return err
	}
	own := []string{"--root-ca-file=" + c.path("tls.crt"), "--service-account-private-key-file=" + c.path("signing.key")}
	if err := c.run("kube-controller-manager", slices.Concat(common, own, c.options.ControllerFlags)...); err != nil {
		return err
	}
	return c.await("the controller manager", func(ctx context.Context) error {
		_, err := c.Client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}
