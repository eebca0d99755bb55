package snapshot

import "slices"

// MaxAPIs bounds the APIs that are told apart on one day, since a client can ask for any path.
const MaxAPIs = 5000

// OtherAPIs stands for the APIs past the cap, and has OtherClients as its only caller.
// Any of them may be one that an upgrade removes, so no verdict on such a day is complete.
var OtherAPIs = API{Version: "other", Resource: "(other resources)"}

// TooManyAPIs reports whether rows, which are in order, are on more than MaxAPIs.
func TooManyAPIs(rows []*Calls) bool {
	count := 0
	for i, row := range rows {
		if row.API != OtherAPIs && (i == 0 || row.API != rows[i-1].API) {
			count++
		}
	}
	return count > MaxAPIs
}

// CapAPIs returns rows, which are in order, as a tally with at most MaxAPIs and OtherAPIs. It keeps
// those that a request got to, which surely exist, and then those that sort first.
func CapAPIs(rows []*Calls) *Tally {
	kept := map[API]bool{}
	for _, onlyReached := range []bool{true, false} {
		for _, row := range rows {
			reached := slices.ContainsFunc(row.Days, func(day Day) bool { return day.Outcomes&Reached != 0 })
			if len(kept) < MaxAPIs && row.API != OtherAPIs && (reached || !onlyReached) {
				kept[row.API] = true
			}
		}
	}
	capped := &Tally{}
	for _, row := range rows {
		if kept[row.API] {
			*capped.Of(row.Build, row.API) = *row
		} else {
			capped.Of(OtherClients, OtherAPIs).Merge(&Calls{Days: row.Days})
		}
	}
	return capped
}
