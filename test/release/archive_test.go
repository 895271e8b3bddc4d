//go:build release

package release

import (
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
)

const (
	dist         = root + "/dist"
	manifestFile = dist + "/krew/rollplan.yaml"
	templateFile = root + "/krew/rollplan.yaml"
)

var update = flag.Bool("update", false, "rewrite krew/rollplan.yaml from the snapshot")

// artifact is an entry of GoReleaser's artifacts.json.
type artifact struct{ Type, Name, Goos, Goarch string }

func archives(t *testing.T) []artifact {
	t.Helper()
	var all []artifact
	must(t, json.Unmarshal([]byte(read(t, dist, "artifacts.json")), &all))
	all = slices.DeleteFunc(all, func(a artifact) bool { return a.Type != "Archive" })
	if len(all) == 0 {
		t.Fatal("the snapshot has no archive")
	}
	return all
}

func snapshotVersion(t *testing.T) string {
	t.Helper()
	var metadata struct{ Version string }
	must(t, json.Unmarshal([]byte(read(t, dist, "metadata.json")), &metadata))
	return "v" + metadata.Version
}

func succeed(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return strings.TrimSpace(string(out))
}

func krewTool(name string) string { return filepath.Join(os.Getenv("ROLLPLAN_KREW_BIN"), name) }

// krewInstall returns the new KREW_ROOT. Krew checks the archive against the manifest's checksum.
func krewInstall(t *testing.T, a artifact) string {
	t.Helper()
	krewRoot := t.TempDir()
	succeed(t, []string{"KREW_ROOT=" + krewRoot, "KREW_NO_UPGRADE_CHECK=1", "KREW_OS=" + a.Goos, "KREW_ARCH=" + a.Goarch},
		krewTool("krew"), "install", "--manifest", manifestFile, "--archive", filepath.Join(dist, a.Name))
	return krewRoot
}

func TestReleaseManifestIsValid(t *testing.T) {
	succeed(t, nil, krewTool("validate-krew-manifest"), "-manifest", manifestFile, "-skip-install")
}

func TestReleaseMatchesTemplate(t *testing.T) {
	got := strings.ReplaceAll(read(t, manifestFile), snapshotVersion(t), "${VERSION}")
	got = strings.ReplaceAll(got, regexp.MustCompile(`homepage: (\S+)`).FindStringSubmatch(got)[1], "${HOMEPAGE}")
	got = regexp.MustCompile(`sha256: \S+`).ReplaceAllLiteralString(got, "sha256: ${SHA256}")
	got = regexp.MustCompile(`\A#.*`).ReplaceAllLiteralString(got, "# Generated from .goreleaser.yaml by make krew-template. Do not edit. A release fills in each ${...}.")
	if *update {
		must(t, os.WriteFile(templateFile, []byte(got), 0o644))
	}
	// The snapshot may have fewer platforms than a release.
	want := regexp.MustCompile(`(?m)^ +- bin: .*\n(?: {6}.*\n)+`).ReplaceAllStringFunc(read(t, templateFile), func(platform string) string {
		if slices.ContainsFunc(archives(t), func(a artifact) bool { return strings.Contains(platform, a.Goos+"_"+a.Goarch) }) {
			return platform
		}
		return ""
	})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("run make krew-template (-template +snapshot):\n%s", diff)
	}
}

func TestReleaseArchives(t *testing.T) {
	version := snapshotVersion(t)
	for _, a := range archives(t) {
		t.Run(a.Goos+"_"+a.Goarch, func(t *testing.T) {
			format, program := "tar.gz", "kubectl-rollplan"
			if a.Goos == "windows" {
				format, program = "zip", program+".exe"
			}
			if want := fmt.Sprintf("kubectl-rollplan_%s_%s_%s.%s", version, a.Goos, a.Goarch, format); a.Name != want {
				t.Errorf("the archive is called %s, want %s", a.Name, want)
			}
			if line := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, dist, a.Name))), a.Name); !strings.Contains(read(t, dist, "checksums.txt"), line) {
				t.Errorf("checksums.txt lacks %s", line)
			}
			store := filepath.Join(krewInstall(t, a), "store", "rollplan", version)
			for _, name := range []string{"LICENSE", "kubectl_complete-rollplan"} {
				if read(t, store, name) != read(t, root, name) {
					t.Errorf("the installed %s differs from the project's", name)
				}
			}
			checkBinary(t, a, filepath.Join(store, program))
		})
	}
}

