package store

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.etcd.io/bbolt"

	"recorder/snapshot"
	"recorder/store/internal/boltpages"
)

// format is the version of docs/file-format.md that this package reads and writes.
const format = 2

// head is the only record that changes. It names all the others, directly or through the index.
type head struct {
	Format int `json:"format"`
	// Tx is the bbolt transaction that wrote the head, which tells it from a stale copy on a free page.
	Tx int `json:"tx"`
	state
	// Events is the sequence number of the last event, and Chain the hash of all up to it.
	Events int  `json:"events"`
	Chain  hash `json:"chain"`
	// LastNumber is the last number given to an index, a record or a segment. None is given twice.
	LastNumber int                     `json:"lastNumber"`
	Index      int                     `json:"index,omitempty"`
	Records    map[snapshot.Source]int `json:"records,omitempty"`
	Segments   []segment               `json:"segments,omitempty"`
	// Counts gives the number of each page of the request counters, by its name.
	Counts map[string]int `json:"counts,omitempty"`
	// Scan stands in place of Records in format 1.
	Scan int `json:"scan,omitempty"`
}

// state is the part of the head that does not depend on the layout of the file.
type state struct {
	Cluster  snapshot.Cluster       `json:"cluster"`
	LastSeen time.Time              `json:"lastSeen,omitzero"`
	Gaps     snapshot.Periods       `json:"gaps,omitempty"`
	Audit    snapshot.AuditCoverage `json:"audit,omitzero"`
	Notified Notified               `json:"notified,omitzero"`
	// Format1Through is the number of the last day on which format 1 kept calls.
	Format1Through int `json:"format1Through,omitempty"`
}

// Notified is how far a daemon has delivered its notifications.
type Notified struct {
	// Through is the number of the last moment whose changes were delivered.
	Through int `json:"through"`
	// Blockers are the ids of the blockers that were announced.
	Blockers []string `json:"blockers,omitempty"`
}

// Reader reads one state of a history. What it returns outlives the transaction, but the
// Reader does not. Schema, Calls, Totals, Records and BriefRecords may run beside each other
// and beside one other call.
type Reader struct {
	path  string
	head  head
	pages *boltpages.Tree

	// Records come from tx, which mutex guards, or else from salvaged.
	mutex    sync.Mutex
	tx       *bbolt.Tx
	salvaged map[key][]byte

	index *index
	puts  map[int]*event
}

// Writer changes a history, and reads its own changes. After an error from
// one of its methods, other than a refusal by Append, the transaction must be given up.
type Writer struct {
	Reader
	draft        bool
	pending      int
	indexChanged bool
}

func (r *Reader) loadHead() error {
	if found, err := r.has(headKey); err != nil {
		return err
	} else if !found {
		return notAHistory(r.path)
	}
	var version struct {
		Format int `json:"format"`
	}
	if err := r.get(headKey, func(payload []byte) error {
		// A newer head may not fit this one's fields.
		if err := json.Unmarshal(payload, &version); err != nil || version.Format > format {
			return err
		}
		return json.Unmarshal(payload, &r.head)
	}); err != nil {
		return err
	}
	if err := supported(r.path, version.Format); err != nil {
		return err
	}
	if version.Format == 1 {
		r.head.noteFormat1Days()
	}
	if r.tx != nil && r.head.Tx != r.tx.ID() {
		return damaged(r.path, fmt.Errorf("its head is from transaction %d, not %d", r.head.Tx, r.tx.ID()))
	}
	return nil
}

func supported(what string, version int) error {
	if version > format {
		return fmt.Errorf("%s has format %d, and this recorder reads up to format %d; use a newer recorder", what, version, format)
	}
	return nil
}

func (r *Reader) close() {
	_ = r.tx.Rollback() // fails only after a commit
	r.tx = nil
}

func (w *Writer) commit() error {
	if w.indexChanged {
		if err := w.putIndex(); err != nil {
			return err
		}
	}
	w.head.Tx = w.tx.ID()
	payload, err := json.Marshal(&w.head)
	if err != nil {
		return err
	}
	if err := w.put(headKey, payload); err != nil {
		return err
	}
	return w.change(w.tx.Commit)
}

func (w *Writer) newNumber() int {
	w.head.LastNumber++
	return w.head.LastNumber
}

// Cluster returns what the history is about, or the zero Cluster before its first observation.
func (r *Reader) Cluster() snapshot.Cluster { return r.head.Cluster }

// Notified returns the daemon's delivery cursor.
func (r *Reader) Notified() (Notified, error) {
	return Notified{Through: r.head.Notified.Through, Blockers: slices.Clone(r.head.Notified.Blockers)}, nil
}

// SetNotified moves the daemon's delivery cursor.
func (w *Writer) SetNotified(notified Notified) error {
	w.head.Notified = notified
	return nil
}

// AddGap records a period in which the cluster could not be seen.
func (w *Writer) AddGap(gap snapshot.Period) error {
	from, to := gap.From.UTC(), gap.To.UTC()
	if to.Before(from) { // the clock jumped back
		from, to = to, from
	}
	w.head.Gaps = w.head.Gaps.With(0, snapshot.Period{From: from, To: to})
	return nil
}
