package plan

import (
	"cmp"
	"slices"

	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/catalog"
)

// Stop is where one stage leads.
type Stop struct {
	readiness.Target
	// Name is what to call it, if the target's own name will not do.
	Name string
	// Paths are where its CRDs can be read again, and Definitions are those CRDs whole.
	Paths       []string
	Definitions []snapshot.Definition
}

// Route is the stops on the way to a goal, in two legs that can be taken in either order.
type Route struct {
	Operators, Kubernetes []Stop
}

// NewRoute splits a goal. The offered stops are releases of the operator whose CRDs the goal has, oldest first.
func NewRoute(input readiness.Input, goal Stop, offered []Stop) Route {
	route := Route{Kubernetes: hops(input.Now.Release.Minor, goal.Target)}
	final := goal
	final.Release, final.Current, final.Like, final.Operators = 0, false, nil, nil
	var ownStops []Stop
	for _, operator := range goal.Operators {
		stops := catalogStops(input, operator)
		if slices.ContainsFunc(goal.CRDs, func(crd *snapshot.Resource) bool { return operator.Operator.Kind(crd.ResourceID) != nil }) {
			final.Operators, ownStops = append(final.Operators, operator), stops
			continue
		}
		if len(goal.CRDs) == 0 && len(offered) > 0 {
			stops = offered
		}
		route.Operators = append(route.Operators, fewestStops(input, stops, operatorStop(operator))...)
	}
	if len(offered) > 0 {
		ownStops = offered
	}
	if len(goal.CRDs) > 0 {
		route.Operators = append(route.Operators, fewestStops(input, ownStops, final)...)
	}
	return route
}

// hops has a stop for each minor release, since a control plane may skip none. Staying where it is takes one too.
func hops(current snapshot.Minor, goal readiness.Target) []Stop {
	if goal.Current && goal.Like == nil {
		return []Stop{{Current: true}}
	}
	var likes snapshot.Minor
	if goal.Like != nil {
		likes = goal.Like.Release.Minor
	}
	last := cmp.Or(goal.Release, likes)
	if last == 0 && goal.Like == nil {
		return nil
	}
	var stops []Stop
	for release := current + 1; release < last && current != 0; release++ {
		stops = append(stops, Stop{Release: release})
	}
	stops = append(stops, Stop{Release: goal.Release, Current: goal.Current})

	// The other cluster says what is served at its own release.
	at := slices.IndexFunc(stops, func(stop Stop) bool { return stop.Release == likes })
	if at < 0 {
		at = len(stops) - 1
	}
	stops[at].Like, stops[at].LikeName, stops[at].LikeUnread = goal.Like, goal.LikeName, goal.LikeUnread
	return stops
}

func operatorStop(release catalog.Target) Stop {
	return Stop{Operators: []catalog.Target{release}}
}

// catalogStops lists the releases between the installed one and the goal.
func catalogStops(input readiness.Input, goal catalog.Target) []Stop {
	installed := goal.Operator.On(input.Now, input.Evidence.Scan.Releases)
	var stops []Stop
	for _, release := range goal.Operator.Targets() {
		if release.Release.After(installed.Oldest) && goal.Release.After(release.Release) {
			stops = append(stops, operatorStop(release))
		}
	}
	return stops
}
