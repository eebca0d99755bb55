package readiness

import (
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
		severity := Warning
		switch {
		case use.outcomes() == snapshot.Refused:
			f.Message = "These calls have never worked: each was refused with 401 or 403."
		case isUnserved(x.upgrade.Standing(use.api)):
			f.Message = "No longer served: these calls get 404 today."
			if use.outcomes()&snapshot.NotFound == 0 {
				f.Message = "No longer served: the next of these calls will get 404."
			}
			if x.Target.Current {
				severity = Blocker
			}
		default:
			f.Message = "These calls have never worked: what they ask for does not exist, so they get 404 today too."
		}
		if f.Exemption == "" {
			f.Severity = severity
		}
		findings = append(findings, f)
	}
	return result{findings: findings}
}

func (u use) failsAlready(up *upgrade) bool {
	return neverWorked(u.outcomes()) || isUnserved(up.Standing(u.api))
}

func isUnserved(standing diff.Standing) bool { return standing == diff.Gone || standing == diff.Absent }

// neverWorked is false for calls whose answers were not logged.
func neverWorked(outcomes snapshot.Outcomes) bool {
	return outcomes != 0 && outcomes&snapshot.Reached == 0
}
