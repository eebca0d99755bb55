package readiness

import (
	"slices"
	"strings"

	"recorder/snapshot"
	"recorder/snapshot/catalog"
	"recorder/snapshot/lifecycle"
)

// Target is what a cluster is upgraded to: any mix of the fields.
type Target struct {
	// Release is a Kubernetes release.
	Release snapshot.Minor
	// Current asks what is broken today.
	Current bool
	// Operators are releases from the catalog. CRDs that are given as well take the place of theirs.
	Operators []catalog.Target
	// CRDs are about to be installed. Other CRDs stay as they are.
	CRDs []*snapshot.Resource
	// Chart is the other manifests that come with the CRDs.
	Chart []snapshot.Manifest
	// Rendered are the charts that gave both, if they were given as charts.
	Rendered []snapshot.Chart
	// HelmRelease is the release that the chart upgrades. If empty, it is looked for.
	HelmRelease snapshot.ObjectName
	// Like is a cluster that is already upgraded, and LikeName what to call it.
	Like     *snapshot.Surface
	LikeName string
	// LikeUnread is what could not be read there.
	LikeUnread []string
}

func (t Target) String() string {
	var parts []string
	if t.Current {
		parts = append(parts, "current")
	}
	if t.Release != 0 {
		parts = append(parts, t.Release.String())
	}
	if t.Like != nil {
		parts = append(parts, "like "+t.LikeName)
	}
	for _, operator := range t.Operators {
		parts = append(parts, operator.String())
	}
	if len(t.CRDs) > 0 {
		parts = append(parts, snapshot.Count(len(t.CRDs), "new CRD"))
	}
	if len(t.CRDs) == 0 && len(t.Chart) > 0 {
		parts = append(parts, "a chart with no CRDs")
	}
	if len(t.CRDs) > 0 && len(t.Rendered) == 1 {
		parts[len(parts)-1] += " of chart " + t.Rendered[0].String()
	}
	return strings.Join(parts, " + ")
}

// asRelease names the target where a sentence needs something to upgrade to, which a count of CRDs is not.
func (t Target) asRelease() string {
	switch {
	case len(t.CRDs) == 0 || len(t.Operators) > 0:
		return t.String()
	case len(t.Rendered) == 1:
		return "chart " + t.Rendered[0].String()
	}
	return "the new release"
}

// ChangesNothing reports whether the target only asks what is broken today.
func (t Target) ChangesNothing() bool {
	return t.Current && t.Like == nil && len(t.CRDs)+len(t.Chart)+len(t.Operators) == 0
}

// Future returns the surface after the upgrade.
func (t Target) Future(now snapshot.Surface) snapshot.Surface {
	future := now.Clone()
	if t.Like != nil {
		resemble(future, *t.Like)
	}
	if t.Release != 0 && future.Release.Minor == 0 {
		// With no cluster to ask, any API may be switched on.
		resemble(future, lifecycle.SurfaceAt(t.Release))
	}
	future = lifecycle.Project(future, t.Release)
	for _, operator := range t.Operators {
		operator.Install(future)
	}
	future.Install(t.CRDs...)
	for id, next := range future.Resources {
		if current := now.Resources[id]; next != current && next.CRD != nil {
			future.Resources[id] = installedOver(current, next)
		}
	}
	return future
}

// installedOver returns a CRD as the API server keeps it: the server forgets no stored
// version by itself, and adds the new storage version.
func installedOver(current, next *snapshot.Resource) *snapshot.Resource {
	stored := slices.Concat(storedVersions(current), []string{next.Storage()})
	slices.SortFunc(stored, snapshot.CompareVersions)
	installed := next.Clone()
	installed.CRD.StoredVersions = slices.Compact(stored)
	return installed
}

// storedVersions names the versions in which etcd may hold a resource's objects.
func storedVersions(resource *snapshot.Resource) []string {
	switch {
	case resource == nil || resource.CRD == nil:
		return nil
	case len(resource.CRD.StoredVersions) == 0: // a CRD from a file, once installed
		return []string{resource.Storage()}
	}
	return resource.CRD.StoredVersions
}

// resemble gives a surface the other's built-in APIs, if it has any, and the other's
// form of each CRD that both have. A surface with nothing on it takes them all.
func resemble(surface, other snapshot.Surface) {
	blank := len(surface.Resources) == 0
	groups := map[string]bool{}
	if other.Release.Minor != 0 {
		surface.Release = other.Release
		for id, resource := range surface.Resources {
			if lifecycle.IsBuiltIn(resource) {
				delete(surface.Resources, id)
				groups[id.Group] = true
			}
		}
	}
	for id, resource := range other.Resources {
		if blank || lifecycle.IsBuiltIn(resource) || surface.Resources[id] != nil {
			surface.Resources[id] = resource
			groups[id.Group] = true
		}
	}
	surface.Regroup(groups)
}
