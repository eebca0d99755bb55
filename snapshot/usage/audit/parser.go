package audit

import "bytes"

// parser finds the records in a chunk of text. They may stand one to a line, after
// a prefix, back to back or pretty-printed, alone or in lists. A list is never held
// whole: its brackets are passed like punctuation, so it may span any number of chunks.
type parser struct {
	scanner
	position
	// final is set if no record goes on past this chunk.
	final bool
	// event is the record at hand, and entry the part at hand of a delivery.
	event, entry event
	clock        clock
	// previous is the last request that enterEvent read, and how it was spelled.
	previous struct {
		request
		text []byte
	}

	calls  []call
	damage damage
	// flaws are the first of the broken records.
	flaws [maxFirstBroken]flaw
}

// position is what a parser must know of the text before its chunk.
type position struct {
	// lists counts those that are open.
	lists int
	// margin is the indentation of the innermost list's records, if they are pretty-printed.
	margin int
	// context is the shape of an event that does not show its own.
	context shapes
	// wreckage is the least indentation of the lines that belong to a broken record.
	// It is zero unless such a record is being passed over.
	wreckage int
}

// parse fills in calls and damage, and returns how much of data it has dealt with.
// That is all of it if final is set.
func (p *parser) parse(data []byte, from position, final bool) int {
	*p = parser{
		scanner: scanner{data: data, scratch: p.scratch[:0]}, position: from, final: final,
		calls: p.calls[:0],
	}
	for p.passWreckage() {
		if p.peek(); p.at == len(data) {
			break
		}
		start, before, calls, damage := p.at, p.position, len(p.calls), p.damage
		p.step()
		if p.fault == "" {
			continue
		}
		p.position, p.calls, p.damage = before, p.calls[:calls], damage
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
		p.abandonLists(len(bytes.TrimRight(p.data, " \t\r\n")))
	}
}

// step passes one record or one piece of punctuation.
func (p *parser) step() {
	p.depth = 0
	p.event = event{}
	switch p.peek() {
	case '{':
		start := p.at
		p.record(start, p.enterEvent(&p.event))
	case '[':
		if p.at++; p.next() != '{' && p.next() != '[' && p.next() != ']' {
			p.fail(notEvent)
		}
		p.openList(p.context)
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
		p.fail(cutOff)
	}
	return c
}

// record reads the members of an object, or stops inside it at the start of a list of records.
func (p *parser) record(start int, more bool) {
	e, first := &p.event, len(p.calls)
	for ; more; more = p.more('}') {
		key := p.key()
		if (string(key) == "items" || string(key) == "events" || string(key) == "records") && p.peek() == '[' {
			p.at++
			p.openList(eventListShape)
			return
		}
		p.member(key, e)
	}
	if e.delivery {
		cluster := p.path(e.account, e.cluster)
		for i := range p.calls[first:] {
			p.calls[first+i].cluster = cluster
		}
	}
	p.endRecord(start)
	p.emit(e, start)
}

// endRecord checks what follows a record: the tail of a line that lost its head can begin with a whole object.
func (p *parser) endRecord(start int) {
	if p.lists > 0 {
		if next := p.next(); next != ',' && next != ']' && p.fault == "" {
			p.abandonLists(start)
		}
		return
	}
	p.accept(',')
	end := p.at
	if next := p.next(); next != '{' && next != '[' && p.at < len(p.data) && bytes.IndexByte(p.data[end:p.at], '\n') < 0 {
		p.fail(notJSON)
	}
}

func (p *parser) openList(context shapes) {
	p.position = position{lists: p.lists + 1, context: context}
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
	} else if p.accept(',') && p.next() == '"' {
		p.record(start, true)
	}
}
