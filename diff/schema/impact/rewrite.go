package impact

import (
	"slices"

	"recorder/diff/schema/server"
	"recorder/snapshot"
)

// Rewrite is a write under the CRD that is installed, such as a storage migration makes.
type Rewrite struct {
	Resource *snapshot.Resource
	// legs lead from each version that shows stored values to each other one that the write passes through.
	legs []leg
}

// NewRewrite describes a write that passes through some versions of a CRD.
func NewRewrite(resource *snapshot.Resource, through ...string) Rewrite {
	rewrite := Rewrite{Resource: resource}
	if converts(resource) || resource.CRD.KeepsUnknownFields {
		return rewrite // it is the webhook's job to carry values over, and with no pruning none is dropped
	}
	views := (&Route{Before: resource}).stored()
	if slices.ContainsFunc(views, func(version string) bool { return !resource.Version(version).Served }) {
		views = resource.Served() // what none of these shows, nothing can read today either
	}
	for _, from := range views {
		for _, to := range through {
			differ := resource.CRD.VersionsOnly || resource.Version(from).Schema != resource.Version(to).Schema
			if to != "" && to != from && differ && !slices.Contains(rewrite.legs, leg{from, to}) {
				rewrite.legs = append(rewrite.legs, leg{from, to})
			}
		}
	}
	return rewrite
}

// MayLose reports whether the write passes through a schema other than the one that an object is stored by.
func (r Rewrite) MayLose() bool { return len(r.legs) > 0 }

// Routes lists those on which objects lose what the write would lose. There is none if the schemas alone rule that out.
func (r Rewrite) Routes(schemas server.Schemas) ([]*Route, error) {
	var routes []*Route
	for _, leg := range r.legs {
		route, err := NewRoute(r.only(leg.from), r.only(leg.to), schemas)
		if err != nil {
			return nil, err
		}
		if len(route.breaking) > 0 {
			routes = append(routes, route)
		}
	}
	return routes, nil
}

// only returns the CRD as if it had one version.
func (r Rewrite) only(name string) *snapshot.Resource {
	version := r.Resource.Version(name)
	version.Served, version.Storage = true, true
	resource := r.Resource.Clone()
	resource.Versions, resource.CRD.StoredVersions = []snapshot.Version{version}, nil
	return resource
}
