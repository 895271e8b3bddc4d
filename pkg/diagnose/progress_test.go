package diagnose

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rollplan/pkg/report"
	"rollplan/pkg/workload"
)

// look is the new pods at one time. Each has been Ready since some time, or is unready.
type look struct {
	at       time.Duration
	replicas int32
	pods     []time.Duration
}

const unready time.Duration = -1

func progressAfter(looks []look, minReadySeconds int32, settle time.Duration) (p Progress) {
	memory := &Memory{}
	for _, look := range looks {
		l := liveAt(look.at, memory)
		l.Gating, l.Settle = true, settle
		w := l.Workload
		w.Status.Observed = true
		w.Strategy = report.Strategy{Replicas: look.replicas, ProgressDeadlineSeconds: 600, MinReadySeconds: minReadySeconds}
		w.Complete = minReadySeconds == 0 && len(look.pods) == int(look.replicas) && !slices.Contains(look.pods, unready)
		for i, since := range look.pods {
			pod := &workload.Pod{Pod: &corev1.Pod{}, New: true, Ready: since != unready}
			pod.Name = fmt.Sprint("app-", i)
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, LastTransitionTime: metav1.NewTime(began.Add(since))}}
			w.Pods = append(w.Pods, pod)
		}
		l.newPods = w.Pods
		p = trackProgress(l)
	}
	return p
}

func TestProgressOverTime(t *testing.T) {
	const m = time.Minute
	type pods = []time.Duration
	for name, test := range map[string]struct {
		looks             []look
		minReadySeconds   int32
		settle            time.Duration
		complete, stalled bool
	}{
		"replicas added after completion do not count": {
			looks: []look{{0, 2, pods{0, 0}}, {m, 8, pods{0, 0, unready}}}, complete: true,
		},
		"a pod that completed it does count": {looks: []look{{0, 2, pods{0, 0}}, {m, 8, pods{0, unready, m}}}},
		"a flapping pod is no progress": {
			looks:   []look{{0, 2, pods{0}}, {5 * m, 2, pods{unready}}, {9 * m, 2, pods{9 * m}}, {11 * m, 2, pods{unready}}},
			stalled: true,
		},
		"one more Ready pod is progress": {looks: []look{{0, 3, pods{0}}, {9 * m, 3, pods{0, 9 * m}}, {11 * m, 3, pods{0, 9 * m}}}},
		"minReadySeconds may be longer than the deadline": {
			looks: []look{{0, 2, pods{0}}, {14 * m, 2, pods{0}}}, minReadySeconds: 900,
		},
		"a pod that is lost after a long calm has the whole deadline": {
			looks: []look{{0, 2, pods{0, 0}}, {15 * m, 2, pods{0, unready}}, {24 * m, 2, pods{0, unready}}},
		},
		"the calm does not make up for it for ever": {
			looks: []look{{0, 2, pods{0, 0}}, {15 * m, 2, pods{0, unready}}, {26 * m, 2, pods{0, unready}}}, stalled: true,
		},
		"nor do calms between flaps": {
			looks: []look{
				{0, 1, pods{0}}, {m, 1, pods{unready}}, {7 * m, 1, pods{7 * m}}, {8 * m, 1, pods{unready}}, {14 * m, 1, pods{unready}},
			},
			stalled: true,
		},
		"one flap late in a long settle time is not a stall": {
			looks: []look{{0, 2, pods{0, 0}}, {11 * m, 2, pods{0, unready}}}, settle: 15 * m,
		},
	} {
		got := progressAfter(test.looks, test.minReadySeconds, test.settle)
		if (got.Completion != nil) != test.complete || got.Stalled != test.stalled {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestSettleTimeWaitsForALateKubelet(t *testing.T) {
	const s = time.Second
	type pods = []time.Duration
	for name, test := range map[string]struct {
		looks []look
		want  time.Duration
	}{
		"reported in time":     {[]look{{0, 1, pods{unready}}, {6 * s, 1, pods{5 * s}}, {9 * s, 1, pods{5 * s}}}, 5 * s},
		"reported late":        {[]look{{0, 1, pods{unready}}, {12 * s, 1, pods{5 * s}}, {14 * s, 1, pods{5 * s}}}, 10 * s},
		"the gate starts late": {[]look{{60 * s, 1, pods{5 * s}}, {61 * s, 1, pods{5 * s}}}, 5 * s},
	} {
		if got := progressAfter(test.looks, 0, 0).Completion.ReadySince.Sub(began); got != test.want {
			t.Errorf("%s: it settles from %s, want %s", name, got, test.want)
		}
	}
}
