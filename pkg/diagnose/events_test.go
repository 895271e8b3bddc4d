package diagnose

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"rollplan/pkg/check"
	"rollplan/pkg/workload"
)

func TestPullsAreReadUnlessNoPodCanWaitForOne(t *testing.T) {
	for name, test := range map[string]struct{ several, gating, unfinished, podStarts, wantPulls bool }{
		"complete":                      {},
		"unfinished":                    {unfinished: true, wantPulls: true},
		"the status lags behind a pod":  {podStarts: true, wantPulls: true},
		"in a gate":                     {gating: true, wantPulls: true},
		"beside others that may not be": {several: true, wantPulls: true},
	} {
		pod := &workload.Pod{Pod: new(corev1.Pod), New: true, Available: !test.podStarts}
		w := &workload.Workload{Complete: !test.unfinished, Pods: []*workload.Pod{pod}}
		request := eventsFor(check.Input{Workload: w, Gating: test.gating}, &check.Reads{Single: !test.several})
		if readsPulls := !strings.Contains(request.Fields, "reason!=Pulling"); readsPulls != test.wantPulls {
			t.Errorf("%s: asks for %s", name, request.Fields)
		}
	}
}
