package diff

import (
	"slices"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// Standing is what an upgrade does to an API version.
type Standing int

// The standings.
const (
	// Undefined is the standing of an API that nothing is known of.
	Undefined Standing = iota
	// Absent is that of an API that nothing defines, on a cluster that was observed without it.
	Absent
	// Stays is served after the upgrade.
	Stays
	// StaysDeprecated is served after the upgrade, and deprecated or dropped by a later release of its operator.
	StaysDeprecated
	// Removed is served today, and not after the upgrade.
	Removed
	// Gone is served neither today nor after the upgrade.
	Gone
)

// Defined reports whether a cluster, a CRD or Kubernetes itself defines the API's resource.
func (s Standing) Defined() bool { return s != Undefined && s != Absent }

// Breaks reports whether use of the version fails after the upgrade.
func (s Standing) Breaks() bool { return s == Removed || s == Gone }

// AtRisk reports whether use of the version fails after the upgrade, or will after a later one.
func (s Standing) AtRisk() bool { return s.Breaks() || s == StaysDeprecated }

// Upgrade leads from today's surface to a future one. To ask about today alone, make them the same.
type Upgrade struct {
	Now, Future snapshot.Surface
	// Past are earlier surfaces, which know resources that have gone since.
	Past []snapshot.Surface
	// DroppedLater holds the versions that a release of their operator drops, where that release is not the target.
	DroppedLater map[snapshot.API]bool
}

// Standing rates an API.
func (u Upgrade) Standing(api snapshot.API) Standing {
	switch {
	case u.Future.Serves(api) && (lifecycle.Deprecated(u.Future, api) || u.DroppedLater[api]):
		return StaysDeprecated
	case u.Future.Serves(api):
		return Stays
	case u.defines(api) && u.ServedToday(api):
		return Removed
	case u.defines(api):
		return Gone
	case u.Now.Release.Minor != 0 && !slices.Contains(u.Now.Groups[api.Group].Unavailable, api.Version):
		return Absent
	case u.DroppedLater[api]: // with no cluster to ask, it may well be served
		return StaysDeprecated
	}
	return Undefined
}

// ServedToday takes it that a cluster which was never observed serves whatever it is asked for.
func (u Upgrade) ServedToday(api snapshot.API) bool {
	return u.Now.Serves(api) || u.Now.Release.Minor == 0 && u.Now.Resources[api.ResourceID()] == nil
}

func (u Upgrade) defines(api snapshot.API) bool {
	id := api.ResourceID()
	if slices.Contains(u.Future.Groups[api.Group].Unseen, api.Version) {
		return false
	}
	if u.Future.Resources[id] != nil || u.Now.Resources[id] != nil {
		return true
	}
	if len(lifecycle.Versions(id)) > 0 {
		return u.Future.Release.Minor != 0
	}
	return slices.ContainsFunc(u.Past, func(s snapshot.Surface) bool { return s.Resources[id] != nil })
}
