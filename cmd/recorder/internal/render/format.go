// Package render prints documents in every output format.
//
// Names come from clusters, logs and files, and anyone who can make a request can
// choose a user agent. So every format treats them as text, and none passes on a
// character that a terminal would act on.
package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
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
	HTML     Format = "html"
)

// Data writes a document as YAML if that is the format, and otherwise as JSON.
func Data[D any](w io.Writer, format Format, document D) error {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	text := escape(buffer.String(), func(r rune) bool { return r != '\n' && isActive(r) }, func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
	if format == YAML {
		converted, err := yaml.JSONToYAML([]byte(text))
		if err != nil {
			return err
		}
		text = string(converted)
	}
	_, err := io.WriteString(w, text)
	return err
}

// Text spells out whatever in a name would move the cursor, break the line or turn it around.
func Text(name string) string {
	return escape(strings.ToValidUTF8(name, "\uFFFD"), isActive, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

func isActive(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == 0xFFFE || r == 0xFFFF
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
