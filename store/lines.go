package store

import (
	"encoding/json"
	"time"

	"recorder/snapshot"
)

// line is one line of an export. Exactly one field is set.
type line struct {
	Header *headerLine `json:"header,omitempty"`
	Schema *schemaLine `json:"schema,omitempty"`
	// Event stays as it is stored, because the chain hashes its bytes.
	Event   json.RawMessage  `json:"event,omitempty"`
	Segment *segmentLine     `json:"segment,omitempty"`
	Calls   *callsLine       `json:"calls,omitempty"`
	Record  *snapshot.Record `json:"record,omitempty"`
	Counts  *countsPage      `json:"counts,omitempty"`
	// Scan stands in place of the records in format 1.
	Scan *format1Scan `json:"scan,omitempty"`
	End  *endLine     `json:"end,omitempty"`
}

type headerLine struct {
	Format int `json:"format"`
	state
}

type schemaLine struct {
	Digest snapshot.Digest `json:"digest"`
	// JSON is a string, so that its bytes keep their digest and tools need not infer its shape.
	JSON string `json:"json"`
}

// segmentLine starts the calls of one segment.
type segmentLine struct {
	Sealed  bool      `json:"sealed"`
	Written time.Time `json:"written"`
}

type endLine struct {
	Head hash `json:"head"`
	// SHA256 is of all the lines before this one.
	SHA256 hash `json:"sha256"`
}

type callsLine struct {
	snapshot.Build
	snapshot.API
	Deprecated  bool        `json:"deprecated"`
	Days        []dayLine   `json:"days"`
	Touched     []touchLine `json:"touched,omitempty"`
	MoreTouched bool        `json:"moreTouched,omitempty"`
	Listed      []touchLine `json:"listed,omitempty"`
}

type dayLine struct {
	From        time.Time         `json:"from"`
	To          time.Time         `json:"to"`
	Verbs       []string          `json:"verbs"`
	Outcomes    snapshot.Outcomes `json:"outcomes"`
	Requests    uint64            `json:"requests"`
	Estimated   bool              `json:"estimated,omitempty"`
	LastSuccess time.Time         `json:"lastSuccess,omitzero"`
	LastWrite   time.Time         `json:"lastWrite,omitzero"`
	Slots       []byte            `json:"slots,omitempty"`
	IDs         []byte            `json:"ids,omitempty"`
}

type touchLine struct {
	snapshot.ObjectName
	Verbs []string  `json:"verbs"`
	Last  time.Time `json:"last"`
}

func callsLineOf(row *snapshot.Calls, sealed bool) (*callsLine, error) {
	l := &callsLine{Build: row.Build, API: row.API, Deprecated: row.Deprecated, MoreTouched: row.MoreTouched}
	l.Days = make([]dayLine, len(row.Days))
	for i, day := range row.Days {
		l.Days[i] = dayLine{From: day.From, To: day.To, Verbs: day.Verbs.Names(), Outcomes: day.Outcomes}
		l.Days[i].Requests, l.Days[i].Estimated = day.Requests.Count()
		l.Days[i].LastSuccess, l.Days[i].LastWrite = day.LastSuccess, day.LastWrite
		l.Days[i].Slots = row.Days[i].Slots.Bytes()
		if !sealed {
			ids, err := day.Requests.MarshalBinary()
			if err != nil {
				return nil, err
			}
			l.Days[i].IDs = ids
		}
	}
	l.Touched, l.Listed = touchLinesOf(row.Touched), touchLinesOf(row.Listed)
	return l, nil
}

func touchLinesOf(touches []snapshot.Touch) []touchLine {
	var lines []touchLine
	for _, touch := range touches {
		lines = append(lines, touchLine{touch.ObjectName, touch.Verbs.Names(), touch.Last})
	}
	return lines
}

func (l *callsLine) addTo(tally *snapshot.Tally, exportFormat int) error {
	row := tally.Of(l.Build, l.API)
	row.Deprecated, row.MoreTouched = l.Deprecated, l.MoreTouched
	for _, day := range l.Days {
		requests := snapshot.SealedRequests(day.Requests, day.Estimated)
		if len(day.IDs) > 0 {
			if err := requests.UnmarshalBinary(day.IDs); err != nil {
				return err
			}
		}
		var slots snapshot.Slots
		if err := slots.SetBytes(day.Slots); err != nil {
			return err
		}
		row.Days = append(row.Days, snapshot.Day{
			From: day.From, To: day.To, Verbs: parseVerbs(day.Verbs), Outcomes: day.Outcomes, Slots: slots,
			LastSuccess: day.LastSuccess, LastWrite: day.LastWrite, Requests: requests,
		})
	}
	for _, touch := range l.Touched {
		row.Touch(snapshot.Touch{ObjectName: touch.ObjectName, Verbs: parseVerbs(touch.Verbs), Last: touch.Last})
	}
	for _, listed := range l.Listed {
		row.List(listed.Namespace, parseVerbs(listed.Verbs), listed.Last)
	}
	if exportFormat == 1 {
		row.AssumeListedAll()
	}
	return nil
}

func parseVerbs(names []string) (verbs snapshot.Verbs) {
	for _, name := range names {
		verbs |= snapshot.ParseVerb(name)
	}
	return verbs
}
