package frame

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"strings"
)

// lenient takes what encoding/json takes. An API server cuts user agents in the middle of a character.
var lenient = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

// extent is how far an object's text goes.
type extent struct {
	// end is past the closing brace, or past the opening bracket of a list, or at the fault.
	end int
	// whole is the end of the last member that was read whole.
	whole     int
	opensList bool
	fault     Fault
}

// tokenizer finds where objects end.
type tokenizer struct {
	tokens jsontext.Decoder
	input  bytes.Buffer
}

// object measures the object at the start of text.
func (t *tokenizer) object(text []byte) extent {
	t.input = *bytes.NewBuffer(text) // which the decoder reads in place
	return t.measure(&t.input, len(text))
}

// restOfObject measures text that starts at the comma before a member.
func (t *tokenizer) restOfObject(text []byte) extent {
	return t.measure(io.MultiReader(strings.NewReader("{"), bytes.NewReader(text[1:])), len(text))
}

func (t *tokenizer) measure(text io.Reader, size int) (e extent) {
	t.tokens.Reset(text, lenient...)
	_, err := t.tokens.ReadToken()
	for err == nil && t.tokens.PeekKind() != '}' {
		var name jsontext.Value
		name, err = t.tokens.ReadValue()
		if err != nil {
			break
		}
		if namesList(name) && t.tokens.PeekKind() == '[' {
			e.opensList = true
			break
		}
		_, err = t.tokens.ReadValue()
		if err == nil {
			e.whole = int(t.tokens.InputOffset())
		}
	}
	if err == nil {
		_, err = t.tokens.ReadToken()
	}
	e.end = int(t.tokens.InputOffset())
	if syntax, found := errors.AsType[*jsontext.SyntacticError](err); found && !errors.Is(err, io.ErrUnexpectedEOF) {
		e.end, e.fault = int(syntax.ByteOffset), NotJSON
	} else if err != nil {
		e.end, e.fault = size, CutOff
	}
	return e
}

// WholeMembers returns an object that breaks off as one that ends after its last whole member.
// It returns nil for text that is broken in another way.
func WholeMembers(text []byte) []byte {
	text = bytes.TrimSuffix(bytes.TrimSpace(text), []byte("[Truncated...]")) // as CloudWatch marks it
	e := new(tokenizer).object(text)
	if e.fault != CutOff {
		return nil
	}
	return append(bytes.Clone(text[:max(e.whole, 1)]), '}')
}
