package snapshot_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"recorder/snapshot"
)

// requestsFrom counts the requests with the serial numbers from first up to end.
func requestsFrom(first, end uint64) (requests snapshot.Requests) {
	for serial := first; serial < end; serial++ {
		requests.Add(snapshot.RequestID(rand.NewPCG(serial, 1).Uint64()))
	}
	return requests
}

func TestRequestsAreCountedOnceExactlyAndThenWithinAFewPercent(t *testing.T) {
	for _, want := range []uint64{0, 1, 128, 129, 1000, 12000, 200000} {
		stored, err := requestsFrom(0, want*2/3).AppendBinary(nil)
		var requests snapshot.Requests
		if err == nil {
			err = requests.UnmarshalBinary(stored)
		}
		if err != nil {
			t.Fatal(err)
		}
		requests.Merge(requestsFrom(want/3, want))
		count, estimated := requests.Count()
		if estimated != (want > 128) || !estimated && count != want || count < want*95/100 || count > want*105/100 {
			t.Errorf("%d requests were counted as %d, estimated %t", want, count, estimated)
		}
	}
}

func TestMalformedRequestsAreRefused(t *testing.T) {
	for name, data := range map[string][]byte{
		"part of an id":      {1, 2, 3},
		"ids out of order":   {0, 0, 0, 2, 0, 0, 0, 1},
		"too many ids":       make([]byte, 4*129),
		"a sketch cut short": append([]byte{2, 12, 0, 0, 0, 0, 16, 0}, make([]byte, 4000)...),
	} {
		if new(snapshot.Requests).UnmarshalBinary(data) == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestASealedDayMergesByItsPeriodInEitherOrder(t *testing.T) {
	hours := func(from, to int, requests snapshot.Requests) *snapshot.Calls {
		at := func(hour int) time.Time { return time.Date(2026, time.May, 1, hour, 0, 0, 0, time.UTC) }
		return &snapshot.Calls{Days: []snapshot.Day{{From: at(from), To: at(to), Requests: requests}}}
	}
	sealed := hours(8, 12, snapshot.SealedRequests(10, false))
	for _, test := range []struct {
		name      string
		other     *snapshot.Calls
		want      uint64
		estimated bool
	}{
		{"itself", sealed, 10, false},
		{"fewer calls within it are repeats", hours(9, 12, requestsFrom(0, 4)), 10, false},
		{"more calls within it cannot all be repeats", hours(9, 11, requestsFrom(0, 15)), 15, true},
		{"calls after it are new", hours(13, 14, requestsFrom(0, 4)), 14, false},
		{"an estimate before it is new", hours(1, 2, snapshot.SealedRequests(500, true)), 510, true},
		{"calls across its end may be either", hours(11, 14, requestsFrom(0, 4)), 10, true},
	} {
		for _, order := range [][]*snapshot.Calls{{sealed, test.other, test.other}, {test.other, sealed, sealed}} {
			var merged snapshot.Calls
			for _, calls := range order {
				merged.Merge(calls)
			}
			if total := merged.Total(time.Time{}); total.Requests != test.want || total.Estimated != test.estimated {
				t.Errorf("%s: got %d, estimated %t; want %d, %t", test.name, total.Requests, total.Estimated, test.want, test.estimated)
			}
		}
	}
}
