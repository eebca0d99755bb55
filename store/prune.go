package store

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"recorder/snapshot"
	"recorder/store/internal/segments"
)

const defaultSettling = 6 * time.Hour

// PruneOptions says what Prune drops.
type PruneOptions struct {
	// Before is the earliest time about which answers must stay the same.
	Before time.Time
	// KeepCallsSince, if it is set and earlier than Before, takes the place of Before for calls.
	KeepCallsSince time.Time
	// CallsOnly drops old days of calls and nothing else. It works in place, so
	// the space is reused and not returned.
	CallsOnly bool
	// DryRun counts, and changes nothing.
	DryRun bool
	// Settling is what readers pass to Timeline.Settled; zero means six hours.
	Settling time.Duration
}

// Pruned counts what a prune dropped, or would drop.
type Pruned struct {
	Observations int   `json:"observations"`
	Events       int   `json:"events"`
	Schemas      int   `json:"schemas"`
	CallDays     int   `json:"callDays"`
	BytesBefore  int64 `json:"bytesBefore"`
	// BytesAfter is zero in a dry run.
	BytesAfter int64 `json:"bytesAfter,omitempty"`
}

// Prune drops what no answer about Before or later depends on. The observation that was
// in force then is kept, observations keep their numbers, and saved heads still verify.
func Prune(ctx context.Context, path string, options PruneOptions) (Pruned, error) {
	if err := recognize(path); err != nil {
		return Pruned{}, err
	}
	p := &pruner{PruneOptions: options}
	p.Before = p.Before.UTC()
	p.pruned.BytesBefore = sizeOf(path)
	var err error
	switch {
	case p.DryRun:
		err = View(ctx, path, func(r *Reader) error { return p.plan(ctx, r) })
	case p.CallsOnly:
		err = Update(ctx, path, func(w *Writer) error {
			if err := p.plan(ctx, &w.Reader); err != nil {
				return err
			}
			return p.keepCalls(&w.Reader, w)
		})
	default:
		err = p.replaceFile(ctx, path)
	}
	if err != nil {
		return Pruned{}, err
	}
	if !p.DryRun {
		p.pruned.BytesAfter = sizeOf(path)
	}
	return p.pruned, nil
}

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

type pruner struct {
	PruneOptions
	pruned Pruned
	// dropped holds the sequence numbers of the events that go, and kept the schemas that stay.
	dropped map[int]bool
	kept    map[snapshot.Digest]bool
}

// plan decides and counts what goes.
func (p *pruner) plan(ctx context.Context, r *Reader) error {
	if err := p.countDays(r); err != nil || p.CallsOnly {
		return err
	}
	timeline, err := r.Timeline()
	if err != nil || len(timeline.Moments) == 0 {
		return err
	}
	p.pruned.Observations = p.firstKept(timeline)
	start := r.index.Moments[p.pruned.Observations].Sequence
	inForce := r.index.inForce(start)
	p.dropped, p.kept = map[int]bool{}, map[snapshot.Digest]bool{}
	contents, err := r.walkLog(ctx, visitor{event: func(e *loggedEvent) error {
		if _, needed := slices.BinarySearch(inForce, e.sequence); e.sequence < start && !needed && e.Pruned == nil {
			p.dropped[e.sequence] = true
			return nil
		}
		for _, digest := range e.schemas() {
			p.kept[digest] = true
		}
		return nil
	}})
	p.pruned.Events, p.pruned.Schemas = len(p.dropped), contents.Schemas-len(p.kept)
	return err
}