func checkBinary(t *testing.T, a artifact, path string) {
	t.Helper()
	info, err := buildinfo.ReadFile(path)
	must(t, err)
	for _, setting := range []string{"GOOS=" + a.Goos, "GOARCH=" + a.Goarch, "CGO_ENABLED=0", "-trimpath=true"} {
		if !strings.Contains(info.String(), "\t"+setting+"\n") {
			t.Errorf("not built with %s: %v", setting, info.Settings)
		}
	}
	if a.Goos != "linux" {
		return
	}
	file, err := elf.Open(path)
	must(t, err)
	defer func() { must(t, file.Close()) }()
	if file.Section(".interp") != nil {
		t.Error("the binary is not static")
	}
	if _, err := file.Symbols(); !errors.Is(err, elf.ErrNoSymbols) || file.Section(".debug_info") != nil {
		t.Error("the binary is not stripped")
	}
}

func TestReleaseRunsThroughKrew(t *testing.T) {
	all := archives(t)
	host := slices.IndexFunc(all, func(a artifact) bool { return a.Goos == runtime.GOOS && a.Goarch == runtime.GOARCH })
	if host < 0 {
		t.Skip("the snapshot has no archive for this machine")
	}
	krewRoot := krewInstall(t, all[host])
	k := newKubectl(cluster.New(t), filepath.Join(krewRoot, "bin"))
	if got, want := k.run("rollplan", "version"), "kubectl rollplan "+snapshotVersion(t)+"\n"; got != want {
		t.Errorf("version prints %q, want %q", got, want)
	}

	k.AddNodes(2)
	k.Create(k.Deployment("app", 2, "shop/app:1"), k.Service("app"))
	k.WaitForRest()
	k.run("rollplan", "gate", "deploy/app", "--settle=0s")
	var got report.Report
	must(t, json.Unmarshal([]byte(k.run("rollplan", "deploy/app", "-o", "json")), &got))
	if got.State != report.Complete || got.Status.Ready != 2 {
		t.Errorf("the report is %s with %d ready, want Complete with 2", got.State, got.Status.Ready)
	}

	documented := regexp.MustCompile(`(?m)^install .*KREW_ROOT.*`).FindString(read(t, root, "docs/install.md"))
	succeed(t, []string{"KREW_ROOT=" + krewRoot}, "sh", "-c", documented)
	if choices, _ := k.complete("history deploy/"); !slices.Equal(choices, []string{"deploy/app"}) {
		t.Errorf("after %q, history deploy/ completes to %q", documented, choices)
	}
}

// TestReleaseFromSource builds what is committed, not the work tree.
func TestReleaseFromSource(t *testing.T) {
	clone, bin := t.TempDir(), t.TempDir()
	succeed(t, nil, "git", "clone", "--quiet", "--no-tags", root, clone)
	commit := succeed(t, nil, "git", "-C", clone, "rev-parse", "HEAD")[:12]
	check := func(buildvcs, want string) {
		t.Helper()
		// The release's flags, to reuse its compiled packages.
		succeed(t, []string{"GOBIN=" + bin, "CGO_ENABLED=0"}, "go", "-C", clone, "install", "-trimpath", "-ldflags=-s", "-buildvcs="+buildvcs, "./cmd/kubectl-rollplan")
		if got := succeed(t, nil, filepath.Join(bin, "kubectl-rollplan"), "version"); !regexp.MustCompile("^kubectl rollplan " + want + "$").MatchString(got) {
			t.Errorf("with -buildvcs=%s, version prints %q, want %s", buildvcs, got, want)
		}
	}
	check("false", "devel")
	check("auto", `v0\.0\.0-\d{14}-`+commit)
	succeed(t, nil, "git", "-C", clone, "tag", "v1.2.3")
	check("auto", `v1\.2\.3`)
}
