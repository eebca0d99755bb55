package app

import (
	"context"
	"slices"

	"recorder/diff"
	"recorder/snapshot"
)

// Versions is the standing of each resource's versions at one moment.
type Versions struct {
	Document
	Cluster string           `json:"cluster"`
	At      string           `json:"at"`
	Release snapshot.Release `json:"release"`
	// Only is the name that the resources were narrowed to, if any.
	Only      string          `json:"only,omitempty"`
	Resources []diff.Versions `json:"resources"`
	// Unread says in words what the observation could not read, and Unavailable names the group versions among that.
	Unread      []string                `json:"unread"`
	Unavailable []snapshot.GroupVersion `json:"unavailable"`
	Notes       []string                `json:"notes"`
}

// Versions describes the resources that answer to a name, or all, at a REF.
func (h History) Versions(ctx context.Context, resource, at string) (versions Versions, err error) {
	err = h.read(ctx, func(p *past) error {
		place, err := p.resolve(at)
		if err != nil {
			return err
		}
		surface, err := p.Surface(place.Number)
		if err != nil {
			return err
		}
		selected, err := selectResources(resource, resourcesOf(surface))
		if err != nil {
			return err
		}
		versions = Versions{Document: NewDocument(), Cluster: p.name, At: describe(place.Moment), Release: surface.Release, Only: resource, Notes: []string{}}
		versions.Unread, versions.Unavailable = listOf(place.Unread), surface.Unavailable()
		for _, unread := range place.Unread {
			versions.Notes = append(versions.Notes, "Unknown: "+unread+".")
		}
		if place.early {
			versions.Notes = append(versions.Notes, "The history starts later than asked, so this is its first observation.")
		}
		// Only the newest scan is kept, and it says nothing of earlier moments.
		var scan snapshot.Scan
		if place.Number == p.timeline.Newest().Number {
			records, err := p.Records()
			if err != nil {
				return err
			}
			scan = snapshot.NewScan(records)
		}
		versions.Resources = slices.DeleteFunc(diff.Summarize(surface, scan), func(row diff.Versions) bool { return !selected.holds(row.ResourceID) })
		return nil
	})
	return versions, err
}
