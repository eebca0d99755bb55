package segments_test

import (
	"encoding/binary"
	"testing"
	"time"

	"recorder/snapshot"
	"recorder/store/internal/compress"
	"recorder/store/internal/segments"
)

// A record's checksum keeps damage from the decoder, but a file that another program wrote has a right one.
func TestASummaryCutAnywhereIsAnError(t *testing.T) {
	at := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	row := &snapshot.Calls{Build: snapshot.Build{User: "u"}, API: snapshot.API{Version: "v1beta1", Resource: "widgets"}}
	row.Add(1, at, snapshot.Patch, snapshot.Answered)
	layout := segments.Layout{First: snapshot.DayNumber(at), Last: snapshot.DayNumber(at), Sealed: true}
	payload, err := layout.Encode([]*snapshot.Calls{row})
	if err != nil {
		t.Fatal(err)
	}
	length, start := binary.Uvarint(payload)
	summary, err := compress.Expand(nil, payload[start:][:length])
	if err != nil {
		t.Fatal(err)
	}
	for kept := 1; kept <= len(summary); kept++ {
		cut, rows := compress.Fast(nil, summary[:kept]), 0
		cut = append(binary.AppendUvarint(nil, uint64(len(cut))), cut...)
		err := layout.Decode(cut, segments.Selection{}, func(*snapshot.Calls) { rows++ })
		if whole := kept == len(summary); (err == nil) != whole || (rows == 1) != whole {
			t.Errorf("%d of %d bytes give %d rows and the error %v", kept, len(summary), rows, err)
		}
	}
}
