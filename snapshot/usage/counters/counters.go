// Package counters samples what each API server counts by itself: its calls and open
// watches, by group, version and resource. They name no caller, and need no audit log.
package counters

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage/source"
	"recorder/snapshot/usage/suspects"
)

// Source is the API servers' request counters.
var Source = source.Source{Name: snapshot.SourceCounters, PartOf: snapshot.SourceMetrics, Rights: rights, Read: read, Cover: Cover}

var errNoCounters = errors.New("the metrics lack " + RequestsMetric)

func rights(source.Request) source.Rights {
	own := []snapshot.ResourceID{leases.ResourceID(), endpointSlices.ResourceID(), endpoints.ResourceID(), services.ResourceID()}
	return source.Rights{Paths: []string{cluster.MetricsPath}, List: slices.Concat(own, suspects.Listed())}
}

// read is complete with one sample. Whether there are enough of them is for Cover to say,
// since an audit log may make up for the rest.
func read(ctx context.Context, request source.Request) snapshot.Record {
	found := make(chan []string, 1)
	go func() { found <- findPrometheus(ctx, request.Client) }()
	round, err := sampleAll(ctx, request.Client, request.Surface, request.Metrics)

	var reading source.Reading
	reading.Add(cluster.MetricsPath, snapshot.Facts{Rounds: []snapshot.Round{round}}, err)
	reading.Add(services.Resource, snapshot.Facts{Prometheus: <-found}, nil)
	if round.Servers == 0 {
		return reading.Record(snapshot.Count(len(round.Samples), "API server") + " sampled, of an unknown number")
	}
	return reading.Record(fmt.Sprintf("%d of %s sampled", len(round.Samples), snapshot.Count(round.Servers, "API server")))
}

// Sample reads the counters of as many of a cluster's API servers as it can reach.
func Sample(ctx context.Context, client *cluster.Client, surface snapshot.Surface) (snapshot.Round, error) {
	return sampleAll(ctx, client, surface, func() (cluster.Metrics, error) { return client.Metrics(ctx, false) })
}

// triesPerServer makes it unlikely that a load balancer which picks at random leaves a server out.
const triesPerServer = 4

func sampleAll(
	ctx context.Context, client *cluster.Client, surface snapshot.Surface, first func() (cluster.Metrics, error),
) (snapshot.Round, error) {
	round := snapshot.Round{Servers: countServers(ctx, client, surface), Time: client.Now().UTC()}
	metrics, err := first()
	if err != nil {
		return round, err
	}
	if err := addSample(&round, metrics); err != nil {
		return round, err
	}
	for try := 0; len(round.Samples) < round.Servers && try < triesPerServer*round.Servers; try++ {
		// A server that fails here is one that was not sampled, which the coverage shows.
		if metrics, err := client.Metrics(ctx, true); err == nil {
			_ = addSample(&round, metrics)
		}
	}
	return round, nil
}

func addSample(round *snapshot.Round, metrics cluster.Metrics) error {
	if slices.ContainsFunc(round.Samples, func(s snapshot.Sample) bool { return snapshot.SameStart(s.Started, metrics.Started) }) {
		return nil
	}
	sample, err := sampleOf(metrics)
	if err == nil {
		round.Samples = append(round.Samples, sample)
	}
	return err
}
