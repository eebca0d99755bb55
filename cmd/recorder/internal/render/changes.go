package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff"
	"recorder/snapshot"
)

// sections order a diff: what moved and what is gone come before what is new.
var sections = []struct {
	title string
	types []diff.Type
}{
	{"Preferred and most stable versions", []diff.Type{diff.PreferredVersion, diff.MostStableVersion}},
	{"Removed", []diff.Type{diff.ResourceRemoved, diff.ResourceMoved, diff.VersionRemoved}},
	{"Deprecated", []diff.Type{diff.VersionDeprecated}},
	{"Changed inside a version", []diff.Type{diff.Schema, diff.Subresources, diff.PrinterColumns}},
	{"Added", []diff.Type{diff.ResourceAdded, diff.VersionAdded}},
	{"Storage", []diff.Type{diff.StorageVersion, diff.StoredVersions}},
	{"Availability", []diff.Type{diff.Unavailable, diff.Available}},
}

// Diff prints a net change: first who is affected, then what changed.
func Diff(w io.Writer, style Style, document app.Changes) error {
	return show(w, style, func(s *screen) {
		s.say(bold, "", diffTitle(document))
		s.diff(document)
	})
}

func diffTitle(document app.Changes) string {
	return fmt.Sprintf("%s: from %s to %s", cmp.Or(document.Cluster, "cluster"), document.From, document.To)
}

func (s *screen) diff(document app.Changes) {
	for _, change := range document.Changes {
		if change.Type == diff.Release {
			s.say(bold, "", "Kubernetes "+Describe(change))
		}
	}
	for _, operator := range document.Operators {
		if operator.From == "" {
			s.say(bold, "", operator.Name+" is now "+operator.To)
		} else {
			s.say(bold, "", operator.Name+" "+operator.From+" -> "+operator.To)
		}
	}
	s.say(plain, "", tally(document.Changes)+".")
	s.deleted(document.DeletedCRDs)
	s.affected(document.Changes)
	for _, section := range sections {
		var changes []diff.Change
		for _, change := range document.Changes {
			if slices.Contains(section.types, change.Type) {
				changes = append(changes, change)
			}
		}
		if rows := s.changeRows(changes); len(rows) > 0 {
			s.heading(bold, section.title)
			s.grid("  ", rows)
		}
	}
	if slices.ContainsFunc(document.Changes, diff.Change.Minor) && !s.All {
		s.gap()
		s.minorChanges("", document.Changes)
	}
	if len(document.Warnings) > 0 {
		s.heading(yellow, "Warnings")
		shown := s.most(len(document.Warnings), 6)
		for _, hazard := range document.Warnings[:shown] {
			s.say(plain, "  - ", hazard.String()+": "+hazard.Detail)
		}
		s.more("  ", len(document.Warnings)-shown)
	}
	s.notes(document.Notes)
	s.coverage(document.Coverage)
}

func (s *screen) deleted(crds []app.DeletedCRD) {
	if len(crds) > 0 {
		s.heading(red, "CRDs deleted, with all their objects")
	}
	shown := crds[:s.most(len(crds), 10)]
	for _, crd := range shown {
		if crd.Recreated {
			s.say(plain, "  - ", crd.Name+": created again since, which brings no object back")
		} else {
			s.say(plain, "  - ", crd.Name)
		}
	}
	s.more("  ", len(crds)-len(shown))
}

// Log prints the changes of each observation under its time.
func Log(w io.Writer, style Style, document app.Changes) error {
	return show(w, style, func(s *screen) {
		s.say(bold, "", diffTitle(document))
		s.say(plain, "", tally(document.Changes)+".")
		for rest := document.Changes; len(rest) > 0; {
			end := slices.IndexFunc(rest, func(c diff.Change) bool { return !c.Time.Equal(rest[0].Time) })
			if end < 0 {
				end = len(rest)
			}
			title := rest[0].Time.UTC().Format("2006-01-02 15:04:05 UTC")
			if rest[0].Unconfirmed {
				title += " (unconfirmed)"
			}
			s.heading(bold, title)
			s.grid("  ", s.changeRows(rest[:end]))
			s.minorChanges("  ", rest[:end])
			rest = rest[end:]
		}
		s.notes(document.Notes)
	})
}

func tally(changes []diff.Change) string {
	if len(changes) == 0 {
		return "No change"
	}
	breaking := 0
	for _, change := range changes {
		if change.Breaking {
			breaking++
		}
	}
	return fmt.Sprintf("%s, %d breaking", snapshot.Count(len(changes), "change"), breaking)
}

func (s *screen) minorChanges(indent string, changes []diff.Change) {
	minor := 0
	for _, change := range changes {
		if change.Minor() {
			minor++
		}
	}
	if minor > 0 && !s.All {
		s.say(dim, indent, snapshot.Count(minor, "compatible change")+" to schemas and columns (--all lists them)")
	}
}

func (s *screen) more(indent string, hidden int) {
	if hidden > 0 {
		s.say(dim, indent, fmt.Sprintf("and %d more (--all lists them)", hidden))
	}
}

// affected lists the clients of each version that is gone, deprecated or broken, under the worst that happened to it.
func (s *screen) affected(changes []diff.Change) {
	worst := map[snapshot.API]*diff.Change{}
	var usages []*diff.Usage
	for _, kind := range []diff.Type{diff.VersionRemoved, diff.VersionDeprecated, diff.Schema, diff.Subresources,
		diff.Unavailable, diff.MostStableVersion} {
		for i := range changes {
			change := &changes[i]
			if change.Type != kind {
				continue
			}
			for j := range change.Clients {
				usage := &change.Clients[j]
				if worst[usage.API] == nil {
					worst[usage.API] = change
				}
				if worst[usage.API] == change {
					usages = append(usages, usage)
				}
			}
		}
	}
	shown, folded := s.foldRoles(usages)
	if len(shown) > 0 {
		s.heading(bold, countClients(shown)+" affected")
	}
	s.usages(shown, func(usage *diff.Usage) (ink, string) {
		change := *worst[usage.API]
		change.Version = ""
		if change.Breaking {
			return red, Describe(change)
		}
		return yellow, Describe(change)
	})
	s.foldedRoles(folded)
}
