package store

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"recorder/snapshot"
)

// Surface returns what the cluster served at a moment; number 0 gives the empty surface
// before the first. Surfaces from one Reader share the *Resource of an unchanged record.
func (r *Reader) Surface(number int) (snapshot.Surface, error) {
	if number == 0 {
		return snapshot.NewSurface(), nil
	}
	surfaces, err := r.Surfaces([]snapshot.Moment{{Number: number}})
	if err != nil {
		return snapshot.Surface{}, err
	}
	return surfaces[0], nil
}

// Surfaces is Surface for each of some moments.
func (r *Reader) Surfaces(moments []snapshot.Moment) ([]snapshot.Surface, error) {
	index, err := r.loadIndex()
	if err != nil {
		return nil, err
	}
	surfaces, puts := make([]snapshot.Surface, len(moments)), make([][]int, len(moments))
	err = inParallel(len(moments), func(i int) error {
		at, found := sort.Find(len(index.Moments), func(j int) int { return moments[i].Number - index.Moments[j].Number })
		if !found {
			return fmt.Errorf("%s %w %d", r.path, ErrNoObservation, moments[i].Number)
		}
		surfaces[i].Release, puts[i] = index.Moments[at].Release, index.inForce(index.Moments[at].Sequence)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := r.loadPuts(slices.Concat(puts...)); err != nil {
		return nil, err
	}
	return surfaces, inParallel(len(moments), func(i int) error {
		surface := &surfaces[i]
		surface.Groups = map[string]snapshot.Group{}
		surface.Resources = make(map[snapshot.ResourceID]*snapshot.Resource, len(puts[i]))
		for _, sequence := range puts[i] {
			if e := r.puts[sequence]; e.PutResource != nil {
				surface.Resources[e.PutResource.ResourceID] = e.PutResource
			} else {
				surface.Groups[e.PutGroup.Name] = *e.PutGroup
			}
		}
		return nil
	})
}

// loadPuts decodes each event once.
func (r *Reader) loadPuts(sequences []int) error {
	if r.puts == nil {
		r.puts = map[int]*event{}
	}
	slices.Sort(sequences)
	sequences = slices.DeleteFunc(slices.Compact(sequences), func(sequence int) bool { return r.puts[sequence] != nil })
	events := make([]*event, len(sequences))
	err := inParallel(len(sequences), func(i int) error {
		return r.get(numbered(eventKind, sequences[i]), func(payload []byte) (err error) {
			events[i], err = decodeEvent(payload)
			if err == nil && events[i].PutResource == nil && events[i].PutGroup == nil {
				return errors.New("the index takes it for a put")
			}
			return err
		})
	})
	for i := 0; i < len(events) && err == nil; i++ {
		r.puts[sequences[i]] = events[i]
	}
	return err
}
