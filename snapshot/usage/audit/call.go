package audit

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"recorder/snapshot"
)

const (
	noTime fault = "the event has no valid receive time"
	noVerb fault = "the event has no verb"
)

// Times outside the years 2000 to 2099 are taken for damage. This also bounds the days in a row.
const earliest, latest = 946_684_800e6, 4_102_444_800e6

// call is an event made ready to count. Its text points into the chunk.
type call struct {
	// row packs the build and the API. It is empty for a path that names no resource.
	row             []byte
	namespace, name []byte
	cluster         []byte
	spelling        int
	micros          int64
	id              snapshot.RequestID
	verb            snapshot.Verbs
	shape           shapes
	outcome         snapshot.Outcomes
	deprecated      bool
	// lasted is how many microseconds a long-running request was open, if this event ends one.
	lasted int64
	// onObject is set if the call is on one object, and its name is as known as it will be.
	onObject bool
	// provesReads is set if a log that leaves reads out would not hold this call.
	provesReads bool
}

// absorb takes in an earlier stage of the same request, if counting both would be no different.
func (c *call) absorb(earlier *call) bool {
	if !earlier.spelled(c.spelling) || len(c.row) == 0 || c.id != earlier.id || c.micros != earlier.micros || earlier.deprecated || earlier.onObject && !c.onObject {
		return false
	}
	c.outcome |= earlier.outcome
	return true
}

func (c *call) spelled(spelling int) bool { return spelling != 0 && c.spelling == spelling }

// emit keeps the event of a whole record, which began at start. A record of another kind of log is passed over.
func (p *parser) emit(e *event, start int) {
	if p.fault != "" {
		return
	}
	if e.shape == gkeShape {
		e.gke.translate(e)
	} else if len(e.id) == 0 && bytes.HasPrefix(e.wrapped, []byte("{")) {
		p.unwrap(e)
	}
	if e.fault == "" && len(e.id) == 0 && len(e.received) == 0 {
		return
	}
	micros := p.clock.micros(e.received)
	switch {
	case e.fault != "":
	case micros < earliest || micros >= latest:
		e.fault = noTime
	case len(e.verb) == 0:
		e.fault = noVerb
	default:
		p.add(e, micros)
		return
	}
	p.note(start, e.fault, e)
}

func (p *parser) unwrap(e *event) {
	shape := e.shape
	e.request = request{} // what a log shipper says of itself is no part of the event
	e.fault = p.within(e.wrapped, func() {
		for more := p.enterEvent(e); more; more = p.more('}') {
			if key := p.key(); string(key) == "logEvents" { // a delivery does not nest
				p.skip()
			} else {
				p.member(key, e)
			}
		}
	})
	if e.shape = shape; e.fault != "" && bytes.HasSuffix(e.wrapped, []byte("[Truncated...]")) {
		e.fault = cutOff
	}
}

func (p *parser) add(e *event, micros int64) {
	p.calls = append(p.calls, call{})
	c := &p.calls[len(p.calls)-1]
	c.micros, c.cluster, c.shape = micros, e.cluster, cmp.Or(e.shape, p.context, plainShape)
	if len(e.resource) == 0 || len(e.version) == 0 {
		return
	}
	if n := len(p.calls); n > 1 && p.calls[n-2].spelled(e.spelling) {
		c.row, c.verb = p.calls[n-2].row, p.calls[n-2].verb
	} else {
		c.row, c.verb = p.pack(e.user, e.agent, e.group, e.version, e.resource), snapshot.ParseVerb(string(e.verb))
	}
	c.spelling, c.namespace, c.name = e.spelling, e.namespace, e.name
	c.deprecated, c.outcome = e.deprecated, snapshot.OutcomeOf(e.code)
	c.onObject = c.verb&snapshot.OnCollections == 0 && (len(e.name) > 0 || c.verb == snapshot.Create && e.finished())

	// Logs of writes still hold watches (AKS) and the get that opens an exec (GKE).
	longRunning := e.longRunning(c.verb)
	c.provesReads = c.verb&snapshot.Reads != 0 && !longRunning && !e.writeLog
	if longRunning && e.finished() {
		if ended := p.clock.micros(e.staged); ended < latest {
			c.lasted = max(ended-micros, 0)
		}
	}

	// A client can choose its audit ID, so the time is part of the hash, in milliseconds
	// since some exports keep no more. GKE has no receive time that is sure to be the same
	// in both entries of a long-running request, so there the ID has to do.
	var millis int64
	if !longRunning {
		millis = c.micros / 1000
	}
	c.id = snapshot.RequestID(xxh3.HashSeed(e.id, uint64(millis)) >> 32)
}

// pack joins names into one key, which unpack splits again.
func (p *parser) pack(names ...[]byte) []byte {
	key, start := p.scratch, len(p.scratch)
	for _, name := range names {
		name = bounded(name)
		key = append(binary.LittleEndian.AppendUint16(key, uint16(len(name))), name...)
	}
	p.scratch = key
	return key[start:]
}

func unpack(key []byte) (name, rest []byte) {
	end := 2 + binary.LittleEndian.Uint16(key)
	return key[2:end], key[end:]
}

// path joins the parts that are not empty with slashes.
func (p *parser) path(parts ...[]byte) []byte {
	start := len(p.scratch)
	for _, part := range parts {
		if len(part) > 0 {
			p.scratch = append(append(p.scratch, '/'), bounded(part)...)
		}
	}
	return p.scratch[start:]
}
