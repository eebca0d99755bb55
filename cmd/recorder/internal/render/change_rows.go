package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"recorder/diff"
	"recorder/diff/schema"
	"recorder/snapshot"
)

// changeRows names each subject once. The more changes have details, the fewer each shows.
func (s *screen) changeRows(changes []diff.Change) []row {
	changes = slices.DeleteFunc(merged(changes), func(c diff.Change) bool { return c.Minor() && !s.All })
	details, detailed := 3, 0
	for i := range changes {
		if len(changes[i].Details) > 0 {
			detailed++
		}
	}
	if detailed > 6 {
		details = 1
	}
	var rows []row
	var previous string
	for len(changes) > 0 {
		change := changes[0]
		subject, text, ink := Subject(change), Describe(change), plain
		if change.Breaking {
			ink = red
		}
		if names := alike(changes); len(names) > 3 && !s.All {
			subject, text = groupName(change.Group), strings.Join(names, ", ")+": "+text
			changes = changes[len(names)-1:]
		}
		changes = changes[1:]
		if subject == previous {
			rows = append(rows, cells(ink, "", text))
		} else {
			rows = append(rows, cells(ink, subject, text))
		}
		previous = subject
		rows = append(rows, s.detailRows(change, details)...)
	}
	return rows
}

// alike names the leading resources of one group to which the same thing happened.
func alike(changes []diff.Change) []string {
	var names []string
	first := &changes[0]
	for i := range changes {
		change := &changes[i]
		if change.Resource == "" || change.Group != first.Group || change.Type != first.Type ||
			!slices.Equal(change.Details, first.Details) ||
			i > 0 && Describe(*change) != Describe(*first) {
			break
		}
		names = append(names, change.Resource)
	}
	return names
}

// merged joins the changes to one resource that differ only in their version.
func merged(changes []diff.Change) []diff.Change {
	result := make([]diff.Change, 0, len(changes))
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
		if next := result[i+1]; whole && next.ResourceID() == result[i].ResourceID() &&
			(next.Type == diff.VersionAdded || next.Type == diff.VersionRemoved) {
			result[i].Version = next.Version
			result = slices.Delete(result, i+1, i+2)
		}
	}
	return result
}

// detailRows shows what breaks, and unfolds the rest only on request.
func (s *screen) detailRows(change diff.Change, limit int) []row {
	details := slices.DeleteFunc(slices.Clone(change.Details), func(d schema.Change) bool {
		return !d.Breaking && !s.All && change.Type != diff.Subresources
	})
	details = details[:s.most(len(details), limit)]
	var rows []row
	for _, detail := range details {
		text := detail.Path + ": " + detail.Detail
		if detail.Path == "." {
			text = "the whole object: " + detail.Detail
		}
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
		text += "; use " + strings.TrimPrefix(change.Replacement, change.Group+"/")
	}
	return strings.TrimSpace(text)
}
