package audit

import (
	"bytes"
	"math"
)

const (
	unclosed fault = "the list of events is cut off"
	notEvent fault = "not an audit event"
)

// damage sums up the records that could not be read.
type damage struct {
	broken int
	// lostEvents is set if one was surely an audit event.
	lostEvents bool
	// lostMany is set if an unknown number of events went with one.
	lostMany bool
}

func (d *damage) add(more damage) {
	d.broken += more.broken
	d.lostEvents, d.lostMany = d.lostEvents || more.lostEvents, d.lostMany || more.lostMany
}

// flaw is where in its chunk a broken record starts, and what is wrong with it.
type flaw struct {
	at  int
	why fault
}

func (p *parser) note(at int, why fault, e *event) {
	if p.damage.broken < len(p.flaws) {
		p.flaws[p.damage.broken] = flaw{at, why}
	}
	p.damage.add(damage{broken: 1, lostEvents: len(e.id) > 0, lostMany: e.delivery})
}

func (p *parser) abandonLists(at int) {
	p.note(at, unclosed, &p.event)
	p.damage.lostMany, p.position = true, position{}
}

// recoverFrom notes the broken record at start, and moves to where the next one may be.
func (p *parser) recoverFrom(start int) {
	text := p.data[start:]
	firstLine, rest, _ := bytes.Cut(text, []byte("\n"))
	why := p.fault

	// A line that was cut before a value takes the next line for that value, so the
	// line that was read last is read again. Going back further could take quadratic time.
	read := bytes.TrimRight(text[:p.faultAt-start], " \t\r\n")
	p.at, p.fault, p.wreckage = start+max(bytes.LastIndexByte(read, '\n'), 0), "", math.MaxInt
	switch indent := indentation(rest); {
	case indent > 0 && string(bytes.TrimSpace(firstLine)) == "{":
		p.wreckage = indent
	case p.lists > 0 && indent == 0: // the rest of the list is on the line that is given up
		p.damage.lostMany, p.position = true, position{wreckage: p.wreckage}
	case p.faultAt > start+len(firstLine) && why == notJSON:
		why = cutOff
	}
	p.note(start, why, &p.event)
}

// passWreckage passes what is left of a broken record, and reports whether the chunk holds its end.
func (p *parser) passWreckage() bool {
	for p.wreckage > 0 {
		passed, line, whole := bytes.Cut(p.data[p.at:], []byte("\n"))
		if bytes.Contains(passed, []byte(`}{"`)) || bytes.Contains(passed, []byte(`"logEvents"`)) { // records back to back, or a delivery
			p.damage.lostMany = true
		}
		if p.at += len(passed); !whole {
			return false
		}
		indent := indentation(line)
		if indent == len(line) && !p.final {
			return false
		}
		if p.at++; indent < p.wreckage {
			if p.at += indent; p.wreckage < math.MaxInt {
				p.accept('}')
			}
			p.wreckage = 0
		}
	}
	return true
}

func indentation(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t")) }
