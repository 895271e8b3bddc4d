// Package recipes_test runs the pipelines of docs/pipeline.md against a real control plane.
package recipes_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"rollplan/test/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m, cluster.Options{}) }

const v1, v2, v3 = "shop/app:1", "shop/app:2", "shop/app:3"

// pipeline is a scenario with a checkout to run recipes in.
type pipeline struct {
	*cluster.Scenario
	t        *testing.T
	checkout string
	// programs are on the PATH, beside kubectl and the plugin.
	programs []string
}

func newPipeline(t *testing.T) *pipeline {
	t.Parallel()
	return &pipeline{Scenario: cluster.New(t), t: t, checkout: t.TempDir()}
}

// readRecipe decodes the YAML under a heading of the manual.
func (p *pipeline) readRecipe(heading string, into any) {
	p.t.Helper()
	manual, err := os.ReadFile("../../docs/pipeline.md")
	p.Must(err)
	_, section, found := strings.Cut(string(manual), "\n## "+heading+"\n")
	if !found {
		p.t.Fatalf("the manual has no recipe %q", heading)
	}
	_, recipe, _ := strings.Cut(section, "```yaml\n")
	recipe, _, _ = strings.Cut(recipe, "```")
	p.Must(yaml.Unmarshal([]byte(recipe), into))
}

// start runs a GitHub Actions step of the manual.
func (p *pipeline) start(heading string) *cluster.Process {
	p.t.Helper()
	var steps []struct{ Run string }
	p.readRecipe(heading, &steps)
	return p.shell(steps[0].Run)
}

func (p *pipeline) shell(script string) *cluster.Process {
	cmd := p.Shell(script, p.programs...)
	cmd.Dir = p.checkout
	cmd.Env = append(cmd.Env, "GITHUB_STEP_SUMMARY=summary.md")
	return p.Spawn(cmd)
}

// waitForLog also returns if the process ends, for expect to say how.
func (p *pipeline) waitForLog(process *cluster.Process, text string) {
	p.t.Helper()
	p.WaitFor(text, func() bool { return !process.Running() || strings.Contains(process.Stdout(), text) })
}

// expect waits for an exit code, with some texts in the output.
func (p *pipeline) expect(process *cluster.Process, code int, texts ...string) cluster.Result {
	p.t.Helper()
	result := process.Wait(cluster.Timeout)
	if result.ExitCode != code {
		p.t.Fatalf("want exit %d, got %s", code, result)
	}
	for _, text := range texts {
		if !strings.Contains(result.Stdout+result.Stderr, text) {
			p.t.Errorf("want %q in %s", text, result)
		}
	}
	return result
}

func (p *pipeline) write(name, text string) {
	p.t.Helper()
	path := filepath.Join(p.checkout, name)
	p.Must(os.MkdirAll(filepath.Dir(path), 0o755))
	p.Must(os.WriteFile(path, []byte(text), 0o644))
}

func (p *pipeline) read(name string) string {
	p.t.Helper()
	text, err := os.ReadFile(filepath.Join(p.checkout, name))
	p.Must(err)
	return string(text)
}

func (p *pipeline) commit(name string, objects ...runtime.Object) {
	p.t.Helper()
	p.write(name, p.Manifest(objects...))
}

// app is a Deployment that is quick to judge, as a recipe's flags cannot be changed.
func (p *pipeline) app(name, image string) *appsv1.Deployment {
	d := p.Deployment(name, 2, image)
	d.Annotations = map[string]string{"rollplan/patience": "5s", "rollplan/settle": "1s"}
	d.Spec.Template.Spec.Containers[0].ReadinessProbe.PeriodSeconds = 2
	return d
}

func (p *pipeline) job(name, image string) *batchv1.Job {
	spec := corev1.PodSpec{
		NodeSelector: p.NodeSelector(), RestartPolicy: corev1.RestartPolicyNever,
		Containers: []corev1.Container{{Name: "migrate", Image: image}},
	}
	return &batchv1.Job{
		Name: name,
		Spec: batchv1.JobSpec{BackoffLimit: new(int32(0)), Template: corev1.PodTemplateSpec{Spec: spec}},
	}
}

func (p *pipeline) wantImage(want string) {
	p.t.Helper()
	d, err := p.Client.AppsV1().Deployments(p.Namespace).Get(p.Ctx, "app", metav1.GetOptions{})
	p.Must(err)
	if got := d.Spec.Template.Spec.Containers[0].Image; got != want {
		p.t.Errorf("the Deployment has %s, want %s", got, want)
	}
}
