package snapshot

import (
	"slices"

	"github.com/axiomhq/hyperloglog"
)

const (
	// exactRequests is how many requests are told apart one by one.
	exactRequests = 128
	// sketchPrecision gives 4,096 registers, for a standard error of 1.6%.
	sketchPrecision = 12
)

// RequestID is a hash of a request's audit ID and receive time, the same in every stage of it.
type RequestID uint32

// Requests counts distinct requests: exactly while they are few, then with a sketch.
// The result depends only on the set added, not on order or repeats.
type Requests struct {
	ids    []RequestID // sorted; nil once there is a sketch
	sketch *hyperloglog.Sketch
}

// Add counts a request, unless it is counted already.
func (r *Requests) Add(id RequestID) {
	if r.sketch != nil {
		r.sketch.InsertHash(uint64(id)<<32 | 1<<31)
		return
	}
	if at, found := slices.BinarySearch(r.ids, id); !found {
		r.ids = slices.Insert(r.ids, at, id)
	}
	if len(r.ids) > exactRequests {
		r.startSketch()
	}
}

// Merge adds the requests of other.
func (r *Requests) Merge(other Requests) {
	for _, id := range other.ids {
		r.Add(id)
	}
	if other.sketch != nil {
		if r.sketch == nil {
			r.startSketch()
		}
		_ = r.sketch.Merge(other.sketch) // fails only if precisions differ
	}
}

// Count returns the number of requests, and whether it is an estimate.
func (r Requests) Count() (count uint64, estimated bool) {
	if r.sketch == nil {
		return uint64(len(r.ids)), false
	}
	return max(r.sketch.Estimate(), exactRequests+1), true
}

func (r *Requests) startSketch() {
	ids := r.ids
	r.ids = nil
	r.sketch, _ = hyperloglog.NewSketch(sketchPrecision, false) // the precision is valid
	for _, id := range ids {
		r.Add(id)
	}
}
