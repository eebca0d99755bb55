package main

import (
	"maps"
	"slices"

	"recorder/diff"
	"recorder/diff/schema"
	"recorder/snapshot"
	"recorder/snapshot/catalog"
)

// history turns one channel's releases, oldest first, into an entry of the catalog.
type history struct {
	operator catalog.Operator
	kinds    map[snapshot.ResourceID]*catalog.Kind
	// last holds each CRD as it was last seen, which may be several releases ago.
	last snapshot.Surface
}

func newHistory(source source, channel channel) *history {
	return &history{
		operator: catalog.Operator{
			Name:    source.name,
			Channel: channel.name,
			Source:  "https://github.com/" + source.repository,
			Credit:  source.credit,
			License: source.license,
			Charts:  source.charts,
		},
		kinds: map[snapshot.ResourceID]*catalog.Kind{},
		last:  snapshot.NewSurface(),
	}
}

// patch is the CRDs of one patch release.
type patch struct {
	name string
	crds snapshot.Surface
}

// add takes the patches of a minor release, oldest first. The last one stands for it.
func (h *history) add(tag catalog.Tag, patches []patch, schemas snapshot.Schemas) error {
	earlier, crds := patches[:len(patches)-1], patches[len(patches)-1].crds
	broken, err := brokenKinds(h.last, crds, schemas)
	if err != nil {
		return err
	}
	h.operator.Tags = append(h.operator.Tags, tag)
	for id, kind := range h.kinds {
		if crds.Resources[id] == nil && kind.At(tag.Release).Defined() {
			kind.Forms = append(kind.Forms, catalog.Form{Since: tag.Release})
		}
	}
	for id, resource := range crds.Resources {
		if h.kinds[id] == nil {
			h.kinds[id] = &catalog.Kind{ResourceID: id}
		}
		kind := h.kinds[id]
		kind.Kind, kind.Namespaced = resource.Kind, resource.Namespaced
		form := catalog.FormOf(resource)
		form.Since = tag.Release
		if !form.Equal(kind.At(tag.Release)) {
			kind.Forms = append(kind.Forms, form)
		}
		fingerprint := catalog.FingerprintOf(resource)
		if before := h.last.Resources[id]; before == nil || broken[id] || catalog.FingerprintOf(before) != fingerprint {
			kind.Schemas = append(kind.Schemas, catalog.Schema{Since: tag.Release, Fingerprint: fingerprint, Breaking: broken[id]})
		}
	}
	for _, each := range earlier {
		brokenByIt, err := brokenKinds(h.last, each.crds, schemas)
		if err != nil {
			return err
		}
		for id, resource := range crds.Resources {
			if brokenByIt[id] && !broken[id] || lacksVersion(each.crds.Resources[id], resource) {
				h.kinds[id].WorseIn = append(h.kinds[id].WorseIn, each.name)
			}
		}
	}
	h.last.Install(crds.Sorted()...)
	return nil
}

// lacksVersion reports whether a CRD, which may be nil, lists or serves less than another.
func lacksVersion(crd, other *snapshot.Resource) bool {
	return slices.ContainsFunc(other.Versions, func(version snapshot.Version) bool {
		own := crd.Version(version.Name)
		return own.Name == "" || version.Served && !own.Served
	})
}

func (h *history) entry() *catalog.Operator {
	entry := h.operator
	for _, id := range slices.SortedFunc(maps.Keys(h.kinds), snapshot.ResourceID.Compare) {
		entry.Kinds = append(entry.Kinds, *h.kinds[id])
	}
	return &entry
}

// brokenKinds finds the kinds with a breaking change inside a version. Every object passes through
// the storage version, so a new one that does not take all that the old one did is such a change too.
func brokenKinds(from, to snapshot.Surface, schemas snapshot.Schemas) (map[snapshot.ResourceID]bool, error) {
	changes, err := diff.Compare(from, to, schemas)
	if err != nil {
		return nil, err
	}
	broken := map[snapshot.ResourceID]bool{}
	for _, change := range changes {
		id := change.ResourceID()
		switch change.Type {
		case diff.Schema, diff.Subresources:
			broken[id] = broken[id] || change.Breaking
		case diff.StorageVersion:
			result, err := schema.Compare(storageSchema(from.Resources[id], schemas), storageSchema(to.Resources[id], schemas))
			if err != nil {
				return nil, err
			}
			broken[id] = broken[id] || result.Breaking()
		}
	}
	return broken, nil
}

func storageSchema(resource *snapshot.Resource, schemas snapshot.Schemas) schema.Schema {
	digest := resource.Version(resource.Storage()).Schema
	return schema.Schema{JSON: schemas[digest], KeepsUnknownFields: resource.CRD.KeepsUnknownFields}
}
