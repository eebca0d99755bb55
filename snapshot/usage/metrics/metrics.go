// Package metrics reads what a cluster counts about calls by itself: the API
// server's gauge of deprecated APIs, and OpenShift's APIRequestCount objects.
package metrics

import (
	"context"
	"slices"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage/source"
)

const gauge = "apiserver_requested_deprecated_apis"

// Source is what the cluster has counted.
var Source = source.Source{Name: snapshot.SourceMetrics, Rights: rights, Read: read}

func rights(request source.Request) source.Rights {
	rights := source.Rights{Paths: []string{cluster.MetricsPath}}
	if request.Surface.Serves(RequestCounts) {
		rights.List = []snapshot.ResourceID{RequestCounts.ResourceID()}
	}
	return rights
}

func read(ctx context.Context, request source.Request) snapshot.Record {
	var reading source.Reading
	apis, started, err := requested(request.Metrics)
	reading.Add(cluster.MetricsPath, snapshot.Facts{Requested: apis}, err)
	summary := snapshot.Count(len(apis), "deprecated API") + " called since this API server started"
	if request.Surface.Serves(RequestCounts) {
		calls, err := counted(ctx, request.Client)
		reading.Add(RequestCounts.Resource, snapshot.Facts{Counted: calls}, err)
		summary += ", and OpenShift's request counts"
	}
	record := reading.Record(summary)
	record.Coverage.From = started
	return record
}

// requested gives the gauge's APIs and since when it counts.
func requested(read func() (cluster.Metrics, error)) (apis []snapshot.API, since time.Time, err error) {
	metrics, err := read()
	if err != nil {
		return nil, since, err
	}
	all, err := metrics.Series(gauge)
	for _, series := range all {
		labels := series.Labels
		apis = append(apis, snapshot.API{
			Group: string(labels["group"]), Version: string(labels["version"]), Resource: string(labels["resource"]),
		})
	}
	slices.SortFunc(apis, snapshot.API.Compare)
	return slices.Compact(apis), metrics.Started.Truncate(time.Second), err
}
