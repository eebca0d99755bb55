package diff

import (
	"slices"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// Versions is the standing of one resource's versions.
type Versions struct {
	snapshot.ResourceID
	Kind       string             `json:"kind"`
	Served     []string           `json:"served"`
	Preferred  string             `json:"preferred"`
	MostStable string             `json:"mostStable"`
	Stability  snapshot.Stability `json:"stability,omitempty"`
	Storage    string             `json:"storage"`
	Deprecated []string           `json:"deprecated"`
	WrittenAs  []string           `json:"writtenAs"`
	// Unserved are listed by a CRD and switched off.
	Unserved []string `json:"unserved,omitempty"`
	Stored   []string `json:"stored,omitempty"`
	// Unavailable could not be read, and are shown as last seen.
	Unavailable []string `json:"unavailable,omitempty"`
	Namespaced  bool     `json:"namespaced"`
}

// Summarize lists the versions of every resource, with those that the scan found objects written as.
func Summarize(surface snapshot.Surface, scan snapshot.Scan) []Versions {
	written := map[snapshot.ResourceID][]string{}
	for _, list := range scan.Lists {
		for _, writer := range list.Writers {
			id := snapshot.ResourceID{Group: writer.APIVersion.Group, Name: list.Name}
			written[id] = append(written[id], writer.APIVersion.Version)
		}
		for _, object := range list.Objects {
			if applied := object.LastApplied; applied.Version != "" {
				id := snapshot.ResourceID{Group: applied.Group, Name: list.Name}
				written[id] = append(written[id], applied.Version)
			}
		}
	}
	all := []Versions{}
	for _, resource := range surface.Sorted() {
		group := surface.Groups[resource.Group]
		slices.SortFunc(written[resource.ResourceID], snapshot.CompareVersions)
		row := Versions{
			ResourceID: resource.ResourceID, Kind: resource.Kind, Namespaced: resource.Namespaced,
			Served: resource.Served(), Preferred: group.Preferred(), MostStable: resource.MostStable(), Storage: resource.Storage(),
			Deprecated: []string{}, WrittenAs: append([]string{}, slices.Compact(written[resource.ResourceID])...),
		}
		if row.MostStable != "" {
			row.Stability = snapshot.StabilityOf(row.MostStable)
		}
		if resource.CRD != nil {
			row.Stored = resource.CRD.StoredVersions
		}
		for _, version := range resource.Versions {
			if !version.Served {
				row.Unserved = append(row.Unserved, version.Name)
			} else if lifecycle.Deprecated(surface, resource.At(version.Name)) {
				row.Deprecated = append(row.Deprecated, version.Name)
			}
			if slices.Contains(group.Unavailable, version.Name) {
				row.Unavailable = append(row.Unavailable, version.Name)
			}
		}
		all = append(all, row)
	}
	return all
}

// Restore turns saved Versions back into a surface. It has no schemas, subresources or columns.
func Restore(release snapshot.Release, rows []Versions, unavailable []snapshot.GroupVersion) snapshot.Surface {
	surface := snapshot.NewSurface()
	surface.Release = release
	for _, row := range rows {
		resource := &snapshot.Resource{ResourceID: row.ResourceID, Kind: row.Kind, Namespaced: row.Namespaced}
		if row.Storage != "" {
			resource.CRD = &snapshot.CRD{StoredVersions: row.Stored, VersionsOnly: true}
		}
		for _, name := range slices.SortedFunc(slices.Values(slices.Concat(row.Served, row.Unserved)), snapshot.CompareVersions) {
			resource.Versions = append(resource.Versions, snapshot.Version{
				Name: name, Served: slices.Contains(row.Served, name), Storage: name == row.Storage,
				Deprecated: resource.CRD != nil && slices.Contains(row.Deprecated, name),
			})
		}
		surface.Resources[row.ResourceID] = resource
		for _, version := range slices.Concat([]string{row.Preferred}, row.Served) {
			if version != "" {
				surface.Offer(snapshot.GroupVersion{Group: row.Group, Version: version})
			}
		}
	}
	for _, gv := range unavailable {
		surface.MarkUnavailable(gv)
	}
	surface.CarryOver(snapshot.Surface{})
	return surface
}

// Outline strips a surface of all that Restore would lack, so that the two can be compared.
func Outline(surface snapshot.Surface) snapshot.Surface {
	return Restore(surface.Release, Summarize(surface, snapshot.Scan{}), surface.Unavailable())
}
