package daemon

import (
	"cmp"
	"maps"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// metrics are those of docs/metrics.md. Anyone may scrape them, so no label names a user or an object.
type metrics struct {
	handler http.Handler

	reachable                       prometheus.Gauge
	observations, failures, changes *prometheus.CounterVec
	events, broken, webhookRequests *prometheus.CounterVec
	notifications                   prometheus.Counter
	readiness                       *readinessMetrics
}

func newMetrics(d *daemon) *metrics {
	registry := prometheus.NewRegistry()
	prefixed := prometheus.WrapRegistererWithPrefix("recorder_", registry)
	add := promauto.With(prefixed)
	// counter starts the series of its values at zero, so that increase() sees their first step.
	counter := func(name, help, label string, values ...string) *prometheus.CounterVec {
		vector := add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
		for _, value := range values {
			vector.WithLabelValues(value)
		}
		return vector
	}
	m := &metrics{
		handler:      promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}),
		reachable:    add.NewGauge(prometheus.GaugeOpts{Name: "cluster_reachable", Help: "1 if the last look at the cluster worked."}),
		observations: counter("observations_total", "Looks at the cluster that were recorded.", "result", "changed", "unchanged"),
		failures:     counter("failures_total", "Failed attempts.", "task"),
		changes: add.NewCounterVec(prometheus.CounterOpts{Name: "changes_total", Help: "Confirmed changes to the surface."},
			[]string{"type", "breaking"}),
		events: counter("audit_events_total", "Audit events committed.",
			"intake", string(fromFile), string(fromStdin), string(fromWebhook)),
		broken: counter("audit_broken_records_total", "Audit records that could not be read.",
			"intake", string(fromFile), string(fromStdin)),
		webhookRequests: counter("audit_webhook_requests_total", "Answers of the audit webhook.",
			"code", "200", "400", "401", "405", "413", "503"),
		notifications: add.NewCounter(prometheus.CounterOpts{Name: "notifications_total", Help: "Notifications delivered."}),
		readiness:     &readinessMetrics{newest: map[snapshot.Source]time.Time{}},
	}
	for _, task := range []taskName{
		taskObserve, taskWatch, taskScan, taskSample, taskPrometheus, taskAudit, taskCommit, taskReport, taskNotify, taskPrune,
	} {
		m.failures.WithLabelValues(string(task))
	}
	for _, kind := range []diff.Type{
		diff.Release, diff.Unavailable, diff.Available, diff.PreferredVersion, diff.MostStableVersion,
		diff.ResourceAdded, diff.ResourceRemoved, diff.ResourceMoved, diff.VersionAdded, diff.VersionRemoved, diff.VersionDeprecated,
		diff.StorageVersion, diff.StoredVersions, diff.Subresources, diff.Schema, diff.PrinterColumns,
	} {
		for _, breaking := range []bool{false, true} {
			m.changes.WithLabelValues(string(kind), strconv.FormatBool(breaking))
		}
	}
	add.NewGauge(prometheus.GaugeOpts{Name: "build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": d.Version}}).Set(1)
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "history_writable", Help: "0 while the history cannot be written."},
		func() float64 { return float64(oneIf(d.unwritable.Load() == 0)) })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "history_bytes", Help: "Size of the history's file."}, func() float64 {
		if info, err := os.Stat(d.History.Path); err == nil {
			return float64(info.Size())
		}
		return 0
	})
	prefixed.MustRegister(m.readiness, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// readinessMetrics prints the newest report. It is replaced whole, so that no scrape sees half of one.
type readinessMetrics struct {
	mutex  sync.Mutex
	gauges []prometheus.Metric
	// newest is the time of the last data from each source.
	newest map[snapshot.Source]time.Time
}

// saw moves a source's newest data on, which observations do between reports.
func (r *readinessMetrics) saw(source snapshot.Source, at time.Time) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if at.After(r.newest[source]) {
		r.newest[source] = at
	}
}

// mostAPIs bounds the series of deprecated APIs, since a client can ask for any path.
const mostAPIs = 200

func (r *readinessMetrics) set(report app.Report, clients []diff.Usage) {
	target := prometheus.Labels{"target": report.Target}
	gauges := []prometheus.Metric{
		gauge("blockers", "Findings that block the next minor release.", target, float64(report.Count(readiness.Blocker))),
		gauge("warnings", "Warnings about the next minor release.", target, float64(report.Count(readiness.Warning))),
	}
	for _, verdict := range []readiness.Verdict{readiness.Ready, readiness.Blocked, readiness.Incomplete} {
		gauges = append(gauges, gauge("verdict", "1 for the verdict on the next minor release.",
			prometheus.Labels{"target": report.Target, "verdict": string(verdict)}, float64(oneIf(report.Verdict == verdict))))
	}
	for _, coverage := range report.Coverage {
		gauges = append(gauges, gauge("source_state", "1 for the state of a source's coverage.",
			prometheus.Labels{"source": string(coverage.Source), "state": string(coverage.State)}, 1))
		if coverage.State != snapshot.Skipped {
			r.saw(coverage.Source, coverage.To)
		}
	}
	gauges = append(gauges, clientGauges(clients)...)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.gauges = gauges
}

func clientGauges(clients []diff.Usage) []prometheus.Metric {
	byAPI := map[snapshot.API][]diff.Usage{}
	for _, client := range clients {
		if client.Role == "" {
			byAPI[client.API] = append(byAPI[client.API], client)
		}
	}
	// An API that was never served is told by its lack of a removal, and gives way to the real ones.
	madeUp := func(api snapshot.API) int32 {
		return oneIf(byAPI[api][0].Status == diff.NotServed && byAPI[api][0].RemovedIn == 0)
	}
	apis := slices.SortedFunc(maps.Keys(byAPI), func(a, b snapshot.API) int {
		return cmp.Or(cmp.Compare(madeUp(a), madeUp(b)), len(byAPI[b])-len(byAPI[a]), a.Compare(b))
	})
	var gauges []prometheus.Metric
	for _, api := range apis[:min(len(apis), mostAPIs)] {
		first := byAPI[api][0]
		gauges = append(gauges, gauge("deprecated_api_clients", "Clients of an API version that is deprecated or not served.",
			prometheus.Labels{
				"group": api.Group, "version": api.Version, "resource": api.Resource,
				"status": string(first.Status), "removed_in": first.RemovedIn.String(),
			}, float64(len(byAPI[api]))))
	}
	return gauges
}

func gauge(name, help string, labels prometheus.Labels, value float64) prometheus.Metric {
	gauge := prometheus.NewGauge(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels})
	gauge.Set(value)
	return gauge
}

// Describe describes nothing, since the series depend on the report.
func (r *readinessMetrics) Describe(chan<- *prometheus.Desc) {}

func (r *readinessMetrics) Collect(out chan<- prometheus.Metric) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, gauge := range r.gauges {
		out <- gauge
	}
	for source, at := range r.newest {
		out <- gauge("source_age_seconds", "Time since the newest data from a source.",
			prometheus.Labels{"source": string(source)}, max(time.Since(at).Seconds(), 0))
	}
}
