package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.etcd.io/bbolt"

	"recorder/snapshot"
	"recorder/store/internal/segments"
)

// Contents counts what a history holds.
type Contents struct {
	Observations int `json:"observations"`
	// Events includes the PrunedEvents, of which only a hash is left.
	Events       int `json:"events"`
	PrunedEvents int `json:"prunedEvents"`
	Schemas      int `json:"schemas"`
	// CallDays counts the days on which an audit log showed a call.
	CallDays int `json:"callDays"`
	// Head is the hash chain over all events. Saved elsewhere, it later proves that they were not rewritten.
	Head string `json:"head"`
}

// Verified describes a history that passed every check.
type Verified struct {
	Contents
	Bytes int64 `json:"bytes"`
	// SavedHeadEvents is how many events the saved head vouches for, if one was given.
	SavedHeadEvents int `json:"savedHeadEvents,omitempty"`
}

// Verify checks every page and record of a history, and that its index and chain agree with
// its log. A savedHead that is not empty must be a Head that the history once had.
func Verify(ctx context.Context, path, savedHead string) (verified Verified, err error) {
	var saved hash
	if savedHead != "" {
		if err := saved.UnmarshalText([]byte(strings.TrimSpace(savedHead))); err != nil {
			return Verified{}, fmt.Errorf("%q %w", savedHead, ErrNotAHead)
		}
	}
	err = View(ctx, path, func(r *Reader) (err error) {
		verified, err = r.verify(ctx, saved)
		return err
	})
	return verified, err
}

func (r *Reader) verify(ctx context.Context, saved hash) (Verified, error) {
	if err := r.checkFreelist(); err != nil {
		return Verified{}, err
	}
	var problem error
	for err := range r.tx.Check() { // its goroutine must finish before the file is unmapped
		problem = err
	}
	if problem != nil {
		return Verified{}, damaged(r.path, problem)
	}

	verified := Verified{Bytes: r.pages.FileSize()}
	var err error
	verified.Contents, err = r.walk(ctx, visitor{calls: r.checkRun, event: func(e *loggedEvent) error {
		if e.chain == saved {
			verified.SavedHeadEvents = e.sequence
		}
		return nil
	}})
	if err != nil {
		return Verified{}, err
	}
	if _, err := r.BriefRecords(); err != nil {
		return Verified{}, err
	}
	if _, err := r.Records(); err != nil {
		return Verified{}, err
	}
	if _, err := r.Counts(time.Time{}); err != nil {
		return Verified{}, err
	}
	named := r.head.countNamed() + verified.Schemas
	if stored := r.countRecords(); stored != named {
		return Verified{}, damaged(r.path, fmt.Errorf("it has %d records, and its head accounts for %d", stored, named))
	}
	if saved != (hash{}) && verified.SavedHeadEvents == 0 {
		return Verified{}, fmt.Errorf("%s never had the head %s: its past was rewritten or cut off, "+
			"or the head is of another history; compare it with a backup", r.path, saved)
	}
	return verified, nil
}

// countNamed counts the head and the records that it names.
func (h *head) countNamed() int {
	count := 1 + h.Events + min(h.Index, 1) + min(h.Scan, 1) + len(h.Records) + len(h.Counts)
	for _, s := range h.Segments {
		count += len(s.keys())
	}
	return count
}

func (r *Reader) countRecords() (count int) {
	_ = r.tx.ForEach(func(_ []byte, bucket *bbolt.Bucket) error {
		if bucket != nil {
			count += bucket.Stats().KeyN
		}
		return nil
	})
	return count
}

type loggedEvent struct {
	*event
	sequence int
	payload  []byte
	chain    hash
}

// visitor is shown the contents of a history. Any of its functions may be nil.
type visitor struct {
	// schema comes before the first event that refers to it.
	schema func(snapshot.Digest, []byte) error
	event  func(*loggedEvent) error
	// calls is given each day once, with the segments that held it.
	calls func([]segment, *snapshot.Tally) error
}

// walk reads the log, its schemas and the calls, and checks them against each other.
func (r *Reader) walk(ctx context.Context, visit visitor) (Contents, error) {
	contents, err := r.walkLog(ctx, visit)
	if err != nil {
		return Contents{}, err
	}
	for _, run := range runs(r.head.Segments) {
		if err := ctx.Err(); err != nil {
			return Contents{}, err
		}
		tally, err := r.merged(run, segments.Selection{IDs: true})
		if err == nil && visit.calls != nil {
			err = visit.calls(run, tally)
		}
		if err != nil {
			return Contents{}, err
		}
		days := map[int]bool{}
		addDays(days, tally)
		contents.CallDays += len(days)
	}
	return contents, nil
}

func addDays(days map[int]bool, tally *snapshot.Tally) {
	for _, row := range tally.Rows() {
		for i := range row.Days {
			days[snapshot.DayNumber(row.Days[i].From)] = true
		}
	}
}

func (r *Reader) walkLog(ctx context.Context, visit visitor) (Contents, error) {
	contents := Contents{Events: r.head.Events, Head: r.head.Chain.String()}
	rebuilt, seen := newIndex(), map[snapshot.Digest]bool{}
	var chain hash
	for sequence := 1; sequence <= r.head.Events; sequence++ {
		if err := ctx.Err(); err != nil {
			return Contents{}, err
		}
		e, payload, err := r.readEvent(sequence)
		if err != nil {
			return Contents{}, err
		}
		if err := rebuilt.add(sequence, e); err != nil {
			return Contents{}, damaged(r.path, err)
		}
		if err := r.walkSchemas(e, seen, visit); err != nil {
			return Contents{}, err
		}
		if e.Pruned != nil {
			contents.PrunedEvents++
		}
		chain = chain.then(e.hash(payload))
		if visit.event != nil {
			if err := visit.event(&loggedEvent{e, sequence, payload, chain}); err != nil {
				return Contents{}, err
			}
		}
	}
	contents.Observations, contents.Schemas = len(rebuilt.Moments), len(seen)

	switch stored, err := r.loadIndex(); {
	case err != nil:
		return Contents{}, err
	case chain != r.head.Chain:
		return Contents{}, damaged(r.path, errors.New("its events do not add up to its hash chain"))
	case rebuilt.newest().Sequence != r.head.Events:
		return Contents{}, damaged(r.path, errors.New("its log does not end with an observation"))
	case !sameJSON(stored, rebuilt):
		return Contents{}, damaged(r.path, errors.New("its index disagrees with its log"))
	}
	return contents, nil
}

func (r *Reader) walkSchemas(e *event, seen map[snapshot.Digest]bool, visit visitor) error {
	for _, digest := range e.schemas() {
		if seen[digest] {
			continue
		}
		seen[digest] = true
		schema, err := r.Schema(digest)
		if err != nil {
			return err
		}
		if snapshot.DigestOf(schema) != digest {
			return damaged(r.path, fmt.Errorf("schema %s has another digest", digest))
		}
		if visit.schema != nil {
			if err := visit.schema(digest, schema); err != nil {
				return err
			}
		}
	}
	return nil
}
