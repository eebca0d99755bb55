package cluster

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// MetricsPath is where an API server has its metrics.
const MetricsPath = "/metrics"

// StartMetric is when a process started, in seconds since 1970.
const StartMetric = "process_start_time_seconds"

// Metrics is what one API server answered at MetricsPath.
type Metrics struct {
	// Started is when its process did. Time is when it answered.
	Started, Time time.Time
	text          []byte
}

// Series is one line of the metrics.
type Series struct {
	Labels model.Metric
	Value  float64
}

// Metrics reads those of whichever API server answers. With hangUp it then closes
// the connection, so that a load balancer may pass the next request to another.
func (c *Client) Metrics(ctx context.Context, hangUp bool) (Metrics, error) {
	response, err := c.Get(ctx, Request{Path: MetricsPath, Accept: "text/plain", hangUp: hangUp})
	if err != nil {
		return Metrics{}, err
	}
	return ParseMetrics(response.Body, c.Now())
}

// ParseMetrics checks that a text is all of an API server's metrics.
func ParseMetrics(text []byte, at time.Time) (Metrics, error) {
	if !bytes.Contains(text, []byte("apiserver_")) {
		return Metrics{}, errors.New("these are not an API server's metrics")
	}
	// Metrics come in the order of their names, so this one shows that all of the API server's are there.
	metrics := Metrics{Time: at.UTC().Truncate(time.Millisecond), text: text}
	start, err := metrics.Series(StartMetric)
	if err != nil || len(start) == 0 || !bytes.HasSuffix(text, []byte("\n")) {
		return Metrics{}, errors.New("the metrics break off")
	}
	metrics.Started = StartTime(start[0].Value)
	return metrics, nil
}

// StartTime converts a value of StartMetric.
func StartTime(seconds float64) time.Time { return time.UnixMilli(int64(seconds*1000 + 0.5)).UTC() }

// Series parses the lines of some metrics, out of megabytes of others.
func (m Metrics) Series(names ...string) ([]Series, error) {
	var lines bytes.Buffer
	for line := range bytes.Lines(m.text) {
		if end := bytes.IndexAny(line, "{ "); end > 0 && slices.Contains(names, string(line[:end])) {
			lines.Write(line)
		}
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(&lines)
	var all []Series
	for _, name := range names {
		for _, metric := range families[name].GetMetric() {
			all = append(all, seriesOf(name, metric))
		}
	}
	return all, err
}

func seriesOf(name string, metric *dto.Metric) Series {
	series := Series{Labels: model.Metric{model.MetricNameLabel: model.LabelValue(name)}, Value: metric.GetUntyped().GetValue()}
	for _, label := range metric.GetLabel() {
		series.Labels[model.LabelName(label.GetName())] = model.LabelValue(label.GetValue())
	}
	return series
}
