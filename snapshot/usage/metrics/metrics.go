// Package metrics reads what a cluster counts about calls by itself: the API
// server's gauge of deprecated APIs, and OpenShift's APIRequestCount objects.
package metrics

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage/source"
)

const (
	gauge     = "apiserver_requested_deprecated_apis"
	startTime = "process_start_time_seconds"
)

const metricsPath = "/metrics"

// Source is what the cluster has counted.
var Source = source.Source{Name: snapshot.SourceMetrics, Rights: rights, Read: read}

func rights(request source.Request) source.Rights {
	rights := source.Rights{Paths: []string{metricsPath}}
	if request.Surface.Serves(RequestCounts) {
		rights.List = []snapshot.ResourceID{RequestCounts.ResourceID()}
	}
	return rights
}

func read(ctx context.Context, request source.Request) snapshot.Record {
	var reading source.Reading
	apis, started, err := readGauge(ctx, request.Client)
	reading.Add(metricsPath, snapshot.Facts{Requested: apis}, err)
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

func readGauge(ctx context.Context, client *cluster.Client) (apis []snapshot.API, since time.Time, err error) {
	response, err := client.Get(ctx, cluster.Request{Path: metricsPath, Accept: "text/plain"})
	if err != nil {
		return nil, since, err
	}
	return requested(response.Body)
}

// requested gives the gauge's APIs and since when it counts. It parses only those lines, out of megabytes of others.
func requested(exposition []byte) (apis []snapshot.API, since time.Time, err error) {
	if !bytes.Contains(exposition, []byte("apiserver_")) {
		return nil, since, errors.New("these are not an API server's metrics")
	}
	// Metrics come in the order of their names, so this one shows that all of the API server's are there.
	if !bytes.Contains(exposition, []byte("\n"+startTime+" ")) || !bytes.HasSuffix(exposition, []byte("\n")) {
		return nil, since, errors.New("the metrics break off")
	}
	var lines bytes.Buffer
	for line := range bytes.Lines(exposition) {
		if bytes.HasPrefix(line, []byte(gauge+"{")) || bytes.HasPrefix(line, []byte(startTime+" ")) {
			lines.Write(line)
		}
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(&lines)
	for _, metric := range families[startTime].GetMetric() {
		since = time.Unix(int64(metric.GetUntyped().GetValue()), 0).UTC()
	}
	for _, metric := range families[gauge].GetMetric() {
		var api snapshot.API
		for _, label := range metric.GetLabel() {
			switch label.GetName() {
			case "group":
				api.Group = label.GetValue()
			case "version":
				api.Version = label.GetValue()
			case "resource":
				api.Resource = label.GetValue()
			}
		}
		apis = append(apis, api)
	}
	slices.SortFunc(apis, snapshot.API.Compare)
	return slices.Compact(apis), since, err
}
