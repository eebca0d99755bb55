package audittest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"iter"
)

// Shape is a form that audit logs come in.
type Shape string

// The shapes. Those of providers follow their documentation, not captures.
const (
	Plain          Shape = "plain"
	Pretty         Shape = "pretty"
	Array          Shape = "array"
	EventList      Shape = "event-list"
	EKSQuery       Shape = "eks-query"
	EKSExport      Shape = "eks-export"
	EKSFirehose    Shape = "eks-firehose"
	GKEArray       Shape = "gke-array"
	GKELines       Shape = "gke-lines"
	AKSEventHub    Shape = "aks-event-hub"
	AKSRows        Shape = "aks-rows"
	AKSStringRows  Shape = "aks-string-rows"
	AKSDiagnostics Shape = "aks-diagnostics"
	OpenShift      Shape = "openshift"
)

// Shapes lists every shape.
func Shapes() []Shape {
	return []Shape{
		Plain, Pretty, Array, EventList, EKSQuery, EKSExport, EKSFirehose,
		GKEArray, GKELines, AKSEventHub, AKSRows, AKSStringRows, AKSDiagnostics, OpenShift,
	}
}

// layout is how a shape arranges its records in documents.
type layout struct {
	record func(Event) string
	// opening is told the first event of its document.
	opening          func(Event) string
	between, closing string
	// most is the number of records in one document, or zero for all.
	most int
}

func (s Shape) layout() (layout, error) {
	fixed := func(text string) func(Event) string { return func(Event) string { return text } }
	lines := func(record func(Event) string) layout { return layout{record, fixed(""), "\n", "\n", 0} }
	array := func(record func(Event) string) layout {
		return layout{indented(record, "  "), fixed("[\n"), ",\n", "\n]\n", 0}
	}
	found, known := map[Shape]layout{
		Plain:     lines(native),
		Pretty:    lines(indented(native, "")),
		Array:     {native, fixed("["), ",", "]", 0},
		EventList: {listItem, fixed(`{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[`), ",", "]}\n", 400},
		EKSQuery: {indented(eksQueryEvent, "    "), fixed("{\n  \"events\": [\n"), ",\n",
			"\n  ],\n  \"searchedLogStreams\": []\n}\n", 0},
		EKSExport:      lines(eksExportLine),
		EKSFirehose:    {eksLogEvent, eksDelivery, ",", "]}", 50},
		GKEArray:       array(gkeEntry),
		GKELines:       lines(gkeEntry),
		AKSEventHub:    {aksRecord, fixed(`{"records": [`), ",", "]}\n", 100},
		AKSRows:        array(func(e Event) string { return aksRow(e, func(object string) string { return object }) }),
		AKSStringRows:  array(func(e Event) string { return aksRow(e, aksStringColumn) }),
		AKSDiagnostics: array(aksDiagnosticsRow),
		OpenShift:      lines(func(e Event) string { return "master-0.example.com " + native(e) }),
	}[s]
	if !known {
		return layout{}, fmt.Errorf("unknown shape %q; the shapes are %q", s, Shapes())
	}
	return found, nil
}

func indented(record func(Event) string, margin string) func(Event) string {
	return func(e Event) string {
		text := bytes.NewBufferString(margin)
		if err := json.Indent(text, []byte(record(e)), margin, "  "); err != nil {
			panic(fmt.Sprint("audittest: an event's Body is not JSON: ", err))
		}
		return text.String()
	}
}

// Write writes events in a shape. It writes nothing if there are none.
func Write(w io.Writer, shape Shape, events iter.Seq[Event]) error {
	return newOutput(w).write(shape, events)
}

type output struct {
	buffer *bufio.Writer
	size   int64
	err    error
}

func newOutput(w io.Writer) *output { return &output{buffer: bufio.NewWriterSize(w, 1<<16)} }

func (o *output) put(text string) {
	_, o.err = o.buffer.WriteString(text) // an error stays in the buffer
	o.size += int64(len(text))
}

func (o *output) write(shape Shape, events iter.Seq[Event]) error {
	form, err := shape.layout()
	if err != nil {
		return err
	}
	held, cluster := 0, ""
	for event := range events {
		if held > 0 && (held == form.most || form.most > 0 && event.Cluster != cluster) {
			o.put(form.closing)
			held = 0
		}
		if held == 0 {
			o.put(form.opening(event))
		} else {
			o.put(form.between)
		}
		o.put(form.record(event))
		if o.err != nil {
			return o.err
		}
		held, cluster = held+1, event.Cluster
	}
	if held > 0 {
		o.put(form.closing)
	}
	return o.buffer.Flush()
}
