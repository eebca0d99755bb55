package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff"
)

// Versions prints each resource's versions under its group.
func Versions(w io.Writer, style Style, document app.Versions) error {
	return show(w, style, func(s *screen) {
		s.say(bold, "", strings.TrimSpace(document.Cluster+" "+document.Release.String())+", at "+document.At)
		s.gap()
		rows := []row{cells(dim, "RESOURCE", "MOST STABLE", "STORAGE", "WRITTEN AS", "SERVED (*deprecated)")}
		for i, resource := range document.Resources {
			if i == 0 || resource.Group != document.Resources[i-1].Group {
				rows = append(
					rows,
					row{ink: bold, title: fmt.Sprintf("%s (preferred: %s)", groupName(resource.Group), dash(resource.Preferred))},
				)
			}
			ink := plain
			if slices.ContainsFunc(resource.WrittenAs, func(version string) bool {
				return slices.Contains(resource.Deprecated, version) || !slices.Contains(resource.Served, version)
			}) {
				ink = yellow
			}
			rows = append(
				rows,
				cells(ink, resource.Name, dash(resource.MostStable), dash(resource.Storage), commas(resource.WrittenAs), served(resource)),
			)
		}
		s.grid("  ", rows)
		s.notes(document.Notes)
	})
}

func groupName(group string) string {
	if group == "" {
		return "v1"
	}
	return group
}

func served(resource diff.Versions) string {
	var versions []string
	for _, version := range resource.Served {
		name := version
		if slices.Contains(resource.Deprecated, version) {
			name += "*"
		}
		if slices.Contains(resource.Unavailable, version) {
			name += " (unavailable)"
		}
		versions = append(versions, name)
	}
	return dash(strings.Join(versions, " "))
}
