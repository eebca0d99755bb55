package render

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/plan"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// planView is a plan with its findings at hand.
type planView struct {
	app.Plan
	byID map[string]*readiness.Finding
}

func viewOf(document app.Plan) planView {
	view := planView{document, map[string]*readiness.Finding{}}
	for i := range document.Findings {
		view.byID[document.Findings[i].ID] = &document.Findings[i]
	}
	return view
}

func (v planView) findingsOf(steps ...plan.Step) []readiness.Finding {
	most := 0
	for _, step := range steps {
		most += len(step.Findings)
	}
	findings := make([]readiness.Finding, 0, min(most, len(v.Findings)))
	seen := map[string]bool{}
	for _, step := range steps {
		for _, id := range step.Findings {
			if !seen[id] {
				seen[id], findings = true, append(findings, *v.byID[id])
			}
		}
	}
	return findings
}

// subjectsOf names what a step is about.
func (v planView) subjectsOf(step plan.Step) []string {
	var subjects []string
	for _, id := range step.Findings {
		subjects = append(subjects, v.byID[id].Subject)
	}
	return slices.Compact(slices.Sorted(slices.Values(subjects)))
}

// why says what a step prevents.
func (v planView) why(step plan.Step) string {
	if len(step.Findings) == 0 {
		return ""
	}
	f := v.byID[step.Findings[0]]
	return strings.TrimPrefix(strings.TrimSpace(f.API+" "+f.Resource)+": "+f.Message, ": ")
}

// Plan prints a summary that fits one screen, and then each stage.
func Plan(w io.Writer, style Style, document app.Plan) error {
	view := viewOf(document)
	return show(w, style, func(s *screen) {
		s.planSummary(view)
		for i, stage := range view.Stages {
			s.heading(bold, fmt.Sprintf("Stage %d: %s", i+1, stage.Target))
			s.stage(view, stage)
		}
		s.limits(document.AsReport())
		s.heading(verdictInk(view.Verdict), conclusion(document.AsReport()))
	})
}

func (s *screen) planSummary(view planView) {
	s.say(verdictInk(view.Verdict), "", headline(view.AsReport()))
	rows := []row{cells(bold, "STAGE", "BLOCKERS", "WARNINGS", "TARGET")}
	for i, stage := range view.Stages {
		part := readiness.Report{Findings: view.findingsOf(stage.Steps...)}
		blockers, warnings := part.Count(readiness.Blocker), part.Count(readiness.Warning)
		rows = append(rows, cells(plain, fmt.Sprint(i+1), fmt.Sprint(blockers), fmt.Sprint(warnings), stage.Target))
	}
	s.gap()
	s.grid("  ", rows)
	s.gap()
	if losses := countOf(view.Findings, losesData); losses > 0 {
		s.say(red, "Data loss: ", snapshot.Count(losses, "blocker")+" would lose data.")
	}
	if owners := blockersByOwner(view.Findings); owners != "" {
		s.say(plain, "Blockers by owner: ", owners)
	}
	if !view.Covered() {
		s.say(yellow, "Incomplete: ", "not everything could be seen, so steps may be missing. See Coverage below.")
	}
	s.say(bold, "Next: ", NextStep(view.Plan))
}

// NextStep says in a sentence or two what to do first.
func NextStep(document app.Plan) string {
	next := document.Next()
	switch {
	case next.Scripted:
		steps := countOf(document.Stages[0].Steps, func(step plan.Step) bool { return step.Scripted })
		return fmt.Sprintf("Run the script that `recorder plan -o script` prints, which takes %s of stage 1.",
			snapshot.Count(steps, "step"))
	case len(next.Findings) > 0:
		return fmt.Sprintf("%s (%s: %s)", sentence(next.Do), next.Owner, snapshot.Abridge(viewOf(document).subjectsOf(next), 1))
	case !document.Covered():
		return "Close the gaps in the coverage, and plan again."
	}
	return sentence(next.Do)
}

// sentence ends a step's text that no command follows.
func sentence(do string) string {
	if text, leads := strings.CutSuffix(do, ":"); leads {
		return text + "."
	}
	return do
}

func losesData(f readiness.Finding) bool { return f.LosesData && f.Severity == readiness.Blocker }

func countOf[T any](items []T, counts func(T) bool) int {
	count := 0
	for _, item := range items {
		if counts(item) {
			count++
		}
	}
	return count
}

// blockersByOwner puts the owner with the most first.
func blockersByOwner(findings []readiness.Finding) string {
	counts := map[string]int{}
	for i := range findings {
		if findings[i].Severity == readiness.Blocker {
			counts[plan.OwnerOf(&findings[i])]++
		}
	}
	owners := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for i, owner := range owners {
		owners[i] = fmt.Sprint(owner, " ", counts[owner])
	}
	return snapshot.Abridge(owners, 10)
}

var timeTitles = map[readiness.When]string{readiness.Before: "Before", readiness.During: "During", readiness.After: "After"}

// stage prints as one the steps that differ only in their owner, and says what steps are for once, after the last of them.
func (s *screen) stage(view planView, stage plan.Stage) {
	var runs [][]plan.Step
	for i, step := range stage.Steps {
		if last := len(runs) - 1; i > 0 && step.When == runs[last][0].When && step.Do == runs[last][0].Do &&
			view.why(step) == view.why(runs[last][0]) {
			runs[last] = append(runs[last], step)
		} else {
			runs = append(runs, []plan.Step{step})
		}
	}
	sameFindings := func(a, b plan.Step) bool { return a.When == b.When && slices.Equal(a.Findings, b.Findings) }
	for i, alike := range runs {
		if i == 0 || alike[0].When != runs[i-1][0].When {
			s.say(bold, "  ", timeTitles[alike[0].When])
		}
		lead := fmt.Sprintf("  %3d. ", i+1)
		s.step(lead, alike)
		if len(alike[0].Findings) > 0 && (i+1 == len(runs) || !slices.EqualFunc(alike, runs[i+1], sameFindings)) {
			s.purpose(view, strings.Repeat(" ", len(lead)), alike)
		}
	}
}

func (s *screen) step(lead string, alike []plan.Step) {
	first, indent := alike[0], strings.Repeat(" ", len(lead))
	var commands []string
	for _, step := range alike {
		commands = append(commands, step.Commands...)
	}
	hidden := len(commands) > 0 && !s.All && (first.Scripted || len(commands) > 2)
	do := first.Do
	if hidden {
		do = sentence(do)
	}
	s.say(plain, lead, tagOf(first)+do)
	if hidden && !first.Scripted {
		s.say(dim, indent, snapshot.Count(len(commands), "command")+"; --all prints them")
	}
	for _, command := range commands {
		if !hidden {
			s.verbatim(indent, command)
		}
	}
}

func (s *screen) purpose(view planView, indent string, alike []plan.Step) {
	s.say(dim, indent+"Why: ", view.why(alike[0]))
	shown := alike[:s.most(len(alike), 5)]
	for _, step := range shown {
		subjects := view.subjectsOf(step)
		s.say(plain, indent+"- ", step.Owner+": "+snapshot.Abridge(subjects, s.most(len(subjects), 2)))
	}
	s.more(indent, len(alike)-len(shown))
}

func tagOf(step plan.Step) string {
	switch {
	case step.Scripted:
		return "[script] "
	case step.Optional:
		return "[optional] "
	}
	return ""
}
