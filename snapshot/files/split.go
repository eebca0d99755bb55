package files

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"

	"recorder/snapshot"
)

const byteOrderMark = "\ufeff"

// piece is a stretch of a file that can be parsed alone, so that the pieces of one file
// are parsed in parallel and a broken one does not hide the next.
type piece struct {
	Place
	text []byte
	// list is the type of the list that this item was cut from.
	list      *snapshot.Type
	chartFile snapshot.ChartFile
	// part is what the piece was cut from, if that is known.
	part *Part
}

// span is a range of bytes in a piece.
type span struct{ start, end int }

// split cuts a file into documents, and large lists into their items. The sequence can be used once.
func split(file string, text []byte) iter.Seq[piece] {
	chunks := chunksOf(piece{Place: Place{file, 1}, text: text})
	return func(yield func(piece) bool) {
		var chartFile snapshot.ChartFile
		for i, chunk := range chunks {
			chunks[i] = piece{}
			for document := range chunk.cut(yamlDocuments(chunk.text)) {
				// Files joined with cat keep their marks.
				document.text = bytes.TrimPrefix(document.text, []byte(byteOrderMark))
				chartFile = chartFileOf(document.text, chartFile)
				document.chartFile = chartFile
				for value := range document.cut(jsonValues(document.text)) {
					if !value.splitList(yield) {
						return
					}
				}
			}
		}
	}
}

// chunksOf copies a large file into runs of whole documents, so that the memory of each is freed once it is read.
func chunksOf(whole piece) []piece {
	const chunkBytes = 4 << 20
	var chunks []piece
	for len(whole.text) > chunkBytes {
		end := bytes.Index(whole.text[chunkBytes:], []byte("\n---\n"))
		if end < 0 {
			break
		}
		text := whole.text[:chunkBytes+end+1]
		chunks = append(chunks, piece{Place: whole.Place, text: bytes.Clone(text)})
		whole.Line, whole.text = whole.Line+bytes.Count(text, []byte("\n")), whole.text[len(text):]
	}
	if len(chunks) > 0 {
		whole.text = bytes.Clone(whole.text)
	}
	return append(chunks, whole)
}

// cut yields the spans, which are in order, as pieces that know their lines.
func (p piece) cut(spans iter.Seq[span]) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		part, counted := p, 0
		for s := range spans {
			part.Line += bytes.Count(p.text[counted:s.start], []byte("\n"))
			part.text, counted = p.text[s.start:s.end], s.start
			if s.start < s.end && !yield(part) {
				return
			}
		}
	}
}

// yamlDocuments finds what lies between the markers, which YAML allows inside no value.
func yamlDocuments(text []byte) iter.Seq[span] {
	return func(yield func(span) bool) {
		start, offset := 0, 0
		for line := range bytes.Lines(text) {
			bare := bytes.TrimPrefix(line, []byte(byteOrderMark))
			if isMarker(bare) {
				if !yield(span{start, offset}) {
					return
				}
				start = offset + len(line) - len(bare) + len("---")
			} else if start == offset && bytes.HasPrefix(bare, []byte("%YAML")) {
				start += len(line)
			}
			offset += len(line)
		}
		yield(span{start, len(text)})
	}
}

func isMarker(line []byte) bool {
	if !bytes.HasPrefix(line, []byte("---")) && !bytes.HasPrefix(line, []byte("...")) {
		return false
	}
	return len(line) == 3 || line[3] <= ' ' || line[3] == '#'
}

func isJSON(text []byte) bool {
	text = bytes.TrimLeft(text, " \t\r\n")
	return len(text) > 0 && (text[0] == '{' || text[0] == '[')
}

// jsonValues finds the values in a stream of JSON, as jq prints one. The last span is
// whatever remains, which is all of a text that is not JSON.
func jsonValues(text []byte) iter.Seq[span] {
	return func(yield func(span) bool) {
		start := 0
		for isJSON(text[start:]) {
			end, _ := scanJSON(text[start:])
			if end == 0 || !isJSON(text[start+end:]) {
				break
			}
			if !yield(span{start, start + end}) {
				return
			}
			start += end
		}
		yield(span{start, len(text)})
	}
}

// splitList yields the piece, or, for a large list, each of its items: the tree of a whole
// cluster's CRDs would take gigabytes.
func (p piece) splitList(yield func(piece) bool) bool {
	var items []span
	switch {
	case len(p.text) <= wholeBytes:
	case isJSON(p.text):
		_, items = scanJSON(p.text)
	default:
		items = yamlItems(p.text)
	}
	if len(items) == 0 {
		return yield(p)
	}
	shell := p
	shell.text = slices.Concat(p.text[:items[0].start], p.text[items[len(items)-1].end:])
	roots, err := shell.parse()
	if err != nil || len(roots) != 1 {
		return yield(p)
	}
	head := newDocument(p, roots[0])
	if !head.isList() || head.check() != nil {
		return yield(p)
	}
	p.list = &head.Type
	for item := range p.cut(slices.Values(items)) {
		if !isJSON(p.text) {
			// With a space for its dash, an entry is a document like any other.
			dash := bytes.IndexByte(item.text, '-')
			item.text = slices.Concat(item.text[:dash], []byte(" "), item.text[dash+1:])
		}
		if !yield(item) {
			return false
		}
	}
	return true
}

// yamlItems finds the entries of the block sequence under the top-level key "items".
func yamlItems(text []byte) []span {
	var items []span
	offset, margin, inside := 0, 0, false
	for line := range bytes.Lines(text) {
		content := bytes.TrimLeft(line, " ")
		indent := len(line) - len(content)
		content = bytes.TrimSpace(content)
		switch {
		case !inside:
			inside = indent == 0 && string(content) == "items:"
		case len(content) == 0 || content[0] == '#' || len(items) > 0 && indent > margin:
		case content[0] == '-' && (len(content) == 1 || content[1] == ' ') && (len(items) == 0 || indent == margin):
			items, margin = append(items, span{start: offset}), indent
		default:
			return items
		}
		offset += len(line)
		if len(items) > 0 {
			items[len(items)-1].end = offset
		}
		if len(items) > maxMarks {
			return nil
		}
	}
	return items
}

// scanJSON finds the end of the first value, or zero if it is broken, and the elements of
// that array or of that object's "items". It buffers no more than one element.
func scanJSON(text []byte) (end int, items []span) {
	decoder := newBoundedDecoder(text)
	var value json.RawMessage
	elements := func() bool {
		for decoder.More() {
			if len(items) > maxMarks || decoder.Decode(&value) != nil {
				return false
			}
			end := int(decoder.InputOffset())
			items = append(items, span{end - len(value), end})
		}
		_, err := decoder.Token()
		return err == nil
	}
	members := func() bool {
		for decoder.More() {
			key, err := decoder.Token()
			if err != nil {
				return false
			}
			rest := bytes.TrimLeft(text[decoder.InputOffset():], ": \t\r\n")
			if key == "items" && bytes.HasPrefix(rest, []byte("[")) && items == nil {
				if _, err := decoder.Token(); err != nil || !elements() {
					return false
				}
			} else if decoder.Decode(&value) != nil {
				return false
			}
		}
		_, err := decoder.Token()
		return err == nil
	}
	if open, _ := decoder.Token(); open == json.Delim('[') && elements() || open == json.Delim('{') && members() {
		return int(decoder.InputOffset()), items
	}
	return 0, nil
}
