package frame

import "bytes"

// parser finds the records in a chunk of text. A list is never held whole: its
// brackets are passed like punctuation, so it may span any number of chunks.
type parser struct {
	cursor
	position
	decoder   Decoder
	tokenizer tokenizer
	// final is set if no record goes on past this chunk.
	final bool
	// firstLine is the number of the line on which the chunk starts.
	firstLine int
	damage    Damage
}

// position is what a parser must know of the text before its chunk.
type position struct {
	// lists counts those that are open, and named is set if the innermost is one of the Lists.
	lists int
	named bool
	// margin is the indentation of the innermost list's records, if they are pretty-printed.
	margin int
	// skipIndent is the least indentation of the lines that belong to a broken record.
	// It is zero unless such a record is being passed over.
	skipIndent int
}

// parse hands the records to the decoder, and returns how much of data it has dealt with.
// That is all of it if final is set.
func (p *parser) parse(data []byte, firstLine int, from position, final bool) int {
	p.cursor, p.position, p.final, p.firstLine, p.damage = cursor{data: data}, from, final, firstLine, Damage{}
	for p.skipBrokenRecord() {
		p.skipSpace()
		if p.at == len(data) {
			break
		}
		start, before := p.at, p.position
		p.step()
		if p.fault == "" {
			continue
		}
		p.position = before
		if !final && p.faultAt == len(data) {
			return start
		}
		p.recoverFrom(start)
	}
	return p.at
}

// expect notes a list that is still open at the end of a chunk and should not be.
func (p *parser) expect(end position) {
	if p.lists > end.lists {
		p.abandonLists(len(bytes.TrimRight(p.data, space)))
	}
}

// step passes one record or one piece of punctuation.
func (p *parser) step() {
	switch p.peek() {
	case '{':
		p.record(p.at)
	case '[':
		p.at++
		if next := p.next(); next != '{' && next != '[' && next != ']' {
			p.fail(NotEvent)
		}
		p.openList(p.named)
	case ']':
		p.closeList()
	case ',':
		p.at++
	default:
		p.textLine()
	}
}

// next is peek for a decision that must wait for the next chunk, if there is one.
func (p *parser) next() byte {
	c := p.peek()
	if p.at == len(p.data) && !p.final {
		p.fail(CutOff)
	}
	return c
}

// record passes the object at hand, or stops inside it at the start of a list of records.
// Its prefix, if it has one, begins at start.
func (p *parser) record(start int) {
	record := Record{Prefix: p.data[start:p.at], InNamedList: p.named}

	// An object that fills its line needs no search for its end.
	if p.lists == 0 && (start == 0 || p.data[start-1] == '\n') {
		line, _, whole := bytes.Cut(p.data[p.at:], []byte("\n"))
		record.Text = bytes.TrimSuffix(line, []byte("\r"))
		if (whole || p.final) && bytes.HasSuffix(record.Text, []byte("}")) && p.decode(record, start) {
			p.at += len(line)
			return
		}
	}

	begin := p.at
	if p.pass(p.tokenizer.object(p.data[begin:])) {
		record.Text = p.data[begin:p.at]
		p.finish(record, start)
	}
}

// finish decodes a record that has just been passed, if it ends as a record does.
func (p *parser) finish(record Record, start int) {
	p.endRecord(start)
	if p.fault == "" {
		p.decode(record, start)
	}
}

func (p *parser) decode(record Record, start int) bool {
	faults, isRecord := p.decoder.Decode(record)
	for _, why := range faults {
		p.note(start, why)
		p.damage.LostEvents = true
	}
	return isRecord
}

// pass moves on by the extent of an object, and reports whether that is the object's end.
func (p *parser) pass(e extent) bool {
	p.at += e.end
	switch {
	case e.fault != "":
		p.fail(e.fault)
	case e.opensList:
		p.openList(true)
	}
	return e.fault == "" && !e.opensList
}

// endRecord checks what follows a record: the tail of a line that lost its head can begin with a whole object.
func (p *parser) endRecord(start int) {
	if p.lists > 0 {
		if next := p.next(); next != ',' && next != ']' && p.fault == "" {
			p.abandonLists(start)
		}
		return
	}
	p.accept(",")
	end := p.at
	if next := p.next(); next != '{' && next != '[' && p.at < len(p.data) && bytes.IndexByte(p.data[end:p.at], '\n') < 0 {
		p.fail(NotJSON)
	}
}

func (p *parser) openList(named bool) {
	p.position = position{lists: p.lists + 1, named: named}
	if p.next() == '{' {
		before := p.data[:p.at]
		if line := bytes.TrimRight(before, " \t"); bytes.HasSuffix(line, []byte("\n")) {
			p.margin = len(before) - len(line)
		}
	}
}

// closeList passes the end of a list, and the rest of the object that holds it.
func (p *parser) closeList() {
	start := p.at
	p.at++
	p.position = position{lists: max(p.lists-1, 0)}
	if p.next() == '}' {
		p.at++
		return
	}
	comma := p.at
	if p.accept(",") && p.next() == '"' {
		p.at = comma
		if p.pass(p.tokenizer.restOfObject(p.data[comma:])) {
			// It may also be the tail of an event that has lost its head.
			p.finish(Record{Text: append([]byte("{"), p.data[comma+1:p.at]...)}, start)
		}
	}
}
