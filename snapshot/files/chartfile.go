package files

import (
	"bytes"

	"recorder/snapshot"
)

// chartFileOf reads the comment that Helm puts before each document that it renders.
// Of a file in crds/ it marks only the first document, so the others follow the one before.
func chartFileOf(document []byte, before snapshot.ChartFile) snapshot.ChartFile {
	first, _, _ := bytes.Cut(bytes.TrimLeft(document, " \r\n"), []byte("\n"))
	if path, marked := bytes.CutPrefix(first, []byte("# Source: ")); marked {
		return snapshot.ChartFile(bytes.TrimSpace(path))
	}
	if before.InCRDs() {
		return before
	}
	return ""
}
