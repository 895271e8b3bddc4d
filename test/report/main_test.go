// Package report_test checks the report and the history on a real control plane.
package report_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m, cluster.Options{}) }

// pastLag outlasts the time for which endpoints may trail their pods.
const pastLag = 12 * time.Second

func scenario(t *testing.T, nodes int, options ...cluster.NodeOption) (*cluster.Scenario, []string) {
	t.Helper()
	t.Parallel()
	s := cluster.New(t)
	return s, s.AddNodes(nodes, options...)
}

func ask(s *cluster.Scenario, args ...string) report.Report {
	s.T.Helper()
	return cluster.Decode[report.Report](s.T, s.Run(append(args, "-o", "json")...))
}

func equal[V any](t *testing.T, what string, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// alarms lists the warnings and errors, as "severity Code".
func alarms(r report.Report) []string {
	found := []string{}
	for _, f := range r.Findings {
		if f.Severity != report.Info {
			found = append(found, string(f.Severity)+" "+string(f.Code))
		}
	}
	return found
}

func finding(t *testing.T, r report.Report, code report.Code) report.Finding {
	t.Helper()
	at := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.Code == code })
	if at < 0 {
		t.Fatalf("no %s among %+v", code, r.Findings)
	}
	return r.Findings[at]
}

// serving maps each Service to its count, or to -1 if that is unknown.
func serving(r report.Report) map[string]int32 {
	counts := map[string]int32{}
	for _, service := range r.Serving.Services {
		if counts[service.Name] = -1; service.Serving != nil {
			counts[service.Name] = *service.Serving
		}
	}
	return counts
}

// roll waits a second first, as creation times, which order revisions, have no finer grain.
func roll(s *cluster.Scenario, args ...string) {
	time.Sleep(time.Second)
	s.Kubectl(args...)
	s.WaitForRest()
}

func release(s *cluster.Scenario, workload, image string) {
	roll(s, "set", "image", workload, "app="+image)
}
