package snapshot

import (
	"slices"
	"time"
)

// Period is a stretch of time, both ends included. The zero Period is empty.
type Period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// IsZero reports whether the period is empty.
func (p Period) IsZero() bool { return p.To.IsZero() }

// Duration is the time from its start to its end.
func (p Period) Duration() time.Duration { return p.To.Sub(p.From) }

// Widened returns the period with a margin at each end.
func (p Period) Widened(margin time.Duration) Period {
	return Period{From: p.From.Add(-margin), To: p.To.Add(margin)}
}

// Join returns the shortest period that holds both.
func (p Period) Join(other Period) Period {
	if p.IsZero() {
		return other
	}
	if other.IsZero() {
		return p
	}
	if other.From.Before(p.From) {
		p.From = other.From
	}
	if other.To.After(p.To) {
		p.To = other.To
	}
	return p
}

// Holds reports whether other lies wholly within p.
func (p Period) Holds(other Period) bool {
	return !other.From.Before(p.From) && !other.To.After(p.To)
}

// Overlaps reports whether the periods share an instant.
func (p Period) Overlaps(other Period) bool {
	return !other.From.After(p.To) && !other.To.Before(p.From)
}

// Periods are in order and do not overlap.
type Periods []Period

// With returns the periods and the given ones, joining those at most slack apart.
func (ps Periods) With(slack time.Duration, more ...Period) Periods {
	return slices.Concat(ps, more).Joined(slack)
}

// Joined puts any periods in order and joins those at most slack apart, in place.
func (ps Periods) Joined(slack time.Duration) Periods {
	all := slices.DeleteFunc(ps, Period.IsZero)
	if len(all) == 0 {
		return nil
	}
	slices.SortFunc(all, func(a, b Period) int { return a.From.Compare(b.From) })
	joined := all[:0]
	for _, period := range all {
		if last := len(joined) - 1; last >= 0 && !period.From.After(joined[last].To.Add(slack)) {
			joined[last] = joined[last].Join(period)
		} else {
			joined = append(joined, period)
		}
	}
	return joined
}

// Has reports whether a time lies in one of the periods.
func (ps Periods) Has(t time.Time) bool {
	return slices.ContainsFunc(ps, Period{From: t, To: t}.Overlaps)
}

// Since returns what lies at or after a time.
func (ps Periods) Since(start time.Time) Periods {
	var kept Periods
	for _, period := range ps {
		if !period.To.Before(start) {
			if period.From.Before(start) {
				period.From = start
			}
			kept = append(kept, period)
		}
	}
	return kept
}

// Span runs from the start of the first period to the end of the last.
func (ps Periods) Span() Period {
	if len(ps) == 0 {
		return Period{}
	}
	return ps[0].Join(ps[len(ps)-1])
}

// Duration is the time within the periods, without the holes between them.
func (ps Periods) Duration() time.Duration {
	var total time.Duration
	for _, period := range ps {
		total += period.Duration()
	}
	return total
}

// Within returns what lies inside a period.
func (ps Periods) Within(bounds Period) Periods {
	var kept Periods
	for _, period := range ps.Since(bounds.From) {
		if period.To.After(bounds.To) {
			period.To = bounds.To
		}
		if !period.From.After(period.To) {
			kept = append(kept, period)
		}
	}
	return kept
}

// Gaps returns the time between the periods.
func (ps Periods) Gaps() Periods {
	var gaps Periods
	for i := 1; i < len(ps); i++ {
		gaps = append(gaps, Period{From: ps[i-1].To, To: ps[i].From})
	}
	return gaps
}

// Without returns the periods less the given ones, whose ends are left in. An instant takes nothing away.
func (ps Periods) Without(taken ...Period) Periods {
	if len(ps) == 0 {
		return nil
	}
	cuts := slices.DeleteFunc(Periods(nil).With(0, taken...), func(cut Period) bool { return cut.Duration() == 0 })
	var kept Periods
	for _, period := range ps {
		rest, cutToEnd := period, false
		for _, cut := range cuts {
			if !cut.Overlaps(rest) {
				continue
			}
			if cut.From.After(rest.From) {
				kept = append(kept, Period{From: rest.From, To: cut.From})
			}
			rest.From, cutToEnd = cut.To, !cut.To.Before(period.To)
			if cutToEnd {
				break
			}
		}
		if !cutToEnd {
			kept = append(kept, rest)
		}
	}
	return kept
}
