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
	rows := rowDecoder{firstDay: l.First, want: want}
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
	firstDay        int
	want            Selection
	summary, detail decoder
	row             snapshot.Calls
}

func (d *rowDecoder) next() error {
	row, summary := &d.row, &d.summary
	row.Build = snapshot.Build{User: summary.text(), UserAgent: summary.text()}
	flags := summary.number()
	row.Deprecated = flags&deprecatedFlag != 0
	row.MoreTouched = flags&moreTouchedFlag != 0
	row.Days, row.Listed = row.Days[:0], row.Listed[:0]
	for range summary.length() {
		var day snapshot.Day
		if err := d.day(&day, flags); err != nil {
			return err
		}
		if !day.To.Before(d.want.Since) {
			row.Days = append(row.Days, day)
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

func (d *rowDecoder) day(day *snapshot.Day, flags uint64) error {
	summary := &d.summary
	day.From = summary.instant(d.firstDay)
	day.To = day.From.Add(summary.duration())
	day.Verbs = snapshot.Verbs(summary.number())
	day.Outcomes = snapshot.Outcomes(summary.number())
	count := summary.number()
	day.Requests = snapshot.SealedRequests(count>>1, count&1 != 0)
	if flags&timesFlag != 0 {
		day.LastSuccess = summary.before(day.To)
		day.LastWrite = summary.before(day.To)
		if err := day.Slots.SetBytes(summary.block()); err != nil {
			return err
		}
	}
	if !d.want.IDs {
		return nil
	}
	ids := d.detail.block()
	if len(ids) == 0 { // the day was sealed already when it was added
		return nil
	}
	return day.Requests.UnmarshalBinary(ids)
}
