package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"recorder/diff/readiness"
	"recorder/snapshot"
)

// causes splits findings, which come sorted, into runs with one cause. The worst come first: by severity,
// then those that lose data, then those with the most findings.
func causes(findings []readiness.Finding) [][]readiness.Finding {
	var runs [][]readiness.Finding
	start := 0
	for i := range findings {
		a, last := &findings[start], i+1 == len(findings)
		if last || !sameCause(a, &findings[i+1]) {
			runs, start = append(runs, findings[start:i+1]), i+1
		}
	}
	order := []readiness.Severity{readiness.Blocker, readiness.Warning, readiness.Info}
	slices.SortStableFunc(runs, func(a, b []readiness.Finding) int {
		return cmp.Or(slices.Index(order, a[0].Severity)-slices.Index(order, b[0].Severity),
			countOf(b[:1], losesData)-countOf(a[:1], losesData), len(b)-len(a))
	})
	return runs
}

func sameCause(a, b *readiness.Finding) bool {
	return a.Severity == b.Severity && a.Rule == b.Rule && a.API == b.API && a.Resource == b.Resource &&
		a.Message == b.Message && a.Exemption == b.Exemption
}

func causeTitle(cause []readiness.Finding) string {
	first := cause[0]
	return strings.TrimSuffix(fmt.Sprintf("%s %s: %s", strings.ToUpper(string(first.Severity)), first.Rule, moveOf(first)), ": ")
}

// moveOf names a finding's API, and where it goes.
func moveOf(f readiness.Finding) string {
	move := strings.TrimSpace(f.API + " " + f.Resource)
	if f.Replacement != "" {
		group, _, _ := strings.Cut(f.API, "/")
		move += " -> " + strings.TrimPrefix(f.Replacement, group+"/")
	}
	return move
}

// cause prints findings that share a cause, and their fix once if they share that too. The more there are, the less of each.
func (s *screen) cause(findings []readiness.Finding) {
	first := findings[0]
	if first.Exemption != "" {
		s.say(plain, "  ", "No blocker: "+first.Exemption+".")
	} else {
		s.say(plain, "  ", first.Message)
	}
	most := 3
	if first.Severity == readiness.Blocker && len(findings) <= 10 {
		most = 10
	}
	shown := findings[:s.most(len(findings), most)]
	abridged := len(shown) < len(findings)
	oneFix := !slices.ContainsFunc(shown, func(f readiness.Finding) bool { return !sameSteps(f.Steps, first.Steps) })
	for i, finding := range shown {
		s.say(bold, "  - ", finding.Subject+annotations(finding))
		if finding.Rule != readiness.Manifest && (i == 0 || !abridged) {
			s.evidence(finding.Evidence)
		}
		if !oneFix {
			s.fix("    ", shown[i:i+1])
		}
	}
	s.more("  ", len(findings)-len(shown))
	if oneFix {
		s.fix("  ", slices.DeleteFunc(slices.Clone(findings), func(f readiness.Finding) bool { return !sameSteps(f.Steps, first.Steps) }))
	}
}

func sameSteps(a, b []readiness.Step) bool {
	return slices.EqualFunc(a, b, func(a, b readiness.Step) bool { return a.Do == b.Do })
}

func (s *screen) evidence(facts []readiness.Fact) {
	shown := facts[:s.most(len(facts), 3)]
	for _, fact := range shown {
		s.say(plain, "      ", describeFact(fact))
	}
	s.more("      ", len(facts)-len(shown))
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

// fix prints the steps that findings share. Where there are too many commands to run by hand, it counts them.
func (s *screen) fix(indent string, findings []readiness.Finding) {
	const mostCommands = 2
	lead, steps := indent+"Fix: ", findings[0].Steps
	for i, step := range steps {
		if len(steps) > 1 {
			lead += fmt.Sprintf("%d. ", i+1)
		}
		var commands []string
		for _, finding := range findings {
			if run := finding.Steps[i].Run; run != "" {
				commands = append(commands, run)
			}
		}
		commands = slices.Compact(commands)
		s.say(plain, lead, step.Do)
		under := strings.Repeat(" ", len(lead))
		switch {
		case len(commands) <= mostCommands || s.All:
			for _, command := range commands {
				s.verbatim(under, command)
			}
		case step.Action != nil && i == 0 && step.When == "":
			s.say(plain, under, fmt.Sprintf("%d commands: `recorder plan -o script` runs them in batches, and --all lists them.",
				len(commands)))
		default:
			s.say(plain, under, fmt.Sprintf("%d commands: --all lists them.", len(commands)))
		}
		lead = indent + "     "
	}
}
