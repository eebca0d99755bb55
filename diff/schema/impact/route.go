package impact

import (
	"fmt"
	"slices"

	"recorder/diff/schema"
	"recorder/diff/schema/server"
	"recorder/snapshot"
)

// Route is how the objects of one resource get from today's CRD to a new one.
type Route struct {
	Before, After *snapshot.Resource
	// breaking are the new versions that objects reach through a breaking change.
	breaking []string
	// unknown are the new versions whose contents only the new conversion webhook knows.
	unknown []string
	schemas server.Schemas
}

// Routes lists the CRDs that change so that only their objects' contents tell what happens.
func Routes(now, future snapshot.Surface, schemas server.Schemas) ([]*Route, error) {
	var routes []*Route
	for _, after := range future.Sorted() {
		before := now.Resources[after.ResourceID]
		if before == after || !HasSchemas(before) || !HasSchemas(after) {
			continue
		}
		route, err := NewRoute(before, after, schemas)
		if err != nil {
			return nil, err
		}
		if len(route.breaking) > 0 {
			routes = append(routes, route)
		}
	}
	return routes, nil
}

// HasSchemas reports whether a resource is a CRD that is known whole.
func HasSchemas(resource *snapshot.Resource) bool {
	return resource != nil && resource.CRD != nil && !resource.CRD.VersionsOnly
}

// NewRoute compares the schemas that objects pass through. Both resources must have schemas.
func NewRoute(before, after *snapshot.Resource, schemas server.Schemas) (*Route, error) {
	r := &Route{Before: before, After: after, schemas: schemas}
	for _, leg := range r.legs() {
		breaking, err := r.breaks(leg)
		if err != nil {
			return nil, fmt.Errorf("CRD %s: %w", after.ResourceID, err)
		}
		if breaking {
			r.breaking = append(r.breaking, leg.to)
		}
		if breaking && leg.from != leg.to && converts(after) {
			r.unknown = append(r.unknown, leg.to)
		}
	}
	return r, nil
}

// leg is a step from a version of today's CRD to one of the new CRD.
type leg struct{ from, to string }

// legs lists the steps that are new, or whose schemas may be.
func (r *Route) legs() []leg {
	var legs []leg
	add := func(from, to string) {
		if r.After.Version(to).Name == "" {
			return
		}
		if r.shownToday(to) {
			from = to
		}
		if !slices.Contains(legs, leg{from, to}) {
			legs = append(legs, leg{from, to})
		}
	}
	for _, stored := range r.stored() {
		add(stored, stored)
	}
	if r.After.Storage() != r.Before.Storage() {
		add(r.Before.Storage(), r.After.Storage())
	}
	for _, served := range r.Before.Served() {
		add(served, r.writtenAt(served))
		if converts(r.Before) != converts(r.After) {
			add(r.Before.Storage(), r.writtenAt(served))
		}
	}
	return legs
}

func (r *Route) breaks(l leg) (bool, error) {
	samePruning := r.Before.CRD.KeepsUnknownFields == r.After.CRD.KeepsUnknownFields
	if samePruning && r.Before.Version(l.from).Schema == r.After.Version(l.to).Schema {
		return false, nil
	}
	from, err := r.schemaOf(r.Before, l.from)
	if err != nil {
		return false, err
	}
	to, err := r.schemaOf(r.After, l.to)
	if err != nil {
		return false, err
	}
	result, err := schema.Compare(from, to)
	return result.Breaking(), err
}

func (r *Route) schemaOf(resource *snapshot.Resource, version string) (schema.Schema, error) {
	found := schema.Schema{KeepsUnknownFields: resource.CRD.KeepsUnknownFields}
	var err error
	if digest := resource.Version(version).Schema; digest != "" {
		found.JSON, err = r.schemas.Schema(digest)
	}
	return found, err
}

func converts(resource *snapshot.Resource) bool { return resource.CRD.Conversion == "Webhook" }

// stored lists the versions that an object may be stored in. The API does not tell which holds a given one.
func (r *Route) stored() []string {
	stored := append([]string{r.Before.Storage()}, r.Before.CRD.StoredVersions...)
	slices.SortFunc(stored, snapshot.CompareVersions)
	return slices.Compact(stored)
}

// writtenAt is where the clients of a version write after the upgrade, or empty if nothing is served.
func (r *Route) writtenAt(version string) string {
	for _, candidate := range slices.Concat([]string{version, r.After.Storage()}, r.After.Served()) {
		if r.After.Version(candidate).Served {
			return candidate
		}
	}
	return ""
}

// shownToday reports whether today's webhook gives an object at a version, as the new one is taken to do.
func (r *Route) shownToday(version string) bool {
	return converts(r.Before) && converts(r.After) && r.Before.Version(version).Served
}

// mainView is the served version that comes closest to what is stored.
func (r *Route) mainView() string {
	if served := r.Before.Served(); len(served) > 0 && !slices.Contains(served, r.Before.Storage()) {
		return served[0]
	}
	return r.Before.Storage()
}

// Views lists the versions at which the objects must be read, the main one first. It is empty if none is served.
func (r *Route) Views() []string {
	if !r.Before.Version(r.mainView()).Served {
		return nil
	}
	views := []string{r.mainView()}
	for _, version := range r.Before.Served() {
		ownView := r.shownToday(version) || slices.Contains(r.stored(), version)
		if ownView && version != views[0] && slices.Contains(r.breaking, version) {
			views = append(views, version)
		}
	}
	return views
}
