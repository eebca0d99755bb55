package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"recorder/snapshot"
)

// countsPage is one record of the request counters. Exactly one field is set.
type countsPage struct {
	Front   *frontPage        `json:"front,omitempty"`
	Process *snapshot.Process `json:"process,omitempty"`
	Day     *dayPage          `json:"day,omitempty"`
}

type frontPage struct {
	snapshot.CountsCoverage
	// Processes run from the start of each that has a page to its last sample.
	Processes []snapshot.Period `json:"processes,omitempty"`
	// TimedFrom is the first day that may have slots.
	TimedFrom int `json:"timedFrom,omitempty"`
}

// dayPage has a column for each field of a snapshot.CountedDay, since like values compress best side by side.
type dayPage struct {
	Number int `json:"number"`
	// Times are all those of the day's rows, in milliseconds since 1970. A row gives a place in it, from 1, or 0 for none.
	Times []int64 `json:"times"`

	Group    []string         `json:"group"`
	Version  []string         `json:"version"`
	Resource []string         `json:"resource"`
	Verb     []snapshot.Verbs `json:"verb"`
	Outcomes []int            `json:"outcomes"`
	Requests []uint64         `json:"requests"`
	Earliest []int            `json:"earliest"`
	From     []int            `json:"from"`
	To       []int            `json:"to"`
	Watched  []int            `json:"watched"`
	Open     []int            `json:"open"`
	Opened   []int            `json:"opened"`
	// Slots is left out on old days.
	Slots [][]byte `json:"slots,omitempty"`
}

const frontPageName = "front"

func dayPageName(day int) string { return "day/" + strconv.Itoa(day) }

func processPageName(started time.Time) string {
	return fmt.Sprintf("process/%d", max(started.UnixMilli(), 0))
}

func dayOfPage(name string) (day int, isDay bool) {
	day, err := strconv.Atoi(strings.TrimPrefix(name, "day/"))
	return day, err == nil
}

func (p countsPage) name() (string, error) {
	switch {
	case p.Front != nil:
		return frontPageName, nil
	case p.Process != nil:
		return processPageName(p.Process.Last.Started), nil
	case p.Day != nil && p.Day.wellFormed():
		return dayPageName(p.Day.Number), nil
	}
	return "", errors.New("it is no whole page of request counters")
}

func (r *Reader) pageNames() []string { return slices.Sorted(maps.Keys(r.head.Counts)) }

// page is empty if the history has none of that name.
func (r *Reader) page(name string) (page countsPage, err error) {
	number, exists := r.head.Counts[name]
	if !exists {
		return page, nil
	}
	err = r.get(numbered(countsKind, number), func(payload []byte) error {
		if err := expandJSON(payload, &page); err != nil {
			return err
		}
		if found, err := page.name(); err != nil || found != name {
			return cmp.Or(err, fmt.Errorf("it holds %s, not %s", found, name))
		}
		return nil
	})
	return page, err
}

func (w *Writer) putPage(page countsPage) error {
	name, err := page.name()
	if err != nil {
		return err
	}
	payload, err := compressJSON(page)
	if err != nil {
		return err
	}
	if err := w.removePage(name); err != nil {
		return err
	}
	if w.head.Counts == nil {
		w.head.Counts = map[string]int{}
	}
	w.head.Counts[name] = w.newNumber()
	return w.put(numbered(countsKind, w.head.Counts[name]), payload)
}

func (w *Writer) copyPage(from *Reader, name string) error {
	page, err := from.page(name)
	if err != nil {
		return err
	}
	return w.putPage(page)
}

func (w *Writer) removePage(name string) error {
	number, exists := w.head.Counts[name]
	if !exists {
		return nil
	}
	delete(w.head.Counts, name)
	return w.remove(numbered(countsKind, number))
}

