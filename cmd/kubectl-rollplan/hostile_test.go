package main

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	"rollplan/pkg/report"
)

// invoke runs the plugin in this process.
func invoke(t *testing.T, stdin string, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var out, errOut bytes.Buffer
	code = run(t.Context(), args, genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: &out, ErrOut: &errOut})
	return out.String(), errOut.String(), code
}

const hostile = "x\x1b[2J\r\nPASSED: forged\n::error::forged ##[error]forged \u009b31m \u202e <img src=x> [link](https://shop.example) @everyone | ``` \x00 end"

// hostileDump is the example with hostile text wherever a writer to the cluster could put some.
func hostileDump(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../../examples/stuck-rollout.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var dump string
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		converted, err := yaml.YAMLToJSON([]byte(document))
		if err != nil {
			t.Fatal(err)
		}
		dump += strings.TrimPrefix(string(converted), "null")
	}
	quoted, _ := json.Marshal(hostile)
	inner := strings.Trim(string(quoted), `"`)
	for _, spot := range []string{"statuscode: 503", "gift cards", "/healthz", "shop/app:1.8", "ReplicaSetUpdated"} {
		if !strings.Contains(dump, spot) {
			t.Fatalf("the example no longer has %q", spot)
		}
		dump = strings.ReplaceAll(dump, spot, spot+inner)
	}
	return dump
}

func TestClusterTextStaysText(t *testing.T) {
	dump := hostileDump(t)
	acts := regexp.MustCompile(`(?m)[\x00-\x09\x0b-\x1f\x7f-\x{9f}\x{202e}]|^\s*(::|PASSED: forged\s*$)|##\[`)
	markup := regexp.MustCompile(`(?m)^( {0,3}\S.*)?(<img|[^\\]\]\(|@everyone|https://)`)
	for _, args := range []string{
		"", "-A -o wide", "-o json", "-o yaml", "-o markdown", "-o jsonpath={.findings[*].message}", "-o go-template={{.revisions}}",
		"history", "history --revision=3", "history --diff", "history --diff -o yaml", "gate", "gate -o markdown", "preview",
	} {
		stdout, stderr, code := invoke(t, dump, append(strings.Fields(args), "--local", "-f", "-")...)
		if code == exitCannotTell || args != "preview" && !strings.Contains(stdout, "2J") {
			t.Errorf("%s: exit %d without the text: %s%s", args, code, stdout, stderr)
		}
		if found := acts.FindString(stdout + stderr); found != "" {
			t.Errorf("%s: printed %q", args, found)
		}
		if found := markup.FindString(stdout); strings.Contains(args, "markdown") && found != "" {
			t.Errorf("%s: live markup in %q", args, found)
		}
	}
}

func TestStructuredOutputKeepsTheValue(t *testing.T) {
	for _, format := range []string{"json", "yaml"} {
		stdout, _, _ := invoke(t, hostileDump(t), "--local", "-f", "-", "-o", format)
		var r report.Report
		if err := yaml.Unmarshal([]byte(stdout), &r); err != nil {
			t.Fatal(format, err)
		}
		if got := r.Revisions[1].ChangeCause; !strings.HasSuffix(got, hostile) {
			t.Errorf("%s: change-cause came back as %q", format, got)
		}
	}
}
