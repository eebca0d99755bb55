package render

import (
	"fmt"

	"recorder/snapshot"
)

func (s *screen) coverage(sources []snapshot.Coverage) {
	if len(sources) == 0 {
		return
	}
	s.heading(bold, "Coverage")
	var rows []row
	for _, source := range sources {
		ink := plain
		if !source.Sufficient() {
			ink = yellow
		}
		rows = append(rows, cells(ink, string(source.Source), string(source.State), dash(minute(source.To)), source.Detail))
		shown := s.most(len(source.Unread), 5)
		for _, unread := range source.Unread[:shown] {
			rows = append(rows, cells(plain, "", "", "", "- "+unread))
		}
		if rest := len(source.Unread) - shown; rest > 0 {
			rows = append(rows, cells(dim, "", "", "", fmt.Sprintf("and %d more; -o json lists them", rest)))
		}
	}
	s.grid("  ", rows)
}

func (s *screen) notes(notes []string) {
	if len(notes) > 0 {
		s.gap()
	}
	for _, note := range notes {
		s.say(yellow, "Note: ", note)
	}
}
