package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/snapshot"
	"recorder/snapshot/catalog"
)

// Operators prints a line for each operator, those that will break first, and then the other groups.
func Operators(w io.Writer, style Style, document app.Operators) error {
	return show(w, style, func(s *screen) {
		s.say(bold, "", fmt.Sprintf("%s: %s, and %s", strings.TrimSpace(document.Cluster+" "+document.Release),
			snapshot.Count(len(document.Operators), "known operator"), snapshot.Count(len(document.Others), "other API group")))
		operators := slices.SortedStableFunc(slices.Values(document.Operators), func(a, b app.Operator) int {
			return cmp.Compare(operatorRank(a), operatorRank(b))
		})
		s.operators(operators)
		s.otherGroups(document.Others)
		s.coverage(slices.DeleteFunc(slices.Clone(document.Coverage), snapshot.Coverage.Sufficient))
		if len(operators) > 0 {
			s.nextForOperator(operators[0])
		}
	})
}

func operatorRank(operator app.Operator) int {
	return slices.Index([]bool{operator.FirstBreak != nil, operator.FirstSchemaBreak != nil, true}, true)
}

func (s *screen) operators(operators []app.Operator) {
	if len(operators) == 0 {
		return
	}
	s.gap()
	rows := []row{cells(dim, "OPERATOR", "RELEASE", "NEWEST", "FIRST RELEASE THAT BREAKS SOMETHING HERE")}
	for _, operator := range operators {
		ink, text := firstBreak(operator)
		release := "unknown"
		if operator.Basis != catalog.Unmatched {
			release = fmt.Sprintf("%s (%s)", operator.Release, operator.Basis)
		}
		rows = append(rows, cells(ink, operator.Name, release, operator.Newest.String(), text))
		if operator.HelmSays != "" {
			note := "Helm has installed " + operator.HelmSays + ", and the CRDs look like those of another release."
			rows = append(rows, row{ink: yellow, nested: true, title: note})
		}
	}
	s.grid("", rows)
}

func firstBreak(operator app.Operator) (ink, string) {
	const named = 2
	certain, possible := operator.FirstBreak, operator.FirstSchemaBreak
	var parts []string
	ink := plain
	if certain != nil {
		ink = red
		blockers := snapshot.Count(certain.Blockers, "blocker")
		parts = append(parts, fmt.Sprintf("%s: %s on %s", certain.Release, blockers, snapshot.Abridge(certain.APIs, named)))
	}
	if possible != nil && (certain == nil || certain.Release.After(possible.Release)) {
		ink = cmp.Or(ink, yellow)
		var plurals []string
		for _, resource := range possible.Resources {
			plurals = append(plurals, snapshot.ParseResourceID(resource).Name)
		}
		parts = append(parts, fmt.Sprintf("maybe %s: new schema of %s", possible.Release, snapshot.Abridge(plurals, named)))
	}
	switch {
	case operator.Basis == catalog.Unmatched:
		return yellow, "unknown: its CRDs fit no release in the catalog"
	case len(parts) == 0:
		return ink, "none found"
	}
	return ink, strings.Join(parts, "; ")
}

func (s *screen) otherGroups(groups []app.OtherGroup) {
	if len(groups) == 0 {
		return
	}
	s.heading(bold, "Outside the catalog; judge their upgrades with --crds")
	rows := []row{cells(dim, "GROUP", "RESOURCES", "SERVED (*deprecated)")}
	for _, group := range groups {
		versions := slices.Clone(group.Served)
		for i, version := range versions {
			if slices.Contains(group.Deprecated, version) {
				versions[i] += "*"
			}
		}
		rows = append(rows, cells(plain, group.Group, strconv.Itoa(len(group.Resources)), dash(strings.Join(versions, " "))))
	}
	s.grid("  ", rows)
}

func (s *screen) nextForOperator(operator app.Operator) {
	s.gap()
	switch {
	case operator.FirstBreak != nil:
		s.verbatim("See what breaks: ", fmt.Sprintf("recorder report --live --operator %s=%s", operator.Name, operator.FirstBreak.Release))
	case operator.FirstSchemaBreak != nil:
		s.verbatim("Try the objects on a release's schemas: ", "recorder report --live --crds PATH")
	}
}

// Catalog prints the releases that are known of each operator, and their source.
func Catalog(w io.Writer, style Style, document app.Catalog) error {
	return show(w, style, func(s *screen) {
		rows := []row{cells(dim, "OPERATOR", "OLDEST", "NEWEST", "SOURCE")}
		for _, entry := range document.Operators {
			oldest, newest := entry.Tags[0].Release, entry.Tags[len(entry.Tags)-1].Release
			rows = append(rows, cells(plain, entry.Name, oldest.String(), newest.String(), strings.TrimPrefix(entry.Source, "https://")))
		}
		s.grid("", rows)
	})
}
