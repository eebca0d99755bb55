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
)

const (
	gauge     = "apiserver_requested_deprecated_apis"
	startTime = "process_start_time_seconds"
)

// Scan fills the scan's Requested and Counted.
func Scan(ctx context.Context, client *cluster.Client, surface snapshot.Surface, scan *snapshot.Scan) snapshot.Coverage {
	var failures cluster.Failures
	var started time.Time
	response, err := client.Get(ctx, cluster.Request{Path: "/metrics", Accept: "text/plain"})
	if err == nil {
		scan.Requested, started, err = requested(response.Body)
	}
	if err != nil {
		failures.Add("/metrics", err)
	}
	summary := snapshot.Count(len(scan.Requested), "deprecated API") + " called since this API server started"
	if surface.Serves(RequestCounts) {
		if scan.Counted, err = counted(ctx, client); err != nil {
			failures.Add(RequestCounts.Resource, err)
		}
		summary += ", and OpenShift's request counts"
	}
	coverage := failures.Coverage(snapshot.SourceMetrics, summary, "recorder rbac")
	coverage.From = started
	return coverage
}

// requested gives the gauge's APIs and since when it counts. It parses only those lines, out of megabytes of others.
func requested(exposition []byte) (apis []snapshot.API, since time.Time, err error) {
	if !bytes.Contains(exposition, []byte("apiserver_")) {
		return nil, since, errors.New("these are not an API server's metrics")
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
