package audit

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

const maxDepth = 1000

// fault is why a record cannot be read. It never quotes the record, which may hold a secret.
type fault string

const (
	cutOff  fault = "the record is cut off"
	notJSON fault = "not valid JSON"
	tooDeep fault = "nested more than 1000 levels deep"
)

// scanner picks values out of JSON and checks the syntax of all that it passes.
// It exists because a decoder that builds a tree or a struct takes more time than
// the whole of ingestion may. After the first fault every method does nothing.
type scanner struct {
	data    []byte
	at      int
	depth   int
	fault   fault
	faultAt int
	// scratch holds unescaped text. It only grows, so earlier results stay valid.
	scratch []byte
}

func (s *scanner) fail(why fault) {
	if s.fault != "" {
		return
	}
	if s.at >= len(s.data) {
		why = cutOff
	}
	s.fault, s.faultAt, s.at = why, min(s.at, len(s.data)), len(s.data)
}

// peek moves to the next token and returns its first byte, or zero at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.data); s.at++ {
		if c := s.data[s.at]; c > ' ' || !isSpace(c) {
			return c
		}
	}
	return 0
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

// members yields an object's keys; the caller reads or skips each value.
// Any other value is skipped, as if it were an empty object.
func (s *scanner) members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for more := s.enter('{'); more && yield(s.key()); more = s.more('}') {
		}
	}
}

// enter steps into an object or array, and reports whether anything is in it.
func (s *scanner) enter(opening byte) bool {
	if s.peek() != opening {
		s.skip()
		return false
	}
	if s.depth++; s.depth > maxDepth {
		s.fail(tooDeep)
		return false
	}
	s.at++
	if closing := opening + 2; s.peek() == closing { // as ASCII has them
		return s.more(closing)
	}
	return true
}

// more steps past a comma, or out of the object or array.
func (s *scanner) more(closing byte) bool {
	switch s.peek() {
	case ',':
		s.at++
		return true
	case closing:
		s.at++
		s.depth--
	default:
		s.fail(notJSON)
	}
	return false
}

func (s *scanner) key() []byte {
	if s.peek() != '"' {
		s.fail(notJSON)
		return nil
	}
	key, escaped := s.quoted()
	if s.peek() != ':' {
		s.fail(notJSON)
		return nil
	}
	s.at++
	if escaped {
		return s.unescape(key)
	}
	return key
}

// text returns a string's content, or how a number or a literal other than null is spelled.
func (s *scanner) text() []byte {
	switch s.peek() {
	case '"':
		text, escaped := s.quoted()
		if escaped {
			return s.unescape(text)
		}
		return text
	case '{', '[', 'n':
		s.skip()
		return nil
	}
	start := s.at
	s.skip()
	return s.data[start:s.at]
}

// field passes an object and returns the text of one member.
func (s *scanner) field(name string) (text []byte) {
	for key := range s.members() {
		if string(key) == name {
			text = s.text()
		} else {
			s.skip()
		}
	}
	return text
}

func (s *scanner) skip() {
	switch s.peek() {
	case '"':
		s.quoted()
	case '{':
		for range s.members() {
			s.skip()
		}
	case '[':
		for more := s.enter('['); more; more = s.more(']') {
			s.skip()
		}
	case 't':
		s.literal("true")
	case 'f':
		s.literal("false")
	case 'n':
		s.literal("null")
	default:
		s.number()
	}
}

func (s *scanner) literal(word string) {
	for i := range len(word) {
		if !s.accept(word[i]) {
			s.fail(notJSON)
		}
	}
}

func (s *scanner) number() {
	s.accept('-')
	if !s.accept('0') {
		s.digits()
	}
	if s.accept('.') {
		s.digits()
	}
	if s.accept('e') || s.accept('E') {
		_ = s.accept('+') || s.accept('-')
		s.digits()
	}
}

