package verdicts_test

import (
	"fmt"
	"testing"
	"time"

	"rollplan/pkg/report"
)

func TestMissesOfAnAnswer(t *testing.T) {
	exit := func(code int, after int, codes ...report.Code) answer {
		a := answer{
			decided: true, after: time.Duration(after) * time.Second, report: &report.Report{},
			ExitCode: code,
		}
		for _, code := range codes {
			a.report.Findings = append(a.report.Findings, report.Finding{Code: code, Severity: report.Error})
		}
		return a
	}
	healthy := truth{healthy: true, showedAfter: 70 * time.Second}
	stuck := truth{showedAfter: time.Second}
	crashesAt := func(after int) truth {
		return truth{readyAfter: 5 * time.Second, showedAfter: time.Duration(after) * time.Second}
	}
	for _, test := range []struct {
		trouble trouble
		truth   truth
		answer  answer
		want    string
	}{
		{trouble{}, healthy, exit(0, 80), "[]"},
		{trouble{}, healthy, exit(1, 40), "[exit 1 on a healthy rollout]"},
		{trouble{}, healthy, exit(4, 40), "[exit 4 on a healthy rollout]"},
		{trouble{}, healthy, exit(2, 40), "[no verdict]"},
		{trouble{looksLasting: true}, healthy, exit(1, 40), fmt.Sprint([]miss{hiddenFailure})},
		{trouble{none: true}, healthy, exit(0, 85), "[passed later than the baseline]"},
		{trouble{origin: theRelease}, stuck, exit(1, 40, report.CrashLoop), "[]"},
		{trouble{origin: theRelease}, stuck, exit(0, 40), "[false pass]"},
		{trouble{origin: theRelease}, stuck, exit(1, 601, report.DeadlineExceeded), "[wrong cause late]"},
		{trouble{origin: theRelease}, stuck, exit(4, 40, report.CrashLoop), "[exit 4 where the release was the cause]"},
		{trouble{origin: theRelease}, stuck, answer{after: limit}, "[no verdict]"},
		{trouble{origin: theRelease}, stuck, answer{after: 152 * time.Second}, "[late]"},
		{trouble{origin: theRelease}, crashesAt(10), exit(0, 5), "[false pass]"},
		{trouble{origin: theRelease}, crashesAt(30), exit(0, 15), fmt.Sprint([]miss{hiddenPass})},
		{trouble{origin: theRelease}, crashesAt(30), exit(0, 45), "[false pass]"},
		{trouble{origin: elsewhere}, stuck, exit(4, 40, report.CrashLoop), "[]"},
		{trouble{origin: elsewhere}, stuck, exit(1, 40, report.CrashLoop), "[exit 1 where the release was not the cause]"},
	} {
		r := result{
			trouble: &test.trouble, duration: time.Minute,
			cause: code(report.CrashLoop), truth: test.truth,
			answers: map[string]answer{gate: test.answer, baseline: exit(0, 80)},
		}
		if got := fmt.Sprint(r.misses(gate)); got != test.want {
			t.Errorf("%s; %s: got %s, want %s", test.truth, test.answer.summary(), got, test.want)
		}
	}
}
