package diff

import (
	"slices"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// Successor returns the resource of another group in which a kind lives on, or nil.
func Successor(from, to snapshot.Surface, id snapshot.ResourceID) *snapshot.Resource {
	for _, entry := range lifecycle.Versions(id) {
		if successor := to.Resources[entry.Successor]; successor.MostStable() != "" {
			return successor
		}
	}
	old := from.Resources[id]
	if old == nil || len(lifecycle.Versions(id)) > 0 {
		return nil
	}
	var found *snapshot.Resource
	for _, candidate := range to.Resources {
		if !isTwin(old, candidate) || len(lifecycle.Versions(candidate.ResourceID)) > 0 {
			continue
		}
		// Unrelated projects reuse kinds, such as Gateway. A move shows in more than the name.
		arrived := from.Resources[candidate.ResourceID].MostStable() == ""
		if (arrived || groupMoved(from, to, id.Group, candidate.Group)) && (found == nil || candidate.Group < found.Group) {
			found = candidate
		}
	}
	return found
}

func isTwin(old, candidate *snapshot.Resource) bool {
	return candidate != nil && candidate.Group != old.Group && candidate.Name == old.Name && candidate.Kind == old.Kind &&
		candidate.MostStable() != ""
}

// groupMoved reports whether every resource of one group has a twin in the other.
func groupMoved(from, to snapshot.Surface, oldGroup, newGroup string) bool {
	for id, old := range from.Resources {
		if id.Group == oldGroup && !isTwin(old, to.Resources[snapshot.ResourceID{Group: newGroup, Name: id.Name}]) {
			return false
		}
	}
	return true
}

// Replacement returns the version of the surface to that a user of api should move to.
// If usable is set, a version for which it holds is offered before a better one.
func Replacement(from, to snapshot.Surface, api snapshot.API, usable func(snapshot.API) bool) (snapshot.API, bool) {
	resource := to.Resources[api.ResourceID()]
	if resource.MostStable() == "" {
		resource = Successor(from, to, api.ResourceID())
	}
	if resource == nil {
		return snapshot.API{}, false
	}
	var lasting, deprecated []snapshot.API
	for _, version := range byPromise(resource.Served()) {
		candidate := resource.At(version)
		switch {
		case candidate == api || isOlderByName(version, api.Version):
		case lifecycle.Deprecated(to, candidate):
			deprecated = append(deprecated, candidate)
		default:
			lasting = append(lasting, candidate)
		}
	}
	candidates := lasting
	if !to.Serves(api) {
		candidates = append(candidates, deprecated...)
	}
	if len(candidates) == 0 {
		return snapshot.API{}, false
	}
	best := 0
	if usable != nil {
		best = max(0, slices.IndexFunc(candidates, usable))
	}
	return candidates[best], true
}

// byPromise reverses the names outside the Kubernetes pattern. They sort
// alphabetically, which puts v1api20230501 before the newer v1api20241101.
func byPromise(versions []string) []string {
	if unrated := slices.IndexFunc(versions, isUnrated); unrated >= 0 {
		slices.Reverse(versions[unrated:])
	}
	return versions
}

func isOlderByName(a, b string) bool { return isUnrated(a) && isUnrated(b) && a < b }

func isUnrated(version string) bool { return snapshot.StabilityOf(version) == snapshot.Unrated }
