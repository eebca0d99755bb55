package frame

import (
	"bytes"
	"regexp"
)

// maxPrefix is enough for a time and the longest name of a node or a stream.
const maxPrefix = 600

// byteOrderMark is found inside a log that was put together from saved files.
const byteOrderMark = "\uFEFF"

// otherLog matches the start of a line of another log in the same stream: one that
// CloudWatch dated, or one that the API server wrote for people.
var otherLog = regexp.MustCompile(`^(\d{4}-\d\d-\d\dT[\d:.Z+-]+ |[IWEF]\d{4} \d\d:)`)

// textLine reads a line that does not begin with JSON.
func (p *parser) textLine() {
	if p.accept(byteOrderMark) {
		return
	}
	start := p.at
	if prefix, found := prefixOf(p.data[start:]); found {
		p.at += len(prefix)
		p.record(start)
		return
	}
	switch line, _, whole := bytes.Cut(p.data[start:], []byte("\n")); {
	case !whole && !p.final:
		p.at = len(p.data)
		p.fail(CutOff)
	case otherLog.Match(line[:min(len(line), maxPrefix)]) && !namesAuditID(line):
		p.at += len(line)
	default:
		p.fail(NotEvent)
	}
}

// prefixOf returns the words before a record on the first line of text. CloudWatch
// puts a time there, and perhaps a stream; OpenShift puts a node.
func prefixOf(text []byte) (prefix []byte, found bool) {
	head, _, _ := bytes.Cut(text[:min(len(text), maxPrefix)], []byte("\n"))
	prefix, record, _ := bytes.Cut(head, []byte("{"))
	if len(prefix) == 0 || !bytes.HasPrefix(bytes.TrimLeft(record, " "), []byte(`"`)) {
		return nil, false
	}
	words := bytes.Count(prefix, []byte(" ")) + bytes.Count(prefix, []byte("\t"))
	return prefix, words <= 2 && isSpace(prefix[len(prefix)-1]) && bytes.IndexByte(prefix, '"') < 0
}
