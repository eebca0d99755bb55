package advice

import (
	"strings"

	"al.essio.dev/pkg/shellescape"

	"recorder/diff/readiness"
	"recorder/snapshot"
)

// Findings words the remedy of each step, in place. A second call changes nothing.
func Findings(findings []readiness.Finding) {
	for i := range findings {
		finding := &findings[i]
		for j, step := range finding.Steps {
			if step.Remedy != "" {
				finding.Steps[j] = forStep(step, finding)
				finding.Fix = readiness.FixOf(finding.Steps)
			}
		}
	}
}

func forStep(step readiness.Step, finding *readiness.Finding) readiness.Step {
	sentence := strings.TrimSuffix(step.Do, ".")
	switch step.Remedy {
	case readiness.WaiveOnceStopped:
		step.Do += " Once nothing will repeat them, waive the finding or shorten --since."
	case readiness.CompareWithSwitchedOn:
		step.Do = sentence + ", and report with --like on a cluster that has it."
	case readiness.OfferStop:
		step.Do += " `recorder plan --via` picks one among the releases that you offer."
	case readiness.ReadValues:
		step.Do += " Judge again with --live, which checks the values and then gives the command."
	case readiness.LongerWindow:
		step.Do = "If a client may call less often than the window, report again with a longer --since."
	case readiness.DateCalls:
		step.Do = sentence + ": pass --prometheus, or keep `recorder run` sampling. If you know that the caller is fixed, " +
			"waive the finding."
	case readiness.ListSuspects:
		step.Do = sentence + ". A report with --live lists the suspects, and an audit log names the caller."
	case readiness.FindCaller:
		resource := snapshot.ResourceID{Group: snapshot.ParseGroupVersion(finding.API).Group, Name: finding.Resource}
		step.Do = sentence + ":"
		step.Run = "recorder ingest AUDIT-LOG && recorder clients " + shellescape.Quote(resource.String())
	}
	step.Remedy = ""
	return step
}
