package snapshot_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"recorder/snapshot"
)

func TestCallsAreKeptByDayInAnyOrder(t *testing.T) {
	midnight := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	earliest, latest := midnight.AddDate(0, 0, -9), midnight.AddDate(0, 0, 5)
	var calls snapshot.Calls
	calls.Add(1, latest, snapshot.Watch, 0)
	calls.Add(2, earliest, snapshot.Delete, snapshot.Refused)
	calls.Add(3, midnight, snapshot.Get, 0)
	calls.Add(4, midnight.Add(-time.Microsecond), snapshot.List, snapshot.NotFound)
	calls.Add(3, midnight, snapshot.Get, snapshot.Answered)

	var firsts []time.Time
	for _, day := range calls.Days {
		firsts = append(firsts, day.From)
	}
	if want := []time.Time{earliest, midnight.Add(-time.Microsecond), midnight, latest}; !slices.Equal(firsts, want) {
		t.Errorf("the days start at %v, want %v", firsts, want)
	}
	want := snapshot.Total{
		From: midnight, To: latest,
		Verbs: snapshot.Get | snapshot.Watch, Outcomes: snapshot.Answered, Requests: 2,
		LastSuccess: midnight,
	}
	if got := calls.Total(midnight); got != want {
		t.Errorf("since midnight: got %+v, want %+v", got, want)
	}
}

func TestTheSameObjectsAreRememberedInAnyOrder(t *testing.T) {
	touch := func(i int) snapshot.Touch {
		return snapshot.Touch{Name: fmt.Sprintf("job-%03d", i), Verbs: snapshot.Get}
	}
	var forwards, backwards snapshot.Calls
	for i := range 600 {
		forwards.Touch(touch(i))
		backwards.Touch(touch(599 - i))
	}
	noted := forwards.MoreTouched && backwards.MoreTouched
	if !slices.Equal(forwards.Touched, backwards.Touched) || len(forwards.Touched) != 500 || !noted {
		t.Errorf("kept %d and %d objects, want the same 500 and a note of more", len(forwards.Touched), len(backwards.Touched))
	}
}

func TestVerbsAreNamedReadsFirst(t *testing.T) {
	verbs := snapshot.ParseVerb("proxy") | snapshot.ParseVerb("deletecollection") | snapshot.ParseVerb("get")
	if got, want := verbs.Names(), []string{"get", "deletecollection", "other"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestADayKnowsWhenItWasActiveAndWhenItLastSucceeded(t *testing.T) {
	at := func(hour, minute int) time.Time { return time.Date(2026, 3, 2, hour, minute, 0, 0, time.UTC) }
	var calls, later snapshot.Calls
	calls.Add(1, at(0, 2), snapshot.Patch, snapshot.OutcomeOf(200))
	calls.Add(2, at(0, 6), snapshot.Get, snapshot.OutcomeOf(200))
	later.Add(3, at(9, 31), snapshot.Patch, snapshot.OutcomeOf(500))
	later.Add(4, at(23, 59), snapshot.Watch, 0)
	calls.Merge(&later)

	day := calls.Days[0]
	want := snapshot.Periods{{From: at(0, 2), To: at(0, 10)}, {From: at(9, 30), To: at(9, 35)}, {From: at(23, 55), To: at(23, 59)}}
	if got := day.Active(); !slices.Equal(got, want) {
		t.Errorf("active %v, want %v", got, want)
	}
	if want := (snapshot.Successes{LastSuccess: at(0, 6), LastWrite: at(0, 2)}); day.Successes != want {
		t.Errorf("got %+v, want %+v", day.Successes, want)
	}
	day.Slots = snapshot.Slots{}
	if got := day.Active(); got != nil {
		t.Errorf("a day without slots is active %v", got)
	}
}

func TestStatusCodesAreClassed(t *testing.T) {
	for want, codes := range map[snapshot.Outcomes][]int{
		0:                 {0},
		snapshot.Answered: {101, 200, 201, 304, 409},
		snapshot.Refused:  {401, 403},
		snapshot.NotFound: {404},
		snapshot.Failed:   {400, 410, 422, 429, 500, 503},
	} {
		for _, code := range codes {
			if got := snapshot.OutcomeOf(code); got != want {
				t.Errorf("%d is %d, want %d", code, got, want)
			}
		}
	}
}

func TestNamespacesListedPastTheBoundCountAsAll(t *testing.T) {
	var forwards, backwards snapshot.Calls
	for i := range 600 {
		forwards.List(fmt.Sprintf("team-%03d", i), snapshot.List, time.Unix(int64(i), 0))
		backwards.List(fmt.Sprintf("team-%03d", 599-i), snapshot.List, time.Unix(int64(599-i), 0))
	}
	all := snapshot.Touch{Verbs: snapshot.List, Last: time.Unix(599, 0)}
	if !slices.Equal(forwards.Listed, backwards.Listed) || len(forwards.Listed) != 500 || forwards.Listed[0] != all {
		t.Errorf("kept %d and %d, of which the first is %v", len(forwards.Listed), len(backwards.Listed), forwards.Listed[0])
	}
}
