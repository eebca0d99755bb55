package plan

import (
	"cmp"
	"slices"

	"recorder/diff"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// cost is what is wrong with a way through an operator's releases, the worst first.
type cost struct {
	// gaps counts the times that a resource with objects has no version to cross on, and emptyGaps those without.
	gaps, emptyGaps int
	stops           int
	// early counts the versions that a stop ends, which makes their users move twice.
	early int
}

func (c cost) compare(other cost) int {
	return cmp.Or(cmp.Compare(c.gaps, other.gaps), cmp.Compare(c.emptyGaps, other.emptyGaps),
		cmp.Compare(c.stops, other.stops), cmp.Compare(c.early, other.early))
}

// way is the best one to some release.
type way struct {
	cost
	taken   []Stop
	surface snapshot.Surface
}

// fewestStops returns the stops to take, which end with the goal. Of ways that are as good, it takes the newest releases.
func fewestStops(input readiness.Input, offered []Stop, goal Stop) []Stop {
	empty := map[snapshot.ResourceID]bool{}
	for _, list := range input.Evidence.Scan.Lists {
		empty[list.ResourceID] = list.Count == 0 && list.Problem == ""
	}
	ways := []way{{surface: input.Now}}
	for i, stop := range append(slices.Clip(offered), goal) {
		var best way
		surface := stop.Future(input.Now)
		for j, from := range ways {
			total := from.after(surface, input.Now, empty, i < len(offered))
			if j == 0 || total.compare(best.cost) <= 0 {
				best = way{total, append(slices.Clip(from.taken), stop), surface}
			}
		}
		ways = append(ways, best)
	}
	return ways[len(ways)-1].taken
}

// after is the cost with one more upgrade. A resource that today's cluster lacks has no users to strand.
func (w way) after(to, today snapshot.Surface, empty map[snapshot.ResourceID]bool, isStop bool) cost {
	total := w.cost
	total.stops++
	for id, resource := range w.surface.Resources {
		if resource == to.Resources[id] || today.Resources[id] == nil {
			continue
		}
		ended := slices.DeleteFunc(resource.Served(), func(version string) bool { return to.Serves(id.At(version)) })
		if isStop {
			total.early += len(ended)
		}
		switch {
		case len(ended) == 0 || len(ended) < len(resource.Served()) || hasBridge(w.surface, to, id.At(ended[0]), isStop):
		case empty[id]:
			total.emptyGaps++
		default:
			total.gaps++
		}
	}
	return total
}

// hasBridge reports whether the users of a resource that loses all its versions can move beforehand, to another group.
// If the kind ends with the goal, no stop can help.
func hasBridge(from, to snapshot.Surface, api snapshot.API, isStop bool) bool {
	replacement, replaced := diff.Replacement(from, to, api, from.Serves)
	return replaced && from.Serves(replacement) || !replaced && !isStop
}
