package prometheus

import (
	"cmp"
	"maps"
	"slices"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage/counters"
)

// values has one value for each step, or absent.
type values []float64

const absent = -1

// server is the samples of one target, through all its restarts.
type server struct {
	target
	// steps are the times that each value is the last of.
	steps        []snapshot.Period
	start, pulse values
	requests     map[snapshot.CounterKey]values
	watches      map[snapshot.CounterKey]values
}

// collect sorts the answers by server. It leaves out a target that is another's process under
// a second job, as the kubelet of k3s is.
func collect(found survey, ranges []v1.Range, answers model.Matrix, now time.Time) []*server {
	var steps []snapshot.Period
	index := map[model.Time]int{}
	for _, r := range ranges {
		for end := r.Start; !end.After(r.End); end = end.Add(r.Step) {
			index[model.TimeFromUnixNano(end.UnixNano())] = len(steps)
			// A step that ends at midnight belongs to the day before.
			steps = append(steps, snapshot.Period{From: end.Add(-r.Step).UTC(), To: earlier(end.Add(-time.Millisecond), now).UTC()})
		}
	}
	servers := map[target]*server{}
	for _, stream := range withoutReplicas(answers, index) {
		at := targetOf(stream.labels)
		if !found.servers[at] {
			continue
		}
		if servers[at] == nil {
			servers[at] = &server{
				target: at, steps: steps, start: noValues(len(steps)), pulse: noValues(len(steps)),
				requests: map[snapshot.CounterKey]values{}, watches: map[snapshot.CounterKey]values{},
			}
		}
		servers[at].add(stream)
	}
	var distinct []*server
	for _, s := range slices.SortedFunc(maps.Values(servers), func(a, b *server) int {
		return cmp.Or(cmp.Compare(a.job, b.job), cmp.Compare(a.instance, b.instance))
	}) {
		if !slices.ContainsFunc(distinct, s.isSecondJobOf) {
			distinct = append(distinct, s)
		}
	}
	return distinct
}

type stream struct {
	labels model.Metric
	values values
}

func noValues(steps int) values { return slices.Repeat(values{absent}, steps) }

// identifying are the labels that tell the series of one server apart.
var identifying = []model.LabelName{
	model.JobLabel, model.InstanceLabel, roleLabel,
	"group", "version", "resource", "subresource", "verb", "scope", "code", "dry_run", "component", "contentType",
}

// withoutReplicas joins the pieces of each series. Two replicas of a Prometheus have the same one, so the higher value holds.
func withoutReplicas(answers model.Matrix, index map[model.Time]int) map[uint64]stream {
	streams := map[uint64]stream{}
	for _, series := range answers {
		id := model.SignatureForLabels(series.Metric, slices.Clone(identifying)...)
		if streams[id].values == nil {
			streams[id] = stream{series.Metric, noValues(len(index))}
		}
		joined := streams[id].values
		for _, point := range series.Values {
			if step, known := index[point.Timestamp]; known && float64(point.Value) > joined[step] {
				joined[step] = float64(point.Value)
			}
		}
	}
	return streams
}

func (s *server) add(series stream) {
	// Not every store keeps a series' name through a function, and only requests have a code.
	isWatches := series.labels["code"] == "" && series.labels[model.MetricNameLabel] != counters.RequestsMetric
	switch key, counts := counters.KeyOf(series.labels); {
	case series.labels[roleLabel] == startRole:
		s.start = series.values
	case series.labels[roleLabel] == pulseRole:
		s.pulse = series.values
	case counts && isWatches:
		s.watches[key] = series.values.plus(s.watches[key])
	case counts:
		s.requests[key] = series.values.plus(s.requests[key])
	}
}

// plus adds to the values in place.
func (v values) plus(other values) values {
	for step, value := range other {
		if value != absent {
			v[step] = max(v[step], 0) + value
		}
	}
	return v
}

func (s *server) isSecondJobOf(other *server) bool {
	for step, started := range s.start {
		if s.job != other.job && started != absent && started == other.start[step] {
			return true
		}
	}
	return false
}

// run is the steps in which one process was sampled.
type run struct {
	// started is zero if the Prometheus does not keep it.
	started time.Time
	steps   []int
}

// runs splits the steps that have samples at each restart.
func (s *server) runs() []run {
	sampled := slices.Clone(s.pulse)
	for _, series := range s.requests {
		sampled.plus(series)
	}
	var runs []run
	lastPulse := 0.0
	for step := range s.steps {
		if sampled[step] == absent {
			continue
		}
		var started time.Time
		if s.start[step] != absent {
			started = cluster.StartTime(s.start[step])
		}
		last := len(runs) - 1
		switch {
		case last < 0:
			runs = append(runs, run{started: started})
		case !started.IsZero() && !runs[last].started.IsZero():
			if !snapshot.SameStart(started, runs[last].started) {
				runs = append(runs, run{started: started})
			}
		case s.pulse[step] != absent && s.pulse[step] < lastPulse:
			runs = append(runs, run{started: started})
		case !started.IsZero():
			runs[last].started = started
		}
		if s.pulse[step] != absent {
			lastPulse = s.pulse[step]
		}
		runs[len(runs)-1].steps = append(runs[len(runs)-1].steps, step)
	}
	return runs
}
