package frame

import (
	"bytes"
	"math"
)

// restOfLine is the skipIndent that no line reaches.
const restOfLine = math.MaxInt

// note counts the broken record that starts at the given place.
func (p *parser) note(at int, why Fault) {
	p.damage.Broken++
	if len(p.damage.First) < MaxFlaws {
		p.damage.First = append(p.damage.First, Flaw{p.firstLine + bytes.Count(p.data[:at], []byte("\n")), why})
	}
}

func (p *parser) abandonLists(at int) {
	p.note(at, Unclosed)
	p.damage.LostMany, p.position = true, position{}
}

// recoverFrom notes the broken record at start, and moves to where the next one may be.
func (p *parser) recoverFrom(start int) {
	text := p.data[start:]
	firstLine, rest, _ := bytes.Cut(text, []byte("\n"))
	why := p.fault

	// A line that was cut before a value takes the next line for that value, so the
	// line that was read last is read again. Going back further could take quadratic time.
	read := bytes.TrimRight(text[:p.faultAt-start], space)
	passed := max(bytes.LastIndexByte(read, '\n'), 0)
	p.at, p.fault, p.skipIndent = start+passed, "", restOfLine
	switch indent := indentation(rest); {
	case indent > 0 && string(bytes.TrimSpace(firstLine)) == "{":
		p.skipIndent = indent
	case p.lists > 0 && indent == 0: // the rest of the list is on the line that is given up
		p.damage.LostMany, p.position = true, position{skipIndent: restOfLine}
	case p.keepCutLine(firstLine):
		return
	case p.faultAt > start+len(firstLine) && why == NotJSON:
		why = CutOff
	}
	p.note(start, why)
	p.damage.LostEvents = p.damage.LostEvents || why != NotEvent && namesAuditID(read)
	p.damage.LostMany = p.damage.LostMany || holdsSeveral(read[:passed])
}

func (p *parser) keepCutLine(line []byte) bool {
	prefix, found := prefixOf(line)
	return found && p.decoder.DecodeCut(Record{Prefix: prefix, Text: line[len(prefix):]})
}

// skipBrokenRecord passes what is left of a broken record, and reports whether the chunk holds its end.
func (p *parser) skipBrokenRecord() bool {
	for p.skipIndent > 0 {
		passed, line, whole := bytes.Cut(p.data[p.at:], []byte("\n"))
		p.damage.LostMany = p.damage.LostMany || holdsSeveral(passed)
		p.at += len(passed)
		indent := indentation(line)
		if !whole || indent == len(line) && !p.final {
			return false
		}
		p.at++
		if indent < p.skipIndent {
			p.at += indent
			if p.skipIndent != restOfLine {
				p.accept("}")
			}
			p.skipIndent = 0
		}
	}
	return true
}

func namesAuditID(text []byte) bool {
	return bytes.Contains(text, []byte(`"auditID"`)) || bytes.Contains(text, []byte(`"AuditId"`))
}

// holdsSeveral looks for records back to back, or a Firehose delivery.
func holdsSeveral(text []byte) bool {
	return bytes.Contains(text, []byte(`}{"`)) || bytes.Contains(text, []byte(`"logEvents"`))
}

func indentation(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t")) }
