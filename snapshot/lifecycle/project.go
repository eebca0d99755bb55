package lifecycle

import (
	"slices"
	"strings"

	"recorder/snapshot"
)

// SurfaceAt returns what a release can serve with every API switched on.
func SurfaceAt(release snapshot.Minor) snapshot.Surface {
	surface := snapshot.NewSurface()
	surface.Release.Minor = release
	for entry := range All() {
		if entry.ServedAt(release) {
			add(surface, entry)
		}
	}
	return surface
}

// Project returns what a cluster that serves now will serve at the target release.
// CRDs and aggregated APIs stay as they are, and now is not changed.
//
// A version that arrives with the upgrade is there only if it is on by default, even
// where the cluster has an older alpha or beta of the resource switched on:
// --runtime-config names versions, so that switch does not reach the new one. Nor does
// a version that the cluster could serve today and does not ever appear.
//
// A target before the current release is a rollback, and follows the same rules.
// A surface with no release gains all that the target serves by default.
func Project(now snapshot.Surface, target snapshot.Minor) snapshot.Surface {
	future := now.Clone()
	current := now.Release.Minor
	if target == current || target == 0 {
		return future
	}
	future.Release = snapshot.Release{Minor: target}
	var vacated []snapshot.GroupVersion
	for entry := range All() {
		if resource := now.Resources[entry.ResourceID()]; resource != nil && resource.CRD != nil {
			continue
		}
		switch served := now.Serves(entry.API); {
		case served && goes(entry, current, target):
			remove(future, entry.API)
			vacated = append(vacated, entry.GroupVersion())
		case !served && entry.ByDefault && entry.ServedAt(target) && !entry.ServedAt(current):
			add(future, entry)
		}
	}
	for _, gv := range vacated {
		withdrawIfEmpty(future, gv)
	}
	return future
}

// goes reports whether an API that is served today is lost on the way to the target.
// One that a vendor serves ahead of the table is not lost by an upgrade.
func goes(entry Entry, current, target snapshot.Minor) bool {
	return entry.removedAt(target) || target < current && target < entry.Introduced
}

func add(surface snapshot.Surface, entry Entry) {
	resource := &snapshot.Resource{
		ResourceID: entry.ResourceID(),
		Kind:       entry.Kind,
		Singular:   strings.ToLower(entry.Kind),
		Namespaced: entry.Namespaced,
	}
	version := snapshot.Version{Name: entry.Version, Served: true}
	if known := surface.Resources[resource.ResourceID]; known != nil {
		resource = known.Clone()
		// The table has no subresources, and a new version keeps those of the last.
		version.Subresources = known.Version(known.MostStable()).Subresources
	}
	resource.Versions = append(resource.Versions, version)
	slices.SortFunc(resource.Versions, func(a, b snapshot.Version) int { return snapshot.CompareVersions(a.Name, b.Name) })
	surface.Resources[resource.ResourceID] = resource

	group := surface.Groups[entry.Group]
	if !slices.Contains(group.Versions, entry.Version) {
		group.Name = entry.Group
		group.Versions = append(slices.Clone(group.Versions), entry.Version)
		slices.SortFunc(group.Versions, snapshot.CompareVersions)
		surface.Groups[entry.Group] = group
	}
}

func remove(surface snapshot.Surface, api snapshot.API) {
	resource := surface.Resources[api.ResourceID()].Clone()
	resource.Versions = slices.DeleteFunc(resource.Versions, func(v snapshot.Version) bool { return v.Name == api.Version })
	surface.Resources[resource.ResourceID] = resource
	if len(resource.Versions) == 0 {
		delete(surface.Resources, resource.ResourceID)
	}
}

// withdrawIfEmpty takes a version that serves nothing out of its group, and the group with its last version.
func withdrawIfEmpty(surface snapshot.Surface, gv snapshot.GroupVersion) {
	for id := range surface.Resources {
		if id.Group == gv.Group && surface.Serves(id.At(gv.Version)) {
			return
		}
	}
	surface.Withdraw(gv)
}
