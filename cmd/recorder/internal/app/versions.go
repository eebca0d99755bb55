package app

import (
	"context"
	"slices"

	"recorder/diff"
	"recorder/snapshot"
	"recorder/snapshot/usage"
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
		// Only the newest scan is kept, and it says nothing of earlier moments.
		var records []snapshot.Record
		if place.Number == p.timeline.Newest().Number {
			records, err = p.Records()
			if err != nil {
				return err
			}
		}
		versions, err = newVersions(resource, surface, snapshot.NewScan(records), place.Unread)
		versions.Cluster, versions.At = p.name, describe(place.Moment)
		if place.early {
			versions.Notes = append(versions.Notes, "The history starts later than asked, so this is its first observation.")
		}
		return err
	})
	return versions, err
}

// LiveVersions is Versions for the cluster as it is now. It needs no history.
func (h History) LiveVersions(ctx context.Context, resource string, sources Sources) (Versions, error) {
	l := &loaded{schemas: snapshot.Schemas{}}
	if err := l.addLive(ctx, sources.Live, usage.Options{Skip: allButObjects(), Progress: sources.ScanProgress}); err != nil {
		return Versions{}, err
	}
	moment := l.Evidence.Timeline.Newest()
	versions, err := newVersions(resource, l.Now, l.Evidence.Scan, moment.Unread)
	versions.Cluster, versions.At = h.nameOf(l.cluster), moment.Time.UTC().Format("2006-01-02 15:04 UTC")
	if objects, _ := l.Evidence.Scan.Records.Of(snapshot.SourceObjects); !objects.Coverage.Sufficient() {
		versions.Notes = append(versions.Notes, "Not every writer is known: "+objects.Coverage.Detail+".")
	}
	return versions, err
}

// allButObjects names the sources that a live look need not read to know who writes which version.
func allButObjects() []snapshot.Source {
	return slices.DeleteFunc(usage.Names(), func(source snapshot.Source) bool { return source == snapshot.SourceObjects })
}

func newVersions(resource string, surface snapshot.Surface, scan snapshot.Scan, unread []string) (Versions, error) {
	selected, err := selectResources(resource, resourcesOf(surface))
	if err != nil {
		return Versions{}, err
	}
	versions := Versions{
		Document: NewDocument(), Release: surface.Release, Only: resource,
		Unread: listOf(unread), Unavailable: surface.Unavailable(), Notes: []string{},
	}
	for _, what := range unread {
		versions.Notes = append(versions.Notes, "Unknown: "+what+".")
	}
	rows := diff.Summarize(surface, scan)
	versions.Resources = slices.DeleteFunc(rows, func(row diff.Versions) bool { return !selected.holds(row.ResourceID) })
	return versions, nil
}