// firstKept finds the moment in force at Before, or an earlier one if that fell among the
// flips of an upgrade, which can be told from a rollback only by what came before them.
func (p *pruner) firstKept(timeline snapshot.Timeline) int {
	later := slices.IndexFunc(timeline.Moments, func(m snapshot.Moment) bool { return !m.Time.Before(p.Before) })
	if later < 0 {
		later = len(timeline.Moments)
	}
	settling := cmp.Or(p.Settling, defaultSettling)
	whole := timeline.Settled(settling, p.Before)
	for first := later - 1; first > 0; first-- {
		rest := snapshot.Timeline{Moments: timeline.Moments[first:]}.Settled(settling, p.Before)
		if len(rest) <= len(whole) && slices.EqualFunc(rest, whole[len(whole)-len(rest):], func(a, b snapshot.Moment) bool {
			return a.Number == b.Number && a.Unconfirmed == b.Unconfirmed
		}) {
			return first
		}
	}
	return 0
}

// countDays counts the days that go whole.
func (o PruneOptions) firstCallDay() int {
	if !o.KeepCallsSince.IsZero() && o.KeepCallsSince.Before(o.Before) {
		return snapshot.DayNumber(o.KeepCallsSince)
	}
	return snapshot.DayNumber(o.Before)
}

func (p *pruner) countDays(r *Reader) error {
	days, first := map[int]bool{}, p.firstCallDay()
	for _, s := range filter(r.head.Segments, func(s segment) bool { return s.First < first }) {
		tally, err := r.merged([]segment{s}, segments.Selection{})
		if err != nil {
			return err
		}
		addDays(days, tally)
	}
	for day := range days {
		if day < first {
			p.pruned.CallDays++
		}
	}
	return nil
}

// keepCalls gives w the calls of r from the day of Before on: all of that day, since a day's
// calls are counted together. r may be w's own Reader.
func (p *pruner) keepCalls(r *Reader, w *Writer) error {
	first, inPlace := p.firstCallDay(), r == &w.Reader
	for _, s := range slices.Clone(r.head.Segments) {
		var err error
		switch {
		case s.First >= first && !inPlace:
			err = w.copySegment(r, s)
		case s.First < first && s.Last >= first:
			var rest *snapshot.Tally
			rest, err = r.merged([]segment{s}, segments.Selection{Since: snapshot.Midnight(first)})
			if err == nil {
				err = w.putSegment(rest, s.Sealed, s.Written)
			}
		}
		if err == nil && s.First < first && inPlace {
			err = w.removeSegments([]segment{s})
		}
		if err != nil {
			return err
		}
	}
	w.head.Audit = w.head.Audit.Since(snapshot.Midnight(first))
	return keepCounts(r, w, snapshot.Midnight(first))
}

// replaceFile holds the turnstile until the new file is in place, so no write can go to the old one.
func (p *pruner) replaceFile(ctx context.Context, path string) error {
	leave, err := enter(ctx, path)
	if err != nil {
		return err
	}
	defer leave()
	draft := clearDraft(path)
	defer func() { _ = os.Remove(draft) }()
	err = read(ctx, path, path, func(r *Reader) error {
		if err := p.plan(ctx, r); err != nil {
			return err
		}
		return build(draft, path, func(w *Writer) error { return p.copyKept(ctx, r, w) })
	})
	if err != nil {
		return err
	}
	if err := inheritAccess(draft, path); err != nil {
		return unwritable(path, err)
	}
	return replace(draft, resolve(path))
}

func (p *pruner) copyKept(ctx context.Context, r *Reader, w *Writer) error {
	w.head.state = r.head.state
	w.head.Gaps = slices.DeleteFunc(slices.Clone(w.head.Gaps), func(gap snapshot.Period) bool { return gap.To.Before(p.Before) })
	_, err := r.walkLog(ctx, visitor{
		schema: func(digest snapshot.Digest, schema []byte) error {
			if !p.kept[digest] {
				return nil
			}
			return w.putSchema(digest, schema)
		},
		event: func(e *loggedEvent) error {
			if p.dropped[e.sequence] {
				return w.logNew(&event{Pruned: new(e.hash(e.payload))})
			}
			return w.log(e.event, e.payload)
		},
	})
	if err != nil {
		return err
	}
	if err := p.keepCalls(r, w); err != nil {
		return err
	}
	records, err := r.Records()
	if err != nil {
		return err
	}
	return w.putRecords(records)
}
