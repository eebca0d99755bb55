package store_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"recorder/snapshot"
	"recorder/store"
	"recorder/store/storetest"
)

// call is one line of an audit log.
type call struct {
	id, user          int
	at                time.Time
	version, workload string
}

func tallyOf(calls ...call) *snapshot.Tally {
	tally := &snapshot.Tally{}
	for _, c := range calls {
		id := snapshot.RequestID(rand.NewPCG(uint64(c.id), 7).Uint64())
		verb := snapshot.Verbs(1) << (c.id % 9)
		build := snapshot.Build{User: fmt.Sprintf("user-%05d", c.user), UserAgent: "tool/1", Workload: c.workload}
		row := tally.Of(build, widgets.At(c.version))
		row.Add(id, c.at, verb, snapshot.Outcomes(1)<<(c.id%4))
		if c.version == "v1beta1" {
			row.List(fmt.Sprint("ns-", c.id%3), snapshot.List, c.at)
			row.Deprecated = true
			row.Touch(snapshot.Touch{Namespace: "ns", Name: fmt.Sprint(c.id % 5), Verbs: verb, Last: c.at})
		}
	}
	return tally
}

// minutes is one call for each minute after the epoch from first to last.
func minutes(first, last int) *snapshot.Tally {
	var calls []call
	for i := first; i <= last; i++ {
		calls = append(calls, call{id: i, at: epoch.Add(time.Duration(i) * time.Minute)})
	}
	return tallyOf(calls...)
}

func totalOf(path string) (total snapshot.Total) {
	for _, row := range callsOf(path, time.Time{}).Rows() {
		total = total.Plus(row.Total(time.Time{}))
	}
	return total
}

func compact(t failer, path string, now time.Time) {
	t.Helper()
	must(t, store.Update(background, path, func(w *store.Writer) error { return w.CompactCalls(now) }))
}

func TestTalliesAreTheSameInAnyOrderAndWithAnyRepeats(t *testing.T) {
	folder, run := t.TempDir(), 0
	check(t, func(t *rapid.T) {
		run++
		path, random := filepath.Join(folder, fmt.Sprint(run)), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		calls := make([]call, rapid.SampledFrom([]int{1, 40, 2000}).Draw(t, "calls"))
		for i := range calls {
			// Three days around the end of a month, in every precision, some with enough calls for a sketch.
			precision := []time.Duration{1, time.Microsecond, time.Millisecond, time.Second}[i%4]
			at := epoch.Add(20*day + time.Duration(random.Int64N(int64(2*day)))).Truncate(precision)
			calls[i] = call{id: i, user: random.IntN(1 + random.IntN(3)), at: at, version: []string{"v1", "v1beta1"}[random.IntN(2)]}
		}
		want := describeCalls(tallyOf(calls...))
		feed := func(now time.Time) {
			fed := slices.Concat(calls, calls[:random.IntN(len(calls))])
			random.Shuffle(len(fed), func(i, j int) { fed[i], fed[j] = fed[j], fed[i] })
			must(t, store.Update(background, path, func(w *store.Writer) error {
				for batch := range slices.Chunk(fed, 1+len(fed)/rapid.IntRange(1, 30).Draw(t, "batches")) {
					must(t, w.AddTally(tallyOf(batch...), now))
				}
				return nil
			}))
		}
		for _, step := range []struct {
			name string
			do   func()
		}{
			{"fed", func() { feed(epoch) }},
			{"exported and imported", func() { path = reimport(t, path, path+"a", false) }},
			{"fed again", func() { feed(epoch) }},
			{"compacted", func() { compact(t, path, epoch) }},
			{"sealed", func() { compact(t, path, epoch.Add(4*day)) }},
			{"fed after sealing", func() { feed(epoch.Add(5 * day)) }},
			{"exported half sealed", func() {
				reimport(t, path, path+"b", false)
				same(t, "copy", want, describeCalls(callsOf(path+"b", time.Time{})))
			}},
			{"sealed again", func() { compact(t, path, epoch.Add(9*day)) }},
		} {
			step.do()
			same(t, "calls once "+step.name, want, describeCalls(callsOf(path, time.Time{})))
		}
		verify(t, path)
	})
}

