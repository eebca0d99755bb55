package files

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// This file holds the skimmer's steps over keys and values. Each accepts less than YAML does, never more.

// keyLength measures a key that a colon follows, or returns zero.
func (s *skimmer) keyLength() int {
	const longest = 1000
	length := max(wordLength(s.rest), quotedLength(s.rest))
	if length > longest || s.at(length) != ':' || !isBlank(s.at(length+1)) || bytes.IndexByte(s.rest[:length], '\n') >= 0 {
		return 0
	}
	return length
}

func (s *skimmer) value() bool {
	switch first := s.at(0); {
	case first == '|' || first == '>':
		if s.rest = s.rest[1:]; s.at(0) == '-' || s.at(0) == '+' {
			s.rest = s.rest[1:]
		}
		return s.endLine(false) && s.block()
	case first == '"' || first == '\'' || first == '[' || first == '{':
		return s.flow(0) && s.endLine(false)
	case strings.IndexByte("?:,]}#&*!%@`\t", first) >= 0 || first == '-' && isBlank(s.at(1)):
		return false
	}
	return s.plain()
}

// plain consumes an unquoted scalar, which goes on over any lines that are indented further.
func (s *skimmer) plain() bool {
	for {
		for i := 0; ; i++ {
			c := s.at(i)
			if c == '\t' || c == ':' && isBlank(s.at(i+1)) {
				return false
			}
			if c == '\n' || c == ' ' && s.at(i+1) == '#' {
				s.skipLine()
				if c == ' ' {
					return true
				}
				break
			}
		}
		next := s.rest
		indent := s.spaces()
		for len(s.rest) > 0 && isBreak(s.at(0)) {
			s.skipLine()
			indent = s.spaces()
		}
		if len(s.rest) == 0 || indent <= s.top().indent || s.at(0) == '#' {
			s.rest = next
			return true
		}
	}
}

// block consumes the lines of a literal or folded scalar, whose first sets their indent.
func (s *skimmer) block() bool {
	for margin := 0; len(s.rest) > 0; s.skipLine() {
		line := s.rest
		indent := s.spaces()
		switch blank := isBreak(s.at(0)); {
		case margin == 0 && (blank && indent > 0 || s.at(0) == '\t'):
			return false
		case blank:
		case margin == 0 && indent > s.top().indent:
			margin = indent
		case margin == 0 || indent < margin:
			s.rest = line
			return true
		}
	}
	return true
}

// flow consumes a quoted scalar, a word, or a collection of those in brackets on one line.
func (s *skimmer) flow(depth int) bool {
	open := s.at(0)
	if open != '[' && open != '{' {
		length := max(wordLength(s.rest), quotedLength(s.rest))
		s.rest = s.rest[length:]
		return length > 0
	}
	closing := open + ']' - '['
	s.rest = s.rest[1:]
	for s.spaces(); s.at(0) != closing; s.spaces() {
		if open == '{' {
			length := s.keyLength()
			if length == 0 {
				return false
			}
			s.rest = s.rest[length+1:]
			s.spaces()
		}
		if depth > skimDepth || !s.flow(depth+1) {
			return false
		}
		if s.spaces(); s.at(0) == ',' {
			s.rest = s.rest[1:]
		} else if s.at(0) != closing {
			return false
		}
	}
	s.rest = s.rest[1:]
	return true
}

// endLine consumes spaces, and then the rest of the line if that is at most a comment.
func (s *skimmer) endLine(afterSpace bool) bool {
	if afterSpace = s.spaces() > 0 || afterSpace; isBreak(s.at(0)) || afterSpace && s.at(0) == '#' {
		s.skipLine()
		return true
	}
	return false
}

func (s *skimmer) skipLine() { _, s.rest, _ = bytes.Cut(s.rest, []byte("\n")) }

func (s *skimmer) spaces() int {
	count := 0
	for s.at(count) == ' ' {
		count++
	}
	s.rest = s.rest[count:]
	return count
}

// at looks ahead. The end of the text reads as a line break.
func (s *skimmer) at(i int) byte {
	if i < len(s.rest) {
		return s.rest[i]
	}
	return '\n'
}

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

func isBlank(c byte) bool { return c == ' ' || c == '\t' || isBreak(c) }

// wordLength measures a run of the characters that mean nothing to YAML anywhere.
func wordLength(text []byte) int {
	for i, c := range text {
		if (c|0x20)-'a' >= 26 && c-'0' >= 10 && c != '_' && c != '/' && c != '.' && (c != '-' || i == 0) {
			return i
		}
	}
	return len(text)
}

// quotedLength measures a quoted scalar with only the common escapes, or returns zero.
func quotedLength(text []byte) int {
	if len(text) == 0 || text[0] != '"' && text[0] != '\'' {
		return 0
	}
	for i, quote := 1, text[0]; i < len(text); i++ {
		next := byte(0)
		if i+1 < len(text) {
			next = text[i+1]
		}
		switch c := text[i]; {
		case c == '\\' && quote == '"':
			if i++; strings.IndexByte(`"\nrt `+"\n", next) < 0 || next == '\n' && !bytes.HasPrefix(text[i:], []byte("\n ")) {
				return 0
			}
		case c == '\'' && quote == c && next == c:
			i++
		case c == quote:
			return i + 1
		case c == '\n' && next != ' ' && !isBreak(next):
			return 0
		}
	}
	return 0
}

// isPrintable reports whether the text has only characters that YAML allows, and no line break but LF and CRLF.
func isPrintable(text []byte) bool {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c-' ' < 0x7f-' ' || c == '\n' || c == '\t':
		case c == '\r' && i+1 < len(text) && text[i+1] == '\n':
		default:
			r, size := utf8.DecodeRune(text[i:])
			if r < 0xa0 || r == 0x2028 || r == 0x2029 || r >= 0xfeff && r <= 0xffff {
				return false
			}
			i += size - 1
		}
	}
	return true
}
