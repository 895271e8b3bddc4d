package main

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const (
	secrets = "testdata/secrets.yaml"
	example = "../../examples/stuck-rollout.yaml"
)

// templateDigest is the one field that hashing changes.
var templateDigest = regexp.MustCompile(`,\s*"template": "\w+"`)

// answer runs a command on a file. It leaves out standard error, which says that a file is a saved one.
func answer(t *testing.T, arguments, file string, more ...string) (stdout string, exitCode int) {
	t.Helper()
	args := append(strings.Fields(arguments), "--local", "-f", file)
	stdout, _, exitCode = invoke(t, "", append(args, more...)...)
	return templateDigest.ReplaceAllString(stdout, ""), exitCode
}

// save returns the name and the text of the file that a command saves from a dump.
func save(t *testing.T, arguments, dump string) (file, text string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), "saved.json")
	answer(t, arguments, dump, "--save", file)
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return file, string(content)
}

// checkRoundTrip opens each command's file with no argument but the command.
func checkRoundTrip(t *testing.T, dump, target string) {
	t.Helper()
	for _, command := range []string{"", "history", "gate"} {
		arguments, file := command+" "+target, filepath.Join(t.TempDir(), "saved.json")
		// A stored verdict has more than its JSON, which only the text shows.
		formats := []string{"-o=json", "--output="}
		if command != "gate" {
			arguments, formats = gateFlags.ReplaceAllString(arguments, ""), formats[:1]
		}
		for _, format := range formats {
			want, wantCode := answer(t, arguments, dump, format, "--save", file)
			got, code := answer(t, command, file, format)
			if diff := cmp.Diff(want, got); diff != "" || code != wantCode {
				t.Fatalf("%s %s: exit %d, want %d; -dump +saved:\n%s", arguments, format, code, wantCode, diff)
			}
		}
	}
}

func TestASavedFileGivesTheSameAnswer(t *testing.T) {
	command := regexp.MustCompile(`^(gate|history|preview) `)
	for _, c := range goldenCases(t) {
		t.Run(c.name(), func(t *testing.T) {
			t.Parallel()
			checkRoundTrip(t, filepath.Join(goldenRoot, c.set, "dumps", c.dump), command.ReplaceAllString(c.arguments, ""))
		})
	}
	for _, target := range []string{"", "-A", "-n shop deploy/app", "sts/db", "rollout/web"} {
		checkRoundTrip(t, secrets, target)
	}
}

// password also matches the start of one in base64.
var password = regexp.MustCompile(`hunter[\w-]*|aHVudGVy`)

func TestASavedFileHoldsNoPassword(t *testing.T) {
	for _, arguments := range []string{"", "deploy/app --logs=5", "history --diff", "gate -A --logs=5"} {
		_, text := save(t, arguments, secrets)
		if found := password.FindAllString(text, -1); found != nil {
			t.Errorf("%q saved %q", arguments, found)
		}
	}
}

func TestEqualValuesStayEqualOnlyWithinOneFile(t *testing.T) {
	file, text := save(t, "deploy/app", secrets)
	diff, _ := answer(t, "history --revision=1 --diff", file)
	if !regexp.MustCompile(`(?m)name: PASSWORD\n\s*- +value: hash-`).MatchString(diff) ||
		!regexp.MustCompile(`(?m)name: SAME\n +value: hash-`).MatchString(diff) {
		t.Errorf("want PASSWORD to differ, and SAME not to:\n%s", diff)
	}
	_, again := save(t, "deploy/app", secrets)
	if hash := regexp.MustCompile(`hash-\w{16}`).FindString(text); strings.Contains(again, hash) {
		t.Errorf("two files have %q", hash)
	}
}

func TestOnlyLogsShowsAPassword(t *testing.T) {
	for _, command := range []string{"", "history", "gate", "preview"} {
		for _, target := range []string{"deploy/app", "rollout/web", "-A"} {
			for _, format := range []string{"", "json", "markdown", "wide"} {
				args := append(strings.Fields(command+" "+target), "--local", "-f", secrets, "--output="+format)
				stdout, stderr, _ := invoke(t, "", args...)
				if found := password.FindAllString(stdout+stderr, -1); found != nil {
					t.Errorf("%s %s -o %s printed %q", command, target, format, found)
				}
			}
		}
	}
	plain, _ := answer(t, "deploy/app -o json", secrets)
	for _, useful := range []string{
		"on :8080/healthz: connection refused", "exits with code 1", "killed by its liveness probe", "postStart hook fails",
		"job/migrate", "denied the request", "add --logs 20",
	} {
		if !strings.Contains(plain, useful) {
			t.Errorf("want %q in:\n%s", useful, plain)
		}
	}
	for _, arguments := range []string{"-o json", "-o markdown", "gate -o json"} {
		shown, _ := answer(t, arguments+" deploy/app --logs=5", secrets)
		for want := range strings.FieldsSeq("query answer probe output hook hook-output termination gate signed mount command env") {
			if !slices.Contains(password.FindAllString(shown, -1), "hunter-"+want) {
				t.Errorf("%s --logs does not show hunter-%s", arguments, want)
			}
		}
	}
}

