package render

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// Report prints a verdict, a summary, its findings by cause, and its coverage.
func Report(w io.Writer, style Style, report app.Report) error {
	return show(w, style, func(s *screen) {
		s.say(verdictInk(report.Verdict), "", headline(report))
		all := causes(report.Findings)
		s.summary(report, all)
		for _, cause := range all {
			if s.All || cause[0].Severity != readiness.Info {
				s.heading(severityInk(cause[0].Severity), causeTitle(cause))
				s.cause(cause)
			}
		}
		s.harmless(report.Findings)
		s.limits(report)
		s.heading(verdictInk(report.Verdict), conclusion(report))
	})
}

// summary counts the blockers of each rule, and says who has them. One cause is its own summary.
func (s *screen) summary(report app.Report, all [][]readiness.Finding) {
	var rules []readiness.Rule
	byRule := map[readiness.Rule][]readiness.Finding{}
	blocking := 0
	for _, cause := range all {
		if rule := cause[0].Rule; cause[0].Severity == readiness.Blocker {
			if byRule[rule] == nil {
				rules = append(rules, rule)
			}
			byRule[rule], blocking = append(byRule[rule], cause...), blocking+1
		}
	}
	if blocking < 2 {
		return
	}
	var rows []row
	for _, rule := range rules {
		ink, where := plain, snapshot.Abridge(resourcesOf(byRule[rule]), 3)
		if slices.ContainsFunc(byRule[rule], losesData) {
			ink, where = red, "DATA LOSS: "+where
		}
		rows = append(rows, cells(ink, fmt.Sprint(len(byRule[rule])), string(rule), where))
	}
	s.gap()
	s.grid("  ", rows)
	s.gap()
	s.say(plain, "Blockers by owner: ", blockersByOwner(report.Findings))
	if report.Release != "" {
		s.say(plain, "Next: ", "`recorder plan`, with the same flags, puts the fixes in order.")
	}
}

func resourcesOf(findings []readiness.Finding) []string {
	names := map[string]bool{}
	for i := range findings {
		names[cmp.Or(findings[i].Resource, findings[i].API)] = true
	}
	return slices.Sorted(maps.Keys(names))
}

func verdictInk(verdict readiness.Verdict) ink {
	return map[readiness.Verdict]ink{readiness.Ready: green, readiness.Blocked: red, readiness.Incomplete: yellow}[verdict]
}

func severityInk(severity readiness.Severity) ink {
	return map[readiness.Severity]ink{readiness.Blocker: red, readiness.Warning: yellow, readiness.Info: bold}[severity]
}

func headline(report app.Report) string {
	return fmt.Sprintf("%s: %s -> %s", strings.ToUpper(string(report.Verdict)), subjectOf(report), report.Target)
}

func subjectOf(report app.Report) string {
	return cmp.Or(strings.TrimSpace(report.Cluster+" "+report.Release), "manifests")
}

func conclusion(report app.Report) string {
	counts := snapshot.Count(report.Count(readiness.Blocker), "blocker") + ", " + snapshot.Count(report.Count(readiness.Warning), "warning")
	known := 0
	for _, finding := range report.Findings {
		if finding.Known && finding.Severity != readiness.Info {
			known++
		}
	}
	if known > 0 {
		counts += fmt.Sprintf(" (%d in the baseline)", known)
	}
	if slices.ContainsFunc(report.Coverage, func(c snapshot.Coverage) bool { return c.Source == snapshot.SourceManifests }) {
		counts += ", " + snapshot.Count(report.ManifestsNotJudged(), "manifest") + " not judged"
	}
	switch {
	case report.Verdict == readiness.Ready:
		return "Ready, as far as APIs go: " + counts + "."
	case report.Verdict == readiness.Incomplete:
		return "Incomplete: " + counts + ", but not everything could be seen."
	case !report.Covered():
		return "Blocked: " + counts + ". There may be more: not everything could be seen."
	}
	return "Blocked: " + counts + "."
}

// harmless counts the findings that only look like breakage, by reason. None needs anything done.
func (s *screen) harmless(findings []readiness.Finding) {
	counts := map[string]int{}
	for _, finding := range findings {
		if finding.Severity == readiness.Info && !s.All {
			counts[strings.TrimSuffix(cmp.Or(finding.Exemption, finding.Message), ".")]++
		}
	}
	if len(counts) > 0 {
		s.heading(bold, "Seen, and not in the way (--all for details)")
	}
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		s.say(dim, "  - ", fmt.Sprintf("%s (%d)", reason, counts[reason]))
	}
}

// limits says what the verdict does not speak for.
func (s *screen) limits(report app.Report) {
	s.coverage(report.Coverage)
	if len(report.NotJudged) > 0 {
		var apis []string
		for _, skipped := range report.NotJudged {
			apis = append(apis, skipped.API)
		}
		total := snapshot.Count(report.ManifestsNotJudged(), "manifest")
		s.say(plain, "  ", fmt.Sprintf("Not judged, as nothing given defines them: %s of %s.", total, snapshot.Abridge(apis, 5)))
	}
	for _, note := range policyNotes(report) {
		s.say(plain, "  ", note)
	}
}

// policyNotes say what the user's own choices did to a report.
func policyNotes(report app.Report) []string {
	var notes []string
	if report.Scope != "" {
		notes = append(notes, "Narrowed to: "+report.Scope+".")
	}
	if report.Settings != "" {
		notes = append(notes, "Settings from: "+report.Settings)
	}
	return notes
}
