package demo

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"

	"recorder/cmd/recorder/internal/render"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// Show prints the story for people: the report in brief, the diff, and what to try next.
func Show(w io.Writer, style render.Style, result Result) error {
	var out strings.Builder
	before := result.Before
	fmt.Fprintf(&out, `This is a replay of a real API server's answers and audit log, with made-up clients and CRDs.
Its %d rounds took seconds each; their times are shifted to one a day, so that the last ends now.

$ recorder report    # the day before the upgrade, in brief
%s: %s %s -> %s, with %s
`, result.Days, strings.ToUpper(string(before.Verdict)), before.Cluster, before.Release, before.Target,
		snapshot.Count(before.Count(readiness.Blocker), "blocker"))
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, finding := range before.Findings {
		if finding.Severity == readiness.Blocker {
			fmt.Fprintf(table, "  %s\t%s %s\n", finding.Subject, finding.API, finding.Resource)
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	out.WriteString("\n$ recorder diff --since last-upgrade    # the cluster was upgraded anyway, and then an operator\n")
	if err := render.Diff(&out, style, result.After); err != nil {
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

// quote makes a path one word for a POSIX shell.
func quote(path string) string {
	if regexp.MustCompile(`^[\w@%+=:,./-]+$`).MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(render.Text(path), "'", `'\''`) + "'"
}
