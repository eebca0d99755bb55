package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff"
	"recorder/diff/schema"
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
	s.say(plain, "", tally(document.Changes)+".")
	s.affected(document.Changes)
	for _, section := range sections {
		changes := slices.DeleteFunc(slices.Clone(document.Changes), func(c diff.Change) bool { return !slices.Contains(section.types, c.Type) })
		if rows := s.changeRows(changes); len(rows) > 0 {
			s.heading(bold, section.title)
			s.grid("  ", rows)
		}
	}
	s.minorChanges(document.Changes)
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
			s.minorChanges(rest[:end])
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

func (s *screen) minorChanges(changes []diff.Change) {
	minor := 0
	for _, change := range changes {
		if change.Minor() {
			minor++
		}
	}
	if minor > 0 && !s.All {
		s.say(dim, "  ", snapshot.Count(minor, "compatible change")+" to schemas and columns (--all lists them)")
	}
}

func (s *screen) more(indent string, hidden int) {
	if hidden > 0 {
		s.say(dim, indent, fmt.Sprintf("and %d more (--all lists them)", hidden))
	}
}

// affected lists the clients of each version that is gone, deprecated or broken, under the worst that happened to it.
func (s *screen) affected(changes []diff.Change) {
	worst := map[snapshot.API]diff.Change{}
	var usages []diff.Usage
	for _, kind := range []diff.Type{diff.VersionRemoved, diff.VersionDeprecated, diff.Schema, diff.Subresources, diff.Unavailable, diff.MostStableVersion} {
		for _, change := range changes {
			if change.Type != kind {
				continue
			}
			for _, usage := range change.Clients {
				if _, seen := worst[usage.API]; !seen {
					usages = append(usages, usage)
				}
			}
			for _, usage := range change.Clients {
				if _, seen := worst[usage.API]; !seen {
					worst[usage.API] = change
				}
			}
		}
	}
	shown, folded := s.foldRoles(usages)
	if len(shown) > 0 {
		s.heading(bold, countClients(shown)+" affected")
	}
	s.usages(shown, func(usage diff.Usage) (ink, string) {
		change := worst[usage.API]
		change.Version = ""
		if change.Breaking {
			return red, Describe(change)
		}
		return yellow, Describe(change)
	})
	s.foldedRoles(folded)
}

// changeRows names each subject once, and merges the changes that differ only in their version.
func (s *screen) changeRows(changes []diff.Change) []row {
	var rows []row
	var subject string
	for _, change := range merged(changes) {
		if change.Minor() && !s.All {
			continue
		}
		name := ""
		if Subject(change) != subject {
			subject = Subject(change)
			name = subject
		}
		ink := plain
		if change.Breaking {
			ink = red
		}
		rows = append(rows, cells(ink, name, Describe(change)))
		rows = append(rows, s.detailRows(change)...)
	}
	return rows
}

func merged(changes []diff.Change) []diff.Change {
	var result []diff.Change
	for _, change := range changes {
		twin := -1
		for i := len(result) - 1; i >= 0 && result[i].ResourceID() == change.ResourceID(); i-- {
			if other := result[i]; change.Version != "" && other.Version != "" && other.Type == change.Type &&
				other.Replacement == change.Replacement && slices.Equal(other.Details, change.Details) {
				twin = i
			}
		}
		if twin >= 0 {
			result[twin].Version += ", " + change.Version
		} else {
			result = append(result, change)
		}
	}
	// A resource that comes or goes takes its versions with it, and needs one line.
	for i := 0; i+1 < len(result); i++ {
		whole := slices.Contains([]diff.Type{diff.ResourceAdded, diff.ResourceRemoved, diff.ResourceMoved}, result[i].Type)
		if next := result[i+1]; whole && next.ResourceID() == result[i].ResourceID() && (next.Type == diff.VersionAdded || next.Type == diff.VersionRemoved) {
			result[i].Version = next.Version
			result = slices.Delete(result, i+1, i+2)
		}
	}
	return result
}

// detailRows shows what breaks, and unfolds the rest only on request.
func (s *screen) detailRows(change diff.Change) []row {
	details := slices.DeleteFunc(slices.Clone(change.Details), func(d schema.Change) bool {
		return !d.Breaking && !s.All && change.Type != diff.Subresources
	})
	details = details[:s.most(len(details), 3)]
	var rows []row
	for _, detail := range details {
		text := detail.Path + ": " + detail.Detail
		if !detail.Breaking && change.Breaking {
			text += " (compatible)"
		}
		rows = append(rows, row{title: text, nested: true})
	}
	var rest []string
	if hidden := len(change.Details) - len(details); hidden > 0 {
		rest = append(rest, fmt.Sprintf("%s (--all lists them)", snapshot.Count(hidden, "further difference")))
	}
	if change.Descriptions > 0 && s.All {
		rest = append(rest, snapshot.Count(change.Descriptions, "description")+" changed")
	}
	for _, text := range rest {
		rows = append(rows, row{ink: dim, title: text, nested: true})
	}
	return rows
}

// Subject names what a change is to: a resource, a group or Kubernetes itself.
func Subject(change diff.Change) string {
	switch {
	case change.Type == diff.Release:
		return "Kubernetes"
	case change.Resource == "":
		return groupName(change.Group)
	}
	return change.ResourceID().String()
}

// Describe says in a few words what happened to a change's subject.
func Describe(change diff.Change) string {
	moved := change.From + " -> " + change.To
	class := "compatible"
	if change.Breaking {
		class = "breaking"
	}
	text := change.Version + " " + string(change.Type)
	switch change.Type {
	case diff.Release:
		text = moved
	case diff.PreferredVersion:
		text = "preferred " + moved
	case diff.MostStableVersion:
		text = "most stable " + moved
	case diff.StorageVersion:
		text = "storage " + moved
	case diff.StoredVersions:
		text = "stored " + moved
	case diff.ResourceAdded:
		text = "new, in " + cmp.Or(change.Version, change.To)
	case diff.ResourceRemoved:
		text = cmp.Or(change.Version, change.From) + " removed, and no version is left"
	case diff.ResourceMoved:
		text = strings.TrimPrefix(change.Version+" moved to "+groupName(change.To), " ")
	case diff.VersionAdded, diff.VersionRemoved, diff.VersionDeprecated:
		text = change.Version + " " + strings.TrimPrefix(string(change.Type), "version-")
	case diff.Schema, diff.Subresources, diff.PrinterColumns:
		text += ": " + class
	}
	if change.Replacement != "" {
		text += "; use " + change.Replacement
	}
	return strings.TrimSpace(text)
}
