package audit

import (
	"bytes"
	"regexp"
)

// maxPrefix has room for a time and the longest name of a node or a stream.
const maxPrefix = 600

// otherLog matches the start of a line of another log in the same stream: one that
// CloudWatch dated, or one that the API server wrote for people.
var otherLog = regexp.MustCompile(`^(\d{4}-\d\d-\d\dT[\d:.Z+-]+ |[IWEF]\d{4} \d\d:)`)

// textLine reads a line that does not begin with JSON. CloudWatch puts a time before
// each event, and perhaps a stream; OpenShift puts a node.
func (p *parser) textLine() {
	if p.take(byteOrderMark) {
		return
	}
	start := p.at
	head, _, _ := bytes.Cut(p.data[start:min(start+maxPrefix, len(p.data))], []byte("\n"))
	if prefix, record, _ := bytes.Cut(head, []byte("{")); isPrefix(prefix) && bytes.HasPrefix(bytes.TrimLeft(record, " "), []byte(`"`)) {
		p.at, p.event.shape = start+len(prefix), prefixShape(prefix)
		p.record(start, p.enterEvent(&p.event))
		return
	}
	switch line, _, whole := bytes.Cut(p.data[start:], []byte("\n")); {
	case !whole && !p.final:
		p.at = len(p.data)
		p.fail(cutOff)
	case otherLog.Match(head) && !bytes.Contains(line, []byte(`"auditID"`)):
		p.at += len(line)
	default:
		p.fail(notEvent)
	}
}

// byteOrderMark is found inside a log that was put together from saved files.
const byteOrderMark = "\uFEFF"

func isPrefix(text []byte) bool {
	words := bytes.Count(text, []byte(" ")) + bytes.Count(text, []byte("\t"))
	return words <= 2 && isSpace(text[len(text)-1]) && bytes.IndexByte(text, '"') < 0
}

func prefixShape(prefix []byte) shapes {
	if bytes.IndexByte(prefix, ':') > 0 { // a time; no node's name has a colon
		return s3ExportShape
	}
	return nodeLogShape
}
