package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
)

// Data writes a document, which must encode as a JSON object, as YAML if that is the format, and otherwise as JSON.
func Data[D any](w io.Writer, format Format, document D) error {
	if format == YAML {
		text, err := encodeJSON(document, "", "")
		if err != nil {
			return err
		}
		return writeYAML(w, text)
	}
	text, err := encodeJSON(document, "", indent)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

const indent = "  "

func encodeJSON[D any](document D, margin, step string) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(margin, step)
	err := encoder.Encode(document)
	return escapeActive(buffer.Bytes()), err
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
