package readiness

import (
	"slices"

	"recorder/diff"
	"recorder/snapshot"
)

// UnattributedCalls is the name of a rule.
const UnattributedCalls Rule = "unattributed-calls"

var unattributedCallsRule = rule{UnattributedCalls, "Something unknown calls an API version that is going away", findUnattributedCalls}

// findUnattributedCalls finds the calls that the API server's metrics show and nothing else explains.
func findUnattributedCalls(x *index) result {
	requested := slices.DeleteFunc(slices.Clone(x.Evidence.Scan.Requested), func(api snapshot.API) bool {
		// The garbage collector watches whatever is offered first.
		return x.upgrade.Standing(api) != diff.Removed || x.Evidence.EverOfferedFirst(api)
	})
	if len(requested) == 0 {
		return result{}
	}
	explained := explainedAPIs(x)
	var findings []Finding
	for _, api := range requested {
		if explained[api] {
			continue
		}
		f := x.upgrade.finding(UnattributedCalls, api, "something calls it, and no evidence says what")
		f.Subject = "unknown client of " + api.String()
		f.Evidence = []Fact{{
			Source: snapshot.SourceMetrics,
			Detail: "apiserver_requested_deprecated_apis shows a call since the API server started",
			Time:   coverageOf(x.Coverage, snapshot.SourceMetrics).To,
		}}
		f.Steps = []Step{
			{Do: "Find the caller in the audit log.", Remedy: FindCaller},
			{Do: "The metric stays set until the API server restarts. If you know that the caller is fixed, waive the finding."},
		}
		if coverageOf(x.Coverage, snapshot.SourceAudit).State == snapshot.Complete {
			f.Severity, f.Message = Warning, "Called since the API server started, but not within the window that the audit log covers."
			f.Steps = []Step{{Do: "If a client may call less often than that, look further back.", Remedy: LongerWindow}}
		}
		findings = append(findings, f)
	}
	return result{findings: findings}
}

// explainedAPIs lists the APIs that some other evidence shows a call to.
func explainedAPIs(x *index) map[snapshot.API]bool {
	explained := map[snapshot.API]bool{}
	for _, client := range x.clients {
		for _, calls := range client.Calls {
			// A refused request never reaches the metric.
			explained[calls.API] = explained[calls.API] || calls.Outcomes != snapshot.Refused
		}
	}
	started := coverageOf(x.Coverage, snapshot.SourceMetrics).From
	for object := range x.objects.all {
		explained[object.at(object.LastApplied)] = true
		for _, write := range object.Writes {
			// A manager that had moved on before the API server started cannot have set the metric.
			recent := func(other snapshot.Write) bool { return other.Manager == write.Manager && !other.Time.Before(started) }
			if !object.Superseded(write) || slices.ContainsFunc(object.Writes, recent) {
				explained[object.at(write.APIVersion)] = true
			}
		}
	}
	for _, release := range x.Evidence.Scan.Releases {
		for _, manifest := range release.Manifests {
			explained[x.upgrade.apiOf(manifest.Type)] = true
		}
	}
	return explained
}
