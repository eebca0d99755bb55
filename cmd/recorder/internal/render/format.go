// Package render prints documents in every output format.
//
// Names come from clusters, logs and files, and anyone who can make a request can
// choose a user agent. So every format treats them as text, and none passes on a
// character that a terminal would act on.
package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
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
	// Such characters stand only within double quotes, where both formats read \u alike.
	quote := func(text string) string {
		return escape(text, func(r rune) bool { return r != '\n' && isActive(r) }, func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
	}
	text := quote(buffer.String())
	if format == YAML {
		converted, err := toYAML(text)
		if err != nil {
			return err
		}
		text = quote(converted)
	}
	_, err := io.WriteString(w, text)
	return err
}

// toYAML restyles JSON, which is YAML already, and so keeps the order of its fields.
func toYAML(text string) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return "", err
	}
	word, keyword := regexp.MustCompile(`^[A-Za-z][\w./-]*$`), regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
	var restyle func(*yaml.Node)
	restyle = func(node *yaml.Node) {
		if node.Kind != yaml.ScalarNode || word.MatchString(node.Value) && !keyword.MatchString(node.Value) {
			node.Style = 0
		}
		for _, child := range node.Content {
			restyle(child)
		}
	}
	restyle(&document)
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&document), encoder.Close())
	return out.String(), err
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
