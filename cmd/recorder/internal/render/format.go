// Package render prints documents in every output format.
//
// Names come from clusters, logs and files, and anyone who can make a request can
// choose a user agent. So every format treats them as text, and none passes on a
// character that a terminal would act on.
package render

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Format is an output format.
type Format string

// The formats.
const (
	Table    Format = "table"
	JSON     Format = "json"
	YAML     Format = "yaml"
	Markdown Format = "markdown"
	JUnit    Format = "junit"
	SARIF    Format = "sarif"
	Script   Format = "script"
	HTML     Format = "html"
)

// Text spells out whatever in a name would move the cursor, break the line or turn it around.
func Text(name string) string {
	if isPlain(name) {
		return name
	}
	return escape(
		strings.ToValidUTF8(name, "\uFFFD"),
		isActive,
		func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") },
	)
}

func isActive(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == 0xFFFE || r == 0xFFFF
}

// isPlain reports whether text is all printable ASCII.
func isPlain[T string | []byte](text T) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

func escape(text string, needs func(rune) bool, spell func(rune) string) string {
	if !strings.ContainsFunc(text, needs) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if needs(r) {
			escaped.WriteString(spell(r))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
