package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"recorder/snapshot"
	"recorder/store/internal/compress"
)

// Append records an observation. after is the number of the newest moment when the
// observation began; if there is a newer one now, the error is ErrMoved.
//
// An observation that has no label and finds nothing new only moves LastSeen, and
// Append returns the newest moment and false. A refused observation changes nothing.
func (w *Writer) Append(obs snapshot.Observation, after int) (moment snapshot.Moment, appended bool, err error) {
	index, err := w.loadIndex()
	if err != nil {
		return moment, false, err
	}
	newest, known := index.newest().Moment, w.head.Cluster
	if known != (snapshot.Cluster{}) && !known.Same(obs.Cluster) {
		return moment, false, fmt.Errorf("%w: %s is the history of %s, not of %s",
			ErrOtherCluster, w.path, describe(known), describe(obs.Cluster))
	}
	if newest.Number != after {
		return moment, false, ErrMoved
	}
	changes, err := w.changesTo(obs.Surface)
	if err != nil {
		return moment, false, err
	}
	schemas, err := w.newSchemas(changes, obs.Schemas)
	if err != nil {
		return moment, false, err
	}

	// LastSeen follows the clock back too: a time in the future would pass a stale history off as fresh.
	w.head.LastSeen = obs.Time.UTC()
	w.head.Cluster = snapshot.Cluster{
		UID:    cmp.Or(obs.Cluster.UID, known.UID),
		Server: cmp.Or(obs.Cluster.Server, known.Server),
		Name:   cmp.Or(obs.Cluster.Name, known.Name),
		Files:  obs.Cluster.Files,
	}
	unchanged := len(changes) == 0 && obs.Surface.Release == newest.Release && slices.Equal(obs.Unread, newest.Unread)
	if newest.Number > 0 && unchanged && obs.Label == "" {
		return newest, false, nil
	}

	for _, digest := range schemas {
		if err := w.putSchema(digest, obs.Schemas[digest]); err != nil {
			return moment, false, err
		}
	}
	for _, change := range changes {
		if err := w.logNew(change); err != nil {
			return moment, false, err
		}
	}
	moment = snapshot.Moment{
		Number:  newest.Number + 1,
		Time:    w.head.LastSeen,
		Label:   obs.Label,
		Release: obs.Surface.Release,
		Unread:  slices.Clone(obs.Unread),
	}
	err = w.logNew(&event{Observation: &observation{moment, w.head.Cluster, index.fingerprint(w.head.Events)}})
	return moment, err == nil, err
}

// describe adds the UID, which alone tells a rebuilt cluster from the one that had its address.
func describe(cluster snapshot.Cluster) string {
	if cluster.UID == "" {
		return cluster.String()
	}
	return fmt.Sprintf("%s (UID %s)", cluster, cluster.UID)
}

func (w *Writer) logNew(e *event) error {
	payload, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return w.log(e, payload)
}

// changesTo lists the puts and deletes that turn the newest surface into the given one.
func (w *Writer) changesTo(surface snapshot.Surface) ([]*event, error) {
	before, err := w.Surface(w.index.newest().Number)
	if err != nil {
		return nil, err
	}
	var changes []*event
	for _, name := range slices.Sorted(maps.Keys(surface.Groups)) {
		group := surface.Groups[name]
		group.Name = name
		if old, ok := before.Groups[name]; !ok || !sameJSON(old, group) {
			changes = append(changes, &event{PutGroup: &group})
		}
	}
	for _, resource := range surface.Sorted() {
		if !sameJSON(before.Resources[resource.ResourceID], resource) {
			changes = append(changes, &event{PutResource: resource})
		}
	}
	for _, resource := range before.Sorted() {
		if surface.Resources[resource.ResourceID] == nil {
			changes = append(changes, &event{DeleteResource: &resource.ResourceID})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before.Groups)) {
		if _, ok := surface.Groups[name]; !ok {
			changes = append(changes, &event{DeleteGroup: &name})
		}
	}
	return changes, nil
}

// sameJSON compares records as they are stored, where an empty optional list is no list.
func sameJSON[T any](a, b T) bool {
	first, firstErr := json.Marshal(a)
	second, secondErr := json.Marshal(b)
	return firstErr == nil && secondErr == nil && bytes.Equal(first, second)
}

// newSchemas lists the schemas that the changes need and the history lacks.
func (w *Writer) newSchemas(changes []*event, offered snapshot.Schemas) ([]snapshot.Digest, error) {
	needed := map[snapshot.Digest]bool{}
	for _, change := range changes {
		for _, digest := range change.schemas() {
			stored, err := w.has(schemaKey(digest))
			if err != nil {
				return nil, err
			}
			if stored || needed[digest] {
				continue
			}
			if schema := offered[digest]; snapshot.DigestOf(schema) != digest || !utf8.Valid(schema) {
				return nil, fmt.Errorf("schema %s of %s is neither in the history nor intact in the observation",
					digest, change.PutResource.ResourceID)
			}
			needed[digest] = true
		}
	}
	return slices.Sorted(maps.Keys(needed)), nil
}

func (w *Writer) putSchema(digest snapshot.Digest, schema []byte) error {
	return w.put(schemaKey(digest), compress.Small(nil, schema))
}
