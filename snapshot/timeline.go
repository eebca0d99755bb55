package snapshot

import (
	"slices"
	"time"
)

// Moment is a recorded observation, without its surface.
type Moment struct {
	// Number counts observations from 1. It orders them, since clocks go backwards.
	Number  int       `json:"number"`
	Time    time.Time `json:"time"`
	Label   string    `json:"label,omitempty"`
	Release Release   `json:"release,omitzero"`
	Unread  []string  `json:"unread,omitempty"`
	// Unconfirmed is set by Settled, and never stored.
	Unconfirmed bool `json:"-"`
}

// Timeline is when a history looked at its cluster.
type Timeline struct {
	// Moments are the observations that found a change or have a label, in order.
	Moments []Moment
	// LastSeen is the time of the newest observation, changed or not.
	LastSeen time.Time
	// Gaps are periods in which a daemon could not see the cluster.
	Gaps Periods
}

// Newest returns the last moment, or the zero Moment if there is none.
func (t Timeline) Newest() Moment {
	if len(t.Moments) == 0 {
		return Moment{}
	}
	return t.Moments[len(t.Moments)-1]
}

// Settled returns the moments without the flips of an upgrade, during which old and
// new API servers answer in turn. A return to an earlier release is left out if it
// was reversed within the settling time, and is unconfirmed while it still may be.
func (t Timeline) Settled(settling time.Duration, now time.Time) []Moment {
	var settled []Moment
	var current Release
	var left []Release
	var unconfirmedUntil time.Time
	isReturn := func(release Release) bool {
		order := release.compare(current)
		return order < 0 || order == 0 && release != current && slices.Contains(left, release)
	}
	for i := 0; i < len(t.Moments); i++ {
		moment := t.Moments[i]
		if isReturn(moment.Release) {
			deadline := moment.Time.Add(settling)
			length := slices.IndexFunc(t.Moments[i:], func(m Moment) bool { return !isReturn(m.Release) })
			if length > 0 && !t.Moments[i+length].Time.After(deadline) {
				i += length - 1
				continue
			}
			if length < 0 {
				unconfirmedUntil = deadline
			}
		}
		if moment.Release != current {
			left, current = append(left, current), moment.Release
		}
		moment.Unconfirmed = now.Before(unconfirmedUntil)
		settled = append(settled, moment)
	}
	return settled
}
