package plan_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"rollplan/pkg/plan"
)

func TestResolveRounds(t *testing.T) {
	for _, c := range []struct {
		surge, unavailable string
		rounding           plan.Rounding
		want               plan.Limits
	}{
		{"25%", "25%", plan.RoundDown, plan.Limits{Replicas: 10, Surge: 3, Unavailable: 2}},
		{"25%", "25%", plan.RoundDown, plan.Limits{Replicas: 3, Surge: 1}},
		{"0", "25%", plan.RoundUp, plan.Limits{Replicas: 5, Unavailable: 2}},
		{"0", "5%", plan.RoundDown, plan.Limits{Replicas: 10, Unavailable: 1}},
		{"3", "20", plan.RoundDown, plan.Limits{Replicas: 7, Surge: 3, Unavailable: 7}},
		{"25%", "25%", plan.RoundDown, plan.Limits{}},
	} {
		got, err := plan.Resolve(c.want.Replicas, intstr.Parse(c.surge), intstr.Parse(c.unavailable), c.rounding)
		if err != nil || got != c.want {
			t.Errorf("%s, %s: got %+v, %v; want %+v", c.surge, c.unavailable, got, err, c.want)
		}
	}
}

func TestResolveRefuses(t *testing.T) {
	for _, c := range [][3]string{
		{"0", "0%", "may not be 0"}, {"-1", "1", "maxSurge: -1 is negative"},
		{"1", "101%", "more than 100%"}, {"many", "1", "neither a number nor a percentage"},
	} {
		if _, err := plan.Resolve(10, intstr.Parse(c[0]), intstr.Parse(c[1]), plan.RoundDown); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s, %s: got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

func TestPercentResolvesToItsCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		replicas := rapid.Int32Range(1, 100).Draw(t, "replicas")
		pods, rounding := rapid.Int32Range(0, replicas).Draw(t, "pods"), plan.Rounding(rapid.Bool().Draw(t, "up"))
		text, ok := plan.Percent(pods, replicas, rounding)
		got, err := plan.Resolve(replicas, intstr.FromInt32(1), intstr.FromString(text), rounding)
		if !ok || err != nil || got.Unavailable != pods {
			t.Fatalf("%q resolves to %d (%v)", text, got.Unavailable, err)
		}
	})
}
