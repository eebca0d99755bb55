package audit

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// quoted passes the string at hand. It returns the content, which is only sure to be whole if keep is set.
func (s *scanner) quoted(keep bool) []byte {
	s.at++
	return s.restOfString(keep)
}

// restOfString looks at eight bytes at a time, as most of a log is inside strings.
func (s *scanner) restOfString(keep bool) []byte {
	data, start := s.data, s.at
	at := start
	for ; at+8 <= len(data); at += 8 {
		if found := specials(binary.LittleEndian.Uint64(data[at : at+8])); found != 0 {
			if at += bits.TrailingZeros64(found) / 8; data[at] == '"' {
				s.at = at + 1
				return data[start:at]
			}
			break
		}
	}
	return s.unescape(at, keep)
}

// unescape finishes a string that is plain up to at, in the scratch space.
func (s *scanner) unescape(at int, keep bool) []byte {
	data, text, start := s.data, s.scratch, len(s.scratch)
	if keep {
		text = append(text, data[s.at:at]...)
	}
	for {
		if !keep {
			text = text[:start]
		}
		if at+8 <= len(data) {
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
			s.scratch, s.at = text, at+1
			return text[start:]
		case at < len(data) && data[at] >= ' ' && data[at] != '\\':
			text, at = append(text, data[at]), at+1
		default:
			r, size := escape(data[at:])
			if size == 0 {
				s.failInString(at)
				return nil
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
