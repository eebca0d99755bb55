package audit

import (
	"bytes"
	"net/http"
)

// enterEvent steps into an object, reads members for as long as they come in kube-apiserver's
// own order and spelling, and reports whether any are left. Its result is that of member. It saves
// the search for each key, and the reading of a request that the event before spelled out.
func (p *parser) enterEvent(e *event) (more bool) {
	if !p.enter('{') {
		return false
	}
	// The compiler inlines a closure of twice the size that it allows a method. Each lead
	// then becomes a constant in the code, and at stays out of memory.
	data, at := p.data, p.at
	text := func(lead string, into *[]byte) bool {
		if !stands(data, at, lead) {
			return false
		}
		at = p.stringFrom(at+len(lead), into)
		return true
	}
	restOf := func(member memberReader) {
		if at < len(data) && data[at] == '}' {
			at++
		} else {
			at = p.membersFrom(at, e, member)
		}
	}

	// The items of an EventList leave out their type.
	if !text(`"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"`, &e.id) {
		if !text(`"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"`, nil) && !text(`"level":"`, nil) {
			return true
		}
		text(`,"auditID":"`, &e.id)
	}
	text(`,"stage":"`, &e.stage)

	// Each stage of a request spells it out again, often on the next line.
	if start := at; len(p.previous.text) > 0 && bytes.HasPrefix(data[at:], p.previous.text) {
		e.request, at = p.previous.request, at+len(p.previous.text)
	} else {
		text(`,"requestURI":"`, nil)
		text(`,"verb":"`, &e.verb)
		if text(`,"user":{"username":"`, &e.user) {
			text(`,"uid":"`, nil)
			if text(`,"groups":["`, nil) {
				at = p.itemsFrom(at)
			}
			restOf((*parser).userMember)
		}
		if text(`,"sourceIPs":["`, nil) {
			at = p.itemsFrom(at)
		}
		text(`,"userAgent":"`, &e.agent)
		if text(`,"objectRef":{"resource":"`, &e.resource) {
			text(`,"namespace":"`, &e.namespace)
			text(`,"name":"`, &e.name)
			text(`,"apiGroup":"`, &e.group)
			text(`,"apiVersion":"`, &e.version)
			restOf((*parser).objectMember)
		}
		if p.fault == "" {
			e.spelling = p.previous.spelling + 1
			p.previous.text, p.previous.request = data[start:at], e.request
		}
	}

	if success := `,"responseStatus":{"metadata":{},"code":200}`; stands(data, at, success) {
		e.code, at = http.StatusOK, at+len(success)
	} else if lead := `,"responseStatus":{"metadata":{}`; stands(data, at, lead) {
		at = p.membersFrom(at+len(lead), e, (*parser).statusMember)
	}
	text(`,"requestReceivedTimestamp":"`, &e.received)
	text(`,"stageTimestamp":"`, &e.staged)
	if text(`,"annotations":{"authorization.k8s.io/decision":"allow","authorization.k8s.io/reason":"`, nil) {
		restOf((*parser).annotation)
	}
	p.at = at
	return p.more('}')
}

// stands reports whether a lead of eight bytes or more is at a place. Up to sixteen cost no call.
func stands(data []byte, at int, lead string) bool {
	end := at + len(lead)
	if len(lead) > 16 {
		return end <= len(data) && string(data[at:end]) == lead
	}
	return end <= len(data) && string(data[at:at+8]) == lead[:8] && [8]byte(data[end-8:end]) == [8]byte([]byte(lead)[len(lead)-8:])
}

// membersFrom reads what is left of an object that enterEvent entered, and returns its end.
func (p *parser) membersFrom(at int, e *event, member memberReader) int {
	p.at = at
	for p.depth++; p.more('}'); {
		member(p, p.key(), e)
	}
	return p.at
}

// itemsFrom passes what is left of a list of strings, and returns its end.
func (p *parser) itemsFrom(at int) int {
	for bytes.HasPrefix(p.data[at:], []byte(`,"`)) {
		at = p.stringFrom(at+2, nil)
	}
	if at < len(p.data) && p.data[at] == ']' {
		return at + 1
	}
	p.at = at
	for p.depth++; p.more(']'); {
		p.skip()
	}
	return p.at
}
