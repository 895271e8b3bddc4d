package cluster

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// Result is how a program ended.
type Result struct {
	Args           []string
	Stdout, Stderr string
	ExitCode       int // -1 if a signal ended it
	Elapsed        time.Duration
	Ended          time.Time
}

func (r Result) String() string {
	return fmt.Sprintf("%q: exit %d after %s\nstdout:\n%s\nstderr:\n%s", r.Args, r.ExitCode, r.Elapsed.Round(time.Millisecond), r.Stdout, r.Stderr)
}

// Decode parses a result's stdout as JSON.
func Decode[V any](t T, r Result) V {
	t.Helper()
	var value V
	if err := json.Unmarshal([]byte(r.Stdout), &value); err != nil {
		t.Fatalf("%v in the output of %s", err, r)
	}
	return value
}

// Run runs the plugin to its end, as an administrator in the scenario's namespace. --kubeconfig changes the user.
func (s *Scenario) Run(args ...string) Result {
	s.T.Helper()
	return s.Start(args...).Wait(Timeout)
}

// RunWithInput is Run with text on stdin.
func (s *Scenario) RunWithInput(stdin string, args ...string) Result {
	s.T.Helper()
	return s.Spawn(s.Command(Binary(s.T), stdin, args...)).Wait(Timeout)
}

// Start is Run in the background.
func (s *Scenario) Start(args ...string) *Process {
	s.T.Helper()
	return s.Spawn(s.Command(Binary(s.T), "", args...))
}

// Kubectl runs kubectl, which must succeed, and returns its stdout.
func (s *Scenario) Kubectl(args ...string) string {
	s.T.Helper()
	return s.succeed(s.StartKubectl(args...))
}

// StartKubectl runs kubectl in the background.
func (s *Scenario) StartKubectl(args ...string) *Process {
	s.T.Helper()
	return s.Spawn(s.Command(s.Programs["kubectl"], "", args...))
}

// Apply gives a manifest to kubectl apply.
func (s *Scenario) Apply(manifest string) {
	s.T.Helper()
	s.succeed(s.Spawn(s.Command(s.Programs["kubectl"], manifest, "apply", "--validate=false", "-f", "-")))
}

func (s *Scenario) succeed(p *Process) string {
	s.T.Helper()
	result := p.Wait(Timeout)
	if result.ExitCode != 0 {
		s.T.Fatalf("kubectl %s", result)
	}
	return result.Stdout
}

// Command prepares any program to run with the scenario's kubeconfig. Adjust it and pass it to Spawn.
func (s *Scenario) Command(program, stdin string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+s.Kubeconfig, "KUBECACHEDIR="+s.path("kubectl-cache"))
	cmd.Stdin = strings.NewReader(stdin)
	return cmd
}

// Spawn starts a command, which is killed when the scenario ends.
func (s *Scenario) Spawn(cmd *exec.Cmd) *Process {
	s.T.Helper()
	p, err := spawn(cmd)
	s.Must(err)
	s.T.Cleanup(p.Kill)
	return p
}
