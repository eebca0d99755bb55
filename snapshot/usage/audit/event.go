package audit

import (
	"strconv"

	"recorder/snapshot"
)

// event is what one record says, whatever its shape. Its text points into the chunk.
type event struct {
	request
	id, stage, received []byte
	code                int
	deprecated          bool
	// staged is when this stage was reached, if the record says so.
	staged []byte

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

// request is what the stages of a request have in common.
type request struct {
	verb, user, agent        []byte
	group, version, resource []byte
	namespace, name          []byte
	subresource              []byte
	// spelling is the same for two requests of a chunk that were read from the same text, and zero if unknown.
	spelling int
}

// member reads one member of an event as kube-apiserver writes it, and leaves the rest to the providers.
func (p *parser) member(key []byte, e *event) {
	e.spelling = 0
	switch string(key) {
	case "auditID":
		e.id = p.text()
	case "stage":
		e.stage = p.text()
	case "verb":
		e.verb = p.text()
	case "user":
		p.object(e, (*parser).userMember)
	case "userAgent":
		e.agent = p.text()
	case "objectRef":
		p.object(e, (*parser).objectMember)
	case "responseStatus":
		p.object(e, (*parser).statusMember)
	case "requestReceivedTimestamp":
		e.received = p.text()
	case "stageTimestamp":
		e.staged = p.text()
	case "annotations":
		p.object(e, (*parser).annotation)
	default:
		p.providerMember(key, e)
	}
}

// memberReader reads the value of one key into an event.
type memberReader func(p *parser, key []byte, e *event)

func (p *parser) object(e *event, member memberReader) {
	for key := range p.members() {
		member(p, key, e)
	}
}

func (p *parser) userMember(key []byte, e *event) {
	if text := p.text(); string(key) == "username" {
		e.user = text
	}
}

func (p *parser) statusMember(key []byte, e *event) {
	if text := p.text(); string(key) == "code" {
		e.code = integer(text)
	}
}

func (p *parser) annotation(key []byte, e *event) {
	if string(key) == "k8s.io/deprecated" {
		e.deprecated = string(p.text()) == "true"
	} else {
		p.skip()
	}
}

func (p *parser) objectMember(key []byte, e *event) {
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

// finished reports whether this is the request's last stage.
func (e *event) finished() bool {
	return string(e.stage) != "RequestReceived" && string(e.stage) != "ResponseStarted" && (e.gke.last || !e.gke.first)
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
