package counters

import (
	"strconv"

	"github.com/prometheus/common/model"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
)

// The metrics that count calls.
const (
	RequestsMetric = "apiserver_request_total"
	WatchesMetric  = "apiserver_longrunning_requests"
	// OldWatchesMetric is the name of WatchesMetric before Kubernetes 1.23. Both are there until 1.24 hides it.
	OldWatchesMetric = "apiserver_longrunning_gauge"
)

// verbs are as the API server labels them.
var verbs = map[model.LabelValue]snapshot.Verbs{
	"GET": snapshot.Get, "LIST": snapshot.List, "WATCH": snapshot.Watch, "WATCHLIST": snapshot.Watch,
	"POST": snapshot.Create, "CREATE": snapshot.Create, "PUT": snapshot.Update, "UPDATE": snapshot.Update,
	"PATCH": snapshot.Patch, "APPLY": snapshot.Patch, "DELETE": snapshot.Delete, "DELETECOLLECTION": snapshot.DeleteCollection,
}

// KeyOf says which counter a series of either metric belongs to.
// It reports false for calls on no resource, and for this program's own.
func KeyOf(labels model.Metric) (key snapshot.CounterKey, counts bool) {
	key.API = snapshot.API{Group: string(labels["group"]), Version: string(labels["version"]), Resource: string(labels["resource"])}
	verb, known := verbs[labels["verb"]]
	switch {
	case !known:
		verb = snapshot.OtherVerb
	case verb == snapshot.Delete && labels["scope"] != "resource" && labels["scope"] != "":
		verb = snapshot.DeleteCollection
	}
	// A watch that ends well may have no code.
	key.Verb, key.Outcome = verb, snapshot.Answered
	if code, _ := strconv.Atoi(string(labels["code"])); code != 0 {
		key.Outcome = snapshot.OutcomeOf(code)
	}
	own := verb == snapshot.List && labels["dry_run"] == cluster.OwnMark
	return key, key.Version != "" && key.Resource != "" && !own
}

// sampleOf picks the counters out of an API server's metrics.
func sampleOf(metrics cluster.Metrics) (snapshot.Sample, error) {
	all, err := metrics.Series(RequestsMetric, WatchesMetric, OldWatchesMetric)
	byMetric := map[model.LabelValue][]snapshot.Counter{}
	for _, series := range all {
		name := series.Labels[model.MetricNameLabel]
		switch key, counts := KeyOf(series.Labels); {
		case !counts || !(series.Value > 0):
		case name == RequestsMetric:
			byMetric[name] = append(byMetric[name], snapshot.Counter{CounterKey: key, Requests: uint64(series.Value)})
		case key.Verb == snapshot.Watch:
			byMetric[name] = append(byMetric[name], snapshot.Counter{CounterKey: key, Open: int(series.Value)})
		}
	}
	if err == nil && len(byMetric[RequestsMetric]) == 0 {
		err = errNoCounters
	}
	watches := byMetric[WatchesMetric]
	if len(watches) == 0 {
		watches = byMetric[OldWatchesMetric]
	}
	counters := snapshot.SumCounters(append(byMetric[RequestsMetric], watches...))
	return snapshot.Sample{Started: metrics.Started, Time: metrics.Time, Counters: counters}, err
}
