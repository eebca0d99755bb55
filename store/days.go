package store

import (
	"slices"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// byDay splits rows into days, which keep their order and share their requests.
func byDay(rows []*snapshot.Calls) map[int][]*snapshot.Calls {
	days := map[int][]*snapshot.Calls{}
	for _, row := range rows {
		parts := make([]snapshot.Calls, len(row.Days))
		kept := keptDays(row)
		for i := range parts {
			parts[i] = *row
			parts[i].Days, parts[i].Touched, parts[i].Listed = kept[i:i+1:i+1], nil, nil
			number := snapshot.DayNumber(row.Days[i].From)
			days[number] = append(days[number], &parts[i])
		}
		if len(parts) == 0 {
			continue
		}
		for _, touch := range row.Touched {
			part := partAt(parts, touch.Last)
			part.Touched = append(part.Touched, touch)
		}
		for _, listed := range row.Listed {
			part := partAt(parts, listed.Last)
			part.Listed = append(part.Listed, listed)
		}
	}
	return days
}

// partAt returns the last part whose day has begun at a time, or else the first.
func partAt(parts []snapshot.Calls, t time.Time) *snapshot.Calls {
	i := len(parts) - 1
	for i > 0 && t.Before(parts[i].Days[0].From) {
		i--
	}
	return &parts[i]
}

// timingMatters reports whether something is judged by when exactly the calls were made: whether
// a caller has left a version that can go, and whether a log holds recorder's own scan.
func timingMatters(row *snapshot.Calls) bool {
	lasting := !row.Deprecated && snapshot.IsGA(row.API.Version) && lifecycle.HasGroup(row.API.Group)
	return !lasting || row.Build.Client().Agent == snapshot.OwnAgent
}

// keptDays returns a row's days, without their slots unless their timing matters.
func keptDays(row *snapshot.Calls) []snapshot.Day {
	if timingMatters(row) {
		return row.Days
	}
	days := slices.Clone(row.Days)
	clearSlots(days)
	return days
}

func clearSlots(days []snapshot.Day) {
	for i := range days {
		days[i].Slots = snapshot.Slots{}
	}
}

// maxBuilds bounds the builds that are told apart for one API on one day.
const maxBuilds = 2500

// crowded reports whether rows, which are in order, may have more than maxBuilds on one API.
func crowded(rows []*snapshot.Calls) bool {
	for i := maxBuilds; i < len(rows); i++ {
		if rows[i].API == rows[i-maxBuilds].API {
			return true
		}
	}
	return false
}

// cappedDay bounds the rows of one day. Past maxBuilds, the builds that sort last
// become OtherClients: the same choice in any order of arrival.
// The APIs are bounded too.
func cappedDay(rows []*snapshot.Calls) []*snapshot.Calls {
	if snapshot.TooManyAPIs(rows) {
		rows = snapshot.CapAPIs(rows).Rows()
	}
	if !crowded(rows) {
		return rows
	}
	var day snapshot.Tally
	builds := map[snapshot.API]int{}
	for _, row := range rows {
		if row.Build != snapshot.OtherClients && builds[row.API] < maxBuilds {
			builds[row.API]++
			*day.Of(row.Build, row.API) = *row
		} else {
			day.Of(snapshot.OtherClients, row.API).Merge(row)
		}
	}
	return day.Rows()
}

// capped applies the bounds of each day to a tally that was merged from several segments.
func capped(tally *snapshot.Tally) *snapshot.Tally {
	if tally.Len() <= maxBuilds {
		return tally
	}
	rows := tally.Rows()
	if !crowded(rows) && !snapshot.TooManyAPIs(rows) {
		return tally
	}
	result := &snapshot.Tally{}
	for _, day := range byDay(rows) {
		for _, row := range cappedDay(day) {
			result.Of(row.Build, row.API).Merge(row)
		}
	}
	return result
}
