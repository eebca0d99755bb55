package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"recorder/snapshot"
	"recorder/snapshot/files"
)

// reader reads one operator's CRD files, each once however many releases share it.
type reader struct {
	groups  []string
	byBlob  map[string][]*snapshot.Resource
	schemas snapshot.Schemas
}

func newReader(groups []string) *reader {
	return &reader{groups: groups, byBlob: map[string][]*snapshot.Resource{}, schemas: snapshot.Schemas{}}
}

// crds returns the operator's own CRDs in the files.
func (r *reader) crds(ctx context.Context, blobs []blob) (snapshot.Surface, error) {
	surface := snapshot.NewSurface()
	for _, blob := range blobs {
		resources, err := r.file(ctx, blob)
		if err != nil {
			return surface, fmt.Errorf("%s: %w", blob.path, err)
		}
		for _, resource := range resources {
			if surface.Resources[resource.ResourceID] != nil {
				return surface, fmt.Errorf("%s defines %s a second time", blob.path, resource.ResourceID)
			}
			if r.owns(resource.Group) {
				surface.Install(resource)
			}
		}
	}
	if len(surface.Resources) == 0 {
		return surface, errors.New("no CRD was found; they may have moved")
	}
	return surface, nil
}

func (r *reader) owns(group string) bool {
	return slices.ContainsFunc(r.groups, func(own string) bool { return strings.HasSuffix("."+group, "."+own) })
}

func (r *reader) file(ctx context.Context, blob blob) ([]*snapshot.Resource, error) {
	if resources, known := r.byBlob[blob.id]; known {
		return resources, nil
	}
	text, err := blob.read(ctx)
	if err != nil || !bytes.Contains(text, []byte("\nkind: CustomResourceDefinition")) {
		return nil, err
	}
	observed, err := files.Observe(ctx, []string{files.Stdin}, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	maps.Copy(r.schemas, observed.Schemas)
	r.byBlob[blob.id] = observed.Surface.Sorted()
	return r.byBlob[blob.id], nil
}
