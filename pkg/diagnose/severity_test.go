package diagnose

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"rollplan/pkg/check"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

var began = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// liveAt is a workload with no pods and no deadline, some time after its blocker began.
func liveAt(elapsed time.Duration, memory *Memory) *live {
	s := snapshot.New()
	s.Now = began.Add(elapsed)
	w := &workload.Workload{Kind: workload.Kinds[0], Object: &appsv1.Deployment{}, Template: &corev1.PodTemplateSpec{}}
	in := check.NewInput(s, check.Options{Patience: check.DefaultPatience}).For(w)
	return &live{Input: in, plan: &report.Plan{}, memory: memory.of(w)}
}

func TestBlockerIsAnErrorExactlyWhenItHasLasted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seconds := rapid.Map(rapid.IntRange(0, 300), func(n int) time.Duration { return time.Duration(n) * time.Second })
		after, elapsed := seconds.Draw(t, "wait"), seconds.Draw(t, "elapsed")
		excuse := rapid.SampledFrom([]string{"", "it may recover"}).Draw(t, "excuse")
		l := liveAt(elapsed, &Memory{})
		got := grade(l, []*blocker{{since: began, wait: after, excuse: excuse}}, nil)
		excused := excuse != ""
		if (got.Severity == report.Error) != (!excused && elapsed >= after) {
			t.Fatalf("%+v", got)
		}
		if due := began.Add(after); !excused && elapsed < after && (!got.ErrorAt.Equal(due) || !l.Clock.Next.Equal(due)) {
			t.Fatalf("error at %s and next look at %s, want %s", got.ErrorAt, l.Clock.Next, due)
		}
	})
}

func TestPatienceStartsAgainWhenAnExcuseEnds(t *testing.T) {
	memory := &Memory{}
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
		l := liveAt(look.at, memory)
		if got := grade(l, []*blocker{{code: report.ImagePull, since: began, wait: l.Patience, excuse: look.excuse}}, nil); got.Severity != look.want {
			t.Errorf("at %s: %s, want %s", look.at, got.Severity, look.want)
		}
	}
}

func TestOnePodsExcuseDoesNotCoverAnother(t *testing.T) {
	memory := &Memory{}
	blocked := func(pod, excuse string) []*blocker {
		named := &workload.Pod{Pod: &corev1.Pod{Name: pod}}
		return []*blocker{{code: report.ImagePull, pod: named, since: began, wait: check.DefaultPatience, excuse: excuse}}
	}
	for elapsed := time.Duration(0); elapsed <= time.Minute; elapsed += 10 * time.Second {
		l := liveAt(elapsed, memory)
		got := grade(l, blocked("app-1", ""), nil)
		grade(l, blocked("app-2", "the registry may recover"), nil)
		if isError := got.Severity == report.Error; isError != (elapsed >= check.DefaultPatience) {
			t.Errorf("after %s: %s", elapsed, got.Severity)
		}
	}
}

func TestReadyPodOutdatesAPassedDeadline(t *testing.T) {
	l := liveAt(5*time.Minute, &Memory{})
	l.Workload.Strategy.ProgressDeadlineSeconds, l.Workload.Deadline = 600, workload.Deadline{Progress: began, Passed: true}
	for readyAt, wantPassed := range map[time.Time]bool{l.Clock.Now: false, began.Add(-5 * time.Minute): true} {
		ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(readyAt)}
		l.newPods = []*workload.Pod{{Pod: &corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{ready}}}, Ready: true}}
		if l.deadline = progressDeadline(l); l.deadlinePassed() != wantPassed {
			t.Errorf("with a pod Ready at %s, the deadline is %s", readyAt, l.deadline)
		}
	}
}

func TestWhatCannotHealHasNoExcuse(t *testing.T) {
	if got := grade(liveAt(0, &Memory{}), []*blocker{{since: began, wait: atOnce, excuse: "it may recover"}}, nil); got.Severity != report.Error || got.Excuse != "" {
		t.Errorf("%+v", got)
	}
}

func TestThePodThatIsDueSpeaksForItsGroup(t *testing.T) {
	l := liveAt(time.Minute, &Memory{})
	got := grade(l, []*blocker{
		{message: "2 restarts", since: began, wait: l.Patience, errorAfter: "it may yet start"},
		{message: "3 restarts", since: began, wait: l.Patience},
	}, nil)
	if got.Severity != report.Error || got.Message != "3 restarts" {
		t.Errorf("%+v", got)
	}
}

func TestPassedDeadlineIsWhenTheControllerSaidSo(t *testing.T) {
	l := liveAt(time.Minute, &Memory{})
	l.Workload.Strategy.ProgressDeadlineSeconds, l.Workload.Deadline = 600, workload.Deadline{Progress: began, Passed: true}
	if l.deadline = progressDeadline(l); !l.deadline.Equal(began) {
		t.Errorf("deadline %s, want %s", l.deadline, began)
	}
}

func TestMinReadySecondsIsNoLackOfProgress(t *testing.T) {
	l := liveAt(14*time.Minute, &Memory{})
	l.Workload.Strategy = report.Strategy{ProgressDeadlineSeconds: 600, MinReadySeconds: 900}
	l.Workload.Pods = []*workload.Pod{{New: true, Ready: true, Pod: &corev1.Pod{Status: corev1.PodStatus{
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(began)}},
	}}}}
	l.newPods = l.Workload.Pods
	if l.deadline = progressDeadline(l); l.deadlinePassed() {
		t.Errorf("the deadline fell at %s, while a Ready pod only waited to become available", l.deadline)
	}
}

// The gate's own count can run out seconds before the deadline, which counts from a pod's deletion or refusal.
func TestAStallEndsAnExcuseAsTheDeadlineDoes(t *testing.T) {
	for stalled, want := range map[bool]report.Severity{false: report.Warning, true: report.Error} {
		l := liveAt(10*time.Minute, &Memory{})
		l.deadline, l.stalled = l.Clock.Now.Add(4*time.Second), stalled
		refused := &blocker{code: report.AdmissionDenied, since: began, wait: l.Patience, excuse: "the webhook may answer"}
		if got := grade(l, []*blocker{refused}, nil); got.Severity != want {
			t.Errorf("stalled is %t: %s, want %s", stalled, got.Severity, want)
		}
	}
}
