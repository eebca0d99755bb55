package diff

import (
	"fmt"
	"slices"
	"sync"

	"recorder/diff/schema"
	"recorder/snapshot"
)

// Schemas finds the JSON of a schema. It is asked only when two digests differ, and must be safe for concurrent use.
type Schemas interface {
	AppendSchema(to []byte, digest snapshot.Digest) ([]byte, error)
}

// shelf holds the schemas of the resource at hand. One schema is in several comparisons: as
// the new one, as the old one, and against the other versions. Loading it costs the most.
type shelf struct {
	source Schemas
	// Those past the length have been let go, and their memory is used again.
	held []shelved
	// results serve the versions that share their schemas.
	results map[[2]side]schema.Result
}

// side is all that a comparison knows of one version.
type side struct {
	digest             snapshot.Digest
	keepsUnknownFields bool
}

type shelved struct {
	digest snapshot.Digest
	schema.Schema
}

var shelves = sync.Pool{New: func() any { return &shelf{results: map[[2]side]schema.Result{}} }}

func shelfOf(source Schemas) *shelf {
	s := shelves.Get().(*shelf)
	s.source = source
	return s
}

func (s *shelf) release() {
	s.source, s.held = nil, s.held[:0]
	clear(s.results)
	shelves.Put(s)
}

// keepOnly lets go of the schemas that a resource does not have.
func (s *shelf) keepOnly(resource *snapshot.Resource) {
	kept := 0
	for i, held := range s.held {
		if resource != nil && slices.ContainsFunc(resource.Versions, func(v snapshot.Version) bool { return v.Schema == held.digest }) {
			s.held[kept], s.held[i] = held, s.held[kept]
			kept++
		}
	}
	s.held = s.held[:kept]
}

func (s *shelf) compare(before *snapshot.Resource, was snapshot.Version, after *snapshot.Resource, is snapshot.Version) (_ schema.Result, err error) {
	sides := [2]side{{was.Schema, before.CRD.KeepsUnknownFields}, {is.Schema, after.CRD.KeepsUnknownFields}}
	result, known := s.results[sides]
	switch {
	case known || sides[0] == sides[1]:
		result.Changes = slices.Clone(result.Changes)
		return result, nil
	case s.source == nil:
		return schema.Result{Changes: []schema.Change{{Path: ".", Detail: "differs"}}}, nil
	}
	var loaded [2]schema.Schema
	for i, side := range sides {
		if loaded[i], err = s.load(side.digest); err != nil {
			return result, err
		}
		loaded[i].KeepsUnknownFields = side.keepsUnknownFields
	}
	if result, err = schema.Compare(loaded[0], loaded[1]); err != nil {
		return result, fmt.Errorf("CRD %s, version %s: %w", after, is.Name, err)
	}
	s.results[sides] = result
	return result, nil
}

// usualSchema is room for most, so that a buffer is seldom replaced by a slightly larger one.
const usualSchema = 256 << 10

func (s *shelf) load(digest snapshot.Digest) (schema.Schema, error) {
	if digest == "" {
		return schema.Schema{}, nil
	}
	at := slices.IndexFunc(s.held, func(held shelved) bool { return held.digest == digest })
	if at < 0 {
		at = len(s.held)
		grown := slices.Grow(s.held, 1)[:at+1]
		text, err := s.source.AppendSchema(slices.Grow(grown[at].JSON[:0], usualSchema), digest)
		if err != nil {
			return schema.Schema{}, err
		}
		s.held, grown[at] = grown, shelved{digest, schema.Schema{JSON: text}.Prepared()}
	}
	return s.held[at].Schema, nil
}
