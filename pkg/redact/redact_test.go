package redact

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

var spec = &corev1.PodSpec{Containers: []corev1.Container{{
	Name: "app", Image: "registry.example.com/app:1", Command: []string{"/serve", "--login=me:hunter2"},
	Env: []corev1.EnvVar{
		{Name: "A", Value: "memory"}, {Name: "B", Value: "512Mi"}, {Name: "C", Value: "registry.example.com"},
		{Name: "D", Value: "two\nlines"}, {Name: "PIN", Value: "83749201"},
	},
	ReadinessProbe: &corev1.Probe{
		Exec: &corev1.ExecAction{Command: []string{"/bin/check -p hunter3"}},
	},
}}}

func TestMessage(t *testing.T) {
	for message, want := range map[string]string{
		`Insufficient memory; requested: memory=512Mi`:               "",
		`lookup registry.example.com: no such host`:                  "",
		`exec: "/serve": executable file not found in $PATH`:         "",
		`initializing source docker://app@sha256:0a: denied`:         "",
		`value "memory" of A, or A=memory`:                           `value "[hidden]" of A, or A=[hidden]`,
		`me:hunter2 and "two\nlines" and 83749201`:                   `[hidden] and "[hidden]" and [hidden]`,
		`GET https://ghcr.io/token?scope=a:b&sig=c: 403 Forbidden`:   `GET https://ghcr.io/token?[hidden]: 403 Forbidden`,
		`Get \"https://me:x@host/a?b=c\": EOF`:                       `Get \"https://[hidden]@host/a?[hidden]\": EOF`,
		"-o user=me,password=x,rw\nMounting arguments: -o x\nOutput": "-o user=me,password=[hidden],rw\nMounting arguments: [hidden]\nOutput",
	} {
		if want == "" {
			want = message
		}
		got := Message(message, spec)
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		// A saved message is read again.
		if again := Message(got, nil); again != got {
			t.Errorf("%q became %q", got, again)
		}
	}
}

func TestProbeResult(t *testing.T) {
	for _, c := range []struct {
		result, known string
		more          bool
	}{
		{"", "", false},
		{"HTTP probe failed with statuscode: 503", "HTTP probe failed with statuscode: 503", false},
		{`Get "http://10.0.0.9:8080/healthz?token=hunter2": context deadline exceeded`, "context deadline exceeded", false},
		{`Get "http://[::1]:80/": dial tcp [::1]:80: connect: connection refused`, "dial tcp [::1]:80: connect: connection refused", false},
		{`command timed out: "redis-cli -a \"hunter2\" ping" timed out after 1s`, "command timed out", false},
		{`OCI runtime exec failed: exec: "curl": executable file not found in $PATH`, `exec: "curl": executable file not found`, true},
		{`exec: "/bin/check -p hunter3": stat /bin/check -p hunter3: no such file`, `exec: "[hidden]": stat [hidden]: no such file`, false},
		{"curl: (22) The requested URL returned error: 503", "returned error: 503", true},
		{`no answer from "db" for hunter4`, "", true},
	} {
		if known, more := ProbeResult(c.result, spec); known != c.known || more != c.more {
			t.Errorf("%s: got %q, %t", c.result, known, more)
		}
		saved := NewHasher(nil).probeResult(c.result, spec)
		if known, more := ProbeResult(saved, nil); known != c.known || more != c.more {
			t.Errorf("%s, saved as %s: got %q, %t", c.result, saved, known, more)
		}
	}
}

func TestARevisionWithAnAbsurdQuantityIsSavedAsAHash(t *testing.T) {
	revision := new(appsv1.ControllerRevision)
	revision.Data.Raw = []byte(`{"spec": {"template": {"spec": {"overhead": {"cpu": "1e-999999999"}}}}}`)
	saved := NewHasher(nil).Object(revision, nil).(*appsv1.ControllerRevision)
	if got := string(saved.Data.Raw); !strings.HasPrefix(got, `"hash-`) {
		t.Errorf("got %s", got)
	}
}

func TestChangeCause(t *testing.T) {
	for cause, want := range map[string]string{
		"add gift cards":                                                "add gift cards",
		"fix the doc (#12)":                                             "fix the doc (#12)",
		"microk8s.kubectl set env deploy/app A=x":                       "microk8s.kubectl set env deploy/app [hidden]",
		"sudo kubectl1.29.3 patch deploy/app -p x":                      "sudo kubectl1.29.3 patch deploy/app [hidden]",
		"k annotate deploy/app a=x --record=true":                       "k annotate deploy/app [hidden]",
		"KEY=x kubectl apply":                                           "[hidden]",
		"kubectl set image deployment/app app=shop/app:2 --record=true": "kubectl set image deployment/app app=shop/app:2 --record=true",
		"kubectl set image deployment/app app=shop/app:2 --token=x":     "kubectl set image deployment/app app=shop/app:2 [hidden]",
		"kubectl set env deployment/app A=x --record=true":              "kubectl set env deployment/app [hidden]",
		`/usr/bin/kubectl patch deployment app --patch={"a": "x"}`:      "/usr/bin/kubectl patch deployment app [hidden]",
	} {
		if got := ChangeCause(cause); got != want || ChangeCause(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
