package main

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(text))
			return encoded
		}
	}
	for _, example := range []string{"web.yaml", "stuck-rollout.yaml"} {
		text, err := os.ReadFile("../../examples/" + example)
		if err != nil {
			t.Fatal(err)
		}
		want, _, _ := invoke(t, string(text), "--local", "-f", "-", "-o", "json")
		if !strings.Contains(want, `"judged": true`) {
			t.Fatalf("%s: no Service in %s", example, want)
		}
		for name, save := range map[string]func(string) string{
			"CRLF":            crlf,
			"CR":              func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
			"BOM":             func(text string) string { return "\ufeff" + text },
			"UTF-16LE":        utf16(unicode.LittleEndian),
			"UTF-16BE":        utf16(unicode.BigEndian),
			"empty documents": func(text string) string { return "---\n---\n" + text + "---\n# the end\n" },
			"twice":           func(text string) string { return text + "---\n" + text },
			"no last newline": strings.TrimSpace,
		} {
			if got, stderr, _ := invoke(t, save(string(text)), "--local", "-f", "-", "-o", "json"); got != want {
				t.Errorf("%s saved with %s gives another result: %s", example, name, stderr)
			}
		}
	}
}
