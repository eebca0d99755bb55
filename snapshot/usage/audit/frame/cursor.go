package frame

import "bytes"

// space is what JSON allows between values.
const space = " \t\r\n"

// cursor is a place in a chunk. After a fault it stands at the end, so that nothing more is read.
type cursor struct {
	data    []byte
	at      int
	fault   Fault
	faultAt int
}

func (c *cursor) fail(why Fault) {
	if c.fault != "" {
		return
	}
	if c.at == len(c.data) || c.data[c.at] == '\n' || c.data[c.at] == '\r' {
		why = CutOff
	}
	c.fault, c.faultAt, c.at = why, c.at, len(c.data)
}

func (c *cursor) skipSpace() {
	for c.at < len(c.data) && isSpace(c.data[c.at]) {
		c.at++
	}
}

// peek passes any space and returns the next byte, or zero at the end.
func (c *cursor) peek() byte {
	c.skipSpace()
	if c.at == len(c.data) {
		return 0
	}
	return c.data[c.at]
}

// accept passes the given text, if it comes next.
func (c *cursor) accept(text string) bool {
	found := bytes.HasPrefix(c.data[c.at:], []byte(text))
	if found {
		c.at += len(text)
	}
	return found
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }
