package printers

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// CI runners obey "::name::" at the start of a line, which any word may become
// when text is wrapped, and "##[" or "##vso[" anywhere.
var (
	lineCommand   = regexp.MustCompile(`(^|[\s\pZ]):(:)`)
	inlineCommand = regexp.MustCompile(`#(#\w*\[)`)
)

// invisible characters can move the cursor, end a line or reorder it.
func invisible(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == '\uFEFF'
}

// Clean makes text from the cluster safe for a terminal or a CI log. It stays
// on one line, and what it cannot show becomes a visible escape.
func Clean(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		var b strings.Builder
		for _, r := range text {
			switch {
			case r == '\t':
				b.WriteByte(' ')
			case invisible(r):
				b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
			default:
				b.WriteRune(r)
			}
		}
		text = b.String()
	}
	if strings.Contains(text, "::") {
		text = lineCommand.ReplaceAllString(text, `${1}:\${2}`)
	}
	if strings.Contains(text, "##") {
		text = inlineCommand.ReplaceAllString(text, `#\${1}`)
	}
	return text
}
