package render

import (
	"slices"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/plan"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// conclusionView is the report's last line, cut around the counts, which are links.
type conclusionView struct {
	Before, After      string
	Blockers, Warnings int
}

func newConclusionView(page app.Page) conclusionView {
	switch {
	case page.Unjudged != nil && len(page.Timeline.Moments) == 0:
		return conclusionView{Before: "Nothing to judge yet: the cluster has not been observed."}
	case page.Unjudged != nil:
		return conclusionView{Before: "Nothing to judge yet: the cluster's release is not known."}
	}
	view := conclusionView{Blockers: page.Count(readiness.Blocker), Warnings: page.Count(readiness.Warning)}
	counts := snapshot.Count(view.Blockers, "blocker") + ", " + snapshot.Count(view.Warnings, "warning")
	before, after, _ := strings.Cut(conclusion(page.Report), counts)
	view.After = after
	if page.Verdict == readiness.Ready { // any other verdict is the heading, and need not open the sentence too
		view.Before = before
	}
	return view
}

// nextView is the plan's first step.
type nextView struct {
	Do, Owner, Why string
	// Commands are left to the findings if there are many.
	Commands []string
	Subjects folded[subjectLink]
	// GapsFirst is set if the step would be the upgrade itself, and not everything could be seen.
	GapsFirst bool
	// Steps counts those that the first stage requires, and Scripted those that a script can take.
	Steps, Scripted int
	Stages          []string
}

// subjectLink has no ID for a finding that only a stop on the way has, and so the report lacks.
type subjectLink struct{ Subject, ID string }

func newNextView(page app.Page) *nextView {
	const mostCommands, mostSubjects = 2, 3
	if len(page.Plan.Stages) == 0 {
		return nil
	}
	planned, step, steps := viewOf(page.Plan), page.Plan.Next(), page.Plan.Stages[0].Steps
	next := &nextView{
		Do: sentence(step.Do), Owner: step.Owner, Why: planned.why(step),
		GapsFirst: len(step.Findings) == 0 && !page.Covered(),
		Steps:     countOf(steps, func(step plan.Step) bool { return !step.Optional }),
		Scripted:  countOf(steps, func(step plan.Step) bool { return step.Scripted }),
	}
	if len(step.Commands) <= mostCommands {
		next.Do, next.Commands = step.Do, step.Commands
	}
	links := make([]subjectLink, len(step.Findings))
	for i, id := range step.Findings[:min(len(links), mostSubjects)] {
		links[i].Subject = planned.byID[id].Subject
		if slices.ContainsFunc(page.Findings, func(f readiness.Finding) bool { return f.ID == id }) {
			links[i].ID = id
		}
	}
	next.Subjects = fold(links, mostSubjects)
	for _, stage := range page.Plan.Stages {
		next.Stages = append(next.Stages, stage.Target)
	}
	return next
}
