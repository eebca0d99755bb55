package readiness

import (
	"fmt"
	"slices"

	"recorder/diff"
	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// fate is what the target does to an API version.
type fate int

const (
	// unjudged is the fate of an API that nothing defines.
	unjudged fate = iota
	safe
	deprecated
	// removed is served today, and not by the target.
	removed
	// gone is served neither today nor by the target.
	gone
)

// outlook is the surface before and after an upgrade.
type outlook struct {
	now, future snapshot.Surface
	// past are the surfaces of the window, which know resources that have gone since.
	past  []snapshot.Surface
	kinds map[groupKind]*snapshot.Resource
	// moved remembers the search for a kind in other groups, which every one of its objects needs.
	moved map[snapshot.ResourceID]*snapshot.Resource
}

type groupKind struct{ group, kind string }

func newOutlook(now, future snapshot.Surface, past []snapshot.Surface) outlook {
	o := outlook{now: now, future: future, past: past, kinds: map[groupKind]*snapshot.Resource{}}
	o.moved = map[snapshot.ResourceID]*snapshot.Resource{}
	for entry := range lifecycle.All() {
		o.kinds[groupKind{entry.Group, entry.Kind}] = &snapshot.Resource{ResourceID: entry.ResourceID(), Kind: entry.Kind, Namespaced: entry.Namespaced}
	}
	for _, surface := range append(slices.Clip(past), now, future) {
		for _, resource := range surface.Resources {
			o.kinds[groupKind{resource.Group, resource.Kind}] = resource
		}
	}
	return o
}

// resourceOf finds the resource of a manifest's kind, or nil.
func (o outlook) resourceOf(t snapshot.Type) *snapshot.Resource {
	return o.kinds[groupKind{t.APIVersion.Group, t.Kind}]
}

// apiOf is the API that a manifest is sent to. Its resource is empty if the kind is unknown.
func (o outlook) apiOf(t snapshot.Type) snapshot.API {
	if resource := o.resourceOf(t); resource != nil {
		return resource.At(t.APIVersion.Version)
	}
	return snapshot.API{Group: t.APIVersion.Group, Version: t.APIVersion.Version}
}

func (o outlook) fateOf(api snapshot.API) fate {
	switch {
	case o.future.Serves(api) && lifecycle.Deprecated(o.future, api):
		return deprecated
	case o.future.Serves(api):
		return safe
	case !o.defines(api):
		return unjudged
	case o.servedToday(api):
		return removed
	}
	return gone
}

func (f fate) breaks() bool { return f == removed || f == gone }

// matters reports whether use of the version is worth a finding.
func (f fate) matters() bool { return f.breaks() || f == deprecated }

func (o outlook) defines(api snapshot.API) bool {
	id := api.ResourceID()
	if slices.Contains(o.future.Groups[api.Group].Unseen, api.Version) {
		return false
	}
	if o.future.Resources[id] != nil || o.now.Resources[id] != nil {
		return true
	}
	if len(lifecycle.Versions(id)) > 0 {
		return o.future.Release.Minor != 0
	}
	return slices.ContainsFunc(o.past, func(s snapshot.Surface) bool { return s.Resources[id] != nil })
}

// servedToday takes it that a cluster which was never observed serves whatever it is asked for.
func (o outlook) servedToday(api snapshot.API) bool {
	return o.now.Serves(api) || o.now.Release.Minor == 0 && o.now.Resources[api.ResourceID()] == nil
}

// successor is the resource under which a kind is served by the target, or nil.
func (o outlook) successor(id snapshot.ResourceID) *snapshot.Resource {
	if resource := o.future.Resources[id]; resource.MostStable() != "" {
		return resource
	}
	if _, known := o.moved[id]; !known {
		o.moved[id] = diff.Successor(o.now, o.future, id)
	}
	return o.moved[id]
}

// succeeds reports whether calling candidate is a way to stop calling api.
func (o outlook) succeeds(candidate, api snapshot.API) bool {
	if candidate.Resource != api.Resource || candidate == api || !o.future.Serves(candidate) {
		return false
	}
	return candidate.Group == api.Group || o.successor(api.ResourceID()) == o.future.Resources[candidate.ResourceID()]
}

// finding starts a finding on the use of an API: a blocker if the target does not
// serve it, with the consequence given, and a warning if it is only deprecated.
func (o outlook) finding(rule Rule, api snapshot.API, consequence string) Finding {
	f := Finding{Rule: rule, Severity: Blocker, API: api.GroupVersion().String(), Resource: api.Resource}
	if replacement, ok := diff.Replacement(o.now, o.future, api, o.servedToday); ok {
		f.Replacement, f.ReplacementPending = replacement.GroupVersion().String(), !o.servedToday(replacement)
	}
	entry, _ := lifecycle.Of(api)
	switch fate := o.fateOf(api); {
	case fate == deprecated:
		f.Severity, f.Message = Warning, "Deprecated, and still served by the target."
		if entry.Removed != 0 {
			f.Message = fmt.Sprintf("Deprecated, and still served until it is removed in %s.", entry.Removed)
		}
	case entry.Removed != 0 && entry.Removed <= o.future.Release.Minor:
		f.Message = fmt.Sprintf("Removed in %s: %s.", entry.Removed, consequence)
	case fate == gone:
		f.Message = fmt.Sprintf("Not served, even today: %s.", consequence)
	default:
		f.Message = fmt.Sprintf("Not served by the target: %s.", consequence)
	}
	return f
}
