package store

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"recorder/snapshot"
	"recorder/store/internal/boltpages"
	"recorder/store/internal/segments"
)

// doubtNote joins the Unread of every observation whose surface may depend on a lost record.
const doubtNote = "part of the history before this observation was lost to damage"

// salvager rebuilds a sound history from the records that survive in a damaged file.
type salvager struct {
	from *Reader
	to   *Writer
	// current is set if the newest head survived. An older one may name too little.
	current bool
	lost    []string
}

// salvageTo writes what is readable at path to a new history at draft, and says what is not.
func salvageTo(ctx context.Context, path, draft string) (lost []string, err error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := &salvager{from: &Reader{path: path}}
	s.gather(file)
	if len(s.from.salvaged) == 0 {
		return nil, fmt.Errorf("%s %w", path, ErrBeyondSaving)
	}
	if s.from.salvaged[headKey] != nil {
		if err := s.from.loadHead(); err != nil {
			return nil, err
		}
	}
	if !s.current {
		s.lost = append(s.lost, "the newest head, so the last writes may be missing")
		s.adoptUnnamed()
	}
	err = build(draft, draft, func(w *Writer) error {
		s.to, w.head.state = w, s.from.head.state
		if err := s.saveLog(ctx); err != nil {
			return err
		}
		return s.saveEvidence()
	})
	return s.lost, err
}

// gather finds records by their frames alone, on used and free pages alike. bbolt puts each key right before its value.
func (s *salvager) gather(file []byte) {
	newestTx, intact := boltpages.NewestTransaction(bytes.NewReader(file))
	records, headTx := map[key][]byte{}, -1
	for at := 0; ; at += len(frameMark) {
		skip := bytes.Index(file[at:], []byte(frameMark))
		at += skip
		if skip < 0 || at+frameSize > len(file) {
			break
		}
		k := key(file[max(0, at-int(file[at+keySizeAt])):at])
		payload, ok := unframe(k, file[at:])
		if !ok {
			continue
		}
		value := file[at:][:frameSize+len(payload)]
		if known, seen := records[k]; k == headKey {
			var h struct{ Tx int }
			if json.Unmarshal(payload, &h) == nil && h.Tx > headTx && (intact < 2 || int64(h.Tx) <= newestTx) {
				records[k], headTx = value, h.Tx
			}
		} else if seen && !bytes.Equal(known, value) {
			records[k] = nil // one is from a write that was killed, and nothing says which
		} else {
			records[k] = value
		}
	}
	s.from.salvaged, s.current = records, intact > 0 && int64(headTx) >= newestTx
}

// adoptUnnamed adds the records that no surviving head names. Calls merge, so a stale segment does no harm.
func (s *salvager) adoptUnnamed() {
	head := &s.from.head
	for _, k := range slices.Sorted(maps.Keys(s.from.salvaged)) {
		var found segment
		matches := func(format string, into ...any) bool {
			_, err := fmt.Sscanf(string(k), format, into...)
			return err == nil
		}
		switch {
		case matches(eventKind+"/%d", &found.Number):
			head.Events = max(head.Events, found.Number)
		case matches(recordKind+"/%d/", &found.Number):
			source := strings.TrimPrefix(string(k), string(recordKey("", found.Number)))
			head.setRecord(snapshot.Source(source), found.Number)
		case matches(scanKind+"/%d", &found.Number):
			head.Scan = found.Number
		case matches(callsKind+"/%d/%d/%d/%t", &found.Number, &found.First, &found.Last, &found.Sealed):
			if !slices.ContainsFunc(head.Segments, func(known segment) bool { return known.Number == found.Number }) {
				head.Segments = append(head.Segments, found)
			}
		}
	}
}

