package audit

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// quoted passes the string at hand and returns its content.
func (s *scanner) quoted() (text []byte) {
	s.at = s.stringFrom(s.at+1, &text)
	return text
}

// stringFrom reads a string from the start of its content, and returns where it ends. A nil into
// drops the text.
func (s *scanner) stringFrom(start int, into *[]byte) int {
	at := special(s.data, start)
	if at >= len(s.data) || s.data[at] != '"' {
		return s.unescape(start, at, into)
	}
	if into != nil {
		*into = s.data[start:at]
	}
	return at + 1
}

// special finds the next quote, backslash or control character, or stops short of the last eight bytes.
// It looks at eight at a time, as most of a log is inside strings.
func special(data []byte, at int) int {
	for ; at >= 0 && at <= len(data)-8; at += 8 {
		if found := specials(binary.LittleEndian.Uint64(data[at : at+8])); found != 0 {
			return at + bits.TrailingZeros64(found)>>3
		}
	}
	return at
}

// unescape finishes a string that is plain from start up to at, in the scratch space.
func (s *scanner) unescape(start, at int, into *[]byte) int {
	data, text := s.data, s.scratch
	if into != nil {
		text = append(text, data[start:at]...)
	}
	for {
		if into == nil {
			text, at = text[:len(s.scratch)], special(data, at)
		} else if at+8 <= len(data) {
			word := binary.LittleEndian.Uint64(data[at : at+8])
			plain := bits.TrailingZeros64(specials(word)) / 8
			text, at = binary.LittleEndian.AppendUint64(text, word)[:len(text)+plain], at+plain
			if plain == 8 {
				continue
			}
		}
		switch {
		case at+1 < len(data) && data[at] == '\\' && (data[at+1] == '"' || data[at+1] == '\\'):
			text, at = append(text, data[at+1]), at+2
		case at < len(data) && data[at] == '"':
			if into != nil {
				*into, s.scratch = text[len(s.scratch):], text
			}
			return at + 1
		case at < len(data) && data[at] >= ' ' && data[at] != '\\':
			text, at = append(text, data[at]), at+1
		default:
			r, size := escape(data[at:])
			if size == 0 {
				s.failInString(at)
				return s.at
			}
			text, at = utf8.AppendRune(text, r), at+size
		}
	}
}

func (s *scanner) failInString(at int) {
	s.at = at
	switch rest := s.data[at:]; {
	case len(rest) > 0 && (rest[0] == '\n' || rest[0] == '\r'):
		s.fail(cutOff)
	case len(rest) < len(`\u0000`): // the rest of an escape may be in the next chunk
		s.at = len(s.data)
	}
	s.fail(notJSON)
}

// specials marks the quotes, backslashes and control characters among eight bytes.
// Only the lowest mark can be trusted, as borrows spill upwards.
func specials(word uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	// Flipping bit 1 turns the quote into 0x20, next to the control characters.
	return (((word ^ ones*2) - ones*0x21) | ((word ^ ones*'\\') - ones)) &^ word & highs
}

// escape reads a leading escape other than \" and \\, or returns a size of zero.
// Half a surrogate pair is returned as it is, and so is written as U+FFFD.
func escape(text []byte) (r rune, size int) {
	if len(text) < 2 || text[0] != '\\' {
		return 0, 0
	}
	if i := strings.IndexByte("/bfnrt", text[1]); i >= 0 {
		return rune("/\b\f\n\r\t"[i]), 2
	}
	if r = codeUnit(text); r < 0 {
		return 0, 0
	}
	if pair := utf16.DecodeRune(r, codeUnit(text[6:])); pair != utf8.RuneError {
		return pair, 12
	}
	return r, 6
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
