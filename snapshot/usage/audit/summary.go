package audit

import (
	"fmt"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit/frame"
)

// Summary says what was read.
type Summary struct {
	// Files counts the inputs that held events.
	Files int
	// Events counts every stage of every request, also of those that name no resource.
	Events int
	// Future counts those that are dated after now. Their calls count, and they cover no time.
	Future int
	// Foreign counts the events of other clusters than the chosen one, which are left out.
	Foreign int
	// Broken counts the records that could not be read, and FirstBroken names the first ten.
	Broken      int
	FirstBroken []Broken
	// Period runs from the first event to the last, and Holes are the silences in it that nothing vouches for.
	Period snapshot.Period
	Holes  snapshot.Periods
	// WritesOnly is set if there are events, and they do not show that reads were logged.
	WritesOnly bool
	// Shapes names the forms that the events came in.
	Shapes []string
	// PassedOver lists the files in folders that are not audit logs.
	PassedOver []string

	// damaged is set if one input was, however small its part in the whole.
	damaged bool
}

// Damaged reports whether more than a trace was broken. A trace is one record in a
// thousand, and one more, since a log that is being written ends in half a line.
func (s Summary) Damaged() bool { return s.damaged || moreThanTrace(s.Broken, s.Events) }

func moreThanTrace(broken, events int) bool { return broken > 1+events/1000 }

func (s *Summary) add(name string, a *account) {
	if a.events > 0 {
		s.Files++
	}
	s.Events += a.events
	s.Future += a.future
	s.Foreign += a.foreign
	s.Broken += a.Broken
	s.Period, s.damaged = s.Period.Join(a.period), s.damaged || a.damaged()
	for _, flaw := range a.First[:min(len(a.First), frame.MaxFlaws-len(s.FirstBroken))] {
		s.FirstBroken = append(s.FirstBroken, Broken{File: name, Line: flaw.Line, Reason: string(flaw.Why)})
	}
}

// Broken is a record that could not be read.
type Broken struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

func (b Broken) String() string { return fmt.Sprintf("%s:%d: %s", b.File, b.Line, b.Reason) }
