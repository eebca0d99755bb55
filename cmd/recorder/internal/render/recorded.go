package render

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/snapshot"
)

// Recorded prints what a snapshot did.
func Recorded(w io.Writer, style Style, document app.Recorded) error {
	return show(w, style, func(s *screen) {
		moment := document.Observation
		subject := strings.TrimSpace(document.Cluster + " " + moment.Release.String())
		name := strings.TrimSpace(fmt.Sprintf("@%d %s", moment.Number, moment.Label))
		switch {
		case !document.Appended:
			s.say(bold, "", fmt.Sprintf("%s: no change since %s.", subject, name))
		case len(document.Changes) > 0:
			s.say(bold, "", fmt.Sprintf("%s: recorded %s with %s.", subject, name, tally(document.Changes)))
			s.say(plain, "", fmt.Sprintf("See them with `recorder diff --since @%d`.", moment.Number-1))
		default:
			s.say(bold, "", fmt.Sprintf("%s: recorded %s.", subject, name))
		}
		s.verbatim("History: ", document.History)
		s.coverage(document.Coverage)
	})
}

// Ingested prints what an ingest read.
func Ingested(w io.Writer, style Style, document app.Ingested) error {
	return show(w, style, func(s *screen) {
		if document.Prometheus != nil {
			s.scraped(document.Prometheus)
		}
		if document.Prometheus != nil && document.Files == 0 {
			s.verbatim("History: ", document.History)
			return
		}
		s.say(bold, "", fmt.Sprintf("Read %s from %s, %s to %s UTC.",
			snapshot.Count(document.Events, "event"), snapshot.Count(document.Files, "file"), minute(document.From), minute(document.To)))
		s.say(plain, "Shape: ", strings.Join(document.Shapes, ", "))
		s.verbatim("History: ", document.History)
		if document.WritesOnly {
			s.say(yellow, "Note: ", "The log holds writes only, or the reads of just one or two resources, so readers stay unseen.")
		}
		if holes := (snapshot.Continuity{Holes: document.Holes}).NameHoles(); holes != "" {
			s.say(yellow, "Note: ", "The log has "+holes+". If it is a filtered export, ingest it again with --covers.")
		}
		if document.Future > 0 {
			s.say(
				yellow,
				"Note: ",
				"Events from the future cover nothing, and the log has "+strconv.Itoa(document.Future)+". Check the clocks.",
			)
		}
		if len(document.PassedOver) > 0 {
			s.say(dim, "Passed over: ", snapshot.Abridge(document.PassedOver, 5))
		}
		if document.Broken == 0 {
			return
		}
		verdict := "; the rest is kept"
		if document.Damaged {
			verdict += ", but that is more than a trace, so the result is incomplete"
		}
		s.heading(yellow, snapshot.Count(document.Broken, "broken record")+verdict+":")
		for _, broken := range document.FirstBroken {
			s.say(plain, "  ", broken.String())
		}
	})
}
