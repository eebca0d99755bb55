package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff"
	"recorder/snapshot"
)

// mostCallCharts keeps a cluster with a crowd of short-lived identities from making a page that no browser opens.
const mostCallCharts = 1000

// callCharts are the calls per day of each affected client, over the same days.
type callCharts struct {
	Days        int
	First, Last string
	// Unseen are the runs of days that audit logs do not fully account for.
	Unseen  []stretch
	Charts  folded[callChart]
	LeftOut int
}

type callChart struct {
	*callCharts
	app.Caller
	Standing, Trend, Summary string
	Urgent, Migrated         bool
	Peak                     uint64
	// Old, New and Zero are SVG paths, in a box that is 10 wide for each day and 100 high.
	Old, New, Zero string
}

// Width is that of the box of the paths.
func (c callCharts) Width() int { return 10 * c.Days }

func newCallCharts(page app.Page) callCharts {
	days, callers := page.Activity.Days, page.Activity.Callers
	if len(days) == 0 {
		return callCharts{}
	}
	all := callCharts{
		Days: len(days), First: days[0].Date.Format("Jan 2"), Last: days[len(days)-1].Date.Format("Jan 2"),
		LeftOut: max(len(callers)-mostCallCharts, 0),
	}
	each := 100 / percent(len(days))
	for i, day := range days {
		if day.State == snapshot.Complete {
			continue
		}
		if i == 0 || days[i-1].State != day.State {
			all.Unseen = append(all.Unseen, stretch{X: percent(i) * each, Class: string(day.State)})
		}
		all.Unseen[len(all.Unseen)-1].Width += each
	}
	var charts []callChart
	for _, caller := range callers[:len(callers)-all.LeftOut] {
		chart := callChart{callCharts: &all, Caller: caller, Standing: callerStanding(caller, page.Target)}
		chart.Urgent = caller.Going || caller.Status == diff.NotServed
		chart.Trend, chart.Migrated = trend(caller, days)
		chart.draw(days)
		charts = append(charts, chart)
	}
	all.Charts = fold(charts, 9)
	return all
}

func callerStanding(caller app.Caller, target string) string {
	switch {
	case caller.Status == diff.NotServed:
		return "not served"
	case caller.Going:
		return "gone in " + target
	}
	return "deprecated"
}

// trend counts a past day as silent only if audit logs account for all of it. Silence
// alone is no migration: a deployer is silent until its next deployment.
func trend(caller app.Caller, days []app.AuditDay) (text string, migrated bool) {
	silent, moved := 0, false
	for i := len(days) - 1; i >= 0 && caller.Calls[i] == 0; i-- {
		if days[i].State == snapshot.Complete && i < len(days)-1 {
			silent++
		}
		moved = moved || caller.Moved[i] > 0
	}
	switch {
	case silent == 0:
		return "Last call " + minute(caller.LastSeen), false
	case moved:
		return "Only newer versions for " + snapshot.Count(silent, "logged day"), true
	}
	return "No call in " + snapshot.Count(silent, "logged day"), false
}

func (c *callChart) draw(days []app.AuditDay) {
	for i := range days {
		c.Peak = max(c.Peak, c.Calls[i]+c.Moved[i])
	}
	// A single call must show beside a million.
	height := func(count uint64) int { return max(int(94*count/c.Peak), 4) }
	var old, moved, zero strings.Builder
	var counts []string
	for i, day := range days {
		x, base, count := 10*i+1, 100, "unknown"
		if c.Calls[i] > 0 {
			base -= height(c.Calls[i])
			fmt.Fprintf(&old, "M%d 100V%dh8V100z", x, base)
		} else if day.State == snapshot.Complete {
			fmt.Fprintf(&zero, "M%d 100h0", x+4)
		}
		if c.Moved[i] > 0 {
			fmt.Fprintf(&moved, "M%d %dv-%dh8V%dz", x, base, height(c.Moved[i]), base)
		}
		if c.Calls[i] > 0 || day.State == snapshot.Complete {
			count = strconv.FormatUint(c.Calls[i], 10)
		}
		counts = append(counts, count)
	}
	slices.Reverse(counts)
	c.Old, c.New, c.Zero = old.String(), moved.String(), zero.String()
	c.Summary = "Calls per day, latest first: " + snapshot.Abridge(counts, 31)
}
