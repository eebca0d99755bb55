package readiness

import (
	"slices"
	"time"

	"recorder/diff"
	"recorder/snapshot"
)

// UnattributedCalls is the name of a rule.
const UnattributedCalls Rule = "unattributed-calls"

var unattributedCallsRule = rule{UnattributedCalls, "Something unknown calls an API version that is going away", findUnattributedCalls}

// findUnattributedCalls finds the calls that the cluster counted and nothing else explains.
func findUnattributedCalls(x *index) result {
	facts := unexplainedMetrics(x)
	for _, counted := range x.Evidence.Scan.Counted {
		if counted.Build == snapshot.UnnamedClients && x.upgrade.Standing(counted.API) == diff.Removed {
			detail := "APIRequestCount shows " + snapshot.Count(counted.Requests, "request") + " beyond those of its top users"
			facts[counted.API] = append(facts[counted.API], Fact{snapshot.SourceMetrics, detail, counted.Period.To})
		}
	}
	var findings []Finding
	for api, evidence := range facts {
		f := x.upgrade.finding(UnattributedCalls, api, "something calls it, and no evidence says what")
		f.Subject, f.Evidence = "unknown client of "+api.String(), evidence
		f.Steps = []Step{
			{Do: "Find the caller in the audit log.", Remedy: FindCaller},
			{Do: "The metric stays set until the API server restarts. If you know that the caller is fixed, waive the finding."},
		}
		if coverageOf(x.Coverage, snapshot.SourceAudit).State == snapshot.Complete || isLoggedSinceStart(x, api) {
			f.Severity, f.Message = Warning, "Called since the API server started, but by no caller in the audit log that would break."
			f.Steps = []Step{{Do: "If a client may call less often than the window, look further back.", Remedy: LongerWindow}}
		}
		findings = append(findings, f)
	}
	return result{findings: findings}
}

func unexplainedMetrics(x *index) map[snapshot.API][]Fact {
	facts := map[snapshot.API][]Fact{}
	requested := slices.DeleteFunc(slices.Clone(x.Evidence.Scan.Requested), func(api snapshot.API) bool {
		// The garbage collector watches whatever is offered first.
		return x.upgrade.Standing(api) != diff.Removed || x.Evidence.EverOfferedFirst(api)
	})
	if len(requested) == 0 {
		return facts
	}
	metrics := coverageOf(x.Coverage, snapshot.SourceMetrics)
	explained := explainedSince(x, metrics.From)
	for _, api := range requested {
		if !explained[api] {
			const detail = "apiserver_requested_deprecated_apis shows a call since the API server started"
			facts[api] = []Fact{{snapshot.SourceMetrics, detail, metrics.To}}
		}
	}
	return facts
}

// explainedSince lists the APIs on which some other rule blocks for a call at or after a time.
// Exempt evidence explains nothing, since a second caller may hide behind it.
func explainedSince(x *index, start time.Time) map[snapshot.API]bool {
	explained := map[snapshot.API]bool{}
	explain := func(api snapshot.API, called time.Time) {
		if !called.Before(start) {
			explained[api] = true
		}
	}
	for _, use := range x.calls.uses {
		if use.breaks() {
			explain(use.api, diff.Sum(use.builds).To)
		}
	}
	for object := range x.objects.all {
		for _, gv := range object.versions() {
			if facts, exemption := x.writers.writtenAs(object, gv); exemption == "" {
				for _, fact := range slices.Concat(facts, x.calls.on(object.at(gv), object.ObjectName)) {
					explain(object.at(gv), fact.Time)
				}
			}
		}
	}
	for _, release := range x.Evidence.Scan.Releases {
		for _, manifest := range release.Manifests {
			if isUsedAgain(manifest) {
				explain(x.upgrade.apiOf(manifest.Type), release.Time)
			}
		}
	}
	return explained
}

// isLoggedSinceStart reports whether a log shows calls on an API, and spans all the time that the metrics speak of.
// It then holds every caller that they do, however short it is.
func isLoggedSinceStart(x *index, api snapshot.API) bool {
	const startUp = 2 * time.Minute // an API server answers nothing at first
	metrics := coverageOf(x.Coverage, snapshot.SourceMetrics)
	spans := func(logged snapshot.Period) bool {
		return logged.From.Before(metrics.From.Add(startUp)) && logged.To.Add(snapshot.LongestSilence).After(metrics.To)
	}
	if x.Evidence.Tally == nil || !slices.ContainsFunc(x.Evidence.Tally.Coverage.Reads, spans) {
		return false
	}
	for calls := range x.Evidence.Tally.All() {
		if total := calls.Total(metrics.From); calls.API == api && total.Requests > 0 && total.Outcomes != snapshot.Refused {
			return true
		}
	}
	return false
}
