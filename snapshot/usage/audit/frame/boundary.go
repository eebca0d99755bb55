package frame

import (
	"bytes"
	"strings"
)

// boundary finds a place near the end of data where a record surely starts, and the
// position there, without parsing what comes before. It returns zero if there is none.
func boundary(data []byte, from position) (int, position) {
	if from.margin > 0 && from.skipIndent == 0 && !closesList(data, from.margin) {
		if at := lastInList(data, from.margin); at > 0 {
			return at, from
		}
	}
	return lastDocument(data), position{}
}

// lastDocument finds the start of the last line or document that follows another.
// Inside a document, only a comma or a closing bracket can follow a closing brace.
// Inside a string there is no line break, and no quote with a letter after it.
func lastDocument(data []byte) int {
	// A search of the whole chunk would cost a list on one line more than it saves others.
	// It is long enough to reach a line break in the second half, which is quickly found.
	half, floor := len(data)/2, len(data)-64<<10
	if line := bytes.IndexByte(data[half:], '\n'); line >= 0 {
		floor = min(floor, half+line-len("}\r\n"))
	}
	for at := len(data) - 4; at > max(floor, 0); at-- {
		if data[at] != '}' {
			continue
		}
		after := bytes.TrimLeft(data[at+1:], "\r")
		switch {
		case len(after) < 3:
		case after[0] == '\n' && strings.IndexByte(" \t\r\n,]}", after[1]) < 0:
			return len(data) - len(after) + 1
		case after[0] == '{' && after[1] == '"' && after[2] >= 'a':
			return len(data) - len(after)
		}
	}
	return 0
}

// lastInList finds the last record that a pretty printer began at the margin, after another.
func lastInList(data []byte, margin int) int {
	for end := len(data); ; {
		end = bytes.LastIndexByte(data[:end], '\n')
		if end < 0 {
			return 0
		}
		line := data[end+1:]
		if len(line) > margin && line[margin] == '{' && indentation(line) == margin &&
			bytes.HasSuffix(bytes.TrimRight(data[:end], "\r"), []byte("},")) {
			return end + 1
		}
	}
}

// closesList reports whether a line that is indented less than margin starts with a closing bracket.
func closesList(data []byte, margin int) bool {
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("]")) {
		return true
	}
	for {
		before, after, found := bytes.Cut(data, []byte("]"))
		if !found {
			return false
		}
		line := bytes.TrimRight(before, " \t")
		if len(before)-len(line) < margin && bytes.HasSuffix(line, []byte("\n")) {
			return true
		}
		data = after
	}
}
