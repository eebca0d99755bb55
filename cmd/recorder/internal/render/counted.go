package render

import (
	"fmt"
	"strconv"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff"
	"recorder/snapshot"
)

// counted prints the calls that the request counters show, day by day.
func (s *screen) counted(usages []diff.CountedUsage) {
	if len(usages) == 0 {
		return
	}
	s.heading(bold, "Counted calls, of all clients together")
	const mostDays = 31
	shown := min(len(usages[0].Days), mostDays)
	rows := []row{cells(dim, "CALLS", "LAST SEEN (UTC)", "BY DAY, TO TODAY", "VERBS")}
	for _, usage := range usages {
		ink, text := standing(&diff.Usage{Status: usage.Status, RemovedIn: usage.RemovedIn})
		if usage.OfferedFirst {
			text = strings.TrimPrefix(text+", offered first, so the control plane calls it too", ", ")
		}
		last, verbs := minute(usage.LastSeen), strings.Join(usage.Verbs, " ")
		if usage.Undated > 0 {
			verbs += fmt.Sprintf(" (%d before the first sample)", usage.Undated)
		}
		if usage.Undated > 0 && usage.Undated == usage.Requests {
			last = "by " + last
		}
		rows = append(rows,
			row{ink: ink, title: strings.TrimSuffix(usage.String()+": "+text, ": ")},
			cells(plain, strconv.FormatUint(usage.Requests, 10), last, sparkline(usage.Days[len(usage.Days)-shown:]), verbs))
	}
	s.grid("  ", rows)
	s.say(dim, "  ", "A dot is a day without a call, and a question mark one that was not sampled throughout.")
}

func sparkline(days []diff.CountedOnDay) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	most := uint64(1)
	for _, day := range days {
		most = max(most, day.Requests)
	}
	var line strings.Builder
	for _, day := range days {
		switch {
		case day.Requests > 0 || day.Watched:
			line.WriteRune(bars[day.Requests*uint64(len(bars)-1)/most])
		case day.Covered:
			line.WriteByte('.')
		default:
			line.WriteByte('?')
		}
	}
	return line.String()
}

func (s *screen) scraped(scraped *app.Scraped) {
	s.say(bold, "", fmt.Sprintf("Read the calls on %s of %s from %s, %s to %s UTC.", snapshot.Count(scraped.APIs, "API"),
		snapshot.Count(scraped.Servers, "API server"), scraped.Address, minute(scraped.From), minute(scraped.To)))
	s.say(plain, "Counters: ", string(scraped.Coverage.State)+"; "+scraped.Coverage.Detail)
}
