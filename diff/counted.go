package diff

import (
	"maps"
	"slices"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// CountedUsage is the calls of all clients on one API version, as the request counters show them.
type CountedUsage struct {
	snapshot.API
	Verbs    []string  `json:"verbs"`
	Requests uint64    `json:"requests"`
	LastSeen time.Time `json:"lastSeen"`
	// Undated is how many of the requests were made at some time before a server's first sample.
	Undated   uint64         `json:"undated"`
	Status    Status         `json:"status"`
	RemovedIn snapshot.Minor `json:"removedIn,omitzero"`
	// OfferedFirst is set if the control plane's calls are among them.
	OfferedFirst bool `json:"offeredFirst"`
	// Days are the UTC days of the window, from the first that was sampled.
	Days []CountedOnDay `json:"days"`
}

// CountedOnDay is the dated calls of one day.
type CountedOnDay struct {
	Date     string `json:"date"`
	Requests uint64 `json:"requests"`
	// Watched is set if a watch was seen open.
	Watched bool `json:"watched"`
	// Covered is set if every API server was sampled throughout. Otherwise no calls is not zero calls.
	Covered bool `json:"covered"`
}

// CountedUsages lists the APIs on which the request counters show calls.
func CountedUsages(evidence *snapshot.Evidence, now snapshot.Surface) []CountedUsage {
	counted := evidence.Counts.ByAPI(evidence.Window.From)
	usages := make([]CountedUsage, 0, len(counted))
	if len(counted) == 0 {
		return usages
	}
	first, blank := blankDays(evidence)
	for _, api := range slices.SortedFunc(maps.Keys(counted), snapshot.API.Compare) {
		entry, _ := lifecycle.Of(api)
		usage := CountedUsage{
			API: api, Status: statusOf(api, Upgrade{Now: now, Future: now}, false), RemovedIn: entry.Removed,
			OfferedFirst: now.OfferedFirst(api.ResourceID()) == api.Version, Days: slices.Clone(blank),
		}
		var verbs snapshot.Verbs
		for _, day := range counted[api] {
			verbs, usage.Requests, usage.LastSeen = verbs|day.Verb, usage.Requests+day.Requests, day.To
			if i := snapshot.DayNumber(day.To) - first; day.Undated {
				usage.Undated += day.Requests
			} else if i >= 0 && i < len(blank) {
				usage.Days[i].Requests += day.Requests
				usage.Days[i].Watched = usage.Days[i].Watched || !day.Watched.IsZero()
			}
		}
		usage.Verbs = verbs.Names()
		usages = append(usages, usage)
	}
	return usages
}

// DatedTime is when the request counters would have shown a call on its day.
func DatedTime(evidence *snapshot.Evidence) snapshot.Periods {
	if evidence.Counts == nil {
		return nil
	}
	firstSample := evidence.Window.To
	for _, process := range evidence.Counts.Processes {
		firstSample = slices.MinFunc([]time.Time{firstSample, process.Since}, time.Time.Compare)
	}
	return evidence.Counts.Coverage.Watched().Since(firstSample).Within(evidence.Window)
}

func blankDays(evidence *snapshot.Evidence) (first int, days []CountedOnDay) {
	first = snapshot.DayNumber(evidence.Window.To)
	for _, process := range evidence.Counts.Processes {
		first = min(first, snapshot.DayNumber(process.Since))
	}
	first = max(first, snapshot.DayNumber(evidence.Window.From))
	dated := DatedTime(evidence)
	for number := first; number <= snapshot.DayNumber(evidence.Window.To); number++ {
		day := snapshot.Periods{{From: snapshot.Midnight(number), To: snapshot.Midnight(number + 1)}}.Within(evidence.Window).Span()
		seen := dated.Within(day).Duration()
		covered := seen > 0 && seen+snapshot.CoarsestStep >= day.Duration()
		days = append(days, CountedOnDay{Date: snapshot.Midnight(number).Format(time.DateOnly), Covered: covered})
	}
	return first, days
}
