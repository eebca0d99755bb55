package snapshot

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

// Tally is what audit logs showed: the calls of each build on each API, and the time covered.
// The zero Tally is empty and ready to use.
type Tally struct {
	Coverage AuditCoverage
	rows     map[tallyKey]*Calls
}

type tallyKey struct {
	build Build
	api   API
}

// Of returns the calls of one build on one API, adding an empty row if there is none.
func (t *Tally) Of(build Build, api API) *Calls {
	key := tallyKey{build, api}
	calls := t.rows[key]
	if calls == nil {
		if t.rows == nil {
			t.rows = map[tallyKey]*Calls{}
		}
		calls = &Calls{Build: build, API: api}
		t.rows[key] = calls
	}
	return calls
}

// Merge adds other to t. Merging the same events again changes nothing.
func (t *Tally) Merge(other *Tally) {
	t.Coverage.Merge(other.Coverage)
	for _, calls := range other.rows {
		t.Of(calls.Build, calls.API).Merge(calls)
	}
}

// Len counts the rows.
func (t *Tally) Len() int { return len(t.rows) }

// Size estimates the memory that the rows take, in bytes, without the text of their names.
func (t *Tally) Size() int {
	const perRow, perDay, perTouch, perSketch = 400, 112, 64, 1 << sketchPrecision
	size := 0
	for _, calls := range t.rows {
		size += perRow + perDay*cap(calls.Days) + perTouch*cap(calls.Touched)
		for i := range calls.Days {
			requests := &calls.Days[i].Requests
			if size += idBytes * cap(requests.ids); requests.sketch != nil {
				size += perSketch
			}
		}
	}
	return size
}

// All yields the rows in no order.
func (t *Tally) All() iter.Seq[*Calls] { return maps.Values(t.rows) }

// Rows lists the calls by group, resource and version name, then by build.
func (t *Tally) Rows() []*Calls {
	return slices.SortedFunc(t.All(), func(a, b *Calls) int {
		if a.API == b.API {
			return a.Build.Compare(b.Build)
		}
		return cmp.Or(a.API.ResourceID().Compare(b.API.ResourceID()), cmp.Compare(a.API.Version, b.API.Version))
	})
}
