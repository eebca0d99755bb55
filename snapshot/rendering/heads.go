package rendering

import (
	"slices"
	"strings"

	"recorder/snapshot/files"
)

// head is a line of a template that may be an object's apiVersion, with the kinds and names in the same document.
// Go's templates keep no map from output to source, so an object is matched to a line by what both say.
type head struct {
	Line         int
	APIVersion   string
	Kinds, Names []string
}

type heads []head

func headsOf(template string) heads {
	var all, open heads
	var kinds, names []string
	closeDocument := func() {
		for _, h := range open {
			all = append(all, head{h.Line, h.APIVersion, kinds, names})
		}
		open, kinds, names = nil, nil, nil
	}
	number := 0
	for line := range strings.Lines(template) {
		number++
		key, value, _ := strings.Cut(line, ":")
		value, _, _ = strings.Cut(value, " #")
		value = strings.Trim(value, " \t\r\n\"'")
		switch {
		case strings.HasPrefix(line, "---"):
			closeDocument()
		case key == "apiVersion" || strings.HasSuffix(key, "}}apiVersion"):
			open = append(open, head{Line: number, APIVersion: value})
		case key == "kind":
			kinds = append(kinds, value)
		case key == "  name":
			names = append(names, value)
		}
	}
	closeDocument()
	return all
}

// lineOf returns the one line that fits an object best, or zero if none does or several do.
func (all heads) lineOf(d *files.Document) int {
	line, best := 0, 0
	for _, h := range all {
		// A name only breaks ties, since the template may set it in any way.
		fit := fitOf(d.APIVersion.String(), h.APIVersion) * fitOf(d.Kind, h.Kinds...) * (1 + fitOf(d.Name().Name, h.Names...))
		if fit > best {
			line, best = h.Line, fit
		} else if fit == best {
			line = 0
		}
	}
	return line
}

// fitOf is 3 if a value is written out, 2 if one with an action in it ends alike, 1 if it is all action, and else 0.
func fitOf(value string, written ...string) int {
	if slices.Contains(written, value) {
		return 3
	}
	fit := 0
	for _, text := range written {
		switch _, ending, hasAction := strings.CutLast(text, "}}"); {
		case hasAction && ending == "":
			fit = max(fit, 1)
		case hasAction && strings.HasSuffix(value, ending):
			fit = 2
		}
	}
	return fit
}
