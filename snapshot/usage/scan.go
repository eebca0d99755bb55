package usage

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage/helm"
	"recorder/snapshot/usage/metrics"
	"recorder/snapshot/usage/objects"
)

// Options narrow a scan.
type Options struct {
	// Skip names sources to leave unread. Without Helm, no Secret is listed at all.
	Skip []snapshot.Source
	// Namespaces is empty for the whole cluster.
	Namespaces []string
	// Progress, if set, is told how many of the resources have been listed.
	Progress func(done, total int)
}

// Scan reads every source that is not skipped. What cannot be read is named in
// the coverage, and does not stop the rest.
func Scan(ctx context.Context, client *cluster.Client, surface snapshot.Surface, options Options) (snapshot.Scan, error) {
	scan := snapshot.Scan{Scope: options.Namespaces}
	sources := []struct {
		name snapshot.Source
		// read fills its own fields of the scan, so the sources can run at once.
		read func() snapshot.Coverage
	}{
		{snapshot.SourceObjects, func() snapshot.Coverage {
			return objects.Scan(ctx, client, surface, &scan, objects.Options{
				Secrets:  !slices.Contains(options.Skip, snapshot.SourceHelm),
				Progress: options.Progress,
			})
		}},
		{snapshot.SourceHelm, func() snapshot.Coverage { return helm.Scan(ctx, client, &scan) }},
		{snapshot.SourceMetrics, func() snapshot.Coverage { return metrics.Scan(ctx, client, surface, &scan) }},
	}
	coverage := make([]snapshot.Coverage, len(sources))
	var reads sync.WaitGroup
	for i, source := range sources {
		reads.Go(func() {
			coverage[i] = snapshot.Coverage{State: snapshot.Skipped, Detail: "skipped in the scan"}
			if !slices.Contains(options.Skip, source.name) {
				started := client.Now().UTC()
				coverage[i] = source.read()
				coverage[i].From, coverage[i].To = cmp.Or(coverage[i].From, started), client.Now().UTC()
			}
			coverage[i].Source = source.name
		})
	}
	reads.Wait()
	scan.Coverage = coverage
	return scan, ctx.Err()
}
