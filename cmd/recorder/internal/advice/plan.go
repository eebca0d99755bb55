package advice

import (
	"recorder/diff/plan"
	"recorder/diff/readiness"
)

// Plan words the remedies of a plan's findings, steps and coverage, in place.
func Plan(p *plan.Plan) {
	Findings(p.Findings)
	p.Coverage = Coverage(p.Coverage)
	findings := map[string]*readiness.Finding{}
	for i := range p.Findings {
		findings[p.Findings[i].ID] = &p.Findings[i]
	}
	for _, stage := range p.Stages {
		for i := range stage.Steps {
			step := &stage.Steps[i]
			switch step.Remedy {
			case "":
			case plan.Recheck:
				step.Do = "Check that nothing is broken, with `recorder report --live --target current`."
			case plan.Replan:
				step.Do = "Run `recorder plan` again: the next stage's script is made from the cluster as it is then."
			default:
				worded := forStep(readiness.Step{Do: step.Do, Run: step.Run, Remedy: step.Remedy}, findings[step.Findings[0]])
				if worded.Run != step.Run {
					step.Run, step.Commands = worded.Run, []string{worded.Run}
				}
				step.Do = worded.Do
			}
			step.Remedy = ""
		}
	}
}
