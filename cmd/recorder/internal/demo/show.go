package demo

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// Show prints the story for people: a report in brief, the diff, the next upgrade with its plan, and what to try next.
func Show(w io.Writer, style render.Style, result Result) error {
	var out strings.Builder
	fmt.Fprintf(&out, `This is a replay of a real API server's answers and audit log, with made-up clients and CRDs.
Its %d rounds took seconds each; their times are shifted to one a day, so that the last ends now.

$ recorder report    # the day before the upgrade, in brief
`, result.Days)
	if err := brief(&out, result.Before); err != nil {
		return err
	}
	out.WriteString("\n$ recorder diff --since last-upgrade    # the cluster was upgraded anyway, and then an operator\n")
	if err := render.Diff(&out, style, result.After); err != nil {
		return err
	}
	if err := showNext(&out, style, result.Next); err != nil {
		return err
	}
	fmt.Fprintf(&out, `
The history is kept. Try these (from a checkout, with "go run ./cmd/recorder" for "recorder"):
  recorder --db %[1]s report
  recorder --db %[1]s clients
  recorder --db %[1]s log topics
Write the timeline page, then open timeline.html in a browser:
  recorder --db %[1]s report -o html > timeline.html
`, quote(result.History))
	_, err := io.WriteString(w, out.String())
	return err
}

// showNext stops the report after its first cause, and the plan before its first optional step.
func showNext(w io.Writer, style render.Style, next Prediction) error {
	var report, plan strings.Builder
	if err := errors.Join(render.Report(&report, style, next.Report), render.Plan(&plan, style, next.Plan)); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, `
$ recorder report --live --crds next.yaml    # what would the operator's next release break?
%s...

$ recorder plan --live --crds next.yaml
%s...
`, linesBefore("BLOCKER stored-version", report.String()), linesBefore("[optional]", plan.String()))
	return err
}

func linesBefore(marker, text string) string {
	text, _, _ = strings.Cut(text, marker)
	return text[:strings.LastIndex(text, "\n")+1]
}

func brief(w io.Writer, report app.Report) error {
	fmt.Fprintf(w, "%s: %s %s -> %s, with %s\n", strings.ToUpper(string(report.Verdict)), report.Cluster, report.Release, report.Target,
		snapshot.Count(report.Count(readiness.Blocker), "blocker"))
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, finding := range report.Findings {
		if finding.Severity == readiness.Blocker {
			fmt.Fprintf(table, "  %s\t%s %s\n", finding.Subject, finding.API, finding.Resource)
		}
	}
	return table.Flush()
}

// quote makes a path one word for a POSIX shell.
func quote(path string) string {
	if regexp.MustCompile(`^[\w@%+=:,./-]+$`).MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(render.Text(path), "'", `'\''`) + "'"
}
