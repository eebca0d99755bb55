package render

import (
	"slices"
	"time"

	"recorder/snapshot"
)

// axis places times from left to right. It is to scale, except that each interval
// between two observations gets some room, however short it was.
type axis struct {
	// times are those of the moments, and last that of the newest observation. They never go back.
	times   []time.Time
	places  []percent
	widened bool
}

func newAxis(timeline snapshot.Timeline) axis {
	var a axis
	var latest time.Time
	for _, moment := range append(slices.Clip(timeline.Moments), snapshot.Moment{Time: timeline.LastSeen}) {
		if moment.Time.After(latest) {
			latest = moment.Time.UTC()
		}
		a.times = append(a.times, latest)
	}
	intervals := len(timeline.Moments)
	least := min(0.12, 0.5/float64(intervals))
	a.places = []percent{0}
	for i := range intervals {
		if i == intervals-1 {
			least = 0.12 // the newest state matters most, and is often only minutes old
		}
		share := float64(a.times[i+1].Sub(a.times[i])) / float64(max(a.span(), 1))
		a.widened = a.widened || share < least
		a.places = append(a.places, a.places[i]+percent(max(share, least)))
	}
	for i, total := 0, a.places[intervals]; i <= intervals; i++ {
		a.places[i] *= 100 / total
	}
	return a
}

func (a axis) span() time.Duration { return a.times[len(a.times)-1].Sub(a.times[0]) }

// place finds a time between the observations around it.
func (a axis) place(t time.Time) percent {
	next, _ := slices.BinarySearchFunc(a.times, t, time.Time.Compare)
	switch next {
	case 0:
		return 0
	case len(a.times):
		return 100
	}
	share := percent(t.Sub(a.times[next-1])) / percent(a.times[next].Sub(a.times[next-1]))
	return a.places[next-1] + share*(a.places[next]-a.places[next-1])
}

// mark is a point in a drawing.
type mark struct {
	X            percent
	Label, Title string
}

// ticks dates the first observation, the newest, and as many between as there is room for.
func (a axis) ticks() []mark {
	const room = 10
	layout := "Jan 2"
	switch span := a.span(); {
	case span < 10*time.Minute:
		layout = time.TimeOnly
	case span < 24*time.Hour:
		layout = "15:04"
	case span < 4*24*time.Hour:
		layout = "Jan 2 15:04"
	case span > 400*24*time.Hour:
		layout = time.DateOnly
	}
	var ticks []mark
	newest := len(a.places) - 2
	for i, x := range a.places[:newest+1] {
		if i == 0 || i == newest || min(x-ticks[len(ticks)-1].X, a.places[newest]-x) >= room {
			ticks = append(ticks, mark{X: x, Label: a.times[i].Format(layout)})
		}
	}
	return ticks
}
