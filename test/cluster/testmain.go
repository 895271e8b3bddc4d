package cluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// shared is what the tests of one package have in common.
var shared struct {
	cluster func() (*Cluster, error)
	binary  func() (string, error)
}

// Main is a package's TestMain. The control plane starts, and the plugin is built, when a test first needs them.
func Main(m *testing.M, options Options) {
	dir, err := os.MkdirTemp("", "rollplan-bin-")
	if err != nil {
		panic(err)
	}
	var started *Cluster
	shared.cluster = sync.OnceValues(func() (c *Cluster, err error) {
		started, err = Start(options)
		return started, err
	})
	shared.binary = sync.OnceValues(func() (string, error) { return buildPlugin(dir) })
	code := m.Run()
	if started != nil {
		started.Stop()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func buildPlugin(dir string) (string, error) {
	if path := os.Getenv("ROLLPLAN_BIN"); path != "" {
		return path, nil
	}
	path := filepath.Join(dir, "kubectl-rollplan")
	if out, err := exec.Command("go", "build", "-o", path, "rollplan/cmd/kubectl-rollplan").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the plugin: %w\n%s", err, out)
	}
	return path, nil
}

// Binary is the path of the built plugin. The package's TestMain must call Main.
func Binary(t T) string {
	t.Helper()
	path, err := shared.binary()
	if err != nil {
		t.Fatalf("%v", err)
	}
	return path
}

// Shared is the package's control plane. The package's TestMain must call Main.
func Shared(t testing.TB) *Cluster {
	t.Helper()
	c, err := shared.cluster()
	require(t, err)
	return c
}

// Private starts a control plane for one test, which may then break or restart it.
func Private(t testing.TB, options Options) *Cluster {
	t.Helper()
	c, err := Start(options)
	require(t, err)
	t.Cleanup(c.Stop)
	return c
}

func require(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrNoPrograms) && !InCI() {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Full reports whether the slow, exhaustive tests were asked for (make test-full).
func Full() bool { return os.Getenv("ROLLPLAN_FULL") == "1" }

// Seeds returns 1 to sample, or 1 to full under make test-full.
func Seeds(sample, full int) []uint64 {
	if Full() {
		sample = full
	}
	seeds := make([]uint64, sample)
	for i := range seeds {
		seeds[i] = uint64(i + 1)
	}
	return seeds
}
