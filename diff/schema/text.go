package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// set is sorted and has no duplicates.
type set []string

func newSet(items []string) set {
	slices.Sort(items)
	return slices.Compact(items)
}

func (s set) has(item string) bool {
	_, found := slices.BinarySearch(s, item)
	return found
}

func (s set) without(other set) set {
	return slices.DeleteFunc(slices.Clone(s), other.has)
}

// String lists the first few items.
func (s set) String() string {
	const shown = 4
	var items []string
	for _, item := range s[:min(len(s), shown)] {
		items = append(items, brief(item, 24))
	}
	if len(s) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items, ", "), len(s)-shown)
	}
	return strings.Join(items, ", ")
}

// brief fits a schema's text on one line of at most limit printable characters.
func brief(text string, limit int) string {
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
	if len(runes) <= limit {
		return string(runes)
	}
	return string(runes[:limit-3]) + "..."
}

// transition words a keyword's change; an empty side is absent.
func transition(keyword, from, to string) string {
	switch {
	case from == "":
		return fmt.Sprintf("%s %s added", keyword, brief(to, 60))
	case to == "":
		return fmt.Sprintf("%s %s removed", keyword, brief(from, 60))
	}
	from, to = fromDifference(from, to)
	return fmt.Sprintf("%s %s -> %s", keyword, brief(from, 40), brief(to, 40))
}

// fromDifference drops most of a long common start, so that shortened texts still differ.
func fromDifference(a, b string) (string, string) {
	x, y := []rune(a), []rune(b)
	common := 0
	for common < min(len(x), len(y)) && x[common] == y[common] {
		common++
	}
	if common < 24 || max(len(x), len(y)) <= 40 {
		return a, b
	}
	return "..." + string(x[common-12:]), "..." + string(y[common-12:])
}

// The steps of a path that are not fields.
const (
	intoItems  = "[*]"
	intoValues = "{*}"
)

// intoField is the step to a field, quoted if its name could be misread.
func intoField(name string) string {
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	if name == "" || strings.ContainsFunc(name, odd) {
		return "[" + strconv.Quote(name) + "]"
	}
	return "." + name
}
