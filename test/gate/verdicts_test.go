package gate_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

// rollout is one scenario. It must fail with code if it has one, and otherwise end with verdict, by default Passed.
type rollout struct {
	name    string
	code    report.Code
	verdict report.Verdict
	// patiences is how many times --patience must pass between the release and a failure.
	patiences int
	// says lists what the finding must mention.
	says []string
	// patient and settles keep --patience and --settle long, where the test has to act within them.
	patient, settles bool
	// autoscaled puts an autoscaler's label on the nodes, which every other scenario would see.
	autoscaled bool
	// gateOnly failures take watching over time, which one report does not do.
	gateOnly bool
	// slow scenarios take ten minutes, and are played only with the default timing.
	slow bool

	// begin runs before the gate starts, and then while it waits.
	begin, then func(*stage)
	check       func(*stage, report.Report)
	// mend proves that the finding's advice works.
	mend func(*stage, *report.Finding)
}

func (r rollout) want() report.Verdict {
	if r.code != "" {
		return report.Failed
	}
	return cmp.Or(r.verdict, report.Passed)
}

// pace is the rollout's --patience and --settle. What the gate must not wait for is set to an hour.
func (r rollout) pace() (patience, settle time.Duration) {
	switch {
	case cluster.Full():
		return defaultPatience, defaultSettle
	case r.code != "" && r.patiences == 0:
		return time.Hour, shortSettle
	case r.code != "" && r.settles:
		return shortPatience, time.Hour
	case r.settles:
		return shortPatience, longSettle
	case r.patient:
		return defaultPatience, shortSettle
	}
	return shortPatience, shortSettle
}

func exitCode(verdict report.Verdict) int {
	switch verdict {
	case report.Passed:
		return 0
	case report.Failed:
		return 1
	}
	return 3
}

var rollouts = slices.Concat(brokenPods, brokenPlacement, deadlocks, brokenOtherwise, awkwardPods, awkwardPlacement, awkwardOtherwise, undecided)

// TestVerdicts plays every rollout. Under make test-full it uses the default timing, with kubectl rollout status beside the gate.
// With -short it plays only thirty.
func TestVerdicts(t *testing.T) {
	t.Parallel()
	races := make([]race, len(rollouts))
	if cluster.Full() {
		t.Cleanup(func() { printRaces(t, races) })
	}
	for i, r := range rollouts {
		if r.slow && !cluster.Full() || testing.Short() && !slices.Contains(thirty, r.name) {
			continue
		}
		t.Run(r.name, func(t *testing.T) {
			if !r.autoscaled {
				t.Parallel()
			}
			if cluster.Full() {
				awaitTurn()
			}
			r.play(newStage(t), &races[i])
		})
	}
}

func (r rollout) play(s *stage, race *race) {
	s.patience, s.settle = r.pace()
	r.begin(s)
	var kubectl *cluster.Process
	if cluster.Full() {
		kubectl = s.StartKubectl("rollout", "status", s.target, "--kubeconfig", s.user)
	}
	s.startGate(s.target, "-o", "json")
	if r.then != nil {
		r.then(s)
	}
	acted := time.Now()

	if r.want() == report.Passed {
		go s.cutBackOffShort()
	}
	limit := cluster.Timeout
	if r.slow {
		limit = kubectlLimit
	}
	result := s.gate.Wait(limit)
	s.t.Log(result.Stderr)
	got := cluster.Decode[report.Report](s.t, result)
	race.record(r, s, acted, result, got)
	if got.Verdict != r.want() || result.ExitCode != exitCode(r.want()) {
		s.t.Fatalf("want %s, got %s and exit %d with %+v", r.want(), got.Verdict, result.ExitCode, got.Findings)
	}
	switch got.Verdict {
	case report.Failed:
		r.checkFailure(s, result, got)
	case report.Passed:
		checkPass(s, result, got)
	}
	if r.check != nil {
		r.check(s, got)
	}
	if r.autoscaled {
		s.Kubectl("label", "nodes", "-l", autoscalerLabel, autoscalerLabel+"-")
		s.t.Parallel()
	}
	if kubectl != nil {
		if got.Verdict == report.Superseded {
			s.heal()
		}
		race.kubectl = kubectl.Wait(time.Until(s.released.Add(kubectlLimit)))
	}
	if r.mend != nil {
		r.mend(s, find(got, r.code))
	}
}

