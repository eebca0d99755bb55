package snapshot

import (
	"iter"
	"maps"
	"slices"
)

// Tally is what audit logs showed: the calls of each build on each API, and the time covered.
// The zero Tally is empty and ready to use.
type Tally struct {
	Coverage AuditCoverage
	// Sums has the calls of the Summed rows by day, in one row for each API, to hold against the request
	// counters. Those count no refused call, so it leaves out days with no other. It may be nil.
	Sums  *Tally
	rows  map[API]map[Build]*Calls
	count int
	// Rows are mostly asked for in order, so the API of the last one is kept at hand.
	lastAPI    API
	lastBuilds map[Build]*Calls
}

// Of returns the calls of one build on one API, adding an empty row if there is none.
// It writes to the tally even if there is one.
func (t *Tally) Of(build Build, api API) *Calls {
	if t.lastBuilds == nil || api != t.lastAPI {
		if t.rows == nil {
			t.rows = map[API]map[Build]*Calls{}
		}
		t.lastAPI, t.lastBuilds = api, t.rows[api]
		if t.lastBuilds == nil {
			t.lastBuilds = map[Build]*Calls{}
			t.rows[api] = t.lastBuilds
		}
	}
	calls := t.lastBuilds[build]
	if calls == nil {
		calls = &Calls{Build: build, API: api}
		t.lastBuilds[build] = calls
		t.count++
	}
	return calls
}

// Merge adds other to t. Merging the same events again changes nothing.
func (t *Tally) Merge(other *Tally) {
	t.Coverage.Merge(other.Coverage)
	for calls := range other.All() {
		t.Of(calls.Build, calls.API).Merge(calls)
	}
}

// Len counts the rows.
func (t *Tally) Len() int { return t.count }

// Size estimates the memory that the rows take, in bytes, without the text of their names.
func (t *Tally) Size() int {
	const perAPI, perRow, perDay, perTouch, perSketch = 500, 400, 192, 64, 1 << sketchPrecision
	size := perAPI * len(t.rows)
	for calls := range t.All() {
		size += perRow + perDay*cap(calls.Days) + perTouch*(cap(calls.Touched)+cap(calls.Listed))
		for i := range calls.Days {
			requests := &calls.Days[i].Requests
			size += idBytes * cap(requests.ids)
			if requests.sketch != nil {
				size += perSketch
			}
		}
	}
	return size
}

// All yields the rows in no order, but for keeping those of one API together.
func (t *Tally) All() iter.Seq[*Calls] {
	return func(yield func(*Calls) bool) {
		for _, builds := range t.rows {
			for _, calls := range builds {
				if !yield(calls) {
					return
				}
			}
		}
	}
}

// Rows lists the calls by group, resource and version name, then by build.
func (t *Tally) Rows() []*Calls {
	rows := slices.Grow([]*Calls(nil), t.count)
	for _, api := range slices.SortedFunc(maps.Keys(t.rows), API.CompareNames) {
		start := len(rows)
		rows = slices.AppendSeq(rows, maps.Values(t.rows[api]))
		slices.SortFunc(rows[start:], func(a, b *Calls) int { return a.Build.Compare(b.Build) })
	}
	return rows
}
