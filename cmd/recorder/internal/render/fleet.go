package render

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// Fleet prints a row for each cluster. What sums them up comes last, where a terminal still shows it after a thousand rows.
func Fleet(w io.Writer, style Style, fleet app.Fleet) error {
	return show(w, style, func(s *screen) {
		rows := []row{cells(bold, "CLUSTER", "RELEASE", "TARGET", "VERDICT", "BLOCKERS", "AGE", "COVERAGE")}
		for _, c := range fleet.Clusters {
			rows = append(rows, cells(verdictInk(c.Verdict), c.Cluster, dash(c.Release), dash(c.Target), string(c.Verdict), blockersOf(c), ageOf(c, fleet), coverageOf(c)))
		}
		if len(fleet.Clusters) > 0 {
			s.grid("", rows)
		}
		s.fleetDetails(fleet)
		s.heading(verdictInk(fleet.Verdict), fleetConclusion(fleet))
	})
}

// FleetMarkdown writes a fleet for an issue or a job summary.
func FleetMarkdown(w io.Writer, style Style, fleet app.Fleet) error {
	var out strings.Builder
	fmt.Fprintf(&out, "## Fleet readiness: %s\n\n%s\n\n", fleet.Verdict, fleetConclusion(fleet))
	details := ""
	if len(fleet.Shared)+len(fleet.Unreadable) > 0 {
		details = "\n" + fenced(style, func(s *screen) { s.fleetDetails(fleet) })
	}
	out.WriteString("| Cluster | Release | Target | Verdict | Blockers | Age | Coverage |\n|---|---|---|---|--:|--:|---|\n")
	for i, c := range fleet.Clusters {
		if out.Len()+len(details) > maxMarkdown && !style.All {
			fmt.Fprintf(&out, "\n%d more clusters do not fit here; `--all` or `-o json` has them.\n", len(fleet.Clusters)-i)
			break
		}
		fmt.Fprintf(&out, "| %s | %s | %s | %s | %s | %s | %s |\n",
			cell(c.Cluster), cell(c.Release), cell(c.Target), c.Verdict, blockersOf(c), ageOf(c, fleet), cell(coverageOf(c)))
	}
	_, err := io.WriteString(w, out.String()+details)
	return err
}

func blockersOf(c app.FleetCluster) string {
	if c.File == "" {
		return "-"
	}
	return strconv.Itoa(c.Blockers)
}

func ageOf(c app.FleetCluster, fleet app.Fleet) string {
	if c.CoveredTo.IsZero() {
		return "-"
	}
	return snapshot.Span(fleet.Time.Sub(c.CoveredTo))
}

// coverageOf names all that a cluster's verdict does not speak for.
func coverageOf(c app.FleetCluster) string {
	limits := slices.Clone(c.Gaps)
	for _, source := range c.Skipped {
		limits = append(limits, string(source)+" skipped")
	}
	if c.Scope != "" {
		limits = append(limits, "narrowed to "+c.Scope)
	}
	if len(limits) == 0 {
		return "complete"
	}
	return strings.Join(limits, ", ")
}

func (s *screen) fleetDetails(fleet app.Fleet) {
	if len(fleet.Shared) > 0 {
		s.heading(bold, "Blockers that clusters share")
	}
	shown := fleet.Shared[:s.most(len(fleet.Shared), 20)]
	for _, cause := range shown {
		s.say(red, "  ", strings.TrimSpace(fmt.Sprintf("%s: %s %s", cause.Rule, cause.API, cause.Resource)))
		s.say(plain, "    ", s.clusterNames(cause.Clusters))
		subjects := cause.Subjects[:s.most(len(cause.Subjects), 3)]
		for _, subject := range subjects {
			where := strconv.Itoa(len(subject.Clusters)) + " of them"
			if len(subject.Clusters) == len(cause.Clusters) {
				where = "in each"
			} else if s.All {
				where = s.clusterNames(subject.Clusters)
			}
			s.say(plain, "    - ", subject.Subject+" ("+where+")")
		}
		s.more("    ", len(cause.Subjects)-len(subjects))
	}
	s.more("  ", len(fleet.Shared)-len(shown))

	if len(fleet.Unreadable) > 0 {
		s.heading(yellow, "Could not be read")
	}
	unreadable := fleet.Unreadable[:s.most(len(fleet.Unreadable), 10)]
	for _, report := range unreadable {
		s.say(plain, "  - ", report.Error)
	}
	s.more("  ", len(fleet.Unreadable)-len(unreadable))
}

func (s *screen) clusterNames(names []string) string {
	return snapshot.Count(len(names), "cluster") + ": " + snapshot.Abridge(names, s.most(len(names), 4))
}

func fleetConclusion(fleet app.Fleet) string {
	counts := fmt.Sprintf("%d blocked, %d incomplete and %d ready of %s", fleet.Count(readiness.Blocked),
		fleet.Count(readiness.Incomplete), fleet.Count(readiness.Ready), snapshot.Count(len(fleet.Clusters), "cluster"))
	if len(fleet.Unreadable) > 0 {
		counts += "; " + snapshot.Count(len(fleet.Unreadable), "unreadable report")
	}
	if !fleet.Covered() {
		return "As far as APIs go: " + counts + ". Not everything could be seen."
	}
	return "As far as APIs go: " + counts + "."
}
