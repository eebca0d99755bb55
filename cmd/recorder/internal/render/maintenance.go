package render

import (
	"fmt"
	"io"

	"recorder/cmd/recorder/internal/app"
	"recorder/snapshot"
)

// Verified prints what a sound history holds.
func Verified(w io.Writer, style Style, document app.Verified) error {
	return show(w, style, func(s *screen) {
		s.say(green, "", document.History+" is sound.")
		s.say(
			plain,
			"",
			fmt.Sprintf(
				"It holds %s in %s.",
				contents(document.Observations, document.Events-document.PrunedEvents, document.Schemas, document.CallDays),
				size(document.Bytes),
			),
		)
		if document.SavedHeadEvents > 0 {
			s.say(plain, "", fmt.Sprintf("The saved head vouches for the first %s.", snapshot.Count(document.SavedHeadEvents, "event")))
		}
		s.verbatim("Head: ", document.Head)
	})
}

// Pruned prints what a prune dropped, or would drop.
func Pruned(w io.Writer, style Style, document app.Pruned) error {
	return show(w, style, func(s *screen) {
		dropped := fmt.Sprintf(
			"%s from before %s UTC.",
			contents(document.Observations, document.Events, document.Schemas, document.CallDays),
			minute(document.Before),
		)
		if document.CallsBefore.Before(document.Before) {
			dropped += fmt.Sprintf(" Calls since %s UTC are kept, since verdicts rest on them.", minute(document.CallsBefore))
		}
		if document.DryRun {
			s.say(bold, "", "Would drop "+dropped+" Nothing was changed.")
			return
		}
		s.say(bold, "", "Dropped "+dropped)
		s.say(plain, "", fmt.Sprintf("The file went from %s to %s.", size(document.BytesBefore), size(document.BytesAfter)))
	})
}

func contents(observations, events, schemas, days int) string {
	return fmt.Sprintf(
		"%s, %s, %s and %s of calls",
		snapshot.Count(
			observations,
			"observation",
		),
		snapshot.Count(events, "event"),
		snapshot.Count(schemas, "schema"),
		snapshot.Count(days, "day"),
	)
}

func size(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }
