package catalog

import (
	"slices"

	"recorder/snapshot"
)

// Drop is the end of an API version.
type Drop struct {
	Operator *Operator
	Kind     *Kind
	Version  string
	// Release is the first that no longer serves it.
	Release Release
	// Successor is the version to move to, and SuccessorSince the release from which it is served.
	// Both are zero for a kind that ends.
	Successor      snapshot.GroupVersion
	SuccessorSince Release
}

// API is the version that is dropped.
func (d Drop) API() snapshot.API { return d.Kind.ResourceID.At(d.Version) }

// Drops lists the versions that some release served and the newest does not.
func (o *Operator) Drops() []Drop {
	var drops []Drop
	for i := range o.Kinds {
		kind := &o.Kinds[i]
		accounted := slices.Clone(kind.At(o.Newest()).Served)
		for at := len(kind.Forms) - 1; at > 0; at-- {
			for _, version := range kind.Forms[at-1].Served {
				if !slices.Contains(accounted, version) {
					accounted = append(accounted, version)
					drops = append(drops, o.drop(kind, version, kind.Forms[at].Since))
				}
			}
		}
	}
	return drops
}

func (o *Operator) drop(kind *Kind, version string, release Release) Drop {
	drop := Drop{Operator: o, Kind: kind, Version: version, Release: release}
	heir := o.heir(kind, release)
	if heir == nil {
		return drop
	}
	drop.Successor = snapshot.GroupVersion{Group: heir.Group, Version: heir.At(release).Served[0]}
	first := slices.IndexFunc(heir.Forms, func(form Form) bool { return slices.Contains(form.Served, drop.Successor.Version) })
	drop.SuccessorSince = heir.Forms[first].Since
	return drop
}

// heir is the kind itself if the release serves it, or else one of the same name in another group, or nil.
func (o *Operator) heir(kind *Kind, release Release) *Kind {
	if len(kind.At(release).Served) > 0 {
		return kind
	}
	at := slices.IndexFunc(o.Kinds, func(other Kind) bool { return other.Kind == kind.Kind && len(other.At(release).Served) > 0 })
	if at < 0 {
		return nil
	}
	return &o.Kinds[at]
}
