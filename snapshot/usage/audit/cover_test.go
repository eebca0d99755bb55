package audit

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit/audittest"
)

var judgedAt = time.Date(2026, 3, 31, 12, 0, 0, 0, time.UTC)

func ago(days float64) time.Time { return judgedAt.Add(-time.Duration(days * float64(24*time.Hour))) }

// hum takes the start and the end of each stretch, in days ago.
func hum(ends ...float64) (events []audittest.Event) {
	for pair := range slices.Chunk(ends, 2) {
		events = slices.AppendSeq(events, audittest.Hum(snapshot.Period{From: ago(pair[0]), To: ago(pair[1])}))
	}
	return events
}

func edited(events []audittest.Event, edit func(i int, e *audittest.Event)) []audittest.Event {
	for i := range events {
		edit(i, &events[i])
	}
	return events
}

// readsOf leaves the reads of the given resources, and turns the rest into writes.
func readsOf(resources ...string) func(int, *audittest.Event) {
	return func(_ int, e *audittest.Event) {
		if !slices.Contains(resources, e.API.Resource) {
			e.Verb = "deletecollection"
		}
	}
}

func ownCall(daysAgo float64) audittest.Event {
	e := audittest.ListBy("admin", ago(daysAgo))
	e.API = snapshot.API{Group: "apps", Version: "v1", Resource: "deployments"}
	e.Build.UserAgent = snapshot.OwnAgent + "/v1.0.0"
	return e
}

func TestWhatLogsCover(t *testing.T) {
	nineDays := snapshot.Period{From: ago(9), To: judgedAt}
	oldRead := listing(0)
	oldRead.Received = ago(3)
	for _, test := range []struct {
		name     string
		events   []audittest.Event
		covers   snapshot.Period
		question snapshot.Evidence
		want     snapshot.Remedy
		says     string
	}{
		{name: "eight days", events: hum(8, 0), says: "of reads and writes"},
		{name: "six days", events: hum(6, 0), want: FeedOlderLogs, says: "covers 6d of the 7d"},
		{name: "a log that ends before the window", events: hum(42, 40), want: snapshot.ReadAgain, says: "before the window"},
		{name: "a log that ended two days ago", events: hum(11, 2), want: snapshot.ReadAgain, says: "2d old"},
		{name: "two hours missing from a month are named", events: hum(30, 2.125, 2, 0), says: "1 hole: 3h from 2026-03-29 09:00 UTC"},
		{name: "23 recent days are missing", events: hum(30, 23, 0.03, 0), want: FeedMissingLogs, says: "1 hole: 22d"},
		{name: "one of nine days is missing", events: hum(9, 4, 3, 0), want: FeedMissingLogs, says: "1 hole: 24h"},
		{name: "two days, a week apart", events: hum(9, 8, 1, 0), want: FeedMissingLogs},
		{name: "forty minutes and one stray event", events: hum(8, 8, 0.03, 0), want: FeedMissingLogs},
		{name: "a filtered export", events: []audittest.Event{oldRead}, covers: nineDays},
		{name: "writes only", events: edited(hum(9, 0), readsOf()), want: LogReads},
		{name: "the reads of one resource", events: edited(hum(9, 0), readsOf("pods")), want: LogReads},
		{name: "the reads of two", events: edited(hum(9, 0), readsOf("pods", "configmaps")), want: LogReads},
		{name: "the reads of one, vouched for", events: edited(hum(9, 0), readsOf("pods")), covers: nineDays, want: LogReads},
		{name: "a policy that stopped logging reads", events: append(hum(20, 4), edited(hum(4, 0), readsOf("pods"))...), want: LogReads},
		{
			name: "a window of a day", events: hum(9, 0), want: WidenWindow,
			question: snapshot.Evidence{Window: snapshot.Period{From: ago(1)}},
		},
		{
			name: "a window of a day, for what fails today", events: hum(2, 0),
			question: snapshot.Evidence{Window: snapshot.Period{From: ago(1)}, AboutToday: true},
		},
		{
			name: "a log that lacks the scan", events: append(hum(9, 0), ownCall(1.2), ownCall(0.8)), want: FeedEveryServer,
			question: snapshot.Evidence{Scanned: []time.Time{ago(1)}}, says: "scan at 2026-03-30 12:00",
		},
		{
			name: "or has only its reads of core resources", want: FeedEveryServer,
			events:   append(hum(9, 0), edited([]audittest.Event{ownCall(1)}, func(_ int, e *audittest.Event) { e.API.Group = "" })...),
			question: snapshot.Evidence{Scanned: []time.Time{ago(1)}},
		},
		{
			name: "and ends before the next", events: hum(9, 0.5), want: FeedEveryServer,
			question: snapshot.Evidence{Scanned: []time.Time{ago(1), ago(0)}},
		},
		{
			name: "a log that shows the newest scan", events: append(hum(9, 0), ownCall(0.501)),
			question: snapshot.Evidence{Scanned: []time.Time{ago(1), ago(0.5)}},
		},
		{
			name: "a filtered export need not show it", events: []audittest.Event{oldRead}, covers: nineDays,
			question: snapshot.Evidence{Scanned: []time.Time{ago(1)}},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := run(Options{Covers: test.covers}, defaultLimits(), stream(render(t, audittest.Plain, test.events...)))
			wantEqual(t, "error", nil, got.err)
			evidence := test.question
			evidence.Tally, evidence.Window.To = &got.tally, judgedAt
			if evidence.Window.From.IsZero() {
				evidence.Window.From = ago(30)
			}
			c := Cover(&evidence)
			if c.Sufficient() != (test.want == "") || c.Remedy != test.want || !strings.Contains(c.Detail, test.says) {
				t.Errorf("got %+v", c)
			}
		})
	}
}

