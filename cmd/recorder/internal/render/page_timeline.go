package render

import (
	"fmt"
	"slices"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff"
	"recorder/snapshot"
)

// timelineChart is the lanes, and what runs across them all.
type timelineChart struct {
	Widened  bool
	Ticks    []mark
	Releases []stretch
	Upgrades []mark
	Gaps     []stretch
	// Story tells the upgrades and gaps in words.
	Story string
	Lanes folded[laneChart]
}

type laneChart struct {
	snapshot.ResourceID
	Tracks []trackChart
	Events []laneEvent
}

type trackChart struct {
	Version string
	Bands   []bandChart
	// Ends are where the version stopped being served, and Edits where it changed inside.
	Ends, Edits []mark
}

type bandChart struct {
	stretch
	Label string
}

type laneEvent struct {
	When, What string
	Breaking   bool
}

func newTimelineChart(page app.Page) timelineChart {
	moments := page.Timeline.Moments
	if len(moments) == 0 {
		return timelineChart{}
	}
	axis := newAxis(page.Timeline)
	chart := timelineChart{Widened: axis.widened, Ticks: axis.ticks()}
	var upgrades []string
	for i, moment := range moments {
		if i == 0 || moment.Release.Minor != moments[i-1].Release.Minor {
			chart.Releases = append(chart.Releases, stretch{X: axis.places[i], Title: moment.Release.Minor.String()})
		}
		release := &chart.Releases[len(chart.Releases)-1]
		release.Width = axis.places[i+1] - release.X
		if i > 0 && moment.Release != moments[i-1].Release {
			title := fmt.Sprintf("%s → %s at %s", moments[i-1].Release, moment.Release, when(moment))
			upgrades, chart.Upgrades = append(upgrades, title), append(chart.Upgrades, mark{X: axis.places[i], Title: title})
		}
	}
	if slices.Reverse(upgrades); len(upgrades) > 0 {
		chart.Story = "Kubernetes " + snapshot.Abridge(upgrades, 4) + "."
	}
	for _, gap := range page.Timeline.Gaps {
		const least = 0.4
		x := min(axis.place(gap.From), 100-least)
		title := "Not seen from " + minute(gap.From) + " to " + minute(gap.To)
		chart.Gaps = append(chart.Gaps, stretch{X: x, Width: max(axis.place(gap.To)-x, least), Title: title})
	}
	if gaps := page.Timeline.Gaps; len(gaps) > 0 {
		length, count := snapshot.Span(gaps.Duration()), snapshot.Count(len(gaps), "gap")
		chart.Story += fmt.Sprintf(" The cluster could not be seen for %s in %s.", length, count)
	}
	// An operator's CRDs change together, so a few of each say more than all of one.
	const mostLanes, mostOfAGroup = 15, 3
	shown := map[string]int{}
	for _, lane := range page.Lanes {
		part := &chart.Lanes.Rest
		shown[lane.Group]++
		if len(page.Lanes) <= mostLanes || len(chart.Lanes.Head) < mostLanes && shown[lane.Group] <= mostOfAGroup {
			part = &chart.Lanes.Head
		}
		*part = append(*part, newLaneChart(lane, moments, axis))
	}
	return chart
}

func when(moment snapshot.Moment) string {
	if moment.Unconfirmed {
		return minute(moment.Time) + " (unconfirmed)"
	}
	return minute(moment.Time)
}

func newLaneChart(lane app.Lane, moments []snapshot.Moment, axis axis) laneChart {
	chart := laneChart{ResourceID: lane.ResourceID}
	for _, event := range lane.Events {
		breaking := event.Breaking && !isEdit(event.Change)
		chart.Events = append(chart.Events, laneEvent{when(moments[event.At]), describeEvent(event.Change), breaking})
	}
	for _, track := range lane.Tracks {
		drawn := trackChart{Version: track.Version}
		for i, band := range track.Bands {
			label := describeStanding(band.Standing)
			from, to := minute(axis.times[band.From]), minute(axis.times[band.To])
			drawn.Bands = append(drawn.Bands, bandChart{
				Label: label, X: axis.places[band.From], Width: axis.places[band.To] - axis.places[band.From],
				Class: strings.NewReplacer(", ", " ", " ", "-").Replace(label),
				Title: fmt.Sprintf("%s %s from %s to %s", track.Version, label, from, to),
			})
			if continued := i+1 < len(track.Bands) && track.Bands[i+1].From == band.To; !continued && band.To < len(moments) {
				title := track.Version + " removed at " + when(moments[band.To])
				drawn.Ends = append(drawn.Ends, mark{X: axis.places[band.To], Title: title})
			}
		}
		for i, event := range lane.Events {
			if isEdit(event.Change) && event.Version == track.Version {
				title := chart.Events[i].What + " at " + chart.Events[i].When
				drawn.Edits = append(drawn.Edits, mark{X: axis.places[event.At], Title: title})
			}
		}
		chart.Tracks = append(chart.Tracks, drawn)
	}
	return chart
}

func isEdit(change diff.Change) bool {
	return change.Type == diff.Schema || change.Type == diff.Subresources || change.Type == diff.PrinterColumns
}

// describeEvent leaves edits unclassed, since a page does not read schemas.
func describeEvent(change diff.Change) string {
	switch {
	case isEdit(change):
		return strings.TrimSpace(fmt.Sprintf("%s %s changed", change.Version, change.Type))
	case change.Resource == "":
		return "group: " + Describe(change)
	}
	return Describe(change)
}

func describeStanding(standing app.Standing) string {
	switch {
	case standing.Unavailable:
		return "unavailable"
	case standing.MostStable && standing.Deprecated:
		return "most stable, deprecated"
	case standing.MostStable:
		return "most stable"
	case standing.Deprecated:
		return "deprecated"
	}
	return "served"
}
