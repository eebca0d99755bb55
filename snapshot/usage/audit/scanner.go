package audit

import (
	"iter"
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
		for more := s.enter('{'); more; more = s.more('}') {
			if !yield(s.key()) {
				return
			}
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
	key := s.quoted()
	if s.peek() != ':' {
		s.fail(notJSON)
		return nil
	}
	s.at++
	return key
}

// text returns a string's content, or how a number or a literal other than null is spelled.
func (s *scanner) text() []byte {
	switch s.peek() {
	case '"':
		return s.quoted()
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
		s.at = s.stringFrom(s.at+1, nil)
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

// take passes the given text, if it comes next.
func (s *scanner) take(text string) bool {
	if rest := s.data[s.at:]; len(rest) >= len(text) && string(rest[:len(text)]) == text {
		s.at += len(text)
		return true
	}
	return false
}

func (s *scanner) accept(c byte) bool {
	if s.at < len(s.data) && s.data[s.at] == c {
		s.at++
		return true
	}
	return false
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
