package render

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"recorder/cmd/recorder/internal/app"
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
	Exempt  []callerView
	LeftOut int
}

// callerView takes all that it says of severity from the caller's finding.
type callerView struct {
	app.Caller
	Anchor, Reason string
}

type callChart struct {
	*callCharts
	callerView
	Total, Summary string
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
		chart := callChart{callCharts: &all, callerView: newCallerView(caller), Total: describeTotal(caller)}
		chart.draw(days)
		charts = append(charts, chart)
	}
	all.Charts = fold(charts, 9)
	exempt := fold(page.Activity.Exempt, mostCallCharts)
	for _, caller := range exempt.Head {
		all.Exempt = append(all.Exempt, newCallerView(caller))
	}
	all.LeftOut += len(exempt.Rest)
	return all
}

func newCallerView(caller app.Caller) callerView {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", caller.User, caller.Agent, caller.API))
	view := callerView{Caller: caller, Anchor: fmt.Sprintf("client-%x", sum[:6])}
	switch {
	case caller.Finding != nil:
		view.Reason = reasonOf(*caller.Finding)
	case caller.Role != "":
		view.Reason = "It moves by itself."
	default:
		view.Reason = "No finding of its own: these calls count for the objects that they touch, or are left out of this report."
	}
	return view
}

// describeTotal speaks of the old version alone. A day's count may be an estimate, and is never told as more than the sum.
func describeTotal(caller app.Caller) string {
	if caller.Requests == 0 {
		return "a watch"
	}
	total := snapshot.Count(caller.Requests, "call")
	if caller.Estimated {
		total = "about " + total
	}
	return fmt.Sprintf("%s, peak %d a day", total, min(slices.Max(caller.Calls), caller.Requests))
}

func (c *callChart) draw(days []app.AuditDay) {
	var tallest uint64
	for i := range days {
		tallest = max(tallest, c.Calls[i]+c.Moved[i])
	}
	// A single call must show beside a million.
	height := func(count uint64) int { return max(int(94*count/tallest), 4) }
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