func TestLateCallsJoinASealedDay(t *testing.T) {
	for _, test := range []struct {
		name        string
		first, last int
		requests    uint64
		estimated   bool
	}{
		{"a part of the same log changes nothing", 12, 15, 10, false},
		{"the log that follows is added", 20, 24, 15, false},
		{"the log before is added", 0, 1, 12, false},
		{"a longer log that overlaps gives an estimate", 15, 34, 20, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			path := newPath(t)
			addTally(t, path, minutes(10, 19), epoch)
			compact(t, path, epoch.Add(4*day))
			addTally(t, path, minutes(test.first, test.last), epoch.Add(4*day))
			for range 2 {
				total := totalOf(path)
				same(t, "requests", test.requests, total.Requests)
				same(t, "estimated", test.estimated, total.Estimated)
				compact(t, path, epoch.Add(8*day))
			}
		})
	}
}

func TestCallsAreNarrowedByTimeAndAPIButCoverageIsNot(t *testing.T) {
	path, recent := newPath(t), call{id: 1, at: epoch, version: "v1beta1"}
	tally := tallyOf(call{id: 2, at: epoch.Add(-2 * day), version: "v1beta1"}, recent, call{id: 3, at: epoch, version: "v1"})
	tally.Coverage.Logged = snapshot.Periods{{From: epoch.Add(-9 * day), To: epoch}}
	addTally(t, path, tally, epoch)
	for range 2 {
		narrowed := got(view(path, func(r *store.Reader) (*snapshot.Tally, error) {
			return r.Calls(epoch.Add(-day), func(api snapshot.API) bool { return api.Version == "v1beta1" })
		}))
		same(t, "calls", describeCalls(tallyOf(recent)), describeCalls(narrowed))
		same(t, "coverage", tally.Coverage, narrowed.Coverage)
		compact(t, path, epoch.Add(4*day))
	}
}

func TestBuildsPastTheCapShareOneRowWhateverTheOrder(t *testing.T) {
	calls := make([]call, 2600)
	for i := range calls {
		calls[i] = call{id: i, user: i, at: epoch.Add(time.Duration(i) * time.Second), version: "v1beta1"}
	}
	others := tallyOf()
	for _, row := range tallyOf(calls[2500:]...).Rows() {
		others.Of(snapshot.OtherClients, row.API).Merge(row)
	}
	want := append(describeCalls(others), describeCalls(tallyOf(calls[:2500]...))...)
	for _, batch := range []int{2600, 900} {
		path := newPath(t)
		for _, now := range []time.Time{epoch, epoch.Add(5 * day)} {
			seeded().Shuffle(len(calls), func(i, j int) { calls[i], calls[j] = calls[j], calls[i] })
			for part := range slices.Chunk(calls, batch) {
				addTally(t, path, tallyOf(part...), now)
			}
			same(t, "calls as fed", want, describeCalls(callsOf(path, time.Time{})))
			compact(t, path, now.Add(4*day))
			same(t, "calls once sealed", want, describeCalls(callsOf(path, time.Time{})))
		}
	}
}

func TestShortLivedIdentitiesCannotGrowAHistoryWithoutBound(t *testing.T) {
	simulate := func(identities int) string {
		path := newPath(t)
		must(t, storetest.Simulate(path, storetest.Options{Now: epoch, Days: 2, CRDs: 1, Clients: 1, Objects: 4, ShortLived: identities}))
		got(store.Prune(t.Context(), path, store.PruneOptions{}))
		return path
	}
	few, many := simulate(6000), simulate(50000)
	t.Logf("6,000 identities take %d bytes, and 50,000 take %d", size(few), size(many))
	if size(many) > size(few)*3/2 {
		t.Errorf("the file grew from %d to %d bytes", size(few), size(many))
	}
	// They make two requests each on average, and all but 5,000 of them are past the cap.
	others := callsOf(many, time.Time{}).Of(snapshot.OtherClients, storetest.ShortLivedAPI()).Total(time.Time{})
	if others.Requests < 85000 || others.Requests > 95000 || !others.Estimated || others.Outcomes != snapshot.Answered {
		t.Errorf("the other clients' total is %+v, want about 90,000 answered requests", others)
	}
}

