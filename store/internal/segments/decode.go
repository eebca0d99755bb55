package segments

import (
	"errors"
	"time"

	"recorder/snapshot"
)

// Selection says what to decode. The zero Selection is every count, and no request ids.
type Selection struct {
	Since time.Time
	// Keep, if set, chooses the APIs.
	Keep func(snapshot.API) bool
	IDs  bool
	// WithoutTouched leaves out the objects touched and the namespaces listed.
	WithoutTouched bool
}

// Decode passes each selected row to visit, which may condense it, and must copy what it keeps.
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
	rest := decoder(payload)
	summary := openStream(rest.block())
	defer summary.done()
	var detail *stream
	if want.IDs {
		detail = openStream(rest)
		defer detail.done()
	}
	rows := rowDecoder{firstDay: l.First, sinceDay: snapshot.DayNumber(want.Since), want: want}
	for summary.more() {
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
	row.Days, row.Listed, row.EarlySuccess = row.Days[:0], row.Listed[:0], time.Time{}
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
		namespace, name := summary.block(), summary.block()
		verbs, last := snapshot.Verbs(summary.number()), summary.instant(0)
		if !d.want.WithoutTouched && !last.Before(d.want.Since) {
			object := snapshot.ObjectName{Namespace: string(namespace), Name: string(name)}
			touches = append(touches, snapshot.Touch{ObjectName: object, Verbs: verbs, Last: last})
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
	var lull time.Duration
	if flags&lullFlag != 0 {
		lull = summary.duration()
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
	day.From, day.To, day.Lull = timeAt(number, start), to, lull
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
