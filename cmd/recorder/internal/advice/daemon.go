package advice

import (
	"recorder/diff/plan"
	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
	"recorder/snapshot/usage/counters"
	"recorder/snapshot/usage/counters/prometheus"
)

const followLogs = "give the daemon --audit-log or --audit-webhook-listen"

// daemonGapAdvice words the remedies whose usual advice names a flag that run lacks.
var daemonGapAdvice = map[snapshot.Remedy]string{
	readiness.ReadContents:   "the daemon reads no contents, so judge this target with `recorder report`, or pass --skip contents",
	readiness.CheckOwner:     "check the owner setting",
	readiness.GiveCRDs:       "the daemon takes no CRD files, so judge that release's with `recorder report`",
	readiness.NewerCatalog:   "use a newer recorder, or judge that release's CRDs with `recorder report`",
	readiness.NewerLifecycle: "use a newer recorder",
	readiness.NameCallers:    "an audit log can; " + followLogs + ", or accept the gap with --skip audit",
	audit.FeedMissingLogs:    "ingest the missing logs, or pass --skip audit",
	audit.FeedEveryServer:    "give the daemon this cluster's log from every API server, or pass --skip audit",
	audit.WidenWindow:        "give --window 8d or more, or pass --skip audit",
	counters.KeepSampling:    "keep the daemon running, or pass --prometheus",
	counters.WidenWindow:     "give --window 8d or more",
	prometheus.AskAgain:      "check that all its stores are up",
}

// daemonStepAdvice follows the text of a step.
var daemonStepAdvice = map[snapshot.Remedy]string{
	readiness.WaiveOnceStopped:      "Once nothing will repeat them, waive the finding or shorten --window.",
	readiness.CompareWithSwitchedOn: "`recorder report` can judge by a cluster that has it.",
	readiness.OfferStop:             "`recorder plan` can pick one.",
	readiness.ReadValues:            "The daemon reads no values. A live `recorder report` checks them, and then gives the command.",
	readiness.LongerWindow:          "A longer --window does that.",
	readiness.DateCalls:             "Keep the daemon running, or pass --prometheus. If the caller is fixed, waive the finding.",
	readiness.ListSuspects:          "An audit log names it: " + followLogs + ".",
	readiness.FindCaller:            "For that, " + followLogs + ".",
	plan.Recheck:                    "This page does that for the target current.",
}

// DaemonReport words in place the remedies that a daemon meets in its own way. Findings and Coverage word the rest.
func DaemonReport(report *readiness.Report) {
	for i := range report.Coverage {
		coverage := &report.Coverage[i]
		if try := forDaemonGap(*coverage); try != "" {
			coverage.Detail, coverage.Remedy = coverage.Detail+"; "+try, ""
		}
	}
	for i := range report.Findings {
		finding := &report.Findings[i]
		for j := range finding.Steps {
			step := &finding.Steps[j]
			step.Do, step.Remedy = forDaemonStep(step.Do, step.Remedy)
		}
		finding.Fix = readiness.FixOf(finding.Steps)
	}
}

// DaemonPlan is DaemonReport for a plan. Plan words the rest.
func DaemonPlan(p *plan.Plan) {
	DaemonReport(&p.Report)
	for _, stage := range p.Stages {
		for i := range stage.Steps {
			step := &stage.Steps[i]
			step.Do, step.Remedy = forDaemonStep(step.Do, step.Remedy)
		}
	}
}

func forDaemonGap(coverage snapshot.Coverage) string {
	switch {
	case coverage.Remedy != snapshot.ReadAgain:
		return daemonGapAdvice[coverage.Remedy]
	case coverage.Source == snapshot.SourceAudit:
		return followLogs + ", or pass --skip audit"
	case coverage.Source == snapshot.SourceDiscovery:
		return "it is read as soon as the cluster answers"
	}
	return "wait for a scan (see --scan-interval), or pass --skip " + string(coverage.Source)
}

// forDaemonStep returns a step's text, and the remedy that is still to be worded.
func forDaemonStep(do string, remedy snapshot.Remedy) (string, snapshot.Remedy) {
	if try, found := daemonStepAdvice[remedy]; found {
		return do + " " + try, ""
	}
	return do, remedy
}
