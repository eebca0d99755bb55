package snapshot

import (
	"slices"
	"time"
)

// Evidence is everything known about who uses which API version.
type Evidence struct {
	// Window is the period in which calls count.
	Window Period
	// AboutToday is set if the question is what fails already, and not what an upgrade will break.
	AboutToday bool
	// Scanned is when scans called the cluster, which a whole audit log of that time must show.
	Scanned []time.Time
	// Timeline is when the cluster was observed.
	Timeline Timeline
	// Surfaces are those that the cluster had during the window, oldest first.
	Surfaces []Surface
	// SurfaceTimes are when each of them was first observed.
	SurfaceTimes []time.Time
	Tally        *Tally
	// Counts are the calls that request counters showed. It may be nil.
	Counts    *Counts
	Scan      Scan
	Manifests []Manifest
}

// BuildCalls is the calls of one build on one API within a window.
type BuildCalls struct {
	*Calls
	Total
	// Source is audit, or metrics for calls that the cluster counted itself.
	Source Source
}

// Calls sums up each build's calls within the window. The cluster's own counts
// stand in only where no audit log shows the same calls.
func (e Evidence) Calls() []BuildCalls {
	var all []BuildCalls
	if e.Tally != nil {
		all = slices.Grow(all, e.Tally.Len())
		for _, calls := range e.Tally.Rows() {
			if total := calls.Total(e.Window.From); total.Requests > 0 {
				all = append(all, BuildCalls{calls, total, SourceAudit})
			}
		}
	}
	if len(e.Scan.Counted) == 0 {
		return all
	}
	type caller struct {
		Client
		API
	}
	audited := map[caller]bool{}
	for _, calls := range all {
		audited[caller{calls.Build.Client(), calls.API}] = true
	}
	for _, counted := range e.Scan.Counted {
		// A count is dated by the start of its hour.
		if !audited[caller{counted.Build.Client(), counted.API}] && counted.Period.To.Add(time.Hour).After(e.Window.From) {
			total := Total{Period: counted.Period, Verbs: counted.Verbs, Outcomes: Answered, Requests: counted.Requests}
			all = append(all, BuildCalls{&Calls{Build: counted.Build, API: counted.API}, total, SourceMetrics})
		}
	}
	return all
}
