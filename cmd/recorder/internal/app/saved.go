package app

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"recorder/snapshot/files"
)

// ReadReport reads a file saved from `report -o json` or `check -o json`.
func ReadReport(path string) (Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return Report{}, err
	}
	defer file.Close()
	var report Report
	if err := decodeSaved(files.Text(file), &report); err != nil || report.SchemaVersion != 1 || report.Verdict == "" {
		return Report{}, fmt.Errorf("%s is not a report; save one to a file of its own with `recorder report -o json`", path)
	}
	return report, nil
}

// decodeSaved reads a document that was saved from `-o json`. Anything after it is an error,
// since several appended to one file would otherwise pass for the first.
func decodeSaved[D any](text io.Reader, document *D) error {
	whole, err := io.ReadAll(text)
	if err != nil {
		return err
	}
	return json.Unmarshal(whole, document)
}
