package diff

import (
	"slices"
	"sort"
	"time"

	"recorder/snapshot"
)

// discoveryCache is how long a client may go by what discovery once offered. It is kubectl's.
const discoveryCache = 6 * time.Hour

// Offers is what discovery offered over time. The first surface stands for all the time before it too.
type Offers struct {
	surfaces []snapshot.Surface
	// observed is when each surface was first seen. It came about some time after the one before was.
	observed []time.Time
	// servedBy is a time at which a log shows each API being served, which dates a change more closely.
	servedBy map[snapshot.API]time.Time
}

// OffersOf reads the surfaces of the evidence.
func OffersOf(evidence *snapshot.Evidence) *Offers {
	o := &Offers{surfaces: evidence.Surfaces, servedBy: map[snapshot.API]time.Time{}}
	if len(o.surfaces) == 0 {
		o.surfaces = []snapshot.Surface{{}}
	}
	o.observed = make([]time.Time, len(o.surfaces))
	copy(o.observed, evidence.SurfaceTimes)
	if evidence.Tally == nil || len(o.surfaces) == 1 {
		return o
	}
	for calls := range evidence.Tally.All() {
		answered := calls.AnsweredBy()
		if known, found := o.servedBy[calls.API]; !answered.IsZero() && (!found || answered.Before(known)) {
			o.servedBy[calls.API] = answered
		}
	}
	return o
}

func (o *Offers) indexAt(t time.Time) int {
	return max(0, sort.Search(len(o.observed), func(i int) bool { return o.observed[i].After(t) })-1)
}

func (o *Offers) at(t time.Time) snapshot.Surface { return o.surfaces[o.indexAt(t)] }

// FirstAt reports whether following discovery led to an API at a time.
func (o *Offers) FirstAt(api snapshot.API, t time.Time) bool {
	id, i := api.ResourceID(), o.indexAt(t)
	before, after := o.surfaces[i], o.surfaces[min(i+1, len(o.surfaces)-1)]
	if !before.Serves(api) {
		// Either it came before anyone looked, or it has just gone and the client is about to ask again.
		return after.OfferedFirst(id) == api.Version || o.at(t.Add(-discoveryCache)).OfferedFirst(id) == api.Version
	}
	next := id.At(after.OfferedFirst(id))
	served, shown := o.servedBy[next]
	overtaken := shown && !before.Serves(next) && t.After(served.Add(discoveryCache))
	return before.OfferedFirst(id) == api.Version && !overtaken
}

// FirstSince reports whether following discovery led to an API at or after a time.
func (o *Offers) FirstSince(api snapshot.API, t time.Time) bool {
	return slices.ContainsFunc(o.surfaces[o.indexAt(t):], func(s snapshot.Surface) bool {
		return s.OfferedFirst(api.ResourceID()) == api.Version
	})
}

// Withdrawn is the time within which an API stopped being served: from the last observation
// that has it, if any, to the next one.
func (o *Offers) Withdrawn(api snapshot.API) snapshot.Period {
	last := len(o.surfaces) - 1
	for i := last - 1; i >= 0; i-- {
		if o.surfaces[i].Serves(api) {
			return snapshot.Period{From: o.observed[i], To: o.observed[i+1]}
		}
	}
	return snapshot.Period{To: o.observed[0]}
}

// mostResources is the least number that is more than half of the listable resources, at any time.
func (o *Offers) mostResources() int {
	// Below this, as on a surface of a few CRD files, a client that reads most resources is merely using them.
	const fewest = 10
	var halves []int
	for _, surface := range o.surfaces {
		listable := 0
		for _, resource := range surface.Resources {
			if resource.Allows("list") {
				listable++
			}
		}
		halves = append(halves, max(listable/2+1, fewest))
	}
	return slices.Min(halves)
}
