package diff

import (
	"slices"
	"strings"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// Compare lists what changed from one surface to another, in a fixed order. With nil
// schemas it is quicker and coarser: schemas differ if their digests do.
func Compare(from, to snapshot.Surface, schemas Schemas) ([]Change, error) {
	steps, err := Steps([]snapshot.Surface{from, to}, schemas, nil)
	if err != nil {
		return nil, err
	}
	return steps[0], nil
}

type comparison struct {
	from, to snapshot.Surface
	schemas  *schemaCache
}

// differing lists the resources that may have changed. Surfaces share the others,
// though a new release can deprecate a built-in one without touching it.
func (c comparison) differing() []snapshot.ResourceID {
	var ids []snapshot.ResourceID
	upgraded, kept := c.from.Release.Minor != c.to.Release.Minor, 0
	for id, after := range c.to.Resources {
		before := c.from.Resources[id]
		if before != nil {
			kept++
		}
		if before != after || upgraded && after.CRD == nil {
			ids = append(ids, id)
		}
	}
	if kept < len(c.from.Resources) {
		for id := range c.from.Resources {
			if c.to.Resources[id] == nil {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func (c comparison) groups() []Change {
	var changes []Change
	for name, after := range c.to.Groups {
		before, existed := c.from.Groups[name]
		for _, version := range after.Versions {
			was, is := slices.Contains(before.Unavailable, version), slices.Contains(after.Unavailable, version)
			if is && !was {
				changes = append(changes, Change{Type: Unavailable, Group: name, Version: version})
			} else if was && !is {
				changes = append(changes, Change{Type: Available, Group: name, Version: version})
			}
		}
		if existed && before.Preferred() != after.Preferred() {
			changes = append(changes, Change{Type: PreferredVersion, Group: name, From: before.Preferred(), To: after.Preferred()})
		}
	}
	return changes
}

func (c comparison) resource(id snapshot.ResourceID) ([]Change, error) {
	before, after := c.from.Resources[id], c.to.Resources[id]
	changes := c.versions(id, c.served(before), c.served(after))
	if before != nil && after != nil {
		inside, err := c.inside(before, after)
		if err != nil {
			return nil, err
		}
		changes = append(changes, storage(before, after)...)
		changes = append(changes, inside...)
	}
	for i := range changes {
		change := &changes[i]
		change.Group, change.Resource = id.Group, id.Name
		if change.Type == MostStableVersion {
			if err := c.migration(change, before, after); err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

// served leaves out the versions that one of the surfaces has never been able to read.
func (c comparison) served(resource *snapshot.Resource) []string {
	return slices.DeleteFunc(resource.Served(), func(version string) bool {
		return slices.Contains(c.from.Groups[resource.Group].Unseen, version) ||
			slices.Contains(c.to.Groups[resource.Group].Unseen, version)
	})
}

// versions compares two lists of served versions, each most stable first.
func (c comparison) versions(id snapshot.ResourceID, before, after []string) []Change {
	var changes []Change
	switch {
	case len(before) == 0 && len(after) == 0:
	case len(before) == 0:
		changes = append(changes, Change{Type: ResourceAdded, To: after[0]})
	case len(after) == 0:
		gone := Change{Type: ResourceRemoved, From: before[0], Breaking: true}
		if successor := Successor(c.from, c.to, id); successor != nil {
			gone = Change{Type: ResourceMoved, From: id.Group, To: successor.Group, Breaking: true}
			gone.Replacement = c.replacement(id.At(before[0]))
		}
		changes = append(changes, gone)
	case before[0] != after[0]:
		changes = append(changes, Change{Type: MostStableVersion, From: before[0], To: after[0]})
	}
	for _, version := range before {
		api := id.At(version)
		if !slices.Contains(after, version) {
			removed := Change{Type: VersionRemoved, Version: version, From: version, Breaking: true, Replacement: c.replacement(api)}
			changes = append(changes, removed)
		} else if c.equallyKnown(id) && lifecycle.Deprecated(c.to, api) && !lifecycle.Deprecated(c.from, api) {
			changes = append(changes, Change{Type: VersionDeprecated, Version: version, Replacement: c.replacement(api)})
		}
	}
	for _, version := range after {
		if !slices.Contains(before, version) {
			changes = append(changes, Change{Type: VersionAdded, Version: version, To: version})
		}
	}
	return changes
}

// equallyKnown is false if a CRD could be read for only one of the surfaces.
func (c comparison) equallyKnown(id snapshot.ResourceID) bool {
	return (c.from.Resources[id].CRD == nil) == (c.to.Resources[id].CRD == nil)
}

func (c comparison) replacement(api snapshot.API) string {
	if replacement, ok := Replacement(c.from, c.to, api, nil); ok {
		return replacement.GroupVersion().String()
	}
	return ""
}

func storage(before, after *snapshot.Resource) []Change {
	if before.CRD == nil || after.CRD == nil {
		return nil
	}
	var changes []Change
	if before.Storage() != after.Storage() {
		changes = append(changes, Change{Type: StorageVersion, From: before.Storage(), To: after.Storage()})
	}
	// A CRD from a file has no stored versions.
	was, is := strings.Join(before.CRD.StoredVersions, ","), strings.Join(after.CRD.StoredVersions, ",")
	if was != is && was != "" && is != "" {
		changes = append(changes, Change{Type: StoredVersions, From: was, To: is})
	}
	return changes
}
