package app

import (
	"cmp"
	"maps"
	"slices"

	"recorder/diff"
	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// Lane is the life of one resource that changed.
type Lane struct {
	snapshot.ResourceID
	// Tracks are most stable first.
	Tracks []Track
	// Events are in order. They include those of the resource's group.
	Events []Event
}

// Track is the life of one version.
type Track struct {
	Version string
	Bands   []Band
}

// Band is a run of moments in which a served version kept its standing. From and To
// index the page's moments; To is the first that differs, or their number.
type Band struct {
	From, To int
	Standing
}

// Standing is what can be said of a served version.
type Standing struct{ MostStable, Deprecated, Unavailable bool }

// Event is a change, and the index of the moment that showed it.
type Event struct {
	diff.Change
	At int
}

// lanes puts the resources whose versions moved last first. Schemas are compared by
// digest: to class a year of their changes would take longer than all the rest.
func (w walk) lanes() ([]Lane, error) {
	if len(w.moments) == 0 {
		return nil, nil
	}
	steps, err := diff.Steps(w.surfaces, nil, nil)
	if err != nil {
		return nil, err
	}
	events := map[snapshot.ResourceID][]Event{}
	for i, changes := range steps {
		for _, change := range changes {
			if change.Type != diff.Release {
				events[change.ResourceID()] = append(events[change.ResourceID()], Event{change, i + 1})
			}
		}
	}
	// A change to a group, such as an outage, shows in the lane of each of its resources.
	for id := range w.surfaces[len(w.surfaces)-1].Resources {
		if _, found := events[id]; !found && len(events[snapshot.ResourceID{Group: id.Group}]) > 0 {
			events[id] = nil
		}
	}
	var lanes []Lane
	for id, own := range events {
		if id.Name == "" {
			continue
		}
		lane := Lane{ResourceID: id, Tracks: w.tracks(id), Events: slices.Concat(own, events[snapshot.ResourceID{Group: id.Group}])}
		slices.SortStableFunc(lane.Events, func(a, b Event) int { return a.At - b.At })
		lanes = append(lanes, lane)
	}
	slices.SortFunc(lanes, func(a, b Lane) int { return cmp.Or(b.lastMove()-a.lastMove(), a.Compare(b.ResourceID)) })
	return lanes, nil
}

// lastMove is the last moment at which a version came, went or was deprecated.
func (l Lane) lastMove() int {
	last := 0
	for _, event := range l.Events {
		if slices.Contains([]diff.Type{diff.VersionAdded, diff.VersionRemoved, diff.VersionDeprecated}, event.Type) {
			last = event.At
		}
	}
	return last
}

func (w walk) tracks(id snapshot.ResourceID) []Track {
	bands := map[string][]Band{}
	for i, surface := range w.surfaces {
		resource := surface.Resources[id]
		for _, version := range resource.Served() {
			standing := Standing{
				MostStable:  version == resource.MostStable(),
				Deprecated:  lifecycle.Deprecated(surface, id.At(version)),
				Unavailable: slices.Contains(surface.Groups[id.Group].Unavailable, version),
			}
			if own, last := bands[version], len(bands[version])-1; last >= 0 && own[last].To == i && own[last].Standing == standing {
				own[last].To++
			} else {
				bands[version] = append(own, Band{i, i + 1, standing})
			}
		}
	}
	var tracks []Track
	for _, version := range slices.SortedFunc(maps.Keys(bands), snapshot.CompareVersions) {
		tracks = append(tracks, Track{version, bands[version]})
	}
	return tracks
}
