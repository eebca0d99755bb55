package readiness

import (
	"strings"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// Target is what a cluster is upgraded to: any mix of the fields.
type Target struct {
	// Release is a Kubernetes release.
	Release snapshot.Minor
	// Current asks what is broken today.
	Current bool
	// CRDs are about to be installed. Other CRDs stay as they are.
	CRDs []*snapshot.Resource
	// Chart is the other manifests that come with the CRDs.
	Chart []snapshot.Manifest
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
	if len(t.CRDs) > 0 {
		parts = append(parts, snapshot.Count(len(t.CRDs), "new CRD"))
	}
	return strings.Join(parts, " + ")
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
	future.Install(t.CRDs...)
	return future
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
