package render

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"recorder/cmd/recorder/internal/fleet"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// Fleet prints a row for each cluster. What sums them up comes last, where a terminal still shows it after a thousand rows.
func Fleet(w io.Writer, style Style, all fleet.Fleet) error {
	return show(w, style, func(s *screen) {
		rows := []row{cells(bold, "CLUSTER", "RELEASE", "TARGET", "VERDICT", "BLOCKERS", "AGE", "COVERAGE")}
		for _, c := range all.Clusters {
			rows = append(
				rows,
				cells(
					verdictInk(c.Verdict),
					c.Cluster,
					dash(c.Release),
					dash(c.Target),
					string(c.Verdict),
					blockersOf(c),
					ageOf(c, all),
					coverageOf(c),
				),
			)
		}
		if len(all.Clusters) > 0 {
			s.grid("", rows)
		}
		s.fleetDetails(all)
		s.heading(verdictInk(all.Verdict), fleetConclusion(all))
	})
}

// FleetMarkdown writes a fleet for an issue or a job summary.
func FleetMarkdown(w io.Writer, style Style, all fleet.Fleet) error {
	var out strings.Builder
	fmt.Fprintf(&out, "## Fleet readiness: %s\n\n%s\n\n", all.Verdict, fleetConclusion(all))
	details := ""
	if len(all.Shared)+len(all.Unreadable) > 0 || all.Settings != "" {
		details = "\n" + fenced(style, func(s *screen) { s.fleetDetails(all) })
	}
	out.WriteString("| Cluster | Release | Target | Verdict | Blockers | Age | Coverage |\n|---|---|---|---|--:|--:|---|\n")
	for i, c := range all.Clusters {
		if out.Len()+len(details) > maxMarkdown && !style.All {
			fmt.Fprintf(&out, "\n%d more clusters do not fit here; `--all` or `-o json` has them.\n", len(all.Clusters)-i)
			break
		}
		fmt.Fprintf(&out, "| %s | %s | %s | %s | %s | %s | %s |\n",
			cell(c.Cluster), cell(c.Release), cell(c.Target), c.Verdict, blockersOf(c), ageOf(c, all), cell(coverageOf(c)))
	}
	_, err := io.WriteString(w, out.String()+details)
	return err
}

func blockersOf(c fleet.Cluster) string {
	if c.File == "" {
		return "-"
	}
	return strconv.Itoa(c.Blockers)
}

func ageOf(c fleet.Cluster, all fleet.Fleet) string {
	if c.CoveredTo.IsZero() {
		return "-"
	}
	return snapshot.Span(all.Time.Sub(c.CoveredTo))
}

// coverageOf names all that a cluster's verdict does not speak for.
func coverageOf(c fleet.Cluster) string {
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

func (s *screen) fleetDetails(all fleet.Fleet) {
	if len(all.Shared) > 0 {
		s.heading(bold, "Blockers that clusters share")
	}
	shown := all.Shared[:s.most(len(all.Shared), 20)]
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
	s.more("  ", len(all.Shared)-len(shown))

	if len(all.Unreadable) > 0 {
		s.heading(yellow, "Could not be read")
	}
	unreadable := all.Unreadable[:s.most(len(all.Unreadable), 10)]
	for _, report := range unreadable {
		s.say(plain, "  - ", report.Error)
	}
	s.more("  ", len(all.Unreadable)-len(unreadable))
	if all.Settings != "" {
		s.gap()
		s.say(plain, "", "Settings from: "+all.Settings)
	}
}

func (s *screen) clusterNames(names []string) string {
	return snapshot.Count(len(names), "cluster") + ": " + snapshot.Abridge(names, s.most(len(names), 4))
}

func fleetConclusion(all fleet.Fleet) string {
	counts := fmt.Sprintf("%d blocked, %d incomplete and %d ready of %s", all.Count(readiness.Blocked),
		all.Count(readiness.Incomplete), all.Count(readiness.Ready), snapshot.Count(len(all.Clusters), "cluster"))
	if len(all.Unreadable) > 0 {
		counts += "; " + snapshot.Count(len(all.Unreadable), "unreadable report")
	}
	if !all.Covered() {
		return "As far as APIs go: " + counts + ". Not everything could be seen."
	}
	return "As far as APIs go: " + counts + "."
}
