package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff"
	"recorder/snapshot"
)

// Clients prints who uses which version.
func Clients(w io.Writer, style Style, document app.Clients) error {
	return show(w, style, func(s *screen) {
		what := "a deprecated or unserved version"
		if document.All {
			what = "any version"
		}
		all := make([]*diff.Usage, len(document.Clients))
		for i := range all {
			all[i] = &document.Clients[i]
		}
		usages, folded := s.foldRoles(all)
		s.say(bold, "", fmt.Sprintf("%s used %s since %s UTC", countClients(usages), what, minute(document.Since)))
		slices.SortStableFunc(usages, func(a, b *diff.Usage) int { return cmp.Compare(urgency(a), urgency(b)) })
		s.usages(usages, standing)
		s.foldedRoles(folded)
		s.counted(document.Counted)
		s.coverage(document.Coverage)
	})
}

func urgency(usage *diff.Usage) int {
	return slices.Index([]diff.Status{diff.NotServed, diff.Deprecated, diff.Served, diff.Unknown}, usage.Status)
}

func standing(usage *diff.Usage) (ink, string) {
	switch {
	case usage.Status == diff.NotServed:
		return red, "not served"
	case usage.Status == diff.Deprecated && usage.RemovedIn != 0:
		return yellow, "deprecated, removed in " + usage.RemovedIn.String()
	case usage.Status == diff.Deprecated:
		return yellow, "deprecated"
	}
	return bold, ""
}

func countClients(usages []*diff.Usage) string {
	distinct := map[snapshot.Client]bool{}
	for _, usage := range usages {
		distinct[usage.Client] = true
	}
	return snapshot.Count(len(distinct), "client")
}

// foldRoles sets apart the clients that need nothing from anyone.
func (s *screen) foldRoles(all []*diff.Usage) (shown, folded []*diff.Usage) {
	for _, usage := range all {
		if usage.Role == "" || s.All {
			shown = append(shown, usage)
		} else {
			folded = append(folded, usage)
		}
	}
	return shown, folded
}

func (s *screen) foldedRoles(folded []*diff.Usage) {
	var agents []string
	for _, usage := range folded {
		agents = append(agents, usage.Agent)
	}
	if slices.Sort(agents); len(agents) > 0 {
		s.gap()
		s.say(
			dim,
			"",
			"Not listed, as they are the control plane or follow discovery (--all lists them): "+snapshot.Abridge(
				slices.Compact(agents),
				5,
			)+".",
		)
	}
}

// usages prints clients under a title for each API. They must be grouped by API.
func (s *screen) usages(usages []*diff.Usage, standing func(*diff.Usage) (ink, string)) {
	if len(usages) == 0 {
		return
	}
	s.gap()
	rows := []row{cells(dim, "USER", "AGENT", "CALLS", "LAST SEEN (UTC)", "VERBS")}
	for i, usage := range usages {
		if i == 0 || usage.API != usages[i-1].API {
			ink, text := standing(usage)
			rows = append(rows, row{ink: ink, title: strings.TrimSuffix(usage.String()+": "+text, ": ")})
		}
		requests, verbs := strconv.FormatUint(usage.Requests, 10), strings.Join(usage.Verbs, " ")
		if usage.Estimated {
			requests = "~" + requests
		}
		if usage.Source == snapshot.SourceObjects {
			requests, verbs = "-", "wrote "+snapshot.Count(usage.Objects, "object")
		}
		if usage.Role != "" {
			verbs += " (" + string(usage.Role) + ")"
		}
		rows = append(rows, cells(plain, dash(usage.User), dash(usage.Agent), requests, minute(usage.LastSeen), verbs))
	}
	s.grid("  ", rows)
}
