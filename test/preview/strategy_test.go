package preview_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

// offline runs preview with no kubeconfig at all.
func offline(t *testing.T, args ...string) cluster.Result {
	t.Helper()
	cmd := exec.Command(cluster.Binary(t), append([]string{"preview"}, args...)...)
	var stdout, stderr bytes.Buffer
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"HOME=" + t.TempDir()}, &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return cluster.Result{Args: args, Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}
}

func askOffline(t *testing.T, args ...string) answer {
	t.Helper()
	got := answerOf(t, offline(t, append(args, "-o", "json")...))
	if got.run.ExitCode != 0 {
		got.failf("want exit 0")
	}
	return got
}

func (a answer) strategy(replicas, surge, unavailable int32) answer {
	a.t.Helper()
	if s := a.Strategy; s.Replicas != replicas || s.MaxSurge != surge || s.MaxUnavailable != unavailable {
		a.failf("want %d replicas, surge %d and unavailable %d", replicas, surge, unavailable)
	}
	return a
}

func TestWhatIfWithNoCluster(t *testing.T) {
	t.Parallel()
	askOffline(t, "--replicas=10", "--max-surge=35%", "--max-unavailable=35%").strategy(10, 4, 3).steps("7/7 10/0")
	askOffline(t, "--replicas=10").strategy(10, 3, 2).steps("5/8 10/3")
	askOffline(t, "--replicas=3", "--max-surge=0", "--max-unavailable=25%").strategy(3, 0, 1).steps("1/2 2/1 3/0")
	askOffline(t, "--replicas=0").steps("")

	file := writeFile(t, t.TempDir(), "app.yaml", `apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  replicas: 4
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: "shop/app:1", resources: {requests: {cpu: 500m}}}]
`)
	if got := askOffline(t, "--local", "-f", file, "--max-surge=2", "--max-unavailable=0").strategy(4, 2, 0).steps("2/4 4/2"); got.Preview.PeakCPU != "3" {
		got.failf("want a peak of 3 CPUs")
	}
}

func TestWhatIfRefusesNonsense(t *testing.T) {
	t.Parallel()
	for _, args := range []string{
		"--max-surge=1", "--replicas=-1", "--replicas=2000000000", "--replicas=3 --max-surge=many", "--replicas=3 --max-surge=-1",
		"--replicas=3 --max-unavailable=150%", "--replicas=3 --max-surge=0 --max-unavailable=0",
		"--replicas=3 --min-available=4", "--replicas=3 --max-pods=2", "--replicas=3 --min-available=3 --max-pods=3",
		"--replicas=3 --min-available=2 --max-unavailable=1",
	} {
		if run := offline(t, strings.Fields(args)...); run.ExitCode != 2 || run.Stdout != "" || strings.Count(run.Stderr, "\n") != 1 {
			t.Errorf("want one line and exit 2, got %s", run)
		}
	}
}

func TestBoundsGiveAStrategy(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]int32{{10, 8, 13}, {10, 10, 11}, {3, 2, 3}, {7, 4, 9}, {1, 1, 2}, {100, 93, 107}} {
		replicas, least, most := c[0], c[1], c[2]
		size := fmt.Sprint("--replicas=", replicas)
		got := askOffline(t, size, fmt.Sprint("--min-available=", least), fmt.Sprint("--max-pods=", most)).strategy(replicas, most-replicas, replicas-least)
		advice := got.Preview.Advice
		if got.Plan.MinAvailable != least || got.Plan.PeakPods != most || advice == nil {
			got.failf("want advice that uses both bounds fully")
		}
		askOffline(t, size, "--max-surge="+advice.MaxSurgePercent, "--max-unavailable="+advice.MaxUnavailablePercent).strategy(replicas, most-replicas, replicas-least)
	}
	if run := offline(t, "--replicas=10", "--min-available=8", "--max-pods=13"); !holdsAll(run.Stdout, []string{"maxSurge: 3", "maxUnavailable: 2", "%"}) {
		t.Errorf("want the YAML and the percentages, got %s", run)
	}
}

