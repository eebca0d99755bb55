package readiness

import (
	"slices"

	"recorder/snapshot"
)

// unattributedCalls finds the calls that the API server's metrics show and nothing else explains.
func (a *assessment) unattributedCalls() []Finding {
	requested := slices.DeleteFunc(slices.Clone(a.Evidence.Scan.Requested), func(api snapshot.API) bool {
		// The garbage collector watches whatever is offered first.
		return a.fateOf(api) != removed || a.Evidence.EverOfferedFirst(api)
	})
	if len(requested) == 0 {
		return nil
	}
	explained := a.explained()
	var findings []Finding
	for _, api := range requested {
		if explained[api] {
			continue
		}
		f := a.finding(UnattributedCalls, api, "something calls it, and no evidence says what")
		f.Subject = "unknown client of " + api.String()
		f.Evidence = []Fact{{
			Source: snapshot.SourceMetrics,
			Detail: "apiserver_requested_deprecated_apis shows a call since the API server started",
			Time:   a.coverageOf(snapshot.SourceMetrics).To,
		}}
		f.Steps = []Step{
			{Do: "Find the caller in the audit log:", Run: "recorder ingest AUDIT-LOG && " + command("recorder", "clients", api.ResourceID().String())},
			{Do: "The metric stays set until the API server restarts. If you know that the caller is fixed, waive the finding."},
		}
		if a.coverageOf(snapshot.SourceAudit).State == snapshot.Complete {
			f.Severity, f.Message = Warning, "Called since the API server started, but not within the window that the audit log covers."
			f.Steps = []Step{{Do: "If a client may call less often than that, report again with a longer --since."}}
		}
		findings = append(findings, f)
	}
	return findings
}

// explained lists the APIs that some other evidence shows a call to.
func (a *assessment) explained() map[snapshot.API]bool {
	explained := map[snapshot.API]bool{}
	for _, client := range a.clients {
		for _, calls := range client.Calls {
			// A refused request never reaches the metric.
			explained[calls.API] = explained[calls.API] || calls.Outcomes != snapshot.Refused
		}
	}
	started := a.coverageOf(snapshot.SourceMetrics).From
	for object := range a.allObjects() {
		explained[object.at(object.LastApplied)] = true
		for _, write := range object.Writes {
			// A manager that had moved on before the API server started cannot have set the metric.
			recent := func(other snapshot.Write) bool { return other.Manager == write.Manager && !other.Time.Before(started) }
			if !object.Superseded(write) || slices.ContainsFunc(object.Writes, recent) {
				explained[object.at(write.APIVersion)] = true
			}
		}
	}
	for _, release := range a.Evidence.Scan.Releases {
		for _, manifest := range release.Manifests {
			explained[a.apiOf(manifest.Type)] = true
		}
	}
	return explained
}

func (a *assessment) coverageOf(source snapshot.Source) snapshot.Coverage {
	for _, coverage := range a.Coverage {
		if coverage.Source == source {
			return coverage
		}
	}
	return snapshot.Coverage{}
}
