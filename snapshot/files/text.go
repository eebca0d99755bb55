package files

import (
	"bytes"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text decodes UTF-8, or the encoding that a byte-order mark names, to plain UTF-8.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadFile returns the text of a file that is within the limit.
func ReadFile(name string) ([]byte, error) {
	text, err := loadFile(name)
	if err != nil {
		return nil, unreadable(name, err)
	}
	return text, nil
}

// loadFile returns the text of a file. Past the limit, it returns the start of it and errFileSize.
func loadFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return readText(file, info.Size())
}

func readText(r io.Reader, size int64) ([]byte, error) {
	if size > maxFileBytes {
		start, _ := io.ReadAll(io.LimitReader(Text(r), wholeBytes))
		return start, errFileSize
	}
	limited := &io.LimitedReader{R: Text(r), N: maxFileBytes + 1}
	if size > 0 {
		text := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		_, err := text.ReadFrom(limited)
		return text.Bytes(), err
	}
	// A pipe has no size, and ReadAll wastes less than a buffer that doubles.
	text, err := io.ReadAll(limited)
	if limited.N == 0 {
		return text[:wholeBytes], errFileSize
	}
	return text, err
}
