package store

import (
	"errors"
	"sync"
	"time"

	"recorder/snapshot"
)

// The flags of a row.
const (
	deprecatedFlag = 1 << iota
	moreTouchedFlag
	// timesFlag says that each day has its successes and slots, which those of format 1 lack.
	timesFlag
)

func flag(set bool, value uint64) uint64 {
	if set {
		return value
	}
	return 0
}

// encode lays out rows, which are grouped by API, as two compressed streams. The first has each
// day's counts. The second has the request ids, or else each row's total.
func (s segment) encode(rows []*snapshot.Calls) (payload encoder, err error) {
	buffers := layouts.Get().(*layout)
	defer layouts.Put(buffers)
	if err := buffers.fill(s, rows); err != nil {
		return nil, err
	}
	how := quickly
	if s.Sealed {
		how = tightly
	}
	buffers.compressed = how.compress(buffers.compressed, buffers.summary)
	payload.block(&buffers.compressed)
	if !s.Totals {
		return how.compress(payload, buffers.detail), nil
	}
	totals := make([]*snapshot.Calls, len(rows))
	for i, row := range rows {
		totals[i] = &snapshot.Calls{Build: row.Build, API: row.API, Deprecated: row.Deprecated, Days: []snapshot.Day{dayOf(row.Total(time.Time{}))}}
	}
	err = buffers.fill(s, totals)
	return how.compress(payload, buffers.summary), err
}

// layout is a segment's streams before they are compressed.
type layout struct {
	summary, detail encoder
	// The rest are parts on their way into a block, which empties them.
	apiSummary, apiDetail, ids, compressed encoder
}

// layouts saves encode from growing its buffers anew for each day of a log.
var layouts = sync.Pool{New: func() any { return new(layout) }}

func (l *layout) fill(s segment, rows []*snapshot.Calls) (err error) {
	l.summary, l.detail, l.apiSummary, l.apiDetail, l.ids = l.summary[:0], l.detail[:0], l.apiSummary[:0], l.apiDetail[:0], l.ids[:0]
	for i, row := range rows {
		s.encodeRow(row, &l.apiSummary)
		if !s.Sealed {
			if l.ids, err = row.Days[0].Requests.AppendBinary(l.ids); err != nil {
				return err
			}
			l.apiDetail.block(&l.ids)
		}
		if i+1 == len(rows) || rows[i+1].API != row.API {
			l.summary.text(row.API.Group)
			l.summary.text(row.API.Version)
			l.summary.text(row.API.Resource)
			l.summary.block(&l.apiSummary)
			l.detail.block(&l.apiDetail)
		}
	}
	return nil
}

func (s segment) encodeRow(row *snapshot.Calls, summary *encoder) {
	summary.text(row.Build.User)
	summary.text(row.Build.UserAgent)
	summary.number(flag(row.Deprecated, deprecatedFlag) | flag(row.MoreTouched, moreTouchedFlag) | timesFlag)
	summary.number(uint64(len(row.Days)))
	for i := range row.Days {
		day := &row.Days[i]
		count, estimated := day.Requests.Count()
		summary.instant(day.From, s.First)
		summary.duration(day.To.Sub(day.From))
		summary.number(uint64(day.Verbs))
		summary.number(uint64(day.Outcomes))
		summary.number(count<<1 | flag(estimated, 1))
		summary.before(day.LastSuccess, day.To)
		summary.before(day.LastWrite, day.To)
		summary.text(string(slotBytes(&day.Slots)))
	}
	summary.number(uint64(len(row.Touched)))
	for _, touch := range row.Touched {
		summary.text(touch.Namespace)
		summary.text(touch.Name)
		summary.number(uint64(touch.Verbs))
		summary.instant(touch.Last, 0)
	}
}

// slotBytes returns nothing for a day without slots.
func slotBytes(slots *snapshot.Slots) []byte {
	if *slots == (snapshot.Slots{}) {
		return nil
	}
	return slots[:]
}

func parseSlots(data []byte) (slots snapshot.Slots, err error) {
	if len(data) != 0 && len(data) != len(slots) {
		return slots, errors.New("the slots of a day have the wrong length")
	}
	copy(slots[:], data)
	return slots, nil
}

// selection says what to decode. The zero selection is every count, and no request ids.
type selection struct {
	since time.Time
	keep  func(snapshot.API) bool
	ids   bool
	// summed allows the days of a row to come as one, and untouched leaves out its objects.
	summed, untouched bool
}

// decode passes each selected row to visit, which must copy what it keeps.
func (s segment) decode(payload decoder, want selection, visit func(*snapshot.Calls)) (err error) {
	var summary, detail decoder
	days := payload.block()
	if want.summed && s.Totals && !want.since.After(midnight(s.First)) {
		days = payload
	}
	if summary, err = decompress(nil, days); err != nil {
		return err
	}
	if want.ids = want.ids && !s.Sealed; want.ids {
		if detail, err = decompress(nil, payload); err != nil {
			return err
		}
	}
	var row snapshot.Calls
	for len(summary) > 0 {
		row.API = snapshot.API{Group: summary.text(), Version: summary.text(), Resource: summary.text()}
		var apiSummary, apiDetail decoder = summary.block(), nil
		if want.ids {
			apiDetail = detail.block()
		}
		if want.keep != nil && !want.keep(row.API) {
			continue
		}
		for len(apiSummary) > 0 {
			if err := s.decodeRow(&row, &apiSummary, &apiDetail, want); err != nil {
				return err
			}
			if len(row.Days) > 0 {
				visit(&row)
			}
		}
	}
	return nil
}

func (s segment) decodeRow(row *snapshot.Calls, summary, detail *decoder, want selection) error {
	row.Build = snapshot.Build{User: summary.text(), UserAgent: summary.text()}
	flags := summary.number()
	row.Deprecated, row.MoreTouched = flags&deprecatedFlag != 0, flags&moreTouchedFlag != 0
	row.Days, row.Touched = row.Days[:0], row.Touched[:0]
	for range summary.length() {
		from := summary.instant(s.First)
		day := snapshot.Day{
			Period:   snapshot.Period{From: from, To: from.Add(time.Duration(summary.nanoseconds()))},
			Verbs:    snapshot.Verbs(summary.number()),
			Outcomes: snapshot.Outcomes(summary.number()),
		}
		count := summary.number()
		day.Requests = snapshot.SealedRequests(count>>1, count&1 != 0)
		if flags&timesFlag != 0 {
			day.LastSuccess = summary.before(day.To)
			day.LastWrite = summary.before(day.To)
			copy(day.Slots[:], summary.block())
		}
		if want.ids {
			// A day that was already sealed when it was added has no ids.
			if ids := detail.block(); len(ids) > 0 {
				if err := day.Requests.UnmarshalBinary(ids); err != nil {
					return err
				}
			}
		}
		if !day.To.Before(want.since) {
			row.Days = append(row.Days, day)
		}
	}
	for range summary.length() {
		touch := snapshot.Touch{
			ObjectName: snapshot.ObjectName{Namespace: summary.text(), Name: summary.text()},
			Verbs:      snapshot.Verbs(summary.number()),
			Last:       summary.instant(0),
		}
		if !want.untouched && !touch.Last.Before(want.since) {
			row.Touched = append(row.Touched, touch)
		}
	}
	return nil
}