func dayPagesOf(rows []*snapshot.CountedDay) []countsPage {
	byDay := map[int][]*snapshot.CountedDay{}
	for _, row := range rows {
		byDay[snapshot.DayNumber(row.To)] = append(byDay[snapshot.DayNumber(row.To)], row)
	}
	var pages []countsPage
	for _, number := range slices.Sorted(maps.Keys(byDay)) {
		pages = append(pages, countsPage{Day: dayPageOf(number, byDay[number])})
	}
	return pages
}

func dayPageOf(number int, rows []*snapshot.CountedDay) *dayPage {
	slices.SortFunc(rows, func(a, b *snapshot.CountedDay) int {
		return cmp.Or(a.API.CompareNames(b.API), cmp.Compare(a.Verb, b.Verb))
	})
	p := &dayPage{Number: number}
	for _, row := range rows {
		for _, t := range []time.Time{row.Earliest, row.From, row.To, row.Watched, row.Opened} {
			if !t.IsZero() {
				p.Times = append(p.Times, t.UnixMilli())
			}
		}
	}
	slices.Sort(p.Times)
	p.Times = slices.Compact(p.Times)
	for _, row := range rows {
		p.Group, p.Version = append(p.Group, row.API.Group), append(p.Version, row.API.Version)
		p.Resource, p.Verb = append(p.Resource, row.API.Resource), append(p.Verb, row.Verb)
		p.Outcomes, p.Requests = append(p.Outcomes, int(row.Outcomes)), append(p.Requests, row.Requests)
		p.Earliest = append(p.Earliest, p.placeOf(row.Earliest))
		p.From, p.To = append(p.From, p.placeOf(row.From)), append(p.To, p.placeOf(row.To))
		p.Watched, p.Opened = append(p.Watched, p.placeOf(row.Watched)), append(p.Opened, p.placeOf(row.Opened))
		p.Open, p.Slots = append(p.Open, row.Open), append(p.Slots, row.Slots[:])
	}
	return p
}

func (p *dayPage) placeOf(t time.Time) int {
	if t.IsZero() {
		return 0
	}
	at, _ := slices.BinarySearch(p.Times, t.UnixMilli())
	return at + 1
}

func (p *dayPage) timeAt(place int) time.Time {
	if place == 0 {
		return time.Time{}
	}
	return time.UnixMilli(p.Times[place-1]).UTC()
}

func (p *dayPage) clearSlots() { p.Slots = nil }

func (p *dayPage) wellFormed() bool {
	rows := len(p.Group)
	lengths := []int{len(p.Version), len(p.Resource), len(p.Verb), len(p.Outcomes), len(p.Requests), len(p.Open)}
	lengths = append(lengths, cmp.Or(len(p.Slots), rows))
	for _, places := range [][]int{p.Earliest, p.From, p.To, p.Watched, p.Opened} {
		lengths = append(lengths, len(places))
		if slices.ContainsFunc(places, func(place int) bool { return place < 0 || place > len(p.Times) }) {
			return false
		}
	}
	return slices.Min(lengths) == rows && slices.Max(lengths) == rows &&
		!slices.ContainsFunc(p.To, func(place int) bool { return snapshot.DayNumber(p.timeAt(place)) != p.Number })
}

func (p *dayPage) addTo(counts *snapshot.Counts) {
	for i := range p.Group {
		api := snapshot.API{Group: p.Group[i], Version: p.Version[i], Resource: p.Resource[i]}
		row := snapshot.CountedDay{
			API: api, Verb: p.Verb[i], Outcomes: snapshot.Outcomes(p.Outcomes[i]), Requests: p.Requests[i],
			Earliest: p.timeAt(p.Earliest[i]), From: p.timeAt(p.From[i]), To: p.timeAt(p.To[i]),
			Watched: p.timeAt(p.Watched[i]), Open: p.Open[i], Opened: p.timeAt(p.Opened[i]),
		}
		if len(p.Slots) > 0 {
			copy(row.Slots[:], p.Slots[i])
		}
		counts.MergeDay(&row)
	}
}
