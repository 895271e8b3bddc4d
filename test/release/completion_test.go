package release

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"rollplan/test/cluster"
)

func installFromSource(t *testing.T) kubectl {
	t.Helper()
	s, bin := cluster.New(t), t.TempDir()
	must(t, os.Symlink(cluster.Binary(t), filepath.Join(bin, "kubectl-rollplan")))
	must(t, os.Symlink(absolute(t, root+"/kubectl_complete-rollplan"), filepath.Join(bin, "kubectl_complete-rollplan")))
	return newKubectl(s, bin)
}

func TestCompletion(t *testing.T) {
	k := installFromSource(t)
	k.AddNodes(1)
	k.Create(k.Deployment("app", 1, "shop/app:1"), k.Deployment("api", 1, "shop/api:1"),
		k.StatefulSet("db", 1, "shop/db:1"), k.DaemonSet("agent", "shop/agent:1"))
	k.WaitForRest()
	k.Kubectl("set", "image", "deploy/app", "sts/db", "*=shop/next:2")
	k.WaitForRest()
	other := k.Cluster.Scenario(t, "elsewhere")
	other.Create(other.Deployment("web", 0, "shop/web:1"), other.Deployment("job", 0, "shop/web:1"))
	k.Kubectl("config", "set-context", "second", "--cluster=test", "--user=test", "--namespace=elsewhere")
	manifest := filepath.Join(t.TempDir(), "app.yaml")
	must(t, os.WriteFile(manifest, []byte(k.Manifest(k.Deployment("app", 1, "shop/app:1"))), 0o600))
	local := "--local -f " + absolute(t, root+"/examples/stuck-rollout.yaml")
	powerless := "--kubeconfig " + k.User(cluster.Rights{})

	for _, c := range []struct{ line, want string }{
		{"", "gate help history preview version deployment/api deployment/app statefulset/db daemonset/agent"},
		{"hi", "history"},
		{"version ", ""},

		{"--prob", "--problems"},
		{"gate --sett", "--settle"},
		{"history --no-", "--no-pull"},
		{"preview --max-", "--max-pods --max-surge --max-unavailable"},
		{"gate -o ", "json yaml markdown"},

		{"-n else", "elsewhere"},
		{"history --namespace=else", "elsewhere"},
		{"-f " + manifest + " -n else", "elsewhere"},
		{"--context ", "second test"},
		{"gate --context s", "second"},
		{"--cluster ", "test"},
		{"--user ", "test"},

		{"ap", "api app"},
		{"deploy/", "deploy/api deploy/app"},
		{"gate deploy ", "api app"},
		{"gate deploy api ", "app"},
		{"gate deploy/api dep", "deployment/app"},
		{"history sts/", "sts/db"},
		{"history sts", "sts/db"},
		{"preview daemonsets.apps/a", "daemonsets.apps/agent"},
		{"-n elsewhere w", "web"},
		{"-n elsewhere j", ""}, // a bare "job" would be read as a type
		{"gate --context second ", "deployment/job deployment/web"},
		{"gate job/", ""},
		{"gate -A ", ""},
		{"gate -l app=app ", ""},
		{"gate -f " + manifest + " ", ""},

		{"history deploy/app --revision ", "2 1"},
		{"history deploy/app --revision 1", "1"},
		{"history sts db --revision=", "2 1"},
		{"gate ds/agent --revision ", "1"},
		{"gate -f " + manifest + " --revision ", "2 1"},
		{"history --revision ", ""},
		{"history deploy/absent --revision ", ""},

		{local + " deploy/app", "deploy/app"},
		{"history " + local + " -n ", "shop"},
		{"history " + local + " deploy/app --revision 3", "3"},

		{"gate " + powerless + " ", ""},
		{"gate " + powerless + " -n ", ""},
		{"gate --context absent ", ""},
	} {
		if got, _ := k.complete(c.line); strings.Join(got, " ") != c.want {
			t.Errorf("%q completes to %q, want %q", c.line, got, c.want)
		}
	}

	for line, want := range map[string]cobra.ShellCompDirective{
		"gate deploy/":            cobra.ShellCompDirectiveNoFileComp,
		"gate --timeout ":         cobra.ShellCompDirectiveNoFileComp,
		"gate --kubeconfig ":      cobra.ShellCompDirectiveDefault,
		"preview -f ":             cobra.ShellCompDirectiveFilterFileExt,
		"preview -k ":             cobra.ShellCompDirectiveFilterDirs,
		"history app --revision ": cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder,
	} {
		if _, got := k.complete(line); got != fmt.Sprintf(":%d", want) {
			t.Errorf("%q gives the shell the directive %s, want %d", line, got, want)
		}
	}
}

func TestHelp(t *testing.T) {
	k := installFromSource(t)
	commands, _ := k.complete("help ")
	commands = slices.DeleteFunc(commands, func(name string) bool { return name == "help" })
	if !slices.Contains(commands, "gate") {
		t.Fatalf("the commands are %q", commands)
	}
	for _, command := range append(commands, "") {
		name := strings.TrimSpace("kubectl rollplan " + command)
		help := k.run(append(strings.Fields(name)[1:], "--help")...)
		if !regexp.MustCompile(`\A.+\n\nExamples:\n  # .+\n  ` + name).MatchString(help) {
			t.Errorf("the help of %s does not open with a line and examples:\n%s", name, help)
		}
		if !strings.Contains(help, "Usage:\n  "+name) || strings.Contains(help, "kubectl-rollplan") {
			t.Errorf("the help of %s calls it something else:\n%s", name, help)
		}
		if got := k.run(append([]string{"rollplan", "help"}, strings.Fields(command)...)...); got != help {
			t.Errorf("help %s differs from --help:\n%s", command, got)
		}
	}
}