func (s *scanner) digits() {
	start := s.at
	for s.at < len(s.data) && s.data[s.at]-'0' <= 9 {
		s.at++
	}
	if s.at == start {
		s.fail(notJSON)
	}
}

func (s *scanner) accept(c byte) bool {
	if s.at < len(s.data) && s.data[s.at] == c {
		s.at++
		return true
	}
	return false
}

// quoted passes the string at hand and returns what lies between its quotes.
func (s *scanner) quoted() (raw []byte, escaped bool) {
	data, start := s.data, s.at+1
	for at := start; ; {
		switch at = nextSpecial(data, at); {
		case at < len(data) && data[at] == '"':
			s.at = at + 1
			return data[start:at], escaped
		case at+1 < len(data) && data[at] == '\\' && unescaped(data[at+1]) != 0:
			escaped, at = true, at+2
		case at+5 < len(data) && data[at] == '\\' && codeUnit(data[at:]) >= 0:
			escaped, at = true, at+6
		case at < len(data) && data[at] >= ' ' && data[at] != '\\':
			at++
		default:
			s.failInString(at)
			return nil, false
		}
	}
}

func (s *scanner) failInString(at int) {
	s.at = at
	switch rest := s.data[at:]; {
	case len(rest) > 0 && isSpace(rest[0]) && rest[0] != '\t':
		s.fail(cutOff)
	case len(rest) < len(`\u0000`): // the rest of an escape may be in the next chunk
		s.at = len(s.data)
	}
	s.fail(notJSON)
}

// nextSpecial searches eight bytes at a time, as most of a log is inside strings.
// It stops short of the last few bytes.
func nextSpecial(data []byte, at int) int {
	for rest := data[at:]; len(rest) > 8; rest, at = rest[8:], at+8 {
		if found := specials(binary.LittleEndian.Uint64(rest)); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	return at
}

// specials marks the quotes, backslashes and control characters among eight bytes.
// Only the lowest mark can be trusted, as borrows spill upwards.
func specials(word uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	// Flipping bit 1 turns the quote into 0x20, next to the control characters.
	return (((word ^ ones*2) - ones*0x21) | ((word ^ ones*'\\') - ones)) &^ word & highs
}

// unescaped returns what a backslash makes of c, or zero.
func unescaped(c byte) byte {
	switch c {
	case '"', '\\', '/':
		return c
	}
	if i := bytes.IndexByte([]byte("bfnrt"), c); i >= 0 {
		return "\b\f\n\r\t"[i]
	}
	return 0
}

// codeUnit reads a leading \uXXXX, or returns -1.
func codeUnit(text []byte) rune {
	if len(text) >= 6 && text[0] == '\\' && text[1] == 'u' {
		if unit, err := strconv.ParseUint(string(text[2:6]), 16, 16); err == nil {
			return rune(unit)
		}
	}
	return -1
}

// unescape decodes what quoted returned. Half a surrogate pair becomes U+FFFD.
func (s *scanner) unescape(raw []byte) []byte {
	text, start := slices.Grow(s.scratch, len(raw)), len(s.scratch)
	for at := 0; at < len(raw); at++ {
		switch {
		case raw[at] != '\\':
			text = append(text, raw[at])
		case raw[at+1] != 'u':
			at++
			text = append(text, unescaped(raw[at]))
		default:
			r := codeUnit(raw[at:])
			if pair := utf16.DecodeRune(r, codeUnit(raw[at+6:])); pair != utf8.RuneError {
				r, at = pair, at+6
			}
			text, at = utf8.AppendRune(text, r), at+5
		}
	}
	s.scratch = text
	return text[start:]
}

// within runs read on JSON that came wrapped in a string, and returns what is wrong with that JSON.
func (s *scanner) within(text []byte, read func()) fault {
	outer := *s
	*s = scanner{data: text, scratch: s.scratch, depth: s.depth}
	read()
	if s.peek(); s.at < len(text) {
		s.fail(notJSON)
	}
	inner := s.fault
	outer.scratch = s.scratch
	*s = outer
	return inner
}