func TestSaveReplacesAFileThatOthersCouldRead(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "saved.json")
	if err := os.WriteFile(file, []byte("old"), 0o644); err != nil {
		t.Fatal(err)
	}
	answer(t, "", example, "--save", file)
	info, err := os.Stat(file)
	if err != nil || info.Size() < 1000 || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("got %v, %v", info, err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("left %v", entries)
	}
}

func TestSaveErrors(t *testing.T) {
	file, text := save(t, "gate", example)
	dir := filepath.Dir(file)
	for _, c := range []struct{ arguments, stdin, says string }{
		// No server is named, so these come before any connection.
		{"gate app --kubeconfig=none --save " + dir + "/absent/x.json", "", "cannot save to " + dir + "/absent/x.json: "},
		{"history --kubeconfig=none --save " + dir, "", "not a regular file"},
		{"gate app --save=", "", "give the name of a file"},
		{"--watch --save x.json", "", "cannot be used with --watch"},
		{"--local -f " + file + " --save " + file, "", "it is also the input"},
		{"gate -f " + file, "", "open it with --local"},
		{"--local -f " + file + " -f " + example, "", "must be the only input"},
		{"history --local --revision=3 --patch -f " + file, "", "--patch cannot use a saved file"},
		{"--local -f -", strings.Replace(text, `"version":1,"question":{`, `"version":2,"question":7,"new":{`, 1),
			"saved in format 2, and this rollplan reads only up to format 1"},
		{"gate --local -f -", strings.Replace(text, `"gate":`, `"gone":`, 1), "the saved file is damaged"},
		{"--local -f -", text[:len(text)/2], "standard input: document 1"},
	} {
		_, stderr, code := invoke(t, c.stdin, strings.Fields(c.arguments)...)
		if code != exitCannotTell || !strings.Contains(stderr, c.says) {
			t.Errorf("%s: want exit 2 and %q, got %d: %s", c.arguments, c.says, code, stderr)
		}
	}
}

func TestASavedFileAsPeopleSaveItAgain(t *testing.T) {
	file, text := save(t, "gate", example)
	want, wantCode := answer(t, "gate", file)
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for name, text := range map[string]string{"CRLF": crlf, "BOM": "\ufeff" + text, "UTF-16": utf16} {
		got, stderr, code := invoke(t, text, "gate", "--local", "-f", "-")
		if got != want || code != wantCode || !strings.Contains(stderr, "the verdict that was saved") {
			t.Errorf("%s: exit %d: %s%s", name, code, got, stderr)
		}
	}
}

// TestFilesOfEarlierReleasesOpen has files that must never be changed or written again.
func TestFilesOfEarlierReleasesOpen(t *testing.T) {
	// It is from a gate on hollow nodes, in TestSave of test/gate.
	const file = "testdata/saved/format-1.json"
	for _, c := range []struct {
		command  string
		exitCode int
		says     []string
	}{
		{"gate", exitBroken, []string{"FAILED", "ReadinessFailing", "HTTP 503", "--to-revision=1"}},
		{"", exitOK, []string{"verdict was FAILED", "STUCK at revision 2", "HTTP 503", "2 of 2 serving", "--to-revision=1"}},
		{"history", exitOK, []string{"shop/app:1", "shop/app:2", "env[PASSWORD]"}},
	} {
		stdout, stderr, code := invoke(t, "", append(strings.Fields(c.command), "--local", "-f", file)...)
		for _, text := range c.says {
			if code != c.exitCode || !strings.Contains(oneLine(stderr+stdout), text) {
				t.Errorf("%q: want exit %d and %q, got %d:\n%s%s", c.command, c.exitCode, text, code, stderr, stdout)
			}
		}
	}
}
