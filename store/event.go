package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"

	"recorder/snapshot"
)

// event is one entry of the log. Exactly one field is set.
type event struct {
	PutGroup       *snapshot.Group      `json:"putGroup,omitempty"`
	DeleteGroup    *string              `json:"deleteGroup,omitempty"`
	PutResource    *snapshot.Resource   `json:"putResource,omitempty"`
	DeleteResource *snapshot.ResourceID `json:"deleteResource,omitempty"`
	// Observation closes the batch of puts and deletes before it.
	Observation *observation `json:"observation,omitempty"`
	// Pruned is the hash of the event that stood here.
	Pruned *hash `json:"pruned,omitempty"`
}

type observation struct {
	snapshot.Moment
	Cluster snapshot.Cluster `json:"cluster"`
	// Surface fingerprints the puts in force, so that none can later be passed off as pruned.
	Surface hash `json:"surface"`
}

func decodeEvent(payload []byte) (*event, error) {
	var e event
	if err := json.Unmarshal(payload, &e); err != nil {
		return nil, err
	}
	set := []bool{
		e.PutGroup != nil, e.DeleteGroup != nil,
		e.PutResource != nil, e.DeleteResource != nil,
		e.Observation != nil, e.Pruned != nil,
	}
	if first := slices.Index(set, true); first < 0 || slices.Contains(set[first+1:], true) {
		return nil, errors.New("an event must be of exactly one kind")
	}
	return &e, nil
}

// subject names the group or resource that an event puts or deletes, and is empty for other events.
func (e *event) subject() (name string, put bool) {
	switch {
	case e.PutGroup != nil:
		return e.PutGroup.Name + "/", true
	case e.DeleteGroup != nil:
		return *e.DeleteGroup + "/", false
	case e.PutResource != nil:
		return e.PutResource.Group + "/" + e.PutResource.Name, true
	case e.DeleteResource != nil:
		return e.DeleteResource.Group + "/" + e.DeleteResource.Name, false
	}
	return "", false
}

// schemas lists the digests that an event refers to.
func (e *event) schemas() []snapshot.Digest {
	var digests []snapshot.Digest
	if e.PutResource != nil {
		for i := range e.PutResource.Versions {
			if digest := e.PutResource.Versions[i].Schema; digest != "" {
				digests = append(digests, digest)
			}
		}
	}
	return digests
}

// hash is a SHA-256, written in hex.
type hash [sha256.Size]byte

func (h hash) String() string { return hex.EncodeToString(h[:]) }

func (h hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

func (h *hash) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(h)) {
		return errors.New("a hash has 64 hex digits")
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// hash identifies an event that is stored as payload, and is the same once it is pruned.
func (e *event) hash(payload []byte) hash {
	if e.Pruned != nil {
		return *e.Pruned
	}
	return sha256.Sum256(payload)
}

// then extends a chain by one event.
func (h hash) then(event hash) hash { return sha256.Sum256(append(h[:], event[:]...)) }

// readEvent returns an event with a copy of the bytes that it is stored as.
func (r *Reader) readEvent(sequence int) (e *event, payload []byte, err error) {
	err = r.get(numbered(eventKind, sequence), func(stored []byte) (err error) {
		payload = slices.Clone(stored)
		e, err = decodeEvent(payload)
		return err
	})
	return e, payload, err
}

// log appends an event that is stored as payload.
func (w *Writer) log(e *event, payload []byte) error {
	index, err := w.loadIndex()
	if err != nil {
		return err
	}
	if err := index.add(w.head.Events+1, e); err != nil {
		return err
	}
	w.indexChanged = true
	w.head.Events++
	w.head.Chain = w.head.Chain.then(e.hash(payload))
	return w.put(numbered(eventKind, w.head.Events), payload)
}
