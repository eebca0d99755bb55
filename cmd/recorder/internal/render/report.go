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

// Report prints a verdict, its findings by cause, and its coverage.
func Report(w io.Writer, style Style, report app.Report) error {
	return show(w, style, func(s *screen) {
		s.say(verdictInk(report.Verdict), "", headline(report))
		for _, cause := range causes(report.Findings) {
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

// causes splits findings, which come sorted, into runs with one cause.
func causes(findings []readiness.Finding) [][]readiness.Finding {
	var runs [][]readiness.Finding
	start := 0
	for i := range findings {
		a, last := &findings[start], i+1 == len(findings)
		if last || !sameCause(a, &findings[i+1]) {
			runs, start = append(runs, findings[start:i+1]), i+1
		}
	}
	return runs
}

func sameCause(a, b *readiness.Finding) bool {
	return a.Severity == b.Severity && a.Rule == b.Rule && a.API == b.API && a.Resource == b.Resource && a.Message == b.Message && a.Exemption == b.Exemption
}

func causeTitle(cause []readiness.Finding) string {
	first := cause[0]
	title := strings.TrimSuffix(fmt.Sprintf("%s %s: %s", strings.ToUpper(string(first.Severity)), first.Rule, strings.TrimSpace(first.API+" "+first.Resource)), ": ")
	if first.Replacement != "" {
		group, _, _ := strings.Cut(first.API, "/")
		title += " -> " + strings.TrimPrefix(first.Replacement, group+"/")
	}
	return title
}

// cause prints findings that share a cause, and their fix once if they share that too.
func (s *screen) cause(findings []readiness.Finding) {
	first := findings[0]
	if first.Exemption != "" {
		s.say(plain, "  ", "No blocker: "+first.Exemption+".")
	} else {
		s.say(plain, "  ", first.Message)
	}
	shown := findings[:s.most(len(findings), 10)]
	if first.Severity != readiness.Blocker {
		shown = findings[:s.most(len(findings), 3)]
	}
	oneFix := !slices.ContainsFunc(shown, func(f readiness.Finding) bool { return f.Fix != first.Fix })
	for _, finding := range shown {
		s.say(bold, "  - ", finding.Subject+annotations(finding))
		if finding.Rule != readiness.Manifest {
			facts := finding.Evidence[:s.most(len(finding.Evidence), 3)]
			for _, fact := range facts {
				s.say(plain, "      ", describeFact(fact))
			}
			s.more("      ", len(finding.Evidence)-len(facts))
		}
		if !oneFix {
			s.fix("    ", finding.Steps)
		}
	}
	s.more("  ", len(findings)-len(shown))
	if oneFix {
		s.fix("  ", first.Steps)
	}
}

func annotations(finding readiness.Finding) string {
	var parts []string
	if finding.Owner != "" {
		parts = append(parts, "owner "+finding.Owner)
	}
	if finding.ManagedBy != "" && finding.ManagedBy != finding.Subject {
		parts = append(parts, finding.ManagedBy)
	}
	if finding.Known {
		parts = append(parts, "in the baseline")
	}
	parts = append(parts, "id "+finding.ID)
	return " [" + strings.Join(parts, "; ") + "]"
}

func describeFact(fact readiness.Fact) string {
	if fact.Source == snapshot.SourceDiscovery {
		return fact.Detail
	}
	return strings.TrimSuffix(fmt.Sprintf("%s: %s, %s", fact.Source, fact.Detail, minute(fact.Time)), ", ")
}

func (s *screen) fix(indent string, steps []readiness.Step) {
	lead := indent + "Fix: "
	for i, step := range steps {
		if len(steps) > 1 {
			lead += fmt.Sprintf("%d. ", i+1)
		}
		s.say(plain, lead, step.Do)
		if step.Run != "" {
			s.verbatim(strings.Repeat(" ", len(lead)), step.Run)
		}
		lead = indent + "     "
	}
}

// harmless counts the findings that only look like breakage, by reason.
func (s *screen) harmless(findings []readiness.Finding) {
	subjects := map[string][]string{}
	for _, finding := range findings {
		if finding.Severity == readiness.Info && !s.All {
			reason := cmp.Or(finding.Exemption, finding.Message)
			subjects[reason] = append(subjects[reason], finding.Subject)
		}
	}
	if len(subjects) > 0 {
		s.heading(bold, "Seen, and not in the way (--all for details)")
	}
	for _, reason := range slices.Sorted(maps.Keys(subjects)) {
		slices.Sort(subjects[reason])
		s.say(plain, "  - ", strings.TrimSuffix(reason, "."))
		s.say(dim, "      ", snapshot.Abridge(slices.Compact(subjects[reason]), 2))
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
