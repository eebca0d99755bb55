package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// UnknownOperatorError is a name that the catalog lacks.
type UnknownOperatorError struct {
	Name string
	// Near are the names that may have been meant.
	Near []string
}

func (e *UnknownOperatorError) Error() string {
	text := fmt.Sprintf("the catalog has no operator %q", e.Name)
	if len(e.Near) > 0 {
		text += " (did you mean " + strings.Join(e.Near, " or ") + "?)"
	}
	return text
}

// UnknownReleaseError is a release that is older than the catalog, or lies between two that it knows.
type UnknownReleaseError struct {
	Operator *Operator
	Release  Release
}

func (e *UnknownReleaseError) Error() string {
	text := fmt.Sprintf("the catalog has no release %s of %s", e.Release, e.Operator.Name)
	releases := e.Operator.Releases()
	next, _ := slices.BinarySearchFunc(releases, e.Release, Release.Compare)
	if next == 0 {
		return fmt.Sprintf("%s; it knows %s to %s", text, releases[0], e.Operator.Newest())
	}
	return fmt.Sprintf("%s; after %s comes %s", text, releases[next-1], releases[next])
}

// nearNames finds the operators whose name resembles the given one, or that have a chart or an API group of that name.
func nearNames(name string) []string {
	name = strings.ToLower(name)
	var near []string
	for _, operator := range Operators() {
		isGroup := slices.ContainsFunc(operator.Kinds, func(kind Kind) bool { return kind.Group == name })
		if isGroup || slices.Contains(operator.Charts, name) || resembles(name, operator.Name) {
			near = append(near, operator.Name)
		}
	}
	return near
}

// resembles reports whether name is the known one cut short, padded or misspelt.
func resembles(name, known string) bool {
	const shortestPart, mostSlips = 3, 2
	switch {
	case len(name) < shortestPart:
		return false
	case strings.Contains(known, name) || strings.Contains(name, known):
		return true
	}
	return levenshtein.ComputeDistance(name, known) <= mostSlips
}
