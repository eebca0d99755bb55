package schema

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// MaxDepth is how deep the objects and arrays in a schema's JSON may nest. A field takes two levels.
const MaxDepth = 256

var (
	errNotObject = errors.New("not a complete JSON object")
	errTooDeep   = fmt.Errorf("nested more than %d levels deep; cut the deepest fields off with %s", MaxDepth, keyPreserve)
)

// value is a piece of JSON, with its text. Successive schemas are mostly the same
// bytes, and the text lets a comparison step over those. The zero value is absent.
type value struct {
	raw string
	// children are an object's members, or an array's items, which have no names.
	children []member
}

type member struct {
	name string
	value
}

// object is the members of a JSON object that are not null.
type object []member

// parse reads one JSON object.
func parse(text []byte) (value, error) {
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	p := parser{Decoder: jsontext.NewDecoder(bytes.NewBuffer(text), lenient...), text: string(text)}
	root, err := p.value()
	if errors.Is(err, errTooDeep) {
		return value{}, err
	}
	if err != nil || !root.isObject() || root.raw != strings.TrimSpace(p.text) {
		return value{}, errNotObject
	}
	return root, nil
}

type parser struct {
	*jsontext.Decoder
	text string
	// open holds the children, so far, of every object and array that is being read.
	open []member
}

func (p *parser) value() (value, error) {
	kind := p.PeekKind()
	if kind != '{' && kind != '[' {
		scalar, err := p.ReadValue()
		end := int(p.InputOffset())
		return value{raw: p.text[end-len(scalar) : end]}, err
	}
	if p.StackDepth() == MaxDepth {
		return value{}, errTooDeep
	}
	if _, err := p.ReadToken(); err != nil {
		return value{}, err
	}
	start, first := p.InputOffset()-1, len(p.open)
	for next := p.PeekKind(); next != '}' && next != ']'; next = p.PeekKind() {
		if err := p.child(kind == '{'); err != nil {
			return value{}, err
		}
	}
	_, err := p.ReadToken()
	children := slices.Clone(p.open[first:])
	p.open = p.open[:first]
	return value{p.text[start:p.InputOffset()], children}, err
}

func (p *parser) child(named bool) (err error) {
	var key value
	if named {
		key, err = p.value()
	}
	if err != nil {
		return err
	}
	v, err := p.value()
	if !named || v.raw != "null" {
		p.open = append(p.open, member{key.text(), v})
	}
	return err
}

// elements yields an array's items.
func (v value) elements() iter.Seq[value] {
	return func(yield func(value) bool) {
		for _, item := range v.children {
			if !yield(item.value) {
				return
			}
		}
	}
}

func (v value) object() object {
	if !v.isObject() {
		return nil
	}
	return v.children
}

func (o object) get(name string) value {
	for i := range o {
		if o[i].name == name {
			return o[i].value
		}
	}
	return value{}
}

func (v value) present() bool  { return v.raw != "" }
func (v value) isObject() bool { return strings.HasPrefix(v.raw, "{") }
func (v value) isTrue() bool   { return v.raw == "true" }

// number is zero for what is no number, and infinite for one out of range.
func (v value) number() float64 {
	number, _ := strconv.ParseFloat(v.raw, 64)
	return number
}

// text is a string without its quotes, and any other value as it was written.
func (v value) text() string {
	switch {
	case !strings.HasPrefix(v.raw, `"`):
		return v.raw
	case !strings.Contains(v.raw, `\`):
		return v.raw[1 : len(v.raw)-1]
	}
	unquoted, _ := jsontext.AppendUnquote(nil, v.raw) // the parser has checked it
	return string(unquoted)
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
