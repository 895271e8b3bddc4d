package printers

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCleanLeavesOrdinaryText(t *testing.T) {
	for _, text := range []string{"dial tcp [fd00::1]:8080: refused", "支払い #12", `--patch '{"a":1}'`, "std::vector"} {
		if got := Clean(text); got != text {
			t.Errorf("Clean(%q) = %q", text, got)
		}
	}
}

func FuzzClean(f *testing.F) {
	for _, seed := range []string{"::error::x", "a\n::set-output name=x::y", "###[group]", "##vso[task]", "\x1b]0;t\a", "\xff\u2028", " ::: ::a", "\t::x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		clean := Clean(text)
		if !utf8.ValidString(clean) || strings.ContainsFunc(clean, invisible) || strings.Contains(clean, "##[") {
			t.Fatalf("Clean(%q) = %q", text, clean)
		}
		for word := range strings.FieldsSeq(clean) {
			if strings.HasPrefix(word, "::") {
				t.Fatalf("Clean(%q) = %q, which could be wrapped into a CI command", text, clean)
			}
		}
	})
}
