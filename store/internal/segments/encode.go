package segments

import (
	"sync"

	"recorder/snapshot"
	"recorder/store/internal/compress"
)

// Encode lays out rows, which are grouped by API, as two compressed streams. The first has each
// day's counts. The second has the request ids, unless they are sealed.
func (l Layout) Encode(rows []*snapshot.Calls) ([]byte, error) {
	s := spareStreams.Get().(*streams)
	defer spareStreams.Put(s)
	if err := s.fill(l, rows); err != nil {
		return nil, err
	}
	appendCompressed := compress.Fast
	if l.Sealed {
		appendCompressed = compress.Small
	}
	var payload encoder
	s.scratch = appendCompressed(s.scratch[:0], s.summary)
	payload.block(s.scratch)
	return appendCompressed(payload, s.detail), nil
}

// streams are a segment's content before it is compressed.
type streams struct {
	summary, detail encoder
	// apiSummary and apiDetail gather the rows of one API, whose length is written before them.
	apiSummary, apiDetail encoder
	scratch               []byte
}

// spareStreams saves Encode from growing its buffers anew for each day of a log.
var spareStreams = sync.Pool{New: func() any { return new(streams) }}

func (s *streams) fill(layout Layout, rows []*snapshot.Calls) error {
	s.summary, s.detail = s.summary[:0], s.detail[:0]
	s.apiSummary, s.apiDetail = s.apiSummary[:0], s.apiDetail[:0]
	for i, row := range rows {
		s.apiSummary.row(row, layout.First)
		if !layout.Sealed {
			ids, err := row.Days[0].Requests.AppendBinary(s.scratch[:0])
			if err != nil {
				return err
			}
			s.apiDetail.block(ids)
			s.scratch = ids
		}
		if i+1 == len(rows) || rows[i+1].API != row.API {
			s.endAPI(row.API)
		}
	}
	return nil
}

func (s *streams) endAPI(api snapshot.API) {
	s.summary.text(api.Group)
	s.summary.text(api.Version)
	s.summary.text(api.Resource)
	s.summary.block(s.apiSummary)
	s.detail.block(s.apiDetail)
	s.apiSummary, s.apiDetail = s.apiSummary[:0], s.apiDetail[:0]
}

func (e *encoder) row(row *snapshot.Calls, firstDay int) {
	e.text(row.Build.User)
	e.text(row.Build.UserAgent)
	flags := timesFlag | flag(row.Deprecated, deprecatedFlag) | flag(row.MoreTouched, moreTouchedFlag)
	flags |= flag(len(row.Listed) > 0, listedFlag) | flag(row.Build.Workload != "", workloadFlag) | flag(row.Days[0].Lull > 0, lullFlag)
	e.number(flags)
	if row.Build.Workload != "" {
		e.text(row.Build.Workload)
	}
	e.number(uint64(len(row.Days)))
	for i := range row.Days {
		e.day(&row.Days[i], firstDay)
		if flags&lullFlag != 0 {
			e.duration(row.Days[i].Lull)
		}
	}
	e.touches(row.Touched)
	if len(row.Listed) > 0 {
		e.touches(row.Listed)
	}
}

func (e *encoder) touches(touches []snapshot.Touch) {
	e.number(uint64(len(touches)))
	for _, touch := range touches {
		e.text(touch.Namespace)
		e.text(touch.Name)
		e.number(uint64(touch.Verbs))
		e.instant(touch.Last, 0)
	}
}

func (e *encoder) day(day *snapshot.Day, firstDay int) {
	count, estimated := day.Requests.Count()
	e.instant(day.From, firstDay)
	e.duration(day.To.Sub(day.From))
	e.number(uint64(day.Verbs))
	e.number(uint64(day.Outcomes))
	e.number(count<<1 | flag(estimated, 1))
	e.before(day.LastSuccess, day.To)
	e.before(day.LastWrite, day.To)
	e.block(day.Slots.Bytes())
}

func flag(set bool, value uint64) uint64 {
	if set {
		return value
	}
	return 0
}
