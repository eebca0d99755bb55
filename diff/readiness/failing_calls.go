package readiness

import (
	"slices"

	"recorder/diff"
	"recorder/snapshot"
)

// isNotFound reports whether calls on a resource that nothing defines all got 404
// from an observed cluster, as they do after a CRD has been deleted.
func (a *assessment) isNotFound(api snapshot.API, builds []snapshot.BuildCalls) bool {
	unavailable := slices.Contains(a.now.Groups[api.Group].Unavailable, api.Version)
	return a.fateOf(api) == unjudged && a.now.Release.Minor != 0 && !unavailable && diff.Sum(builds).Outcomes&snapshot.NotFound != 0
}

// noteFailing turns a finding on calls that no upgrade can break, since they fail
// already, into failing-calls. Only the question "what is broken today?" blocks on those.
func (a *assessment) noteFailing(f *Finding, api snapshot.API, outcomes snapshot.Outcomes) {
	switch fate := a.fateOf(api); {
	case outcomes == snapshot.Refused:
		f.Rule, f.Severity, f.Message = FailingCalls, Warning, "These calls have never worked: each was refused with 401 or 403."
	case fate == gone || fate == unjudged:
		f.Rule, f.Message = FailingCalls, "No longer served: these calls get 404 today."
		if outcomes&snapshot.NotFound == 0 {
			f.Message = "No longer served: the next of these calls will get 404."
		}
		if !a.Target.Current {
			f.Severity = Warning
		}
	case neverWorked(outcomes):
		f.Rule, f.Severity, f.Message = FailingCalls, Warning, "These calls have never worked: what they ask for does not exist, so they get 404 today too."
	}
}

// neverWorked is false for calls whose answers were not logged.
func neverWorked(outcomes snapshot.Outcomes) bool {
	return outcomes != 0 && outcomes&snapshot.Reached == 0
}
