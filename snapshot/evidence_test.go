package snapshot_test

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"recorder/snapshot"
)

func TestCountedCallsStandInOnlyWhereNoLogShowsThem(t *testing.T) {
	now := time.Date(2030, 1, 2, 12, 30, 0, 0, time.UTC)
	api := snapshot.API{Group: "batch", Version: "v1beta1", Resource: "cronjobs"}
	counted := func(agent string, age time.Duration) snapshot.CountedCalls {
		hour := now.Truncate(time.Hour).Add(-age)
		return snapshot.CountedCalls{
			Build:    snapshot.Build{UserAgent: agent},
			API:      api,
			Requests: 9,
			Period:   snapshot.Period{From: hour, To: hour},
		}
	}
	evidence := snapshot.Evidence{Window: snapshot.Period{From: now.Add(-time.Hour), To: now}, Tally: &snapshot.Tally{}}
	evidence.Tally.Of(snapshot.Build{UserAgent: "logged/1"}, api).Add(1, now, snapshot.List, snapshot.Answered)
	evidence.Scan.Counted = []snapshot.CountedCalls{
		counted("logged/2", 0),
		counted("unlogged/1", time.Hour),
		counted("early/1", 2*time.Hour),
	}
	var got []string
	for _, calls := range evidence.Calls() {
		got = append(got, fmt.Sprintf("%s %s %d", calls.Build.UserAgent, calls.Source, calls.Requests))
	}
	if want := []string{"logged/1 audit 1", "unlogged/1 metrics 9"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