// saveLog keeps the events before the first loss byte for byte, so a head saved before then still holds.
func (s *salvager) saveLog(ctx context.Context) error {
	var batch []*loggedEvent
	lostEvents, lostSchemas, complete := 0, map[snapshot.Digest]bool{}, true
	for sequence := 1; sequence <= s.from.head.Events; sequence++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		e, payload, err := s.from.readEvent(sequence)
		if err != nil {
			lostEvents, complete = lostEvents+1, false
			continue
		}
		batch = append(batch, &loggedEvent{event: e, payload: payload})
		complete = e.Observation != nil
		if !complete {
			continue
		}
		for _, e := range batch {
			if err := s.saveEvent(e, lostSchemas, lostEvents > 0); err != nil {
				return err
			}
		}
		batch = nil
		if !s.current {
			s.to.head.Cluster = e.Observation.Cluster
		}
	}
	if lostEvents > 0 || !complete {
		s.lost = append(s.lost, fmt.Sprintf("%d of %d events", lostEvents+len(batch), s.from.head.Events))
	}
	if len(lostSchemas) > 0 {
		s.lost = append(s.lost, fmt.Sprintf("%d of the schemas", len(lostSchemas)))
	}

	index, err := s.to.loadIndex()
	if err != nil {
		return err
	}
	if !complete || !s.current {
		s.to.head.LastSeen = index.newest().Time // it spoke of a later surface
	}
	s.to.head.Notified.Through = min(s.to.head.Notified.Through, index.newest().Number)
	return nil
}

func (s *salvager) saveEvent(e *loggedEvent, lostSchemas map[snapshot.Digest]bool, afterLoss bool) error {
	for _, digest := range e.schemas() {
		if schema, err := s.from.Schema(digest); err != nil {
			lostSchemas[digest], e.payload = true, nil
			forgetSchema(e.PutResource, digest)
		} else if err := s.to.putSchema(digest, schema); err != nil {
			return err
		}
	}
	if e.Observation != nil && (afterLoss || len(lostSchemas) > 0) {
		index, err := s.to.loadIndex()
		if err != nil {
			return err
		}
		e.Observation.Unread = append(e.Observation.Unread, doubtNote)
		e.Observation.Surface, e.payload = index.fingerprint(s.to.head.Events), nil
	}
	if e.payload == nil {
		return s.to.logNew(e.event)
	}
	return s.to.log(e.event, e.payload)
}

// forgetSchema also clears the resourceVersion, so that the next observation fetches the CRD again.
func forgetSchema(resource *snapshot.Resource, digest snapshot.Digest) {
	for i := range resource.Versions {
		if resource.Versions[i].Schema == digest {
			resource.Versions[i].Schema = ""
		}
	}
	if resource.CRD != nil {
		resource.CRD.ResourceVersion = ""
	}
}

func (s *salvager) saveEvidence() error {
	var unreadable snapshot.Periods
	for _, stored := range s.from.head.Segments {
		if tally, err := s.from.merged([]segment{stored}, segments.Selection{IDs: true}); err != nil {
			days := snapshot.Period{From: snapshot.Midnight(stored.First), To: snapshot.Midnight(stored.Last + 1).Add(-time.Nanosecond)}
			unreadable = unreadable.With(time.Second, days)
		} else if err := s.to.putSegment(tally, stored.Sealed, stored.Written); err != nil {
			return err
		}
	}
	audit := &s.to.head.Audit
	for _, period := range unreadable {
		s.lost = append(s.lost, fmt.Sprintf("calls from %s to %s", period.From.Format(time.DateOnly), period.To.Format(time.DateOnly)))
		// Only what was logged is marked, so that feeding the same logs again mends it.
		for _, logged := range audit.Logged.Since(period.From) {
			if logged.To.After(period.To) {
				logged.To = period.To
			}
			if !logged.From.After(logged.To) {
				audit.Damaged = audit.Damaged.With(0, logged)
			}
		}
	}
	if err := s.saveCounts(); err != nil {
		return err
	}
	return s.saveRecords()
}

func (s *salvager) saveRecords() error {
	// A scan beside records is one that the migration left on a free page.
	if s.from.head.Scan != 0 && len(s.from.head.Records) == 0 {
		records, err := s.from.Records()
		if err != nil {
			s.lost = append(s.lost, "the scan")
		}
		return s.to.putRecords(records)
	}
	for _, source := range s.from.sources() {
		record, err := s.from.record(source, false)
		if err != nil {
			s.lost = append(s.lost, fmt.Sprintf("the scan of %s", source))
			continue
		}
		if err := s.to.PutRecord(record); err != nil {
			return err
		}
	}
	return nil
}
