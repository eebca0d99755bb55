package snapshot

import (
	"maps"
	"slices"
)

// Surface is what a cluster serves.
//
// Surfaces share their resources with each other, so a Resource is never changed
// once it is in one: replace it with a Clone.
type Surface struct {
	Release   Release
	Groups    map[string]Group
	Resources map[ResourceID]*Resource
}

// NewSurface returns a surface that serves nothing.
func NewSurface() Surface {
	return Surface{Groups: map[string]Group{}, Resources: map[ResourceID]*Resource{}}
}

// Clone returns a surface whose groups and resources can be replaced without touching s.
func (s Surface) Clone() Surface {
	clone := NewSurface()
	clone.Release = s.Release
	maps.Copy(clone.Groups, s.Groups)
	maps.Copy(clone.Resources, s.Resources)
	return clone
}

// Sorted lists the resources by group, then by plural.
func (s Surface) Sorted() []*Resource {
	return slices.SortedFunc(maps.Values(s.Resources), func(a, b *Resource) int { return a.Compare(b.ResourceID) })
}

// Serves reports whether the resource is served at that version.
func (s Surface) Serves(api API) bool {
	return s.Resources[api.ResourceID()].Version(api.Version).Served
}

// OfferedFirst returns the version of a resource that a client following discovery picks.
func (s Surface) OfferedFirst(id ResourceID) string {
	for _, version := range s.Groups[id.Group].Versions {
		if s.Serves(id.At(version)) {
			return version
		}
	}
	return s.Resources[id].MostStable()
}

// Unavailable lists the group versions that could not be read.
func (s Surface) Unavailable() []GroupVersion {
	unavailable := []GroupVersion{}
	for _, name := range slices.Sorted(maps.Keys(s.Groups)) {
		for _, version := range s.Groups[name].Unavailable {
			unavailable = append(unavailable, GroupVersion{Group: name, Version: version})
		}
	}
	return unavailable
}

// Group is an API group. The core group's name is empty.
type Group struct {
	Name string `json:"name"`
	// Versions are in the server's order of preference.
	Versions []string `json:"versions"`
	// Unavailable versions could not be read. The surface holds their resources as last seen.
	Unavailable []string `json:"unavailable,omitempty"`
	// Unseen versions have been unavailable since the first observation, so
	// what they hold when they come back is not new.
	Unseen []string `json:"unseen,omitempty"`
}

// Preferred is the one version that the server advertises for the whole group.
func (g Group) Preferred() string {
	if len(g.Versions) == 0 {
		return ""
	}
	return g.Versions[0]
}
