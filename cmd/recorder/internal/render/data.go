package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
)

// Data writes a document, which must encode as a JSON object, as YAML if that is the format, and otherwise as JSON.
func Data[D any](w io.Writer, format Format, document D) error {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if format != YAML {
		encoder.SetIndent("", "  ")
	}
	if err := encoder.Encode(document); err != nil {
		return err
	}
	text := escapeActive(buffer.Bytes())
	if format == YAML {
		return writeYAML(w, text)
	}
	_, err := w.Write(text)
	return err
}

// escapeActive spells out the characters that a terminal would act on. They must stand only
// within double quotes, where JSON and YAML read \u alike.
func escapeActive(text []byte) []byte {
	const byteOrderMark = 0xFEFF // which YAML parsers refuse
	needs := func(r rune) bool { return r != '\n' && isActive(r) || r == byteOrderMark }
	if !bytes.ContainsFunc(text, needs) {
		return text
	}
	return []byte(escape(string(text), needs, func(r rune) string { return fmt.Sprintf(`\u%04x`, r) }))
}
