package audit

import (
	"bytes"
	"cmp"
	"errors"
	"strings"
	"time"

	json "github.com/goccy/go-json"

	"recorder/snapshot/usage/audit/frame"
)

const (
	noTime frame.Fault = "the event has no valid receive time"
	noVerb frame.Fault = "the event has no verb"
)

// record has the members of every shape. No two providers give a key different
// meanings, so the members that are present tell the shape.
type record struct {
	event
	eksRecord
	gkeEntry
	aksRecord
	frame.Lists
	// Timestamp is a text in GKE's entries, and milliseconds in CloudWatch's.
	Timestamp json.RawMessage `json:"timestamp"`
}

// origin is what a record says about the event in it.
type origin struct {
	shape shapes
	// cluster is in the provider's own spelling, if it gives one.
	cluster string
	// writeLog is set if the provider says that this log leaves reads out.
	writeLog bool
	// logged stands in for the event's own time, which is lost when a provider cuts the event short.
	logged string
}

// decoder turns the records of a chunk into calls, whose text points into the chunk.
type decoder struct {
	calls  []call
	faults []frame.Fault
	// record is reused, since decoding would move a new one to the heap.
	record record
}

// unmarshal reports whether text is JSON. A member of an unexpected type is left empty.
func unmarshal[T any](text []byte, into *T) bool {
	err := json.UnmarshalWithOption(text, into, json.DecodeNoCopyString())
	if err == nil {
		return true
	}
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return mistyped
}

// Decode passes over a record of another kind of log.
func (d *decoder) Decode(found frame.Record) (faults []frame.Fault, isRecord bool) {
	d.record, d.faults = record{}, d.faults[:0]
	r := &d.record
	if !unmarshal(found.Text, r) || r.Any() {
		return nil, false
	}
	switch {
	case r.Payload != nil:
		d.addGKE(&r.gkeEntry, r.Timestamp)
	case r.RequestReceivedTime != "":
		d.addAKSRow(&r.aksRecord, &r.event)
	case r.ID != "" || r.Received != "":
		d.add(&r.event, origin{shape: shapeOf(found), cluster: cmp.Or(r.eksCluster(), r.aksCluster()), writeLog: r.isAdminLog()})
	default:
		d.addEKS(&r.eksRecord, r.Timestamp)
		d.addAKS(&r.aksRecord)
	}
	return d.faults, true
}

// DecodeCut keeps a line of an S3 export, which has its time before it.
func (d *decoder) DecodeCut(found frame.Record) bool {
	if shapeOf(found) != s3ExportShape {
		return false
	}
	return d.addCut(found.Text, origin{shape: s3ExportShape, logged: strings.Fields(string(found.Prefix))[0]})
}

func shapeOf(found frame.Record) shapes {
	switch {
	case bytes.IndexByte(found.Prefix, ':') > 0: // a time; no node's name has a colon
		return s3ExportShape
	case len(found.Prefix) > 0:
		return nodeLogShape
	case found.InNamedList:
		return eventListShape
	}
	return plainShape
}

// addWrapped reads an event that came as a string. What a log shipper says of itself is no part of it.
func (d *decoder) addWrapped(text string, from origin) {
	if !strings.HasPrefix(text, "{") {
		return
	}
	var e event
	switch data := []byte(text); {
	case unmarshal(data, &e):
		if e.ID != "" || e.Received != "" {
			d.add(&e, from)
		}
	case d.addCut(data, from):
	case frame.WholeMembers(data) != nil:
		d.faults = append(d.faults, frame.CutOff)
	default:
		d.faults = append(d.faults, frame.NotJSON)
	}
}

// addCut keeps an event that a provider cut short, if it still says who called what. The
// API server writes that before the bodies, and its times after them.
func (d *decoder) addCut(text []byte, from origin) bool {
	var e event
	if !unmarshal(frame.WholeMembers(text), &e) || e.ID == "" || e.Verb == "" || e.Object.Resource == "" {
		return false
	}
	e.Received = cmp.Or(e.Received, from.logged)
	if _, dated := parseTime(e.Received); !dated {
		return false
	}
	d.add(&e, from)
	return true
}

func (d *decoder) add(e *event, from origin) {
	switch received, valid := parseTime(e.Received); {
	case !valid:
		d.faults = append(d.faults, noTime)
	case e.Verb == "":
		d.faults = append(d.faults, noVerb)
	default:
		d.calls = append(d.calls, newCall(e, received, from))
	}
}

// timeText spells a record's timestamp as an event does.
func timeText(timestamp json.RawMessage) string {
	if bytes.HasPrefix(timestamp, []byte(`"`)) {
		var text string
		unmarshal(timestamp, &text)
		return text
	}
	var millis int64
	unmarshal(timestamp, &millis)
	return time.UnixMilli(millis).UTC().Format(time.RFC3339Nano)
}
