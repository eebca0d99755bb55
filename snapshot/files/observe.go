package files

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"recorder/snapshot"
)

// Observe builds a surface from the CRDs and saved discovery documents under the paths.
// The caller sets the observation's time and label.
//
// The files are the whole surface, so that a CRD lost with a broken file would pass for
// a removal. Any broken file is therefore an error.
func Observe(ctx context.Context, paths []string, stdin io.Reader) (snapshot.Observation, error) {
	options := Options{Stdin: stdin, Strict: true, Wanted: "CRD or discovery document"}
	found, err := Read(ctx, paths, options, takePart)
	if err := cmp.Or(err, FirstOf(found.Problems)); err != nil {
		return snapshot.Observation{}, err
	}
	crds, saved := CRDSet{Schemas: snapshot.Schemas{}}, discovery{}
	for _, part := range found.Items {
		if part.crd == nil {
			if err := saved.add(part); err != nil {
				return snapshot.Observation{}, err
			}
		} else if conflict, ok := crds.Add(part.crd); !ok {
			return snapshot.Observation{}, conflict
		}
	}
	surface := saved.surface(crds.Resources)
	if len(surface.Groups)+len(surface.Resources) == 0 {
		const noAPI = "%s names no API; add CRDs, or the answers of kubectl get --raw /api and /apis"
		return snapshot.Observation{}, fmt.Errorf(noAPI, found.Items[0].File)
	}
	return snapshot.Observation{
		Cluster: snapshot.Cluster{Files: true},
		Surface: surface,
		Schemas: crds.Schemas,
		Unread:  unread(surface),
	}, nil
}
