package readiness

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"recorder/snapshot"
)

// Policy is what the user says about findings: whose they are, and which to leave out.
type Policy struct {
	// File names the settings file that had a say, if one did.
	File string
	// OwnerLabel names the label, on an object or its namespace, that gives its owner.
	OwnerLabel string
	// Namespaces and Owners, if set, keep only the findings of those.
	Namespaces, Owners []string
	// Exclude drops the findings whose subject, name or namespace matches a glob.
	Exclude []string
	Waivers []Waiver
	// Baseline holds the findings of an earlier report.
	Baseline []Finding
}

// Waiver accepts the findings that match all of its ID, Rule and Subject that are set.
type Waiver struct {
	ID   string
	Rule Rule
	// Subject is a glob, as in Exclude.
	Subject string
	Reason  string
	// Until is the last day, in UTC, on which the waiver applies.
	Until time.Time
}

// Validate refuses a waiver that would match everything, or last for ever.
func (w Waiver) Validate() error {
	switch {
	case w.ID == "" && w.Subject == "":
		return errors.New("it needs an id or a subject")
	case w.Rule != "" && w.Rule.Summary() == "":
		return fmt.Errorf("there is no rule %q", w.Rule)
	case strings.TrimSpace(w.Reason) == "":
		return errors.New("it needs a reason")
	case w.Until.IsZero():
		return errors.New("it needs an end date, such as until: 2030-01-31")
	}
	return nil
}

// glob matches whole strings. A star crosses slashes, since subjects are not paths.
func glob(patterns ...string) func(*Finding) bool {
	var alternatives []string
	for _, pattern := range patterns {
		quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\uFFFD"))
		alternatives = append(alternatives, strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(quoted))
	}
	matcher := regexp.MustCompile("(?s)^(?:" + strings.Join(alternatives, "|") + ")$")
	return func(f *Finding) bool {
		return slices.ContainsFunc([]string{f.Subject, f.name, f.Namespace, f.Namespace + "/" + f.name, f.File}, func(text string) bool {
			return text != "" && matcher.MatchString(text)
		})
	}
}

// assignOwners takes the label from the subject itself, or else from its namespace.
func (p Policy) assignOwners(findings []Finding, namespaces []snapshot.Namespace) {
	byNamespace := map[string]string{}
	for _, namespace := range namespaces {
		byNamespace[namespace.Name] = cmp.Or(byNamespace[namespace.Name], namespace.Labels.Get(p.OwnerLabel))
	}
	for i := range findings {
		f := &findings[i]
		for _, labels := range f.labels {
			f.Owner = cmp.Or(f.Owner, labels.Get(p.OwnerLabel))
		}
		owner, read := byNamespace[f.Namespace]
		f.Owner = cmp.Or(f.Owner, owner)
		f.anyOwner = f.Owner == "" && !read && f.Namespace != "" && f.File == ""
		if len(f.objects) > 0 {
			f.objectOwners = map[string]bool{}
		}
		for _, object := range f.objects {
			f.objectOwners[cmp.Or(object.Labels.Get(p.OwnerLabel), byNamespace[object.Namespace])] = true
		}
	}
}

// waive applies the waivers in force, and returns a finding for each that does nothing.
func (p Policy) waive(findings []Finding, now time.Time) []Finding {
	var unused []Finding
	file := cmp.Or(p.File, "the settings")
	for _, waiver := range p.Waivers {
		until, reason := waiver.Until.Format(time.DateOnly), strings.TrimRight(waiver.Reason, ". \n")
		problem := "It matches no finding."
		expired := !now.Before(waiver.Until.AddDate(0, 0, 1))
		if expired {
			problem = "It has expired, and no longer applies."
		}
		subject := glob(cmp.Or(waiver.Subject, "*"))
		for i := range findings {
			f := &findings[i]
			if !expired && f.ID == cmp.Or(waiver.ID, f.ID) && f.Rule == cmp.Or(waiver.Rule, f.Rule) && subject(f) {
				f.Severity, f.Exemption, problem = Info, fmt.Sprintf("waived until %s: %s", until, reason), ""
			}
		}
		if problem != "" {
			f := Finding{
				Rule: UnusedWaiver, Severity: Warning, Message: problem,
				Subject: strings.Join(strings.Fields(fmt.Sprint("waiver ", waiver.ID, " ", waiver.Rule, " ", waiver.Subject)), " "),
				Steps:   []Step{{Do: fmt.Sprintf("Remove or renew it in %s (until %s: %s).", file, until, reason)}},
			}
			f.finish()
			unused = append(unused, f)
		}
	}
	return unused
}

// markKnown marks what the baseline had. A finding that has grown worse is new.
func (p Policy) markKnown(findings []Finding) {
	known := map[string]Severity{}
	for _, f := range p.Baseline {
		known[f.ID] = f.Severity
	}
	for i := range findings {
		severity, found := known[findings[i].ID]
		findings[i].Known = found && severity.AtLeast(findings[i].Severity)
	}
}
