package audit

import (
	"strconv"

	"recorder/snapshot"
)

// event is what one record says, whatever its shape. Its text points into the chunk.
type event struct {
	id, verb, received       []byte
	user, agent              []byte
	group, version, resource []byte
	namespace, name          []byte
	subresource              []byte
	code                     int
	deprecated               bool
	// unfinished is set for a stage before the last.
	unfinished bool

	shape shapes
	// cluster and account are in the provider's own spelling, if it gives them.
	cluster, account []byte
	gke              gkeEntry
	// wrapped is the text of the event, in a record that only carries it.
	wrapped []byte
	// delivery is set for a Firehose record, which carries several events.
	delivery bool
	// writeLog is set if the provider says that this log leaves reads out.
	writeLog bool
	// fault is what is wrong with JSON inside one of the record's strings.
	fault fault
}

// usualMembers reads members for as long as they come in kube-apiserver's own order
// and spelling, and reports whether it read any. It does nothing that member would not:
// it only saves the search for each key, which is half the cost of a line.
func (p *parser) usualMembers(e *event) bool {
	if !p.take(`"kind":"Event","apiVersion":"audit.k8s.io/v1","level":`) {
		return false
	}
	p.skip()
	if p.take(`,"auditID":`) {
		e.id = p.text()
	}
	if p.take(`,"stage":`) {
		p.stage(e)
	}
	if p.take(`,"requestURI":`) {
		p.skip()
	}
	if p.take(`,"verb":`) {
		e.verb = p.text()
	}
	if p.take(`,"user":`) {
		p.user(e)
	}
	if p.take(`,"sourceIPs":`) {
		p.skip()
	}
	if p.take(`,"userAgent":`) {
		e.agent = p.text()
	}
	if p.take(`,"objectRef":`) {
		p.objectRef(e)
	}
	if p.take(`,"responseStatus":`) {
		p.responseStatus(e)
	}
	if p.take(`,"requestReceivedTimestamp":`) {
		e.received = p.text()
	}
	if p.take(`,"stageTimestamp":`) {
		p.skip()
	}
	if p.take(`,"annotations":`) {
		p.annotations(e)
	}
	return true
}

// member reads one member of an event as kube-apiserver writes it, and leaves the rest to the providers.
func (p *parser) member(key []byte, e *event) {
	switch string(key) {
	case "auditID":
		e.id = p.text()
	case "stage":
		p.stage(e)
	case "verb":
		e.verb = p.text()
	case "user":
		p.user(e)
	case "userAgent":
		e.agent = p.text()
	case "objectRef":
		p.objectRef(e)
	case "responseStatus":
		p.responseStatus(e)
	case "requestReceivedTimestamp":
		e.received = p.text()
	case "annotations":
		p.annotations(e)
	default:
		p.providerMember(key, e)
	}
}

func (p *parser) stage(e *event) {
	stage := p.text()
	e.unfinished = string(stage) == "RequestReceived" || string(stage) == "ResponseStarted"
}

func (p *parser) user(e *event) { e.user = p.field("username") }

func (p *parser) responseStatus(e *event) { e.code = integer(p.field("code")) }

func (p *parser) annotations(e *event) {
	e.deprecated = e.deprecated || string(p.field("k8s.io/deprecated")) == "true"
}

func (p *parser) objectRef(e *event) {
	for key := range p.members() {
		switch text := p.text(); string(key) {
		case "apiGroup":
			e.group = text
		case "apiVersion":
			e.version = text
		case "resource":
			e.resource = text
		case "subresource":
			e.subresource = text
		case "namespace":
			e.namespace = text
		case "name":
			e.name = text
		}
	}
}

// longRunning reports whether the API server logs the request both when its answer starts and when it ends.
func (e *event) longRunning(verb snapshot.Verbs) bool {
	switch string(e.subresource) {
	case "attach", "exec", "log", "portforward", "proxy":
		return true
	}
	return verb == snapshot.Watch
}

// integer returns zero for anything but a whole number.
func integer(text []byte) int {
	if len(text) == 0 {
		return 0
	}
	n, _ := strconv.Atoi(string(text))
	return n
}
