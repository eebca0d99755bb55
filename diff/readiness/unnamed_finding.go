package readiness

import (
	"fmt"
	"strings"
	"time"

	"recorder/snapshot"
)

// The remedies of steps on calls that name no caller.
const (
	// ListSuspects is to read who may make the calls.
	ListSuspects snapshot.Remedy = "list-suspects"
	// DateCalls is to read counters that were sampled over time.
	DateCalls snapshot.Remedy = "date-calls"
)

// Counted sums up calls that name no caller.
type Counted struct {
	Verbs    []string `json:"verbs"`
	Requests uint64   `json:"requests"`
	// PerHour is the rate from the first call to the last. It is left out if the calls have no dates, or came in one go.
	PerHour float64 `json:"perHour,omitempty"`
	// Last is the time of the sample that showed the last call.
	Last time.Time `json:"last"`
	// WatchOpen is set if the newest sample has an open watch.
	WatchOpen bool `json:"watchOpen"`
	// Suspects are for whoever shows the finding to add, with AddSuspects.
	Suspects []snapshot.Suspect `json:"suspects,omitempty"`
}

func countedFinding(x *index, calls unnamedCalls) Finding {
	f := unknownClient(x.upgrade, calls.api)
	days := calls.live
	if len(days) == 0 {
		days = calls.past
	}
	f.Counted, f.Evidence = describeCounted(days, x.Evidence.Counts.Coverage.Seen(1).Span().To)
	find := Step{Do: "Find the caller.", Remedy: ListSuspects}
	switch {
	case len(calls.live) == 0 && calls.settled:
		f.exempt("the calls have stopped: they are overdue by their own rhythm, and a week has passed without one")
	case len(calls.live) == 0:
		f.Severity, f.Message = Warning, calls.why
		f.Steps = []Step{{Do: "Counters cannot tell one caller from two. Check that no job which runs rarely still uses this version."}}
	case neverWorked(days.total().Outcomes):
		f.Severity, f.Message = Warning, "Something calls it, and each call was refused or asked for a missing object."
		f.Steps = []Step{find, f.change("the client", "")}
	default:
		f.Steps = []Step{find, f.change("the client", ", or upgrade it to a build that uses that version"), howItClears(calls, f.Counted)}
	}
	return f
}

func howItClears(calls unnamedCalls, counted *Counted) Step {
	switch {
	case counted.WatchOpen:
		return Step{Do: "The finding clears once the watch has moved to the successor."}
	case calls.live.areUndated():
		return Step{Do: "To see when it last called, read counters that were sampled over time.", Remedy: DateCalls}
	case calls.wait > 0:
		return Step{Do: "The finding clears after " + snapshot.Span(calls.wait) + " more without such a call, if the successor is called."}
	case calls.overdue:
		return Step{Do: "The calls are overdue, but the caller may be down. They clear after a week, or once it calls the successor."}
	}
	return Step{Do: "The calls count until they are overdue by their own rhythm, or leave the window.", Remedy: WaiveOnceStopped}
}

func describeCounted(days countedDays, newestSample time.Time) (*Counted, []Fact) {
	total := days.total()
	counted := &Counted{Verbs: total.Verbs.Names(), Requests: total.Requests, Last: total.To}
	requests := func(t snapshot.Total) string {
		return fmt.Sprintf("%s (%s)", snapshot.Count(t.Requests, "request"), strings.Join(t.Verbs.Names(), ", "))
	}
	var parts []string
	undated, dated := days.split(func(day *snapshot.CountedDay) bool { return day.Undated })
	if sum, span := dated.total(), dated.active().Span(); sum.Requests > 0 {
		parts = append(parts, requests(sum))
		if sum.Requests > 1 && span.Duration() >= snapshot.SlotLength {
			counted.PerHour = float64(sum.Requests-1) / span.Duration().Hours()
			parts[0] += ", about " + describeRate(counted.PerHour)
		}
	}
	if sum := undated.total(); sum.Requests > 0 && sum.From.IsZero() {
		parts = append(parts, requests(sum)+" at some time before the first sample")
	} else if sum.Requests > 0 {
		parts = append(parts, requests(sum)+" at some time in the "+snapshot.Span(sum.Duration())+" after an API server started")
	}
	watchedAt, _ := days.lastWatch()
	watches, _ := days.splitVerbs(snapshot.Watch)
	switch {
	case watchedAt.IsZero():
	case watches.total().To.After(watchedAt) || newestSample.Sub(watchedAt) > snapshot.LongestSilence:
		parts = append(parts, "a watch was open, and has closed")
	default:
		counted.WatchOpen = true
		parts = append(parts, "a watch is open")
	}
	return counted, []Fact{{snapshot.SourceCounters, strings.Join(parts, "; "), total.To}}
}

func describeRate(perHour float64) string {
	const hoursInDay, hoursInWeek = 24, 168
	switch {
	case perHour >= 120:
		return fmt.Sprintf("%.0f a minute", perHour/60)
	case perHour >= 0.95:
		return fmt.Sprintf("%.0f an hour", perHour)
	case perHour*hoursInDay >= 0.95:
		return fmt.Sprintf("%.0f a day", perHour*hoursInDay)
	}
	return fmt.Sprintf("%.2g a week", perHour*hoursInWeek)
}

// sourceRBAC is that of the facts on suspects.
const sourceRBAC snapshot.Source = "rbac"

// AddSuspects puts the suspects, likeliest first, into a finding with Counted calls. An error says what could not be read.
func (f *Finding) AddSuspects(suspects []snapshot.Suspect, unread error) {
	f.Counted.Suspects = suspects
	var wildcards []string
	for _, suspect := range suspects {
		if suspect.Wildcard {
			wildcards = append(wildcards, suspect.String())
		} else {
			f.Evidence = append(f.Evidence, Fact{Source: sourceRBAC, Detail: describeSuspect(suspect)})
		}
	}
	if len(wildcards) > 0 {
		folded := "suspects by a wildcard role only: " + snapshot.Abridge(wildcards, 3)
		f.Evidence = append(f.Evidence, Fact{Source: sourceRBAC, Detail: folded})
	}
	find := "Find the caller among the suspects: service accounts whose roles allow these calls. " +
		"It may also be a person or a job outside the cluster."
	switch {
	case unread != nil:
		f.Evidence = append(f.Evidence, Fact{Source: sourceRBAC, Detail: "suspects were not read in full: " + unread.Error()})
		find = "Find the caller. Suspects are listed only with the right to list roles, their bindings and workloads."
	case len(suspects) == 0:
		find = "Find the caller. No service account may make these calls, so it is a person or a job outside the cluster."
	}
	if len(f.Steps) > 1 {
		f.Steps[0] = Step{Do: find}
		f.Fix = FixOf(f.Steps)
	}
}

func describeSuspect(suspect snapshot.Suspect) string {
	var workloads []string
	for _, workload := range suspect.Workloads {
		workloads = append(workloads, fmt.Sprintf("%s %s (%s)", workload.Kind, workload.Name, strings.Join(workload.Images, ", ")))
	}
	detail := fmt.Sprintf("suspect %s, by %s", suspect, snapshot.Abridge(suspect.Roles, 2))
	if len(workloads) > 0 {
		detail += ", runs " + snapshot.Abridge(workloads, 3)
	}
	return detail
}
