package store_test

import (
	"fmt"
	"testing"
	"time"

	"recorder/snapshot"
	"recorder/store"
	"recorder/store/storetest"
)

func TestCondensedCallsKeepEveryTotalAndTheDaysThatMatter(t *testing.T) {
	path, dailyFrom := newPath(t), snapshot.Midnight(snapshot.DayNumber(epoch)-20)
	must(t, storetest.Simulate(path, storetest.Options{Now: epoch, Days: 100, CRDs: 10, Clients: 20, Objects: 40, SchemaFields: 5}))
	// These come late, so that some of their days are in two segments.
	sweeper, own := snapshot.Build{User: "backup"}, snapshot.Build{User: "ops", UserAgent: snapshot.OwnUserAgent("1")}
	late := &snapshot.Tally{}
	for i := range 36 {
		at, api := epoch.AddDate(0, 0, -2*(i/12)-5), snapshot.API{Version: "v1", Resource: fmt.Sprint("r", i%12)}
		late.Of(sweeper, api).Add(1, at, snapshot.List, snapshot.Answered)
		late.Of(own, snapshot.API{Version: "v1", Resource: "pods"}).Add(1, at, snapshot.List, snapshot.Answered)
	}
	addTally(t, path, late, epoch)

	stays := func(api snapshot.API) bool { return snapshot.IsGA(api.Version) }
	whole := callsOf(path, time.Time{})
	condensed := got(view(path, func(r *store.Reader) (*snapshot.Tally, error) { return r.CondensedCalls(time.Time{}, dailyFrom, stays) }))
	same(t, "rows", whole.Len(), condensed.Len())
	type apiDay struct {
		snapshot.API
		day int
	}
	sums, summed, shortened := map[apiDay]uint64{}, 0, 0
	for _, row := range condensed.Rows() {
		want := whole.Of(row.Build, row.API)
		same(t, "total", want.Total(time.Time{}), row.Total(time.Time{}))
		if !want.Days[0].From.Before(dailyFrom) || snapshot.Midnight(snapshot.DayNumber(dailyFrom)).Month() == want.Days[0].From.Month() {
			same(t, "an early success", want.AnsweredBy(), row.AnsweredBy())
		}
		same(t, "objects", want.Touched, row.Touched)
		if row.Summed {
			same(t, "may be summed", true, stays(row.API) && row.Build != sweeper && row.Build != own)
			summed++
			for _, day := range daysFrom(want, dailyFrom) {
				count, _ := day.Requests.Count()
				sums[apiDay{row.API, snapshot.DayNumber(day.From)}] += count
			}
			continue
		}
		same(t, "recent days", describeDays(daysFrom(want, dailyFrom)), describeDays(daysFrom(row, dailyFrom)))
		if want.Condense(dailyFrom); row.Days[0].Lull > 0 {
			same(t, "the longest gap before them", want.Days[0].Lull, row.Days[0].Lull)
			shortened++
		}
	}
	for row := range condensed.Sums.All() {
		for _, day := range daysFrom(row, dailyFrom) {
			count, _ := day.Requests.Count()
			same(t, "a day's sum", sums[apiDay{row.API, snapshot.DayNumber(day.From)}], count)
			delete(sums, apiDay{row.API, snapshot.DayNumber(day.From)})
		}
	}
	same(t, "days without a sum", 0, len(sums))
	same(t, "some rows were summed, and some shortened", true, summed > 0 && shortened > 0)
}

func daysFrom(calls *snapshot.Calls, start time.Time) (days []snapshot.Day) {
	for _, day := range calls.Days {
		if !day.To.Before(start) {
			days = append(days, day)
		}
	}
	return days
}

func describeDays(days []snapshot.Day) (lines []string) {
	for _, day := range days {
		count, _ := day.Requests.Count()
		lines = append(lines, fmt.Sprint(day.Period, day.Slots, count))
	}
	return lines
}
