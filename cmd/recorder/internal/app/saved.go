package app

import (
	"encoding/json"
	"io"
)

// decodeSaved reads a document that was saved from `-o json`. Anything after it is an error,
// since several appended to one file would otherwise pass for the first.
func decodeSaved[D any](text io.Reader, document *D) error {
	whole, err := io.ReadAll(text)
	if err != nil {
		return err
	}
	return json.Unmarshal(whole, document)
}
