// Package release tests the plugin as it is installed: through kubectl, from outside the checkout.
// The tests of the archives need the release build tag; make release-check runs them.
package release

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rollplan/test/cluster"
)

const root = "../.."

func TestMain(m *testing.M) { cluster.Main(m, cluster.Options{}) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	must(t, err)
	return path
}

// kubectl runs in the folder bin, and finds its plugins there.
type kubectl struct {
	*cluster.Scenario
	bin string
}

// newKubectl links the control plane's kubectl into bin, as plugins may call it too.
func newKubectl(s *cluster.Scenario, bin string) kubectl {
	s.Must(os.Symlink(s.Programs["kubectl"], filepath.Join(bin, "kubectl")))
	return kubectl{s, bin}
}

func (k kubectl) run(args ...string) string {
	k.T.Helper()
	cmd := k.Command(filepath.Join(k.bin, "kubectl"), "", args...)
	cmd.Dir, cmd.Env = k.bin, append(cmd.Env, "PATH="+k.bin)
	got := k.Spawn(cmd).Wait(cluster.Timeout)
	if got.ExitCode != 0 {
		k.T.Fatalf("kubectl %s", got)
	}
	return got.Stdout
}

// complete presses Tab after "kubectl rollplan" and the line. A directive tells the shell whether to offer files.
func (k kubectl) complete(line string) (choices []string, directive string) {
	k.T.Helper()
	out := k.run(append([]string{"__complete", "rollplan"}, strings.Split(line, " ")...)...)
	lines := strings.Split(strings.TrimSpace(out), "\n")
	for _, choice := range lines[:len(lines)-1] {
		name, _, _ := strings.Cut(choice, "\t")
		choices = append(choices, name)
	}
	return choices, lines[len(lines)-1]
}
