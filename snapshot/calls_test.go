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
		Period: snapshot.Period{From: midnight, To: latest},
		Verbs:  snapshot.Get | snapshot.Watch, Outcomes: snapshot.Answered, Requests: 2,
	}
	if got := calls.Total(midnight); got != want {
		t.Errorf("since midnight: got %+v, want %+v", got, want)
	}
}

func TestTheSameObjectsAreRememberedInAnyOrder(t *testing.T) {
	touch := func(i int) snapshot.Touch {
		return snapshot.Touch{ObjectName: snapshot.ObjectName{Name: fmt.Sprintf("job-%03d", i)}, Verbs: snapshot.Get}
	}
	var forwards, backwards snapshot.Calls
	for i := range 600 {
		forwards.Touch(touch(i))
		backwards.Touch(touch(599 - i))
	}
	if !slices.Equal(forwards.Touched, backwards.Touched) || len(forwards.Touched) != 500 || !forwards.MoreTouched || !backwards.MoreTouched {
		t.Errorf("kept %d and %d objects, want the same 500 and a note of more", len(forwards.Touched), len(backwards.Touched))
	}
}

func TestVerbsAreNamedReadsFirst(t *testing.T) {
	verbs := snapshot.ParseVerb("proxy") | snapshot.ParseVerb("deletecollection") | snapshot.ParseVerb("get")
	if got, want := verbs.Names(), []string{"get", "deletecollection", "other"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
