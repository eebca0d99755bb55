package audit

import (
	"bytes"
	"net/http"
)

// gkeEntry is what a Cloud Logging entry says in its own terms.
type gkeEntry struct {
	service, method, resourceName, timestamp []byte
	operation, insertID                      []byte
	first, last, hasStatus                   bool
	status                                   int
}

func (p *parser) gkeMember(key []byte, e *event) bool {
	switch string(key) {
	case "protoPayload":
		p.gkePayload(e)
	case "timestamp":
		e.gke.timestamp = p.text()
	case "insertId":
		e.gke.insertID = p.text()
	case "logName":
		e.writeLog = bytes.HasSuffix(p.text(), []byte("activity"))
	case "labels":
		p.object(e, (*parser).annotation)
	case "operation":
		p.gkeOperation(e)
	case "resource":
		for key := range p.members() {
			if string(key) == "labels" {
				p.gkeCluster(e)
			} else {
				p.skip()
			}
		}
	default:
		return false
	}
	return true
}

func (p *parser) gkePayload(e *event) {
	e.shape = gkeShape
	for key := range p.members() {
		switch string(key) {
		case "serviceName":
			e.gke.service = p.text()
		case "methodName":
			e.gke.method = p.text()
		case "resourceName":
			e.gke.resourceName = p.text()
		case "authenticationInfo":
			e.user = p.field("principalEmail")
		case "requestMetadata":
			e.agent = p.field("callerSuppliedUserAgent")
		case "status":
			e.gke.hasStatus, e.gke.status = true, integer(p.field("code"))
		default:
			p.skip()
		}
	}
}

func (p *parser) gkeOperation(e *event) {
	for key := range p.members() {
		switch text := p.text(); string(key) {
		case "id":
			e.gke.operation = text
		case "first":
			e.gke.first = string(text) == "true"
		case "last":
			e.gke.last = string(text) == "true"
		}
	}
}

func (p *parser) gkeCluster(e *event) {
	var project, location, name []byte
	for key := range p.members() {
		switch text := p.text(); string(key) {
		case "project_id":
			project = text
		case "location":
			location = text
		case "cluster_name":
			name = text
		}
	}
	e.cluster = p.path(project, location, name)
}

// translate fills in the event, unless the entry is from another Google service.
func (g *gkeEntry) translate(e *event) {
	if string(g.service) != "k8s.io" {
		return
	}
	if e.id, e.received = g.operation, g.timestamp; len(e.id) == 0 {
		e.id = g.insertID
	}
	dot := bytes.LastIndexByte(g.method, '.')
	e.verb = g.method[dot+1:]
	if e.code = httpCode(g.status); !e.finished() && !g.hasStatus {
		e.code = 0
	}
	// The method of a path such as /apis/apps/v1 is just "io.k8s.get".
	if dot > len("io.k8s") {
		e.setResourceName(g.resourceName)
	}
}

// setResourceName reads GROUP/VERSION/[namespaces/NAMESPACE/]RESOURCE[/NAME[/SUBRESOURCE]].
func (e *event) setResourceName(path []byte) {
	next := func() (part []byte) {
		part, path, _ = bytes.Cut(path, []byte("/"))
		return part
	}
	e.group, e.version, e.resource, e.name, e.subresource = next(), next(), next(), next(), next()
	if string(e.group) == "core" {
		e.group = nil
	}
	ofNamespace := len(e.subresource) == 0 || string(e.subresource) == "status" || string(e.subresource) == "finalize"
	if string(e.resource) == "namespaces" && !ofNamespace {
		e.namespace, e.resource, e.name, e.subresource = e.name, e.subresource, next(), next()
	}
}

// httpCode undoes Google's mapping to gRPC codes, as far as outcomes differ.
func httpCode(grpc int) int {
	const notFound, permissionDenied, unauthenticated = 5, 7, 16
	switch grpc {
	case notFound:
		return http.StatusNotFound
	case permissionDenied:
		return http.StatusForbidden
	case unauthenticated:
		return http.StatusUnauthorized
	}
	return http.StatusOK
}
