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
	for _, calls := range x.callers.unnamed {
		// An API has one finding, and what OpenShift counted blocks whatever the counters say.
		if len(calls.live) > 0 || len(calls.past) > 0 && facts[calls.api] == nil {
			f := countedFinding(x, calls)
			f.Evidence = append(f.Evidence, facts[calls.api]...)
			findings = append(findings, f)
			delete(facts, calls.api)
		}
	}
	for api, evidence := range facts {
		f := unknownClient(x.upgrade, api)
		f.Evidence = evidence
		f.Steps = []Step{
			{Do: "Find the caller in the audit log.", Remedy: FindCaller},
			{Do: "The metric stays set until the API server restarts. If you know that the caller is fixed, waive the finding."},
		}
		if x.callers.audit.State == snapshot.Complete || isLoggedSinceStart(x, api) {
			f.Severity, f.Message = Warning, "Called since the API server started, but by no caller in the audit log that would break."
			f.Steps = []Step{{Do: "If a client may call less often than the window, look further back.", Remedy: LongerWindow}}
		}
		findings = append(findings, f)
	}
	return result{findings: findings}
}

func unknownClient(up *upgrade, api snapshot.API) Finding {
	f := up.finding(UnattributedCalls, api, "something calls it, and no evidence says what")
	f.Subject = "unknown client of " + api.String()
	return f
}

// unexplainedMetrics goes by the gauge of deprecated APIs, where the request counters of that server were not read.
func unexplainedMetrics(x *index) map[snapshot.API][]Fact {
	facts := map[snapshot.API][]Fact{}
	metrics := coverageOf(x.Coverage, snapshot.SourceMetrics)
	requested := slices.DeleteFunc(slices.Clone(x.Evidence.Scan.Requested), func(api snapshot.API) bool {
		// The garbage collector watches whatever is offered first.
		return x.upgrade.Standing(api) != diff.Removed || x.calls.offers.FirstSince(api, metrics.From)
	})
	record, _ := x.Evidence.Scan.Records.Of(snapshot.SourceMetrics)
	if counts := x.Evidence.Counts; counts != nil && slices.ContainsFunc(counts.Coverage.Lives, func(life snapshot.Period) bool {
		gauged := snapshot.Period{From: record.Coverage.From, To: record.Coverage.To.Add(-snapshot.LongestSilence)}
		return life.Widened(time.Second).Holds(gauged)
	}) {
		return facts
	}
	for _, api := range requested {
		if explainedSince(x, metrics.From, api) == 0 {
			const detail = "apiserver_requested_deprecated_apis shows a call since the API server started"
			facts[api] = []Fact{{snapshot.SourceMetrics, detail, metrics.To}}
		}
	}
	return facts
}

// explainedSince gives the verbs on an API for which some other rule blocks, by a call at or after a time.
// Exempt evidence explains nothing, since a second caller may hide behind it.
func explainedSince(x *index, start time.Time, api snapshot.API) snapshot.Verbs {
	const onObjects = snapshot.Get | snapshot.Writes
	for _, use := range x.calls.uses {
		if use.api == api && use.breaks() && !diff.Sum(use.builds).To.Before(start) {
			return ^snapshot.Verbs(0)
		}
	}
	start = start.Truncate(time.Second) // as the times in objects are
	for object := range x.objects.all {
		if object.at(api.GroupVersion()) != api {
			continue
		}
		facts, exemption := x.writers.writtenAs(object, api.GroupVersion())
		facts = slices.Concat(facts, x.calls.on(api, object.ObjectName))
		if exemption == "" && slices.ContainsFunc(facts, func(fact Fact) bool { return !fact.Time.Before(start) }) {
			return onObjects
		}
	}
	for _, release := range x.Evidence.Scan.Releases {
		for _, manifest := range release.Manifests {
			if isUsedAgain(manifest) && x.upgrade.apiOf(manifest.Type) == api && !release.Time.Before(start) {
				return onObjects
			}
		}
	}
	return 0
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
		if calls.API != api {
			continue
		}
		if total := calls.Total(metrics.From); total.Requests > 0 && total.Outcomes != snapshot.Refused {
			return true
		}
	}
	return false
}
