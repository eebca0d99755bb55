package store

import (
	"maps"
	"slices"
	"time"

	"recorder/snapshot"
)

// Counts returns what request counters showed at or after a time.
func (r *Reader) Counts(since time.Time) (*snapshot.Counts, error) {
	names := slices.DeleteFunc(r.pageNames(), func(name string) bool {
		day, isDay := dayOfPage(name)
		return !isDay || day < snapshot.DayNumber(since)
	})
	return r.counts(names, func(life snapshot.Period) bool { return !life.To.Before(since) })
}

// counts reads the coverage, some days, and the processes that lived at some time.
func (r *Reader) counts(days []string, lived func(snapshot.Period) bool) (*snapshot.Counts, error) {
	counts := &snapshot.Counts{}
	front, err := r.page(frontPageName)
	if err != nil || front.Front == nil {
		return counts, err
	}
	counts.Coverage = front.Front.CountsCoverage
	names := slices.Clone(days)
	for _, life := range front.Front.Processes {
		if lived(life) {
			names = append(names, processPageName(life.From))
		}
	}
	pages := make([]countsPage, len(names))
	err = inParallel(len(names), func(i int) (err error) {
		pages[i], err = r.page(names[i])
		return err
	})
	for _, page := range pages {
		if page.Process != nil {
			counts.Processes = append(counts.Processes, *page.Process)
		}
		if page.Day != nil {
			page.Day.addTo(counts)
		}
	}
	return counts, err
}

// CountsCoverage returns the time that request counters account for.
func (r *Reader) CountsCoverage() (snapshot.CountsCoverage, error) {
	counts, err := r.counts(nil, func(snapshot.Period) bool { return false })
	return counts.Coverage, err
}

// AddRound takes in samples. It rewrites only their day and their servers, however long the history is.
func (w *Writer) AddRound(round snapshot.Round) error {
	if len(round.Samples) == 0 {
		return nil
	}
	var days []string
	for _, sample := range round.Samples {
		days = append(days, dayPageName(snapshot.DayNumber(sample.Time)))
	}
	counts, err := w.counts(slices.Compact(days), func(life snapshot.Period) bool {
		return life.From.IsZero() || slices.ContainsFunc(round.Samples, func(sample snapshot.Sample) bool {
			return snapshot.SameStart(sample.Started, life.From)
		})
	})
	if err != nil {
		return err
	}
	counts.Add(round)
	return w.putCounts(counts, round.Time)
}

// MergeCounts takes in what a Prometheus showed of every resource. Merging it again changes nothing.
func (w *Writer) MergeCounts(other *snapshot.Counts, now time.Time) error {
	since := now
	for _, process := range other.Processes {
		if process.Since.Before(since) {
			since = process.Since
		}
	}
	days := map[string]bool{}
	for _, day := range other.Dated() {
		days[dayPageName(snapshot.DayNumber(day.To))] = true
	}
	counts, err := w.counts(slices.Collect(maps.Keys(days)), func(life snapshot.Period) bool {
		return !life.To.Before(since) || slices.ContainsFunc(other.Processes, func(process snapshot.Process) bool {
			return snapshot.SameStart(process.Last.Started, life.From)
		})
	})
	if err != nil {
		return err
	}
	counts.Merge(other)
	return w.putCounts(counts, now)
}

// putCounts replaces the coverage, and the days and processes that the counts hold.
func (w *Writer) putCounts(counts *snapshot.Counts, now time.Time) error {
	stored, err := w.page(frontPageName)
	if err != nil {
		return err
	}
	front := frontPage{}
	if stored.Front != nil {
		front = *stored.Front
	}
	front.CountsCoverage = counts.Coverage
	pages := dayPagesOf(counts.Dated())
	for i := range counts.Processes {
		last := counts.Processes[i].Last
		front.Processes = slices.DeleteFunc(front.Processes, func(life snapshot.Period) bool { return life.From.Equal(last.Started) })
		front.Processes = append(front.Processes, snapshot.Period{From: last.Started, To: last.Time})
		pages = append(pages, countsPage{Process: &counts.Processes[i]})
	}
	firstTimed := snapshot.DayNumber(now) - countedSlotDays
	for _, page := range pages {
		if page.Day != nil && page.Day.Number < firstTimed {
			page.Day.clearSlots()
		}
		if err := w.putPage(page); err != nil {
			return err
		}
	}
	if err := w.clearCountedSlots(front.TimedFrom, firstTimed); err != nil {
		return err
	}
	front.TimedFrom = max(front.TimedFrom, firstTimed)
	return w.putPage(countsPage{Front: &front})
}

// countedSlotDays is how long counted calls keep their slots, which are most of their size.
const countedSlotDays = 60

func (w *Writer) clearCountedSlots(from, before int) error {
	if from >= before {
		return nil
	}
	for _, name := range w.pageNames() {
		if day, isDay := dayOfPage(name); !isDay || day < from || day >= before {
			continue
		}
		page, err := w.page(name)
		if err != nil {
			return err
		}
		page.Day.clearSlots()
		if err := w.putPage(page); err != nil {
			return err
		}
	}
	return nil
}

// keepCounts gives w the counts of r from a midnight on. r may be w's own Reader.
func keepCounts(r *Reader, w *Writer, since time.Time) error {
	page, err := r.page(frontPageName)
	if err != nil || page.Front == nil {
		return err
	}
	front := page.Front
	front.CountsCoverage = front.Since(since)
	front.Processes = slices.DeleteFunc(front.Processes, func(life snapshot.Period) bool { return life.To.Before(since) })
	for _, name := range r.pageNames() {
		day, isDay := dayOfPage(name)
		kept := isDay && day >= snapshot.DayNumber(since) ||
			slices.ContainsFunc(front.Processes, func(life snapshot.Period) bool { return processPageName(life.From) == name })
		switch inPlace := r == &w.Reader; {
		case inPlace && !kept:
			err = w.removePage(name)
		case !inPlace && kept:
			err = w.copyPage(r, name)
		}
		if err != nil {
			return err
		}
	}
	return w.putPage(page)
}

// saveCounts keeps the calls that can be read. After any loss it claims no time, since a lost day may have had a call.
func (s *salvager) saveCounts() error {
	front, err := s.from.page(frontPageName)
	whole := err == nil && s.current
	saved := frontPage{}
	for _, name := range s.from.pageNames() {
		page, err := s.from.page(name)
		whole = whole && err == nil
		if err != nil || page.Front != nil {
			continue
		}
		if err := s.to.putPage(page); err != nil {
			return err
		}
		if page.Process != nil {
			saved.Processes = append(saved.Processes, snapshot.Period{From: page.Process.Last.Started, To: page.Process.Last.Time})
		}
	}
	switch {
	case len(s.from.head.Counts) == 0:
		return nil
	case whole:
		return s.to.putPage(front)
	}
	s.lost = append(s.lost, "some of the request counters, and so the time that they cover")
	saved.Forgotten = s.from.head.LastSeen
	for _, life := range saved.Processes {
		if life.To.After(saved.Forgotten) {
			saved.Forgotten = life.To
		}
	}
	return s.to.putPage(countsPage{Front: &saved})
}
