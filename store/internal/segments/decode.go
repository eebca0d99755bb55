package segments

import (
	"errors"
	"time"

	"recorder/snapshot"
	"recorder/store/internal/compress"
)

// Selection says what to decode. The zero Selection is every count, and no request ids.
type Selection struct {
	Since time.Time
	// Keep, if set, chooses the APIs.
	Keep func(snapshot.API) bool
	IDs  bool
	// Summed allows the days of a row to come as one.
	Summed bool
	// WithoutTouched leaves out the objects touched and the namespaces listed.
	WithoutTouched bool
}

// Decode passes each selected row to visit, which must copy what it keeps.
func (l Layout) Decode(payload []byte, want Selection, visit func(*snapshot.Calls)) (err error) {
	defer func() {
		cause := recover()
		if failure, ok := cause.(error); ok && errors.Is(failure, errMalformed) {
			err = failure
		} else if cause != nil {
			panic(cause)
		}
	}()
	want.IDs = want.IDs && !l.Sealed
	summary, detail, err := l.expand(payload, want)
	if err != nil {
		return err
	}
	rows := rowDecoder{firstDay: l.First, sinceDay: snapshot.DayNumber(want.Since), want: want}
	for len(summary) > 0 {
		rows.row.API = snapshot.API{Group: summary.text(), Version: summary.text(), Resource: summary.text()}
		rows.summary = summary.block()
		if want.IDs {
			rows.detail = detail.block()
		}
		if want.Keep != nil && !want.Keep(rows.row.API) {
			continue
		}
		for len(rows.summary) > 0 {
			if err := rows.next(); err != nil {
				return err
			}
			if len(rows.row.Days) > 0 {
				visit(&rows.row)
			}
		}
	}
	return nil
}

// expand decompresses no more of a payload than the selection needs.
func (l Layout) expand(payload decoder, want Selection) (summary, detail decoder, err error) {
	first := payload.block()
	second := payload
	if want.Summed && l.Totals && !want.Since.After(snapshot.Midnight(l.First)) {
		first = second
	}
	summary, err = compress.Expand(nil, first)
	if err == nil && want.IDs {
		detail, err = compress.Expand(nil, second)
	}
	return summary, detail, err
}

// rowDecoder reads the rows of one API, each into the memory of the last.
type rowDecoder struct {
	firstDay, sinceDay int
	want               Selection
	summary, detail    decoder
	row                snapshot.Calls
}

func (d *rowDecoder) next() error {
	row, summary := &d.row, &d.summary
	row.Build = snapshot.Build{User: summary.text(), UserAgent: summary.text()}
	flags := summary.number()
	if flags&workloadFlag != 0 {
		row.Build.Workload = summary.text()
	}
	row.Deprecated = flags&deprecatedFlag != 0
	row.MoreTouched = flags&moreTouchedFlag != 0
	row.Days, row.Listed = row.Days[:0], row.Listed[:0]
	for range summary.length() {
		if err := d.appendDay(flags); err != nil {
			return err
		}
	}
	row.Touched = d.appendTouches(row.Touched[:0])
	if flags&listedFlag != 0 {
		row.Listed = d.appendTouches(row.Listed)
	}
	if flags&timesFlag == 0 && !d.want.WithoutTouched {
		row.AssumeListedAll()
	}
	return nil
}

func (d *rowDecoder) appendTouches(touches []snapshot.Touch) []snapshot.Touch {
	summary := &d.summary
	for range summary.length() {
		touch := snapshot.Touch{
			ObjectName: snapshot.ObjectName{Namespace: summary.text(), Name: summary.text()},
			Verbs:      snapshot.Verbs(summary.number()),
			Last:       summary.instant(0),
		}
		if !d.want.WithoutTouched && !touch.Last.Before(d.want.Since) {
			touches = append(touches, touch)
		}
	}
	return touches
}

// appendDay makes no times of a day that is not selected, since a week is a small part of its month.
func (d *rowDecoder) appendDay(flags uint64) error {
	summary := &d.summary
	number := d.firstDay + int(summary.number())
	start, length := summary.duration(), summary.duration()
	verbs, outcomes, count := summary.number(), summary.number(), summary.number()
	var lastSuccess, lastWrite uint64
	var slots, ids []byte
	if flags&timesFlag != 0 {
		lastSuccess, lastWrite, slots = summary.number(), summary.number(), summary.block()
	}
	if d.want.IDs {
		ids = d.detail.block()
	}
	if number < d.sinceDay {
		return nil
	}
	to := timeAt(number, start+length)
	if to.Before(d.want.Since) {
		return nil
	}
	d.row.Days = append(d.row.Days, snapshot.Day{})
	day := &d.row.Days[len(d.row.Days)-1]
	day.From, day.To = timeAt(number, start), to
	day.Verbs, day.Outcomes = snapshot.Verbs(verbs), snapshot.Outcomes(outcomes)
	day.LastSuccess, day.LastWrite = unpackBefore(lastSuccess, to), unpackBefore(lastWrite, to)
	if err := day.Slots.SetBytes(slots); err != nil {
		return err
	}
	if len(ids) > 0 { // a day that was sealed already when it was added has none
		return day.Requests.UnmarshalBinary(ids)
	}
	day.Requests = snapshot.SealedRequests(count>>1, count&1 != 0)
	return nil
}
