package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// ErrNoPrograms means that there is no control plane on this machine, and no way to install one.
var ErrNoPrograms = errors.New("no Kubernetes control plane")

// Programs maps each program's name to its path.
type Programs map[string]string

// Version is the Kubernetes release to test against.
func Version() string { return cmp.Or(os.Getenv("KUBERNETES_VERSION"), "1.34.3") }

// InCI reports whether a missing control plane is a failure, not a reason to skip.
func InCI() bool { return os.Getenv("CI") == "true" }

// FindPrograms looks in ROLLPLAN_KUBE_BIN, the cache folder and PATH, and installs into the cache folder if need be.
func FindPrograms() (Programs, error) {
	if dir := os.Getenv("ROLLPLAN_KUBE_BIN"); dir != "" {
		return programsIn(dir)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	prefix := filepath.Join(cache, "rollplan", "kubernetes-"+Version())
	if found, err := programsIn(filepath.Join(prefix, "bin")); err == nil {
		return found, nil
	}
	if found, err := programsIn(""); err == nil && found.haveVersion(Version()) {
		return found, nil
	}
	if err := install(prefix); err != nil {
		return nil, err
	}
	return programsIn(filepath.Join(prefix, "bin"))
}

// programsIn searches PATH when dir is empty.
func programsIn(dir string) (Programs, error) {
	found := Programs{}
	for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"} {
		path, err := exec.LookPath(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		found[name] = path
	}
	return found, nil
}

func (p Programs) haveVersion(version string) bool {
	out, err := exec.Command(p["kube-apiserver"], "--version").Output()
	return err == nil && slices.Contains(strings.Fields(string(out)), "v"+version)
}

// install fills a folder beside prefix and renames it, so that a concurrent caller never sees half an installation.
func install(prefix string) error {
	micromamba, err := exec.LookPath("micromamba")
	if err != nil {
		return fmt.Errorf("%w %s: set ROLLPLAN_KUBE_BIN, or put micromamba on PATH to have it installed", ErrNoPrograms, Version())
	}
	if err := os.MkdirAll(filepath.Dir(prefix), 0o755); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(prefix), "installing-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()

	fmt.Fprintf(os.Stderr, "Installing Kubernetes %s from conda-forge into %s\n", Version(), prefix)
	env := filepath.Join(staging, "env")
	out, err := exec.Command(micromamba, "create", "--yes", "--prefix", env, "--override-channels", "--channel", "conda-forge",
		"kubernetes-server="+Version(), "kubernetes-client="+Version(), "etcd").CombinedOutput()
	if err != nil {
		return fmt.Errorf("installing Kubernetes %s: %w\n%s", Version(), err, out)
	}
	if err := os.Rename(env, prefix); err != nil {
		if _, missing := programsIn(filepath.Join(prefix, "bin")); missing != nil {
			return fmt.Errorf("%s holds an incomplete installation, remove it: %w", prefix, err)
		}
	}
	return nil
}
