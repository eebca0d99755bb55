package audittest

import (
	"iter"
	"net/http"
	"time"

	"recorder/snapshot"
)

// Hum yields the least that shows a living cluster whose reads are logged: from the start of
// a period to its end, a list every five minutes of one of three resources that no upgrade removes.
func Hum(period snapshot.Period) iter.Seq[Event] {
	resources := []string{"pods", "services", "configmaps"}
	return func(yield func(Event) bool) {
		for i, at := 0, period.From; ; i, at = i+1, at.Add(5*time.Minute) {
			last := !at.Before(period.To)
			if last {
				at = period.To
			}
			event := Event{
				ID: "hum-" + at.UTC().Format(time.RFC3339Nano), Stage: ResponseComplete, Verb: "list", Code: http.StatusOK, Received: at,
				Build: snapshot.Build{User: "system:serviceaccount:monitoring:inventory", UserAgent: "inventory/v1.0.0"},
				API:   snapshot.API{Version: "v1", Resource: resources[i%len(resources)]},
			}
			if !yield(event) || last {
				return
			}
		}
	}
}
