package store

import (
	"maps"
	"slices"
	"time"

	"recorder/snapshot"
	"recorder/store/internal/segments"
)

const (
	// sealAfter is how long a day keeps its request ids after it was last added to.
	// Until then, logs that overlap in any way are counted exactly once.
	sealAfter = 3 * 24 * time.Hour
	// slotDays is how long a month keeps its slots after its last day: twice the default window.
	// They hardly compress, and only tell whether a caller that has just gone quiet is overdue.
	slotDays = 60
	// maxOpenPerDay is how many open segments one day may have before some are merged.
	maxOpenPerDay = 12
)

// AddTally merges calls and their coverage into the history. Adding the same
// events again changes no answer. now is the wall clock, by which days are sealed.
func (w *Writer) AddTally(tally *snapshot.Tally, now time.Time) error {
	if err := w.head.Audit.Admit(tally.Coverage.Cluster); err != nil {
		return err
	}
	if err := w.putDays(tally, now); err != nil {
		return err
	}
	w.head.Audit.Merge(tally.Coverage)
	return w.sealAndMerge(now, newestOfLikeSize)
}

// CompactCalls merges the segments of each day, which makes reading them cheaper. Call it when an ingest ends.
func (w *Writer) CompactCalls(now time.Time) error {
	return w.sealAndMerge(now, func(open []segment) []segment { return open })
}

// newestOfLikeSize picks segments of like size, so that a day's large segment is rewritten seldom.
func newestOfLikeSize(open []segment) []segment {
	if len(open) < maxOpenPerDay {
		return nil
	}
	first := len(open) - 2
	for size := open[first].Size + open[first+1].Size; first > 0 && open[first-1].Size <= size; first-- {
		size += open[first-1].Size
	}
	return open[first:]
}

// sealAndMerge seals the days that have gone quiet, and merges what pick chooses from each other day's open segments.
func (w *Writer) sealAndMerge(now time.Time, pick func(open []segment) []segment) error {
	openByDay := map[int][]segment{}
	for _, s := range w.head.Segments {
		if !s.Sealed {
			openByDay[s.First] = append(openByDay[s.First], s)
		}
	}
	quiet := map[int][]segment{}
	for _, day := range slices.Sorted(maps.Keys(openByDay)) {
		if open := openByDay[day]; now.Sub(lastWritten(open)) >= sealAfter {
			quiet[monthOf(day)] = append(quiet[monthOf(day)], open...)
		} else if picked := pick(open); len(picked) > 1 {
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
	return w.dropOldSlots(now)
}

// dropOldSlots goes by the newest call as well as the clock, so that a history of old logs keeps those of its last weeks.
func (w *Writer) dropOldSlots(now time.Time) error {
	newest := 0
	for _, s := range w.head.Segments {
		newest = max(newest, min(s.Last, snapshot.DayNumber(now)))
	}
	for _, s := range filter(w.head.Segments, func(s segment) bool { return s.Sealed && s.Slots && newest-s.Last > slotDays }) {
		tally, err := w.merged([]segment{s}, segments.Selection{})
		if err != nil {
			return err
		}
		for row := range tally.All() {
			clearSlots(row.Days)
		}
		if err := w.removeSegments([]segment{s}); err != nil {
			return err
		}
		if err := w.putSegment(tally, true, s.Written); err != nil {
			return err
		}
	}
	return nil
}

// rewrite replaces segments by one.
func (w *Writer) rewrite(list []segment, sealed bool) error {
	tally, err := w.merged(list, segments.Selection{IDs: !sealed})
	if err != nil {
		return err
	}
	if err := w.removeSegments(list); err != nil {
		return err
	}
	return w.putSegment(tally, sealed, lastWritten(list))
}
