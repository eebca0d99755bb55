package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/plan"
	"recorder/diff/readiness"
)

// PlanMarkdown writes a checklist for each owner. Each stands alone, so that it can be pasted into a ticket.
func PlanMarkdown(w io.Writer, style Style, document app.Plan) error {
	view := viewOf(document)
	var out strings.Builder
	fmt.Fprintf(&out, "# Upgrade plan: %s\n\n%s\n", view.Verdict, fenced(style, func(s *screen) { s.planSummary(view) }))
	var owners []string
	for _, stage := range view.Stages {
		for _, step := range stage.Steps {
			owners = append(owners, step.Owner)
		}
	}
	for _, owner := range slices.Compact(slices.Sorted(slices.Values(owners))) {
		fmt.Fprintf(&out, "## %s\n\nFor the upgrade of %s to %s.\n\n", code(owner), code(subjectOf(view.AsReport())), code(view.Target))
		for i := range view.Stages {
			writeChecklist(&out, style, view, i, owner)
		}
	}
	out.WriteString("## What was seen\n\n" + fenced(style, func(s *screen) { s.limits(view.AsReport()) }))
	_, err := io.WriteString(w, out.String())
	return err
}

func writeChecklist(out *strings.Builder, style Style, view planView, stage int, owner string) {
	var when readiness.When
	for _, step := range view.Stages[stage].Steps {
		if step.Owner != owner {
			continue
		}
		if step.When != when {
			when = step.When
			fmt.Fprintf(out, "### %s stage %d: %s\n\n", timeTitles[when], stage+1, code(view.Stages[stage].Target))
		}
		fmt.Fprintf(out, "- [ ] %s\n", prose(tagOf(step)+sentence(step.Do)))
		if len(step.Findings) > 0 || step.Run != "" {
			for line := range strings.Lines(fenced(style, func(s *screen) { s.stepDetails(view, step) })) {
				out.WriteString("  " + line)
			}
		}
		out.WriteString("\n")
	}
}

func (s *screen) stepDetails(view planView, step plan.Step) {
	const mostLines = 20
	if len(step.Findings) > 0 {
		s.say(plain, "Why: ", view.why(step))
	}
	findings, commands := view.findingsOf(step), step.Commands
	shown := findings[:s.most(len(findings), mostLines)]
	for _, finding := range shown {
		s.verbatim("- ", finding.Subject)
		if !step.Scripted && finding.Rule != readiness.Manifest {
			s.evidence(finding.Evidence)
		}
	}
	s.more("", len(findings)-len(shown))
	if step.Scripted && !s.All {
		s.say(plain, "", "The script of `recorder plan -o script` does this.")
		return
	}
	for _, command := range commands[:s.most(len(commands), mostLines)] {
		s.verbatim("", command)
	}
	s.more("", len(commands)-s.most(len(commands), mostLines))
}

// prose is a sentence with names in it. Each word that is more than letters goes into a code span.
func prose(text string) string {
	words := strings.Fields(strings.ReplaceAll(Text(text), "`", ""))
	for i, word := range words {
		name := strings.TrimRight(word, ".,:;")
		if strings.ContainsFunc(name, func(r rune) bool { return r != '\'' && !isAlphanumeric(r) }) {
			words[i] = code(name) + word[len(name):]
		}
	}
	return strings.Join(words, " ")
}

func isAlphanumeric(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
}
