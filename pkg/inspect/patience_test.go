package inspect

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"rollplan/pkg/report"
	"rollplan/pkg/workload"
)

var began = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// subjectAt is a workload with no pods and no deadline, some time after its blocker began.
func subjectAt(elapsed time.Duration, memory *Memory) *Subject {
	return &Subject{
		Inspector: &Inspector{Options: Options{Patience: DefaultPatience, Memory: memory}, now: began.Add(elapsed)},
		W:         &workload.Workload{Object: &appsv1.Deployment{}},
		Report:    &report.Report{Plan: &report.Plan{}},
	}
}

func TestBlockerIsAnErrorExactlyWhenItHasLasted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seconds := rapid.Map(rapid.IntRange(0, 300), func(n int) time.Duration { return time.Duration(n) * time.Second })
		after, elapsed := seconds.Draw(t, "wait"), seconds.Draw(t, "elapsed")
		excuse := rapid.SampledFrom([]string{"", "it may recover"}).Draw(t, "excuse")
		minority := rapid.Bool().Draw(t, "minority")
		s := subjectAt(elapsed, NewMemory())
		got := s.grade([]blocker{{since: began, wait: wait{after: after}, excuse: excuse}}, minority)
		excused := excuse != "" || minority
		if (got.Severity == report.Error) != (!excused && elapsed >= after) {
			t.Fatalf("%+v", got)
		}
		if due := began.Add(after); !excused && elapsed < after && (!got.ErrorAt.Equal(due) || !s.next.Equal(due)) {
			t.Fatalf("error at %s and next look at %s, want %s", got.ErrorAt, s.next, due)
		}
	})
}

func TestPatienceStartsAgainWhenAnExcuseEnds(t *testing.T) {
	memory := NewMemory()
	for _, look := range []struct {
		at     time.Duration
		excuse string
		want   report.Severity
	}{
		{100 * time.Second, "the registry may recover", report.Warning},
		{110 * time.Second, "", report.Warning},
		{139 * time.Second, "", report.Warning},
		{140 * time.Second, "", report.Error},
	} {
		s := subjectAt(look.at, memory)
		if got := s.grade([]blocker{{code: report.ImagePull, since: began, wait: s.patient(), excuse: look.excuse}}, false); got.Severity != look.want {
			t.Errorf("at %s: %s, want %s", look.at, got.Severity, look.want)
		}
	}
}

func TestWhatCannotHealHasNoExcuse(t *testing.T) {
	if got := subjectAt(0, NewMemory()).grade([]blocker{{since: began, wait: atOnce}}, true); got.Severity != report.Error || got.Excuse != "" {
		t.Errorf("%+v", got)
	}
}

func TestThePodThatIsDueSpeaksForItsGroup(t *testing.T) {
	s := subjectAt(time.Minute, NewMemory())
	got := s.grade([]blocker{
		{message: "2 restarts", since: began, wait: s.patient(), hold: "it may yet start"},
		{message: "3 restarts", since: began, wait: s.patient()},
	}, false)
	if got.Severity != report.Error || got.Message != "3 restarts" {
		t.Errorf("%+v", got)
	}
}

func TestPassedDeadlineIsWhenTheControllerSaidSo(t *testing.T) {
	s := subjectAt(time.Minute, NewMemory())
	s.W.Strategy.ProgressDeadlineSeconds, s.W.Deadline = 600, workload.Deadline{Progress: began, Passed: true}
	if s.setDeadline(); !s.Report.Plan.Deadline.Equal(began) {
		t.Errorf("deadline %s, want %s", s.Report.Plan.Deadline, began)
	}
}

func TestMinReadySecondsIsNoLackOfProgress(t *testing.T) {
	s := subjectAt(14*time.Minute, NewMemory())
	s.W.Strategy = report.Strategy{ProgressDeadlineSeconds: 600, MinReadySeconds: 900}
	s.W.Pods = []*workload.Pod{{New: true, Ready: true, Pod: &corev1.Pod{Status: corev1.PodStatus{
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(began)}},
	}}}}
	if s.setDeadline(); s.deadlinePassed() {
		t.Errorf("the deadline fell at %s, while a Ready pod only waited to become available", s.Report.Plan.Deadline)
	}
}