func TestABusyYearStaysUnder100MB(t *testing.T) {
	if !*full {
		t.Skip("needs -full")
	}
	t.Parallel()
	path := newPath(t)
	must(t, storetest.Simulate(path, storetest.Options{Seed: *seed, Now: epoch, ShortLived: 50000}))
	verified := verify(t, path)
	t.Logf("%+v", verified)
	same(t, "days", 365, verified.CallDays)
	if verified.Bytes >= 100e6 {
		t.Errorf("the file has %d bytes", verified.Bytes)
	}
}

func TestCallsFromBefore1970AreRefused(t *testing.T) {
	err := store.Update(t.Context(), newPath(t), func(w *store.Writer) error {
		return w.AddTally(tallyOf(call{at: time.Unix(-5, 0)}), epoch)
	})
	refused(t, err, "since 1970")
}

func TestSlotsAreKeptForVersionsThatCanGoAndForRecorderItself(t *testing.T) {
	pods := snapshot.API{Version: "v1", Resource: "pods"}
	for _, test := range []struct {
		name, agent       string
		api               snapshot.API
		deprecated, timed bool
	}{
		{"built in and GA", "tool/1", pods, false, false},
		{"recorder's own", "recorder/v1", pods, false, true},
		{"deprecated", "tool/1", snapshot.API{Version: "v1", Resource: "endpoints"}, true, true},
		{"not yet GA", "tool/1", snapshot.API{Group: "batch", Version: "v1beta1", Resource: "cronjobs"}, false, true},
		{"of a CRD", "tool/1", widgets.At("v1"), false, true},
	} {
		path, tally := newPath(t), &snapshot.Tally{}
		row := tally.Of(snapshot.Build{UserAgent: test.agent}, test.api)
		row.Add(1, epoch, snapshot.Patch, snapshot.Answered)
		row.Deprecated = test.deprecated
		addTally(t, path, tally, epoch)
		stored := callsOf(path, epoch).Rows()[0].Days[0]
		same(t, test.name, test.timed, stored.Timed())
		same(t, test.name, snapshot.Successes{LastSuccess: epoch, LastWrite: epoch}, stored.Successes)
	}
}

func TestSlotsAreDroppedSixtyDaysBehindTheNewestCall(t *testing.T) {
	path, muchLater := newPath(t), epoch.Add(400*day)
	addTally(t, path, minutes(0, 9), epoch)
	want := totalOf(path)
	for _, step := range []struct {
		days  int
		timed bool
	}{{30, true}, {60, true}, {61, false}} {
		addTally(t, path, tallyOf(call{user: 1, at: epoch.AddDate(0, 0, step.days)}), muchLater)
		old := callsOf(path, time.Time{}).Rows()[0]
		same(t, fmt.Sprintf("timed after %d days", step.days), step.timed, old.Days[0].Timed())
		same(t, "total", want, old.Total(time.Time{}))
	}
	verify(t, path)
}

func TestAPIsPastTheCapShareOneRowAndRealOnesStay(t *testing.T) {
	path, guesser := newPath(t), snapshot.Build{User: "scanner"}
	widgets := snapshot.API{Group: "z.example.com", Version: "v1beta1", Resource: "widgets"}
	for batch := range 3 {
		var tally snapshot.Tally
		for i := range 3000 {
			guess := snapshot.API{Version: "v1", Resource: fmt.Sprint("guess-", batch, "-", i)}
			tally.Of(guesser, guess).Add(snapshot.RequestID(batch*3000+i), epoch, snapshot.List, snapshot.NotFound)
		}
		tally.Of(snapshot.Build{User: "ops"}, widgets).Add(1, epoch, snapshot.List, snapshot.Answered)
		addTally(t, path, &tally, epoch)
	}
	for range 2 { // as fed, and once sealed
		tally := callsOf(path, time.Time{})
		same(t, "rows", snapshot.MaxAPIs+1, tally.Len())
		same(t, "calls on the real API", 1, tally.Of(snapshot.Build{User: "ops"}, widgets).Total(time.Time{}).Requests)
		same(t, "outcomes past the cap", snapshot.NotFound, tally.Of(snapshot.OtherClients, snapshot.OtherAPIs).Total(time.Time{}).Outcomes)
		compact(t, path, epoch.Add(4*day))
	}
}
