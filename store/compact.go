package store

import (
	"maps"
	"slices"
	"time"

	"recorder/snapshot"
)

const (
	// sealAfter is how long a day keeps its request ids after it was last added to.
	// Until then, logs that overlap in any way are counted exactly once.
	sealAfter = 3 * 24 * time.Hour
	// maxPile is how many open segments one day may have before some are merged.
	maxPile = 12
)

// AddTally merges calls and their coverage into the history. Adding the same
// events again changes no answer. now is the wall clock, by which days are sealed.
func (w *Writer) AddTally(tally *snapshot.Tally, now time.Time) error {
	if err := w.putDays(tally, now); err != nil {
		return err
	}
	w.head.Audit.Merge(tally.Coverage)
	return w.tidy(now, newestOfPile)
}

// CompactCalls merges the segments of each day, which makes reading them cheaper. Call it when an ingest ends.
func (w *Writer) CompactCalls(now time.Time) error {
	return w.tidy(now, func(pile []segment) []segment { return pile })
}

// newestOfPile picks segments of like size, so that a day's large segment is rewritten seldom.
func newestOfPile(pile []segment) []segment {
	if len(pile) < maxPile {
		return nil
	}
	first := len(pile) - 2
	for size := pile[first].Size + pile[first+1].Size; first > 0 && pile[first-1].Size <= size; first-- {
		size += pile[first-1].Size
	}
	return pile[first:]
}

// tidy seals the days that have gone quiet, and merges what pick chooses from each other day's open segments.
func (w *Writer) tidy(now time.Time, pick func(pile []segment) []segment) error {
	piles := map[int][]segment{}
	for _, s := range w.head.Segments {
		if !s.Sealed {
			piles[s.First] = append(piles[s.First], s)
		}
	}
	quiet := map[int][]segment{}
	for _, day := range slices.Sorted(maps.Keys(piles)) {
		if pile := piles[day]; now.Sub(lastWritten(pile)) >= sealAfter {
			quiet[monthOf(day)] = append(quiet[monthOf(day)], pile...)
		} else if picked := pick(pile); len(picked) > 1 {
			if err := w.rewrite(picked, false); err != nil {
				return err
			}
		}
	}
	for _, month := range slices.Sorted(maps.Keys(quiet)) {
		sealed := filter(w.head.Segments, func(s segment) bool { return s.Sealed && monthOf(s.First) == month })
		if err := w.rewrite(append(sealed, quiet[month]...), true); err != nil {
			return err
		}
	}
	return nil
}

// rewrite replaces segments by one.
func (w *Writer) rewrite(segments []segment, sealed bool) error {
	tally, err := w.merged(segments, selection{ids: !sealed})
	if err != nil {
		return err
	}
	if err := w.removeSegments(segments); err != nil {
		return err
	}
	return w.putSegment(tally, sealed, lastWritten(segments))
}
