package snapshot

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/axiomhq/hyperloglog"
)

const (
	// exactRequests is how many requests are told apart one by one.
	exactRequests = 128
	// sketchPrecision gives 4,096 registers, for a standard error of 1.6%.
	sketchPrecision = 12
	idBytes         = 4
)

// RequestID is a hash of a request's audit ID and receive time, the same in every stage of it.
type RequestID uint32

// Requests counts distinct requests: exactly while they are few, then with a sketch.
// The result depends only on the set added, not on order or repeats.
//
// Sealed Requests keep the count and have forgotten which requests made it.
type Requests struct {
	ids    []RequestID // sorted; nil once there is a sketch
	sketch *hyperloglog.Sketch
	// sealed is the count, in place of ids and sketch.
	sealed    uint64
	estimated bool
}

// SealedRequests returns a count that no longer knows its requests.
func SealedRequests(count uint64, estimated bool) Requests {
	return Requests{sealed: count, estimated: estimated}
}

// Sealed reports whether only the count is known.
func (r Requests) Sealed() bool { return r.sealed > 0 }

// Add counts a request, unless it is counted already.
func (r *Requests) Add(id RequestID) {
	if r.Sealed() {
		r.estimated = true
		return
	}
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

// Merge adds the requests of other. If either is sealed, all that is known is that
// there were no fewer than the larger count.
func (r *Requests) Merge(other Requests) {
	if r.Sealed() || other.Sealed() {
		mine, _ := r.Count()
		theirs, _ := other.Count()
		*r = SealedRequests(max(mine, theirs), r.estimated || other.estimated || min(mine, theirs) > 0)
		return
	}
	if r.ids == nil && r.sketch == nil && other.sketch == nil {
		r.ids = slices.Clone(other.ids)
		return
	}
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
	if r.Sealed() {
		return r.sealed, r.estimated
	}
	if r.sketch == nil {
		return uint64(len(r.ids)), false
	}
	return max(r.sketch.Estimate(), exactRequests+1), true
}

// AppendBinary appends the ids, four bytes each, or else the sketch, which is longer
// than any list of ids. Sealed Requests append nothing.
func (r Requests) AppendBinary(data []byte) ([]byte, error) {
	if r.sketch != nil {
		return r.sketch.AppendBinary(data)
	}
	for _, id := range r.ids {
		data = binary.BigEndian.AppendUint32(data, uint32(id))
	}
	return data, nil
}

// MarshalBinary is AppendBinary to nothing.
func (r Requests) MarshalBinary() ([]byte, error) { return r.AppendBinary(nil) }

// UnmarshalBinary reads what AppendBinary wrote.
func (r *Requests) UnmarshalBinary(data []byte) error {
	*r = Requests{}
	if len(data) > exactRequests*idBytes && data[1] == sketchPrecision {
		r.sketch = new(hyperloglog.Sketch)
		return r.sketch.UnmarshalBinary(data)
	}
	if len(data) > exactRequests*idBytes || len(data)%idBytes != 0 {
		return errors.New("neither a list of request ids nor a sketch")
	}
	r.ids = make([]RequestID, 0, len(data)/idBytes)
	for id := range slices.Chunk(data, idBytes) {
		r.ids = append(r.ids, RequestID(binary.BigEndian.Uint32(id)))
	}
	if !slices.IsSorted(r.ids) {
		return errors.New("request ids are out of order")
	}
	return nil
}

func (r *Requests) startSketch() {
	ids := r.ids
	r.ids = nil
	r.sketch, _ = hyperloglog.NewSketch(sketchPrecision, false) // the precision is valid
	for _, id := range ids {
		r.Add(id)
	}
}

// merge adds other calls of the same day. Once a count is sealed, only the periods
// can tell new requests from those that were fed before.
func (d *Day) merge(other *Day) {
	switch {
	case d.accountsFor(other):
	case other.accountsFor(d):
		d.Requests = other.Requests
	case (d.Requests.Sealed() || other.Requests.Sealed()) && !d.Overlaps(other.Period):
		mine, mineEstimated := d.Requests.Count()
		theirs, theirsEstimated := other.Requests.Count()
		d.Requests = SealedRequests(mine+theirs, mineEstimated || theirsEstimated)
	default:
		d.Requests.Merge(other.Requests)
	}
	d.Period = d.Join(other.Period)
	d.Lull = max(d.Lull, other.Lull)
	d.Verbs |= other.Verbs
	d.Outcomes |= other.Outcomes
	d.Slots.merge(&other.Slots)
	d.Successes = d.join(other.Successes)
}

// accountsFor reports whether d is sealed and other can be a repeat of some of its calls.
func (d *Day) accountsFor(other *Day) bool {
	if !d.Requests.Sealed() || !d.Holds(other.Period) {
		return false
	}
	count, _ := other.Requests.Count()
	return count <= d.Requests.sealed
}
