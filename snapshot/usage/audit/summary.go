package audit

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"

	"recorder/snapshot"
)

// maxFirstBroken is how many broken records are named.
const maxFirstBroken = 10

// Summary says what was read.
type Summary struct {
	// Files counts the inputs that held events.
	Files int
	// Events counts every stage of every request, also of those that name no resource.
	Events int
	// Broken counts the records that could not be read, and FirstBroken names the first ten.
	Broken      int
	FirstBroken []Broken
	// Period runs from the first event to the last.
	Period snapshot.Period
	// WritesOnly is set if there are events, and none shows that reads were logged.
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

// Broken is a record that could not be read.
type Broken struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

func (b Broken) String() string { return fmt.Sprintf("%s:%d: %s", b.File, b.Line, b.Reason) }

// account is what one input has held so far. Its chunks may arrive in any order.
type account struct {
	name string
	// foreign counts the events of other clusters.
	events, foreign int
	first, last     int64
	shapes          shapes
	reads           bool

	damage
	firstBroken []Broken
}

// count notes the calls of the wanted cluster, and blanks the others.
func (a *account) count(calls []call, from *clusters) {
	for i := range calls {
		c := &calls[i]
		if !from.admit(c.cluster) {
			a.foreign, c.row = a.foreign+1, nil
			continue
		}
		// A watch that ends in this log may have begun days before the log did.
		logged := c.micros + c.lasted
		a.first, a.last = min(cmp.Or(a.first, logged), logged), max(a.last, c.micros)
		a.events++
		a.shapes |= c.shape
		a.reads = a.reads || c.provesReads
	}
}

// countDamage notes the broken records of a chunk that starts on the given line.
func (a *account) countDamage(p *parser, line int) {
	a.add(p.damage)
	for _, f := range p.flaws[:min(p.damage.broken, len(p.flaws))] {
		a.report(line+bytes.Count(p.data[:f.at], []byte("\n")), string(f.why))
	}
}

func (a *account) report(line int, reason string) {
	a.firstBroken = append(a.firstBroken, Broken{a.name, line, reason})
	slices.SortStableFunc(a.firstBroken, func(x, y Broken) int { return x.Line - y.Line })
	a.firstBroken = a.firstBroken[:min(len(a.firstBroken), maxFirstBroken)]
}

// ledger sums the accounts of the inputs.
type ledger struct {
	covers  snapshot.Period
	summary Summary
	shapes  shapes
	logged  []snapshot.Period
	reads   []snapshot.Period
	damaged []snapshot.Period
	// flawed is covered by inputs with a trace of broken records, which may add up to more.
	flawed []snapshot.Period
}

func (l *ledger) add(a *account) {
	s := &l.summary
	damaged := a.lostMany || moreThanTrace(a.broken, a.events+a.foreign) || a.events+a.foreign == 0 && a.broken > 0
	s.Events, s.Broken, s.damaged = s.Events+a.events, s.Broken+a.broken, s.damaged || damaged
	s.FirstBroken = append(s.FirstBroken, a.firstBroken[:min(len(a.firstBroken), maxFirstBroken-len(s.FirstBroken))]...)

	period := l.covers
	if a.events > 0 {
		seen := snapshot.Period{From: time.UnixMicro(a.first).UTC(), To: time.UnixMicro(max(a.first, a.last)).UTC()}
		s.Files, s.Period, l.shapes = s.Files+1, s.Period.Join(seen), l.shapes|a.shapes
		period = cmp.Or(period, seen)
		l.logged = append(l.logged, period)
	}
	if a.reads {
		l.reads = append(l.reads, period)
	}
	if damaged {
		l.damaged = append(l.damaged, period)
	} else if a.broken > 0 {
		l.flawed = append(l.flawed, period)
	}
}

func (l *ledger) close() (Summary, snapshot.AuditCoverage) {
	s := l.summary
	s.Shapes, s.WritesOnly = l.shapes.names(), s.Events > 0 && len(l.reads) == 0
	damaged := snapshot.Periods(nil).With(0, l.damaged...)
	if moreThanTrace(s.Broken, s.Events) {
		damaged = damaged.With(0, l.flawed...)
	}
	if s.Damaged() && len(damaged) == 0 { // what was lost had no time that could be read
		damaged = damaged.With(0, s.Period)
	}
	var coverage snapshot.AuditCoverage
	coverage.Merge(snapshot.AuditCoverage{Logged: l.logged, Reads: l.reads, Damaged: damaged})
	return s, coverage
}
