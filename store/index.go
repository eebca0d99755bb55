package store

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sort"

	"recorder/snapshot"
	"recorder/store/internal/compress"
)

// index finds the surface of any moment without a replay. It is derived from the log alone.
type index struct {
	Moments []indexedMoment `json:"moments"`
	// Subjects lists the sequence numbers of the events on each group and resource. A delete's is negated.
	Subjects map[string][]int `json:"subjects"`
}

type indexedMoment struct {
	snapshot.Moment
	Sequence int `json:"sequence"`
}

func newIndex() *index { return &index{Subjects: map[string][]int{}} }

// add takes in the next event, and refuses one that cannot follow those before it.
func (x *index) add(sequence int, e *event) error {
	switch subject, put := e.subject(); {
	case put:
		x.Subjects[subject] = append(x.Subjects[subject], sequence)
	case subject != "":
		x.Subjects[subject] = append(x.Subjects[subject], -sequence)
	case e.Pruned != nil && len(x.Moments) > 0:
		return errors.New("an event after the first observation is marked as pruned")
	case e.Observation != nil:
		if e.Observation.Number <= x.newest().Number {
			return fmt.Errorf("observation %d is out of order", e.Observation.Number)
		}
		if e.Observation.Surface != x.fingerprint(sequence) {
			return fmt.Errorf("the events before observation %d do not add up to its surface", e.Observation.Number)
		}
		x.Moments = append(x.Moments, indexedMoment{e.Observation.Moment, sequence})
	}
	return nil
}

func (x *index) newest() indexedMoment {
	if len(x.Moments) == 0 {
		return indexedMoment{}
	}
	return x.Moments[len(x.Moments)-1]
}

// inForce lists, in order, the puts that make up the surface after an event.
func (x *index) inForce(sequence int) []int {
	puts := make([]int, 0, len(x.Subjects))
	for _, events := range x.Subjects {
		before := sort.Search(len(events), func(i int) bool { return max(events[i], -events[i]) > sequence })
		if before > 0 && events[before-1] > 0 {
			puts = append(puts, events[before-1])
		}
	}
	slices.Sort(puts)
	return puts
}

func (x *index) fingerprint(sequence int) hash {
	var puts []byte
	for _, put := range x.inForce(sequence) {
		puts = binary.BigEndian.AppendUint64(puts, uint64(put))
	}
	return sha256.Sum256(puts)
}

func (r *Reader) loadIndex() (*index, error) {
	if r.index == nil && r.head.Index == 0 {
		r.index = newIndex()
	}
	if r.index == nil {
		loaded, err := getDocument[index](r, numbered(indexKind, r.head.Index))
		if err != nil {
			return nil, err
		}
		r.index = &loaded
	}
	return r.index, nil
}

func (w *Writer) putIndex() error {
	payload, err := compressJSON(w.index)
	if err != nil {
		return err
	}
	if w.head.Index != 0 {
		if err := w.remove(numbered(indexKind, w.head.Index)); err != nil {
			return err
		}
	}
	w.head.Index = w.newNumber()
	return w.put(numbered(indexKind, w.head.Index), payload)
}

// Timeline returns when the history looked at its cluster.
func (r *Reader) Timeline() (snapshot.Timeline, error) {
	index, err := r.loadIndex()
	if err != nil {
		return snapshot.Timeline{}, err
	}
	timeline := snapshot.Timeline{LastSeen: r.head.LastSeen, Gaps: slices.Clone(r.head.Gaps)}
	for _, moment := range index.Moments {
		timeline.Moments = append(timeline.Moments, moment.Moment)
	}
	return timeline, nil
}

// Schema returns the JSON of a schema that some surface refers to. It is safe for concurrent use.
func (r *Reader) Schema(digest snapshot.Digest) (schema []byte, err error) {
	err = r.get(schemaKey(digest), func(payload []byte) (err error) {
		schema, err = compress.Expand(nil, payload)
		return err
	})
	return schema, err
}
