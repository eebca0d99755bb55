package render

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// writeYAML writes a JSON object as YAML. The library needs sixty times a text's size
// in memory, so it is given one member at a time, and one item at a time of a list.
func writeYAML(w io.Writer, object []byte) error {
	out, decoder := bufio.NewWriter(w), jsontext.NewDecoder(bytes.NewBuffer(object))
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for decoder.PeekKind() == '"' {
		key, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if err := writeMember(out, string(key), decoder); err != nil {
			return err
		}
	}
	return out.Flush()
}

func writeMember(w io.Writer, key string, decoder *jsontext.Decoder) error {
	writeNext := func(before, after string) error {
		value, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		return restyle(w, before+string(value)+after)
	}
	if decoder.PeekKind() != '[' {
		return writeNext("{"+key+":", "}")
	}
	_, err := decoder.ReadToken()
	switch {
	case err != nil:
	case decoder.PeekKind() == ']':
		err = restyle(w, "{"+key+":[]}")
	default:
		err = writeNext("{"+key+":[", "]}")
	}
	for err == nil && decoder.PeekKind() != ']' {
		err = writeNext("[", "]")
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

// restyle writes some JSON, which is YAML already, in block style.
func restyle(w io.Writer, text string) error {
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		return err
	}
	clearStyle(&root)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(&root); err != nil {
		return err
	}
	_, err := w.Write(escapeActive(out.Bytes()))
	return err
}

// clearStyle leaves the quotes on every string but a word, since parsers differ on what else is a string.
func clearStyle(node *yaml.Node) {
	if node.Style != yaml.DoubleQuotedStyle || isWord(node.Value) {
		node.Style = 0
	}
	for _, child := range node.Content {
		clearStyle(child)
	}
}

func isWord(text string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	booleans := []string{"y", "n", "yes", "no", "on", "off"} // in YAML 1.1, which the library does not write
	return strings.IndexAny(text, letters) == 0 && strings.Trim(text, letters+"0123456789_./-") == "" &&
		!slices.Contains(booleans, strings.ToLower(text))
}
