package audit

// enterEvent steps into an object, reads members for as long as they come in kube-apiserver's
// own order and spelling, and reports whether any are left. It reads nothing that member
// would not: it only saves the search for each key, which is much of the cost of a line.
func (p *parser) enterEvent(e *event) (more bool) {
	if !p.enter('{') {
		return false
	}
	// The items of an EventList leave out their type.
	if !p.textAfter(`"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"`, nil) && !p.textAfter(`"level":"`, nil) {
		return true
	}
	p.textAfter(`,"auditID":"`, &e.id)
	p.textAfter(`,"stage":"`, &e.stage)
	p.textAfter(`,"requestURI":"`, nil)
	p.textAfter(`,"verb":"`, &e.verb)
	if p.textAfter(`,"user":{"username":"`, &e.user) {
		p.textAfter(`,"uid":"`, nil)
		if p.textAfter(`,"groups":["`, nil) {
			p.restOfList()
		}
		p.restOf(e, (*parser).userMember)
	}
	if p.textAfter(`,"sourceIPs":["`, nil) {
		p.restOfList()
	}
	p.textAfter(`,"userAgent":"`, &e.agent)
	if p.textAfter(`,"objectRef":{"resource":"`, &e.resource) {
		p.textAfter(`,"namespace":"`, &e.namespace)
		p.textAfter(`,"name":"`, &e.name)
		p.textAfter(`,"apiGroup":"`, &e.group)
		p.textAfter(`,"apiVersion":"`, &e.version)
		p.restOf(e, (*parser).objectMember)
	}
	if p.take(`,"responseStatus":{"metadata":{}`) {
		if p.take(`,"code":`) {
			e.code = integer(p.text())
		}
		p.restOf(e, (*parser).statusMember)
	}
	p.textAfter(`,"requestReceivedTimestamp":"`, &e.received)
	p.textAfter(`,"stageTimestamp":"`, &e.staged)
	if p.textAfter(`,"annotations":{"authorization.k8s.io/decision":"`, nil) {
		p.textAfter(`,"authorization.k8s.io/reason":"`, nil)
		p.restOf(e, (*parser).annotation)
	}
	return p.more('}')
}

// restOf reads the members that are left in an object that enterEvent entered.
func (p *parser) restOf(e *event, member memberReader) {
	if !p.accept('}') {
		for p.depth++; p.more('}'); {
			member(p, p.key(), e)
		}
	}
}

func (p *parser) restOfList() {
	for p.depth++; p.more(']'); {
		p.skip()
	}
}

// textAfter reads a string, if lead comes next and ends in its opening quote.
// A nil into drops the text.
func (s *scanner) textAfter(lead string, into *[]byte) bool {
	if !s.take(lead) {
		return false
	}
	if text := s.restOfString(into != nil); into != nil {
		*into = text
	}
	return true
}
