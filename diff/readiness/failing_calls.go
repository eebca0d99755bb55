package readiness

import (
	"slices"

	"recorder/diff"
	"recorder/snapshot"
)

// FailingCalls is the name of a rule.
const FailingCalls Rule = "failing-calls"

var failingCallsRule = rule{FailingCalls, "A client's calls never worked, or already fail", findFailingCalls}

// findFailingCalls finds the calls that no upgrade can break, since they fail already.
// Only the question "what is broken today?" blocks on those.
func findFailingCalls(x *index) result {
	var findings []Finding
	for _, use := range x.calls.uses {
		if !use.failsAlready(x.upgrade) {
			continue
		}
		f := use.finding(x.upgrade, FailingCalls)
		f.Severity = Warning
		switch {
		case use.outcomes() == snapshot.Refused:
			f.Message = "These calls have never worked: each was refused with 401 or 403."
		case !isUnserved(x.upgrade.Standing(use.api)):
			f.Message = "These calls have never worked: what they ask for does not exist, so they get 404 today too."
		case !use.calledSince(x.calls.offers.Withdrawn(use.api)):
			f.Message = "No longer served: these calls were made while it was, and the next will get 404."
		default:
			f.Message = "No longer served: these calls get 404 today."
			if x.Target.Current {
				f.Severity = Blocker
			}
		}
		use.soften(&f)
		findings = append(findings, f)
	}
	return result{findings: findings}
}

func (u use) failsAlready(up *upgrade) bool {
	return neverWorked(u.outcomes()) || isUnserved(up.Standing(u.api))
}

// calledSince reports whether some build's last call came after its version went, which it did within a period.
// Within that period only a 404 shows it.
func (u use) calledSince(withdrawn snapshot.Period) bool {
	return slices.ContainsFunc(u.builds, func(calls snapshot.BuildCalls) bool {
		notFound := calls.Outcomes&snapshot.NotFound != 0
		return calls.To.After(calls.LastSuccess) && (!calls.To.Before(withdrawn.To) || notFound && calls.To.After(withdrawn.From))
	})
}

func isUnserved(standing diff.Standing) bool { return standing == diff.Gone || standing == diff.Absent }

// neverWorked is false for calls whose answers were not logged.
func neverWorked(outcomes snapshot.Outcomes) bool {
	return outcomes != 0 && outcomes&snapshot.Reached == 0
}
