package plan

import (
	"cmp"
	"slices"

	"recorder/diff/readiness"
	"recorder/snapshot"
)

// Plan is a report whose findings stand in stages. It holds no finding that needs nothing done.
type Plan struct {
	readiness.Report
	Stages []Stage `json:"stages"`
}

// Stage is one upgrade, with its steps in an order that works.
type Stage struct {
	Target string `json:"target"`
	Steps  []Step `json:"steps"`
}

// Next is the first step that must be taken. Every stage has one, if only the upgrade itself.
func (p Plan) Next() Step {
	steps := p.Stages[0].Steps
	return steps[max(0, slices.IndexFunc(steps, func(step Step) bool { return !step.Optional }))]
}

// Prepare completes the input of a stage, which has its target set, with what only I/O can tell.
type Prepare func(stage int, input readiness.Input) (readiness.Input, error)

// Make judges each of the stops, of which there must be one at least. The input's own target only names the plan.
func Make(input readiness.Input, stops []Stop, prepare Prepare) (Plan, error) {
	goal := input.Target
	var passages []readiness.Passage
	for i, stop := range stops {
		input.Target = stop.Target
		prepared, err := prepare(i, input)
		if err != nil {
			return Plan{}, err
		}
		passage, next, err := readiness.Pass(prepared, stop.Name, stop.Paths)
		if err != nil {
			return Plan{}, err
		}
		passages = append(passages, passage)
		if i+1 < len(stops) {
			input = next()
		}
	}

	plan := Plan{Report: passages[0].Report}
	if len(stops) > 1 {
		plan.Target = goal.String()
	}
	placed := place(passages)
	plan.Findings, plan.Coverage = placed[0], coverageOf(passages)
	plan.Findings = append(plan.Findings, slices.Concat(placed[1:]...)...)
	plan.NotJudged = passages[len(passages)-1].NotJudged
	for i, findings := range placed {
		steps := stepsOf(findings, i == 0)
		if isReached(stops[i], passages[i].From) {
			steps = append(steps, checkStep(i+1 < len(stops)))
		} else {
			steps = withUpgrade(steps, passages[i].Upgrade, i+1 < len(stops))
		}
		plan.Stages = append(plan.Stages, Stage{Target: cmp.Or(stops[i].Name, passages[i].Target), Steps: steps})
	}
	plan.Verdict = plan.Judge()
	return plan, nil
}

// isReached reports whether a stop is where the cluster is already, so that there is no upgrade to make.
func isReached(stop Stop, from snapshot.Surface) bool {
	return stop.Like == nil && (stop.Current || stop.Release != 0 && stop.Release == from.Release.Minor)
}

// coverageOf is all that any stage could not see.
func coverageOf(passages []readiness.Passage) []snapshot.Coverage {
	var all []snapshot.Coverage
	for _, passage := range passages {
		for _, coverage := range passage.Coverage {
			if !slices.ContainsFunc(all, func(known snapshot.Coverage) bool {
				return known.Source == coverage.Source && known.Detail == coverage.Detail && slices.Equal(known.Unread, coverage.Unread)
			}) {
				all = append(all, coverage)
			}
		}
	}
	return all
}
