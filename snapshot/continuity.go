package snapshot

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// LongestSilence is how long a real API server can go without a request. A longer silence is a hole.
	LongestSilence = 15 * time.Minute
	// Week is how long callers must be watched for a weekly job to show.
	Week = 7 * 24 * time.Hour

	// oldestNewest is how old the newest sight of callers may be.
	oldestNewest = 24 * time.Hour
	// leastRecent is the share of the last seven days that must be covered.
	leastRecent = 0.9
)

// Continuity says how well the time in which callers were watched fills a window.
// It is the one rule for audit logs and for request counters.
type Continuity struct {
	// Covered is the watched time within the window, and Holes is what lies between watched times there.
	Covered, Holes Periods
	// Stale is set if nothing was watched in the window's last 24 hours.
	Stale bool
	// Recent is the covered share of the last seven days of data, or of the window if that is shorter.
	Recent float64
	// UnseenOfWeek is how much of the week's 168 hours was covered in no week of the window.
	UnseenOfWeek time.Duration
}

// ContinuityOf judges watched time. It bridges no hole, so join what is at most LongestSilence apart first.
// More watched time never gives a worse answer.
func ContinuityOf(watched Periods, window Period) Continuity {
	c := Continuity{Covered: watched.Within(window), Stale: true}
	c.Holes = slices.DeleteFunc(watched.Gaps().Within(window), func(hole Period) bool { return hole.Duration() == 0 })

	// The newest event is always a little old, which is no hole.
	upToNow := slices.Clone(c.Covered)
	if last := len(upToNow) - 1; last >= 0 && window.To.Sub(upToNow[last].To) <= LongestSilence {
		upToNow[last].To = window.To
	}
	c.UnseenOfWeek = Week - foldedOntoWeek(upToNow).Duration()

	// Any end that is new enough may stand for the end of the data. Otherwise one more
	// event after a long silence would be worse than none.
	for _, period := range upToNow {
		if window.To.Sub(period.To) >= oldestNewest {
			continue
		}
		recent := Period{From: period.To.Add(-min(Week, window.Duration())), To: period.To}
		share := float64(watched.With(0, period).Within(recent).Duration()) / float64(max(recent.Duration(), 1))
		c.Stale, c.Recent = false, max(c.Recent, share)
	}
	return c
}

// foldedOntoWeek moves each period by whole weeks into the same one.
func foldedOntoWeek(periods Periods) Periods {
	first := periods.Span().From
	var folded []Period
	for _, period := range periods {
		from := first.Add(period.From.Sub(first) % Week)
		to := from.Add(min(period.Duration(), Week))
		folded = append(folded, Period{From: from, To: to}, Period{From: from.Add(-Week), To: to.Add(-Week)})
	}
	return Periods(nil).With(0, folded...).Within(Period{From: first, To: first.Add(Week)})
}

// ShowsToday reports whether the callers of the moment were seen, which is enough to say what fails already.
func (c Continuity) ShowsToday() bool { return !c.Stale && c.Recent >= leastRecent }

// Complete reports whether a weekly job would have shown too, which a verdict on a future target needs.
func (c Continuity) Complete() bool { return c.ShowsToday() && c.UnseenOfWeek == 0 }

// Shortfall says why the watched time is not Complete, or is empty.
func (c Continuity) Shortfall() string {
	switch {
	case c.Stale:
		return "nothing of the last 24 hours is covered"
	case c.UnseenOfWeek > 0 && c.Covered.Span().Duration() < Week:
		return fmt.Sprintf("covers %s of the %s needed to see a weekly job", Span(c.Covered.Duration()), Span(Week))
	case c.Recent < leastRecent:
		return fmt.Sprintf("covers %d%% of the last seven days, and needs %.0f%%", int(c.Recent*100), leastRecent*100)
	case c.UnseenOfWeek > 0:
		return fmt.Sprintf("misses the same %s of every week, where a weekly job would not show", Span(c.UnseenOfWeek))
	}
	return ""
}

// NameHoles counts the holes and dates the three longest. It is empty if there are none.
func (c Continuity) NameHoles() string {
	if len(c.Holes) == 0 {
		return ""
	}
	longest := slices.Clone(c.Holes)
	slices.SortStableFunc(longest, func(a, b Period) int { return int((b.Duration() - a.Duration()) / time.Second) })
	var names []string
	for _, hole := range longest[:min(len(longest), 3)] {
		names = append(names, fmt.Sprintf("%s from %s UTC", Span(hole.Duration()), hole.From.UTC().Format("2006-01-02 15:04")))
	}
	if shorter := longest[len(names):]; len(shorter) > 0 {
		names = append(names, fmt.Sprintf("%s in the others", Span(shorter.Duration())))
	}
	return Count(len(c.Holes), "hole") + ": " + strings.Join(names, ", ")
}
