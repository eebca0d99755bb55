package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/readiness"
)

// maxMarkdown leaves room under the 65,536 characters of a GitHub comment.
const maxMarkdown = 55000

// Markdown puts every name in a code span or a fenced block, where no forge
// makes a link, a mention or HTML of it.

// ReportMarkdown writes a report for a pull request or a job summary.
func ReportMarkdown(w io.Writer, style Style, report app.Report) error {
	var out strings.Builder
	fmt.Fprintf(
		&out,
		"## Upgrade readiness: %s\n\n%s to %s. %s\n\n",
		report.Verdict,
		code(subjectOf(report)),
		code(report.Target),
		conclusion(report),
	)
	var table, details strings.Builder
	left := 0
	for _, cause := range causes(report.Findings) {
		first := cause[0]
		if first.Severity == readiness.Info && !style.All {
			continue
		}
		if table.Len()+details.Len() > maxMarkdown && !style.All {
			left += len(cause)
			continue
		}
		fmt.Fprintf(
			&table,
			"| %s | %s | %s | %s | %d |\n",
			first.Severity,
			first.Rule,
			cell(first.API+" "+first.Resource),
			cell(first.Replacement),
			len(cause),
		)
		fmt.Fprintf(&details, "### %s\n\n%s\n", code(causeTitle(cause)), fenced(style, func(s *screen) { s.cause(cause) }))
	}
	if table.Len() > 0 {
		fmt.Fprintf(&out, "| Severity | Rule | API | Replacement | Findings |\n|---|---|---|---|--:|\n%s\n%s", &table, &details)
	}
	if left > 0 {
		fmt.Fprintf(&out, "%d more findings do not fit here; `--all` or `-o json` has them.\n\n", left)
	}
	out.WriteString("### What was seen\n\n" + fenced(style, func(s *screen) {
		s.harmless(report.Findings)
		s.limits(report)
	}))
	_, err := io.WriteString(w, out.String())
	return err
}

// DiffMarkdown writes a diff for a pull request or a job summary.
func DiffMarkdown(w io.Writer, style Style, document app.Changes) error {
	_, err := fmt.Fprintf(w, "## API changes: %s\n\n%s\n\n%s",
		strings.ToLower(tally(document.Changes)), code(diffTitle(document)), fenced(style, func(s *screen) { s.diff(document) }))
	return err
}

// ticks returns a run of backticks longer than any in the text.
func ticks(text string, least int) string {
	longest, run := 0, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", max(longest+1, least))
}

func code(name string) string {
	name = cmp.Or(strings.TrimSpace(Text(name)), "-")
	if fence := ticks(name, 1); len(fence) > 1 {
		return fence + " " + name + " " + fence
	}
	return "`" + name + "`"
}

// cell is code for a table, where a pipe would end the cell even within a span.
// It is spelled out, since a backslash before it could itself be escaped by the name.
func cell(name string) string { return code(strings.ReplaceAll(name, "|", `\x7c`)) }

func fenced(style Style, draw func(*screen)) string {
	s := &screen{All: style.All}
	draw(s)
	fence := ticks(s.out.String(), 3)
	return fence + "text\n" + s.out.String() + fence + "\n"
}
