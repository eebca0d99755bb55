package diff

import (
	"fmt"
	"maps"
	"slices"

	"recorder/diff/schema"
	"recorder/snapshot"
)

// Schemas finds the JSON of a schema. It is asked only when two digests differ, and must be safe for concurrent use.
type Schemas interface {
	Schema(digest snapshot.Digest) ([]byte, error)
}

// schemaCache holds the schemas of the resource at hand. One schema is in several comparisons: as
// the new one, as the old one, and against the other versions. Loading it costs the most.
type schemaCache struct {
	source Schemas
	loaded map[snapshot.Digest]schema.Schema
	// results serve the versions that share their schemas.
	results map[[2]side]schema.Result
}

// side is all that a comparison knows of one version.
type side struct {
	digest             snapshot.Digest
	keepsUnknownFields bool
}

func sideOf(resource *snapshot.Resource, version snapshot.Version) side {
	return side{version.Schema, resource.CRD.KeepsUnknownFields}
}

func newSchemaCache(source Schemas) *schemaCache {
	return &schemaCache{source: source, loaded: map[snapshot.Digest]schema.Schema{}, results: map[[2]side]schema.Result{}}
}

// keepOnly forgets the schemas that a resource does not have.
func (c *schemaCache) keepOnly(resource *snapshot.Resource) {
	maps.DeleteFunc(c.loaded, func(digest snapshot.Digest, _ schema.Schema) bool {
		return resource == nil || !slices.ContainsFunc(resource.Versions, func(v snapshot.Version) bool { return v.Schema == digest })
	})
}

func (c *schemaCache) compare(before *snapshot.Resource, was snapshot.Version, after *snapshot.Resource, is snapshot.Version) (
	schema.Result, error,
) {
	sides := [2]side{sideOf(before, was), sideOf(after, is)}
	result, known := c.results[sides]
	switch {
	case known || sides[0] == sides[1]:
		result.Changes = slices.Clone(result.Changes)
		return result, nil
	case c.source == nil:
		return schema.Result{Changes: []schema.Change{{Path: ".", Detail: "differs"}}}, nil
	}
	from, err := c.load(sides[0])
	if err != nil {
		return result, err
	}
	to, err := c.load(sides[1])
	if err != nil {
		return result, err
	}
	result, err = schema.Compare(from, to)
	if err != nil {
		return result, fmt.Errorf("CRD %s, version %s: %w", after, is.Name, err)
	}
	c.results[sides] = result
	return result, nil
}

func (c *schemaCache) load(s side) (schema.Schema, error) {
	loaded, known := c.loaded[s.digest]
	if !known && s.digest != "" {
		text, err := c.source.Schema(s.digest)
		if err != nil {
			return schema.Schema{}, err
		}
		loaded = schema.Schema{JSON: text}.Prepared()
		c.loaded[s.digest] = loaded
	}
	loaded.KeepsUnknownFields = s.keepsUnknownFields
	return loaded, nil
}