func TestADamagedLogIsIncompleteUntilAWholeCopyComes(t *testing.T) {
	log := render(t, audittest.Plain, hum(9, 0)...)
	evidence := snapshot.Evidence{Window: snapshot.Period{From: ago(30), To: judgedAt}}
	evidence.Tally = &ingest(t, log+strings.Repeat("junk\n", 10)).tally
	wantEqual(t, "remedy", FeedWholeCopy, Cover(&evidence).Remedy)
	evidence.Tally.Merge(&ingest(t, log).tally)
	wantEqual(t, "state", snapshot.Complete, Cover(&evidence).State)
}

func TestEventsFromTheFutureCoverNothing(t *testing.T) {
	got := run(Options{Now: func() time.Time { return ago(5) }}, defaultLimits(), stream(render(t, audittest.Plain, hum(9, 0)...)))
	wantEqual(t, "requests", uint64(got.Events), requests(&got.tally))
	wantEqual(t, "future events", 5*288-3, got.Future)
	wantEqual(t, "end", ago(5).Add(snapshot.LongestSilence), got.tally.Coverage.Logged.Span().To)
}

func TestManySmallFilesCoverWhatOneLargeOneDoes(t *testing.T) {
	events := hum(2, 0)
	var files []Input
	for _, event := range events {
		files = append(files, stream(render(t, audittest.Plain, event)))
	}
	want := ingest(t, render(t, audittest.Plain, events...)).tally.Coverage
	wantEqual(t, "coverage", want, run(Options{}, defaultLimits(), files...).tally.Coverage)
}

func TestARecordThatAProviderCutCountsIfItsCallerIsWhole(t *testing.T) {
	large := listing(1)
	large.Verb, large.Object.Name, large.Body = "update", "large", `{"spec":"`+strings.Repeat("y", 300)+`"}`
	whole := strings.TrimSpace(render(t, audittest.Plain, large))
	callerEnds := strings.Index(whole, `,"responseStatus"`)
	at := large.Received.Format(time.RFC3339)
	for name, wrap := range map[string]func(event string) string{
		"AKS record": func(e string) string { return fmt.Sprintf(`{"records":[{"time":%q,"properties":{"log":%q}}]}`, at, e) },
		"AKS row":    func(e string) string { return fmt.Sprintf(`[{"TimeGenerated":%q,"log_s":%q}]`, at, e) },
		"CloudWatch": func(e string) string {
			return fmt.Sprintf(`{"events":[{"timestamp":%d,"message":%q}]}`, large.Received.UnixMilli(), e+"[Truncated...]")
		},
		"Firehose": func(e string) string {
			return fmt.Sprintf(`{"logEvents":[{"timestamp":%d,"message":%q}]}`, large.Received.UnixMilli(), e+"[Truncated...]")
		},
		"S3 export": func(e string) string { return at + " " + e + "[Truncated...]" },
	} {
		for cut := len(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Request","auditID"`); cut < len(whole); cut++ {
			got := parse(t, wrap(whole[:cut])+"\n")
			if cut < callerEnds {
				wantEqual(t, fmt.Sprintf("events and broken of %s cut at %d", name, cut), [2]int{0, 1}, [2]int{got.Events, got.Broken})
				continue
			}
			wantEqual(t, fmt.Sprintf("events and broken of %s cut at %d", name, cut), [2]int{1, 0}, [2]int{got.Events, got.Broken})
			calls := got.tally.Rows()[0]
			wantEqual(t, "caller", large.Build, calls.Build)
			wantEqual(t, "object",
				[]snapshot.Touch{{ObjectName: large.Object, Verbs: snapshot.Update, Last: large.Received}}, calls.Touched)
		}
	}
}

func TestCallsPastTheCapOnAPIsAreNeverComplete(t *testing.T) {
	events := hum(9, 0)
	for i := range snapshot.MaxAPIs {
		guess := audittest.ListBy("scanner", ago(20))
		guess.API.Resource, guess.Code = fmt.Sprint("guess-", i), 404
		events = append(events, guess)
	}
	var got result
	_, err := ReadAll(t.Context(), []Input{stream(render(t, audittest.Plain, events...))}, Options{}, got.keep)
	wantEqual(t, "error", nil, err)
	wantEqual(t, "rows", snapshot.MaxAPIs+1, got.tally.Len())
	evidence := snapshot.Evidence{Window: snapshot.Period{From: ago(30), To: judgedAt}, Tally: &got.tally}
	wantEqual(t, "remedy", StopFlood, Cover(&evidence).Remedy)
	evidence.Window.From = ago(19)
	wantEqual(t, "state once they have left the window", snapshot.Complete, Cover(&evidence).State)
}