func (r rollout) checkFailure(s *stage, result cluster.Result, got report.Report) {
	finding := find(got, r.code)
	if finding == nil || finding.Severity != report.Error {
		s.t.Fatalf("want a %s error, got %+v", r.code, got.Findings)
	}
	if finding.Fix == "" || len(finding.Objects) == 0 {
		s.t.Errorf("the finding lacks an object or a fix: %+v", finding)
	}
	if finding.Since.After(result.Ended) {
		s.t.Errorf("the finding began in the future: %+v", finding)
	}
	mentions(s.t, describe(finding), r.says...)
	for _, other := range got.Findings {
		if other.Blocker && other.Code != r.code && other.Code != report.DeadlineExceeded {
			s.t.Errorf("one cause gave a second blocker: %+v", other)
		}
	}

	// The cluster's timestamps are whole seconds.
	earliest := s.released.Truncate(time.Second).Add(time.Duration(r.patiences) * s.patience)
	if result.Ended.Before(earliest) {
		s.t.Errorf("failed %s before it was due", earliest.Sub(result.Ended))
	}

	if finding.Blocker && !r.gateOnly {
		s.reportAgrees(finding)
	}
}

// reportAgrees checks that one rule serves the report and the gate.
func (s *stage) reportAgrees(finding *report.Finding) {
	shown := cluster.Decode[report.Report](s.t, s.Run(s.target, "-o", "json", "--kubeconfig", s.user, "--patience", s.patience.String()))
	switch same := find(shown, finding.Code); {
	case same != nil && same.Severity == report.Warning && same.Since.After(finding.Since):
		// A controller that worked from a stale copy has written its condition again, with a later time.
		time.Sleep(same.Since.Sub(finding.Since))
		s.reportAgrees(same)
	case shown.State != report.Stuck || same == nil || same.Severity != report.Error:
		s.t.Errorf("the report says %s with %+v", shown.State, shown.Findings)
	}
}

func checkPass(s *stage, result cluster.Result, got report.Report) {
	if settled := lastReady(got).Add(s.settle); result.Ended.Before(settled) {
		s.t.Errorf("passed %s before the pods had settled", settled.Sub(result.Ended))
	}
	for _, finding := range got.Findings {
		if finding.Severity == report.Error && finding.Code != report.NodeSilent {
			s.t.Errorf("passed with an error: %+v", finding)
		}
	}
}

func lastReady(r report.Report) time.Time {
	var last time.Time
	for _, pod := range r.Pods {
		if pod.New && pod.ReadySince.After(last) {
			last = pod.ReadySince
		}
	}
	return last
}

func describe(f *report.Finding) string {
	return strings.Join(append([]string{f.Message, f.Fix, f.Command}, f.Objects...), " ")
}

// paste runs a printed command in a shell, as a user would.
func (s *stage) paste(command string) {
	s.t.Helper()
	if command == "" {
		s.t.Fatal("no command was printed")
	}
	expect(s.t, s.Spawn(s.shell(command)).Wait(cluster.Timeout), 0)
}

// shell prepares a script to run with kubectl and the plugin on its PATH.
func (s *stage) shell(script string) *exec.Cmd {
	cmd := s.Command("sh", "", "-ec", script)
	path := []string{filepath.Dir(cluster.Binary(s.t)), filepath.Dir(s.Programs["kubectl"]), os.Getenv("PATH")}
	cmd.Env = append(cmd.Env, "PATH="+strings.Join(path, string(os.PathListSeparator)))
	return cmd
}
