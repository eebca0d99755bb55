package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/pretty"
)

// Data writes a document as YAML if that is the format, and otherwise as JSON.
func Data[D any](w io.Writer, format Format, document D) error {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(document); err != nil {
		return err
	}
	text := bytes.TrimSpace(buffer.Bytes())
	if !isPlain(text) {
		// Such characters stand only within double quotes, where both formats read \u alike.
		const byteOrderMark = 0xFEFF // which YAML parsers refuse
		text = []byte(escape(string(text), func(r rune) bool { return isActive(r) || r == byteOrderMark }, func(r rune) string { return fmt.Sprintf(`\u%04x`, r) }))
	}
	if text = pretty.PrettyOptions(text, &pretty.Options{Indent: indent}); format == YAML {
		text = toYAML(text)
	}
	_, err := w.Write(text)
	return err
}

const indent = "  "

// toYAML restyles an indented JSON object, which is YAML already, line by line: indentation
// stays and brackets go. A YAML library takes thirty times as long, and sixty times the text's size in memory.
func toYAML(indented []byte) []byte {
	out, inItem := make([]byte, 0, len(indented)), false
	for line := range bytes.Lines(indented) {
		text := bytes.TrimLeft(line, " ")
		margin := line[:len(line)-len(text)]
		if len(margin) == 0 || text[0] == '}' || text[0] == ']' {
			continue
		}
		if !inItem { // or else this goes after the item's dash
			out = append(out, margin[len(indent):]...)
		}
		key, value := cutKey(bytes.TrimRight(text, ",\n"))
		opens := len(value) == 1 && (value[0] == '{' || value[0] == '[')
		switch inItem = key == nil && opens; {
		case inItem:
			out = append(out, "- "...)
		case key == nil:
			out = append(appendScalar(append(out, "- "...), value), '\n')
		case opens:
			out = append(appendScalar(out, key), ":\n"...)
		default:
			out = append(appendScalar(append(appendScalar(out, key), ": "...), value), '\n')
		}
	}
	return out
}

// cutKey splits a member of an object. An item of a list has no key.
func cutKey(text []byte) (key, value []byte) {
	if text[0] == '"' {
		for i := 1; i < len(text)-1; i++ {
			switch text[i] {
			case '\\':
				i++
			case '"':
				return text[:i+1], text[i+len(`": `):]
			}
		}
	}
	return nil, text
}

// appendScalar drops the quotes of a word that no YAML parser would take for anything but a string.
func appendScalar(out, scalar []byte) []byte {
	if scalar[0] == '"' {
		if word := scalar[1 : len(scalar)-1]; isWord(word) && !isKeyword(word) {
			scalar = word
		}
	}
	return append(out, scalar...)
}

func isWord(text []byte) bool {
	for i, c := range text {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || strings.IndexByte("0123456789_./-", c) < 0) {
			return false
		}
	}
	return len(text) > 0
}

func isKeyword(word []byte) bool {
	return len(word) <= len("false") && slices.ContainsFunc([]string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}, func(keyword string) bool {
		return len(word) == len(keyword) && bytes.EqualFold(word, []byte(keyword))
	})
}
