package store_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"recorder/snapshot"
	"recorder/store"
)

// flipRecords damages every copy of the records whose keys start with prefix.
func flipRecords(t *testing.T, path, prefix string) {
	file := got(os.ReadFile(path))
	for at := 0; ; at++ {
		skip := bytes.Index(file[at:], []byte("\xf7REC"))
		if skip < 0 {
			break
		}
		at += skip
		if bytes.HasPrefix(file[at-int(file[at+4]):], []byte(prefix)) {
			file[at+13] ^= 1
		}
	}
	must(t, os.WriteFile(path, file, 0o600))
}

func TestSalvageKeepsWhatIsReadableAndMarksWhatIsInDoubt(t *testing.T) {
	lastSchema := "schema/" + string(snapshot.DigestOf([]byte(`{"title": "2"}`)))
	// The events are: a group, a resource and an observation; then twice a resource and an observation.
	for _, test := range []struct {
		name, record, lost string
		moments, doubted   int
		lastSeenHour       int
		requests           uint64
	}{
		{"the index is rebuilt", "index/", "", 3, 0, 3, 5},
		{"a lost put casts doubt on what follows", "event/000000000004", "1 of 7 events", 3, 2, 3, 5},
		{"a lost last observation turns the history back", "event/000000000007", "2 of 7 events", 2, 0, 1, 5},
		{"a lost schema casts doubt on what follows", lastSchema, "1 of the schemas", 3, 1, 3, 5},
		{"lost calls leave their coverage damaged", "calls/", "calls from 2026-03-10 to 2026-03-10", 3, 0, 3, 0},
		{"records outlive their head", "head", "the newest head, so the last writes may be missing", 3, 0, 2, 5},
	} {
		t.Run(test.name, func(t *testing.T) {
			path, tally := newPath(t), minutes(1, 5)
			var firstHead string
			for hour := range 4 {
				got(record(path, observed(epoch.Add(time.Duration(hour)*time.Hour), 30, fmt.Sprint(min(hour, 2)))))
				if hour == 0 {
					firstHead = verify(t, path).Head
				}
			}
			tally.Coverage.Logged = snapshot.Periods{{From: epoch, To: epoch.Add(time.Hour)}}
			addTally(t, path, tally, epoch)
			flipRecords(t, path, test.record)
			refused(t, store.Backup(t.Context(), path, newPath(t)), "is damaged")

			same(t, "lost", test.lost, strings.Join(got(store.Export(t.Context(), path, io.Discard, true)).Lost, "; "))
			saved := reimport(t, path, newPath(t), true)
			got(store.Verify(t.Context(), saved, firstHead))
			timeline := timelineOf(saved)
			same(t, "moments", test.moments, len(timeline.Moments))
			doubted := slices.DeleteFunc(timeline.Moments, func(m snapshot.Moment) bool { return len(m.Unread) == 0 })
			same(t, "doubted", test.doubted, len(doubted))
			same(t, "last seen", epoch.Add(time.Duration(test.lastSeenHour)*time.Hour), timeline.LastSeen)
			same(t, "requests", test.requests, totalOf(saved).Requests)
			same(t, "damaged coverage", test.requests == 0, len(callsOf(saved, epoch).Coverage.Damaged) > 0)
			got(record(saved, observed(epoch.Add(day), 30, "2")))
		})
	}
}
