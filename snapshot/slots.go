package snapshot

import (
	"errors"
	"time"
)

// SlotLength is how finely the calls of a day are timed.
const SlotLength = 5 * time.Minute

const (
	dayLength   = 24 * time.Hour
	slotsPerDay = int(dayLength / SlotLength)
)

// Slots has a bit for each five minutes of a UTC day, from the lowest bit of the first byte on.
type Slots [slotsPerDay / 8]byte

func slotOf(t time.Time) int {
	return int(uint64(t.Unix()) / uint64(SlotLength/time.Second) % uint64(slotsPerDay))
}

// Mark sets the slot that holds a time of day.
func (s *Slots) Mark(t time.Time) {
	slot := slotOf(t)
	s[slot/8] |= 1 << (slot % 8)
}

// Has reports whether the slot that holds a time of day is set.
func (s *Slots) Has(t time.Time) bool { return s.has(slotOf(t)) }

func (s *Slots) has(slot int) bool { return s[slot/8]&(1<<(slot%8)) != 0 }

// Bytes returns the bits, or nothing if none is set.
func (s *Slots) Bytes() []byte {
	if *s == (Slots{}) {
		return nil
	}
	return s[:]
}

// SetBytes takes what Bytes returned.
func (s *Slots) SetBytes(data []byte) error {
	switch len(data) {
	case 0:
		*s = Slots{}
	case len(s):
		*s = Slots(data)
	default:
		return errors.New("the slots of a day have the wrong length")
	}
	return nil
}

func (s *Slots) merge(other *Slots) {
	for i := range s {
		s[i] |= other[i]
	}
}

// Timed reports whether the day's slots account for its calls from the first to the last.
// If they do not, a slot that is unset says nothing.
func (d *Day) Timed() bool { return d.Slots.Has(d.From) && d.Slots.Has(d.To) }

// Active returns the runs of slots that have a call, cut to the day's first and last call.
// It returns nil for a day that is not Timed.
func (d *Day) Active() Periods {
	if !d.Timed() {
		return nil
	}
	return d.appendActive(nil)
}

// AppendKnown appends the periods in which the day is known to have calls. Unless it is Timed,
// they are its first and its last call; for a condensed entry, all of its time but for some Lull.
func (d *Day) AppendKnown(runs Periods) Periods {
	switch {
	case d.Timed():
		return d.appendActive(runs)
	case d.Lull > 0:
		return append(runs, d.Period)
	}
	return append(runs, Period{From: d.From, To: d.From}, Period{From: d.To, To: d.To})
}

func (d *Day) appendActive(runs Periods) Periods {
	midnight, first := Midnight(DayNumber(d.From)), len(runs)
	for slot, last := slotOf(d.From), slotOf(d.To); slot <= last; slot++ {
		start := slot
		for slot <= last && d.Slots.has(slot) {
			slot++
		}
		if slot > start {
			from, to := time.Duration(start)*SlotLength, time.Duration(slot)*SlotLength
			runs = append(runs, Period{From: midnight.Add(from), To: midnight.Add(to)})
		}
	}
	runs[first].From, runs[len(runs)-1].To = d.From, d.To
	return runs
}
