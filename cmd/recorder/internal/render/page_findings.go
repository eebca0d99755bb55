package render

import (
	"cmp"
	"slices"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// noValue is the choice of a filter for findings with no owner, or no namespace. No label can have this value.
const noValue = "(none)"

// findingList can be skimmed, however many findings there are.
type findingList struct {
	// Harmless are the causes of severity info, which are folded away.
	Causes, Harmless   []causeView
	Owners, Namespaces []string
}

// causeView is the findings with one cause.
type causeView struct {
	folded[findingView]
	// Anchor is set on the first cause of each severity.
	Anchor, Reason string
	API            snapshot.API
}

type findingView struct {
	readiness.Finding
	// Open is set if its evidence and fix show at first.
	Open                         bool
	OwnerChoice, NamespaceChoice string
}

func newFindingList(report app.Report) findingList {
	const mostOpen, mostOfACause = 10, 6
	few := report.Count(readiness.Blocker) <= mostOpen
	var list findingList
	anchored := map[readiness.Severity]bool{}
	for _, cause := range causes(report.Findings) {
		var views []findingView
		for _, f := range cause {
			view := findingView{f, few && f.Severity == readiness.Blocker, cmp.Or(f.Owner, noValue), cmp.Or(f.Namespace, noValue)}
			views = append(views, view)
			list.Owners, list.Namespaces = append(list.Owners, view.OwnerChoice), append(list.Namespaces, view.NamespaceChoice)
		}
		first, version := cause[0], snapshot.ParseGroupVersion(cause[0].API)
		view := causeView{
			folded: fold(views, mostOfACause), Reason: reasonOf(first),
			API: snapshot.API{Group: version.Group, Version: version.Version, Resource: first.Resource},
		}
		if !anchored[first.Severity] {
			anchored[first.Severity], view.Anchor = true, string(first.Severity)+"s"
		}
		if first.Severity == readiness.Info {
			list.Harmless = append(list.Harmless, view)
		} else {
			list.Causes = append(list.Causes, view)
		}
	}
	slices.Sort(list.Owners)
	slices.Sort(list.Namespaces)
	list.Owners, list.Namespaces = slices.Compact(list.Owners), slices.Compact(list.Namespaces)
	return list
}

// reasonOf says why a finding has its severity.
func reasonOf(f readiness.Finding) string {
	if f.Exemption != "" {
		return "No blocker: " + f.Exemption + "."
	}
	return f.Message
}
