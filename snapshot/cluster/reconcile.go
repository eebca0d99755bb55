package cluster

import (
	"maps"
	"slices"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// This file checks discovery against the objects behind it. Discovery lags: after a
// change, and above all after a restart, it leaves out things that have not gone.

// expect marks registered group versions that discovery left out as unavailable.
func (l *look) expect(services []apiService) {
	for _, service := range services {
		if !slices.Contains(l.Surface.Groups[service.Group].Versions, service.Version) {
			l.Surface.MarkUnavailable(service.GroupVersion)
			l.unsettled = l.unsettled || !service.local
		}
	}
}

// vanished lists the group versions that the previous surface had and discovery lacks.
func (l *look) vanished() []apiService {
	var gone []apiService
	for _, name := range slices.Sorted(maps.Keys(l.previous.Groups)) {
		for _, version := range l.previous.Groups[name].Versions {
			if !slices.Contains(l.Surface.Groups[name].Versions, version) {
				gone = append(gone, apiService{Group: name, Version: version})
			}
		}
	}
	return gone
}

// define replaces what discovery says of custom resources with their CRDs. Where
// the two disagree, the resource is unknown and stays as it was.
func (l *look) define(crds *definitions) {
	l.Schemas = crds.schemas
	l.unsettled = l.unsettled || crds.pending
	defined := maps.Clone(crds.resources)
	for id, before := range l.previous.Resources {
		if _, listed := defined[id]; !listed && before.CRD != nil {
			defined[id] = nil
		}
	}
	groups := map[string]bool{}
	for _, id := range slices.SortedFunc(maps.Keys(defined), snapshot.ResourceID.Compare) {
		resource := defined[id]
		if !slices.Equal(resource.Served(), l.Surface.Resources[id].Served()) {
			if resource == nil && len(l.Surface.Resources[id].Served()) > 0 && l.isAggregated(id) {
				continue
			}
			l.unsettled = true
			l.Unread = append(l.Unread, id.String()+": discovery and the CRD list disagree")
			if before := l.previous.Resources[id]; before != nil {
				resource = before
			}
		}
		groups[id.Group] = true
		if resource == nil {
			delete(l.Surface.Resources, id)
		} else {
			l.Surface.Resources[id] = resource
		}
	}
	// A group that CRDs share with another server keeps the order that discovery gave it.
	for id, resource := range l.Surface.Resources {
		if resource.CRD == nil {
			delete(groups, id.Group)
		}
	}
	for _, service := range l.services {
		if !service.local {
			delete(groups, service.Group)
		}
	}
	l.Surface.Regroup(groups)
}

// isAggregated reports whether another server has taken over a resource that a CRD used to define.
func (l *look) isAggregated(id snapshot.ResourceID) bool {
	gv := id.At(l.Surface.Resources[id].MostStable()).GroupVersion()
	return slices.Contains(l.services, apiService{GroupVersion: gv}) || servedAt(gv, l.Surface.Release.Minor)
}

// keepDefinitions stands in for an unreadable CRD list: what was known of a CRD holds while discovery agrees.
func (l *look) keepDefinitions() {
	for id, before := range l.previous.Resources {
		if before.CRD == nil {
			continue
		}
		unavailable := slices.ContainsFunc(before.Served(), func(version string) bool {
			return slices.Contains(l.Surface.Groups[id.Group].Unavailable, version)
		})
		if unavailable || slices.Equal(before.Served(), l.Surface.Resources[id].Served()) {
			l.Surface.Resources[id] = before
		}
	}
}

// noteUnavailable names what could not be read. An aggregated API may stay down,
// so only the API server's own groups are worth asking for again.
func (l *look) noteUnavailable() {
	for _, gv := range l.Surface.Unavailable() {
		local := slices.Contains(l.services, apiService{GroupVersion: gv, local: true})
		if local && l.isLeftOver(gv) {
			l.Surface.Withdraw(gv)
			continue
		}
		l.unsettled = l.unsettled || local
		l.Unread = append(l.Unread, gv.String()+": unavailable")
	}
}

// isLeftOver reports whether an API server of another release registered the group version.
func (l *look) isLeftOver(gv snapshot.GroupVersion) bool {
	minor := l.Surface.Release.Minor
	return lifecycle.HasGroup(gv.Group) && minor <= lifecycle.Newest && !servedAt(gv, minor)
}

func servedAt(gv snapshot.GroupVersion, minor snapshot.Minor) bool {
	for entry := range lifecycle.All() {
		if entry.GroupVersion() == gv && entry.ServedAt(minor) {
			return true
		}
	}
	return false
}
