package trial

import (
	"context"
	"maps"
	"slices"

	"recorder/diff/readiness"
	"recorder/diff/schema/impact"
	"recorder/snapshot"
	"recorder/snapshot/cluster"
)

// Rewrites finds the values that the writes of fixes would lose. A resource has no entry
// if that takes its contents, and there is no cluster to ask.
func Rewrites(ctx context.Context, input readiness.Input, material Material) map[snapshot.ResourceID]*impact.Contents {
	all := map[snapshot.ResourceID]*impact.Contents{}
	for _, rewrite := range input.Rewrites() {
		routes, err := rewrite.Routes(input.Schemas)
		unreadable := len(routes) > 0 && (material.Live == nil || material.SkipContents)
		if err == nil && impact.HasSchemas(rewrite.Resource) && !unreadable {
			all[rewrite.Resource.ResourceID] = readLosses(ctx, material.Live, input, routes)
		}
	}
	return all
}

func readLosses(ctx context.Context, live *cluster.Client, input readiness.Input, routes []*impact.Route) *impact.Contents {
	contents := &impact.Contents{}
	losers := map[snapshot.ObjectName]*impact.Affected{}
	for _, route := range routes {
		reader := newContentReader(live)
		// A migration writes every object, whichever namespaces the question is about.
		reader.read(ctx, route, input.Trial.Release, nil)
		contents.Unread = append(contents.Unread, reader.Unread...)
		for _, object := range reader.Affected {
			if len(object.Losses) > 0 {
				losers[object.ObjectName] = object
			}
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(losers), snapshot.ObjectName.Compare) {
		contents.Affected = append(contents.Affected, losers[name])
	}
	return contents
}
