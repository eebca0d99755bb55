package frame

import "slices"

// Fault is why a record cannot be read. It never quotes the record, which may hold a secret.
type Fault string

// The faults of framing. A Decoder has more.
const (
	CutOff   Fault = "the record is cut off"
	NotJSON  Fault = "not valid JSON"
	Unclosed Fault = "the list of events is cut off"
	NotEvent Fault = "not an audit event"
	TooLong  Fault = "the line is over the limit for one record"
)

// MaxFlaws is how many broken records are named.
const MaxFlaws = 10

// Flaw is a broken record.
type Flaw struct {
	Line int
	Why  Fault
}

// Damage sums up the records that could not be read.
type Damage struct {
	Broken int
	// First are the first MaxFlaws of them.
	First []Flaw
	// LostEvents is set if one was surely an audit event.
	LostEvents bool
	// LostMany is set if an unknown number of events went with one.
	LostMany bool
}

// Add takes in the damage of another part of the same text, in any order.
func (d *Damage) Add(more Damage) {
	d.Broken += more.Broken
	d.LostEvents = d.LostEvents || more.LostEvents
	d.LostMany = d.LostMany || more.LostMany
	if len(more.First) > 0 {
		all := slices.Concat(d.First, more.First)
		slices.SortStableFunc(all, func(a, b Flaw) int { return a.Line - b.Line })
		d.First = all[:min(len(all), MaxFlaws)]
	}
}
