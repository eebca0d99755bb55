package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// MaxDepth is how deep the objects and arrays in a schema's JSON may nest. A field takes two levels.
const MaxDepth = 256

var errNotObject = errors.New("not a complete JSON object")

// value is a piece of JSON that knows where each object and array within it ends. Successive
// schemas are mostly the same bytes, and this lets a comparison step over those at no cost, where
// a lazy decoder would read them again at every level above them. The zero value is absent.
type value struct {
	raw   string
	spans []span // raw's objects and arrays in the order in which they open, itself included
}

// span is the extent of an object or array: its bytes, and how many spans it takes up.
type span struct{ bytes, spans int }

// outline checks that text is one object with balanced brackets, and measures them.
func outline(text string) (value, error) {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "{") {
		return value{}, errNotObject
	}
	spans := make([]span, 0, strings.Count(text, "{")+strings.Count(text, "["))
	open := make([]int, 0, MaxDepth)
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = closingQuote(text, i)
		case '{', '[':
			if len(open) == MaxDepth {
				return value{}, fmt.Errorf("nested more than %d levels deep; cut the deepest fields off with x-kubernetes-preserve-unknown-fields", MaxDepth)
			}
			open = append(open, len(spans))
			spans = append(spans, span{bytes: i}) // the offset, until the bracket closes
		case '}', ']':
			n := open[len(open)-1]
			open = open[:len(open)-1]
			start := spans[n].bytes
			spans[n] = span{bytes: i + 1 - start, spans: len(spans) - n}
			if (text[start] == '{') != (text[i] == '}') || len(open) == 0 && i != len(text)-1 {
				return value{}, errNotObject
			}
			if len(open) == 0 {
				return value{text, spans}, nil
			}
		}
	}
	return value{}, errNotObject
}

// closingQuote finds the end of the string that opens at i, or else the end of the text.
func closingQuote(text string, i int) int {
	for {
		n := strings.IndexByte(text[i+1:], '"')
		if n < 0 {
			return len(text) - 1
		}
		i += n + 1
		escapes := 0
		for text[i-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return i
		}
	}
}

// elements yields an array's items, or an object's keys and values in turn.
func (v value) elements() iter.Seq[value] {
	return func(yield func(value) bool) {
		if len(v.spans) == 0 {
			return
		}
		spans := v.spans[1:]
		for i := 1; i < len(v.raw)-1; {
			var next value
			switch v.raw[i] {
			case ',', ':', ' ', '\t', '\r', '\n':
				i++
				continue
			case '"':
				next.raw = v.raw[i : closingQuote(v.raw, i)+1]
			case '{', '[':
				next = value{v.raw[i : i+spans[0].bytes], spans[:spans[0].spans]}
				spans = spans[len(next.spans):]
			default:
				next.raw = v.raw[i : i+strings.IndexAny(v.raw[i:], ", \t\r\n\"{}[]")]
			}
			i += len(next.raw)
			if !yield(next) {
				return
			}
		}
	}
}

type member struct {
	name string
	value
}

// object is the members of a JSON object that are not null.
type object []member

func (v value) object() object { return new(room).object(v) }

// room is memory for objects. A comparison decodes hundreds, and none outlives it.
type room []member

func (r *room) object(v value) object {
	if !v.isObject() {
		return nil
	}
	members := *r
	var key value
	for element := range v.elements() {
		if !key.present() {
			key = element
			continue
		}
		if element.raw != "null" {
			members = append(members, member{key.text(), element})
		}
		key = value{}
	}
	start := len(*r)
	*r = members
	return object(slices.Clip(members[start:]))
}

func (o object) get(name string) value {
	for i := range o {
		if o[i].name == name {
			return o[i].value
		}
	}
	return value{}
}

func (v value) present() bool   { return v.raw != "" }
func (v value) isObject() bool  { return strings.HasPrefix(v.raw, "{") }
func (v value) isTrue() bool    { return v.raw == "true" }
func (v value) number() float64 { return gjson.Parse(v.raw).Float() }

func (v value) text() string {
	if len(v.raw) > 1 && v.raw[0] == '"' && strings.IndexByte(v.raw, '\\') < 0 {
		return v.raw[1 : len(v.raw)-1]
	}
	return gjson.Parse(v.raw).String()
}

// canonical spells equal values alike, reading numbers as the API server does.
func (v value) canonical() string {
	var decoded any
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if !v.present() || kjson.Unmarshal([]byte(v.raw), &decoded) != nil || encoder.Encode(decoded) != nil {
		return v.raw // such as a number out of range, which equals only itself
	}
	return strings.TrimSpace(out.String())
}

// set holds the distinct items of an array, each spelled by spell.
func (v value) set(spell func(value) string) set {
	var items set
	for item := range v.elements() {
		items = append(items, spell(item))
	}
	return newSet(items)
}