func TestAdviceCanBePasted(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{deployment, daemonSet} {
		t.Run(kind, func(t *testing.T) {
			f := start(t, 3)
			f.rollOut(f.app(kind, v1))
			got := f.ask(kind+"/app", "--min-available=3", "--max-pods=5").strategy(3, 2, 0)
			f.Kubectl("patch", kind+"/app", "-p", "spec:\n  "+strings.ReplaceAll(got.Preview.Advice.YAML, "\n", "\n  "))
			f.WaitForRest()
			f.ask(kind+"/app").strategy(3, 2, 0)
		})
	}
}

func TestWhatIfOnALiveWorkload(t *testing.T) {
	f := start(t, 3)
	f.rollOut(f.deployment(3, v1, onePerNode), f.StatefulSet("db", 2, v1), f.DaemonSet("agent", v1))

	f.ask("deploy/app").is(report.ChangeNone, report.Blocked).strategy(3, 1, 0).finds(report.Deadlock, report.Error)
	f.ask("deploy/app", "--max-surge=0", "--max-unavailable=1").is(report.ChangeNone, report.Finishes).steps("1/2 2/1 3/0").quiet()
	f.ask("deploy/app", "--replicas=4", "--max-unavailable=2").is(report.ChangeNone, report.Blocked).finds(report.Unschedulable, report.Error)
	f.ask("sts/db", "--replicas=3").is(report.ChangeNone, report.Finishes)
	f.ask("ds/agent", "--max-unavailable=50%").is(report.ChangeNone, report.Finishes).strategy(3, 0, 2).steps("2/1 3/0")
	for _, args := range [][]string{{"sts/db", "--max-surge=1"}, {"ds/agent", "--replicas=2"}} {
		if run := f.Run(append([]string{"preview"}, args...)...); run.ExitCode != 2 {
			t.Errorf("want exit 2 for a flag that the kind does not have, got %s", run)
		}
	}

	next := f.Manifest(f.deployment(3, v2, onePerNode))
	f.previewText(next, "--max-unavailable=1").is(report.ChangeRollout, report.Finishes).strategy(3, 1, 1)
	f.previewText(next, "--min-available=2", "--max-pods=3").is(report.ChangeRollout, report.Finishes).strategy(3, 0, 1).quiet()
	// A question about the strategy is about the next rollout, though this file starts none.
	f.previewText(f.Manifest(f.deployment(3, v1, onePerNode)), "--max-surge=0", "--max-unavailable=1").steps("1/2 2/1 3/0")
}

func TestCompare(t *testing.T) {
	f := start(t, 4)
	f.rollOut(rolling(f.deployment(4, v1, onePerNode), "2", "0"))
	got := f.previewText(f.Manifest(rolling(f.deployment(4, v2, onePerNode), "2", "0")), "--compare")

	var rows []string
	for _, a := range got.Preview.Compare {
		name := a.Strategy.MaxSurgeSpec + "/" + a.Strategy.MaxUnavailableSpec
		if a.Strategy.Type == report.Recreate {
			name = report.Recreate
		}
		if a.Seconds == nil {
			got.failf("want a time for %s", name)
		}
		rows = append(rows, fmt.Sprintf("%s current=%t steps=%d pods=%d..%d %s", name, a.Current, a.Steps, a.MinAvailable, a.PeakPods, a.Outcome))
	}
	want := []string{
		"2/0 current=true steps=2 pods=4..6 Blocked",
		"1/0 current=false steps=4 pods=4..5 Blocked",
		"25%/25% current=false steps=2 pods=3..5 Finishes",
		"100%/0 current=false steps=1 pods=4..8 Blocked",
		"0/1 current=false steps=4 pods=3..4 Finishes",
		"Recreate current=false steps=1 pods=0..4 Finishes",
	}
	if !slices.Equal(rows, want) {
		t.Errorf("want\n%s\ngot\n%s", strings.Join(want, "\n"), strings.Join(rows, "\n"))
	}
	if got := askOffline(t, "--replicas=4", "--compare"); len(got.Preview.Compare) != 5 {
		got.failf("want the default strategy once, among the usual five")
	}
}
