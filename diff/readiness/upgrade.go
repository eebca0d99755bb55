package readiness

import (
	"fmt"
	"slices"

	"recorder/diff"
	"recorder/snapshot"
	"recorder/snapshot/catalog"
	"recorder/snapshot/lifecycle"
)

// upgrade is the surfaces before and after, with the look-ups that rules need.
type upgrade struct {
	diff.Upgrade
	kinds map[groupKind]*snapshot.Resource
	// moved holds the search in other groups for each resource that goes, which every one of its objects needs.
	moved map[snapshot.ResourceID]*snapshot.Resource
	// operators are the target's, and drops every version that an operator in the catalog has dropped.
	operators []catalog.Target
	drops     map[snapshot.API]catalog.Drop
}

type groupKind struct{ group, kind string }

func newUpgrade(now, future snapshot.Surface, past []snapshot.Surface) *upgrade {
	up := &upgrade{
		Now: now, Future: future, Past: past,
		kinds: map[groupKind]*snapshot.Resource{},
		moved: map[snapshot.ResourceID]*snapshot.Resource{},
	}
	for entry := range lifecycle.All() {
		resource := &snapshot.Resource{ResourceID: entry.ResourceID(), Kind: entry.Kind, Namespaced: entry.Namespaced}
		up.kinds[groupKind{entry.Group, entry.Kind}] = resource
	}
	for _, surface := range append(slices.Clip(past), now, future) {
		for _, resource := range surface.Resources {
			up.kinds[groupKind{resource.Group, resource.Kind}] = resource
		}
	}
	for id := range now.Resources {
		if future.Resources[id].MostStable() == "" {
			up.moved[id] = diff.Successor(now, future, id)
		}
	}
	return up
}

// resourceOf finds the resource of a manifest's kind, or nil.
func (up *upgrade) resourceOf(t snapshot.Type) *snapshot.Resource {
	return up.kinds[groupKind{t.APIVersion.Group, t.Kind}]
}

// apiOf is the API that a manifest is sent to. Its resource is empty if the kind is unknown.
func (up *upgrade) apiOf(t snapshot.Type) snapshot.API {
	if resource := up.resourceOf(t); resource != nil {
		return resource.At(t.APIVersion.Version)
	}
	return snapshot.API{Group: t.APIVersion.Group, Version: t.APIVersion.Version}
}

// removed lists the versions that are served today and not by the target.
func (up *upgrade) removed() []snapshot.API {
	var apis []snapshot.API
	for id, resource := range up.Now.Resources {
		for _, version := range resource.Served() {
			if up.Standing(id.At(version)) == diff.Removed {
				apis = append(apis, id.At(version))
			}
		}
	}
	return apis
}

// successor is the resource under which a kind is served by the target, or nil.
func (up *upgrade) successor(id snapshot.ResourceID) *snapshot.Resource {
	if resource := up.Future.Resources[id]; resource.MostStable() != "" {
		return resource
	}
	if resource, searched := up.moved[id]; searched {
		return resource
	}
	return diff.Successor(up.Now, up.Future, id)
}

// succeeds reports whether calling candidate is a way to stop calling api.
func (up *upgrade) succeeds(candidate, api snapshot.API) bool {
	if candidate.Resource != api.Resource || candidate == api || !up.Future.Serves(candidate) {
		return false
	}
	return candidate.Group == api.Group || up.successor(api.ResourceID()) == up.Future.Resources[candidate.ResourceID()]
}

// finding starts a finding on the use of an API: a blocker if the target does not
// serve it, with the consequence given, and a warning if it is only deprecated.
func (up *upgrade) finding(rule Rule, api snapshot.API, consequence string) Finding {
	f := Finding{Rule: rule, Severity: Blocker, API: api.GroupVersion().String(), Resource: api.Resource}
	if replacement, ok := diff.Replacement(up.Now, up.Future, api, up.ServedToday); ok {
		f.Replacement, f.ReplacementPending = replacement.GroupVersion().String(), !up.ServedToday(replacement)
		f.replacementIsOff = up.isOffByDefault(replacement)
	}
	entry, _ := lifecycle.Of(api)
	switch standing := up.Standing(api); {
	case standing == diff.StaysDeprecated:
		f.Severity, f.Deprecation, f.Message = Warning, true, "Deprecated, and still served by the target."
		if entry.Removed != 0 {
			f.Message = fmt.Sprintf("Deprecated, and still served until it is removed in %s.", entry.Removed)
		}
	case entry.Removed != 0 && entry.Removed <= up.Future.Release.Minor:
		f.Message = fmt.Sprintf("Removed in %s: %s.", entry.Removed, consequence)
	case standing == diff.Gone:
		f.Message = fmt.Sprintf("Not served, even today: %s.", consequence)
	default:
		f.Message = fmt.Sprintf("Not served by the target: %s.", consequence)
	}
	up.explainDrop(&f, api, consequence)
	return f
}
