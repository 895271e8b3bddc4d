package faults

import (
	"os/exec"
	"path/filepath"
	"testing"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"rollplan/test/cluster"
)

// expiredToken is one that the API server does not take.
const expiredToken = "expired"

func buildLogin(t *testing.T) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "login")
	if out, err := exec.Command("go", "build", "-o", program, "./login").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return program
}

// withLogin returns a kubeconfig whose credentials come from the program in ./login.
func withLogin(t *testing.T, s *cluster.Scenario, program string, steps ...string) string {
	t.Helper()
	return within(t, s).EditKubeconfig(s.Kubeconfig, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
		*user = clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
			Command: program, Args: append([]string{filepath.Join(t.TempDir(), "runs")}, steps...),
		}}
	})
}

func logins(t *testing.T, p shop) {
	program := buildLogin(t)
	p.eachJob(t, "expired, then renewed", func(t *testing.T, j job) {
		p.wantRight(t, j, p.run(t, j, withLogin(t, p.Scenario, program, expiredToken, p.Config.BearerToken)))
	})
	p.eachJob(t, "stays expired", func(t *testing.T, j job) {
		wantError(t, p.run(t, j.once(), withLogin(t, p.Scenario, program, expiredToken)), "log in again")
	})
	p.eachJob(t, "plugin fails", func(t *testing.T, j job) {
		wantError(t, p.run(t, j.once(), withLogin(t, p.Scenario, program, "fail")), "getting credentials")
	})
	p.eachJob(t, "plugin hangs", func(t *testing.T, j job) {
		wantError(t, p.run(t, j.once(), withLogin(t, p.Scenario, program, "hang"), "--request-timeout=1s"), "credentials", "timed out after 1s")
	})
}
