//go:build unix

package main

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/snapshot"
	"recorder/store"
	"recorder/store/storetest"
)

const (
	countedCRDs    = 300
	countedServers = 3
	// crdsInAGroup is also how many an operator's upgrade touches.
	crdsInAGroup = 10
)

// prometheus reads 30 days of three servers and 300 CRDs. The usual scale has a sample each five minutes, and 5 one each minute.
func (b *bench) prometheus(ctx context.Context) error {
	prometheus, err := controlplane.StartPrometheus(ctx, b.dir)
	if err != nil {
		return err
	}
	defer prometheus.Stop()
	interval := time.Duration(float64(5*time.Minute) / b.scale)
	samples, err := fillPrometheus(ctx, prometheus, interval)
	if err != nil {
		return err
	}
	address, err := url.Parse(prometheus.URL)
	if err != nil {
		return err
	}
	var queries atomic.Int64
	proxy := httputil.NewSingleHostReverseProxy(address)
	counting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		queries.Add(1)
		proxy.ServeHTTP(w, r)
	}))
	defer counting.Close()

	for name, going := range map[string]int{"today.yaml": 0, "operator.yaml": crdsInAGroup, "everything.yaml": countedCRDs} {
		if err := os.WriteFile(b.path(name), countedDefinitions(going), 0o600); err != nil {
			return err
		}
	}
	if _, err := b.once(ctx, b.recorderJob("h.db", "snapshot", "--from", b.path("today.yaml"))); err != nil {
		return err
	}
	report := func(target, from string) job {
		return b.recorderJob("h.db", "report", "--crds", b.path(target), "--skip", "objects,helm,metrics", "--prometheus", from)
	}
	if _, err := b.once(ctx, report("operator.yaml", counting.URL)); err != nil {
		return err
	}
	err = b.each(ctx,
		report("operator.yaml", prometheus.URL).named("`report --prometheus`, where 10 CRDs lose a version"),
		report("everything.yaml", prometheus.URL).named("the same where all 300 do"),
		b.recorderJob("h.db", "ingest", "--prometheus", prometheus.URL).named("`ingest --prometheus`"),
		report("operator.yaml", "").named("`report` from that history"),
	)
	fmt.Printf("\nPrometheus has %d million samples, one each %s. A report makes %d queries.\n", samples/1e6, interval, queries.Load())
	return err
}

// countedDefinitions writes the CRDs. Of the first ones, v1beta1 is switched off.
func countedDefinitions(going int) []byte {
	var text strings.Builder
	for i := range countedCRDs {
		const version = "{name: %s, served: %t, storage: %t, schema: {openAPIV3Schema: {type: object}}}"
		fmt.Fprintf(&text, `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kind%[1]ds.operator%[2]d.example.com}
spec: {group: operator%[2]d.example.com, scope: Namespaced, names: {kind: Kind%[1]d, plural: kind%[1]ds}, versions: [%[3]s, %[4]s]}
`, i, i/crdsInAGroup, fmt.Sprintf(version, "v1", true, true), fmt.Sprintf(version, "v1beta1", i >= going, false))
	}
	return []byte(text.String())
}

// fillPrometheus gives each CRD the garbage collector's list and watch, and each tenth a writer and a reader of v1beta1.
func fillPrometheus(ctx context.Context, prometheus *controlplane.Prometheus, interval time.Duration) (samples int, err error) {
	const window = 30 * 24 * time.Hour
	start := time.Now().Add(-window)
	points := make([]controlplane.Point, window/interval+1)
	for server := range countedServers {
		write := func(metric string, labels map[string]string, first, perHour float64) {
			for i := range points {
				since := time.Duration(i) * interval
				points[i] = controlplane.Point{Time: start.Add(since), Value: first + float64(int(perHour*since.Hours()))}
			}
			all := map[string]string{"__name__": metric, "job": "apiserver", "instance": fmt.Sprint("server-", server)}
			maps.Copy(all, labels)
			if samples += len(points); err == nil {
				err = prometheus.Backfill(ctx, all, points)
			}
		}
		calls := func(group, version, resource, verb, code string) map[string]string {
			return map[string]string{"group": group, "version": version, "resource": resource, "verb": verb, "code": code}
		}
		write("process_start_time_seconds", nil, float64(start.Unix()-int64(3600*(server+1))), 0)
		write("apiserver_request_total", calls("", "v1", "namespaces", "GET", "200"), 1, 60)
		for i := range countedCRDs {
			group, resource := fmt.Sprintf("operator%d.example.com", i/crdsInAGroup), fmt.Sprintf("kind%ds", i)
			write("apiserver_request_total", calls(group, "v1", resource, "LIST", "200"), 1, 0)
			write("apiserver_request_total", calls(group, "v1", resource, "WATCH", "200"), 1, 8)
			write("apiserver_longrunning_requests", calls(group, "v1", resource, "WATCH", ""), 1, 0)
			if i%crdsInAGroup == 0 {
				write("apiserver_request_total", calls(group, "v1", resource, "PUT", "200"), 1, 100)
				write("apiserver_request_total", calls(group, "v1beta1", resource, "LIST", "200"), 1, 1)
			}
		}
	}
	return samples, err
}

// yearOfSamples writes the last 62 days, which keep their slots, at a sample for each slot. Earlier days have
// the same size however often they are sampled, and get one each two hours. A server restarts each week.
func (b *bench) yearOfSamples(ctx context.Context) error {
	const day, builtIn = 24 * time.Hour, 60
	path, now := b.path("year.db"), time.Now().UTC()
	servers := storetest.NewServers(b.seed, countedCRDs+builtIn, now.Add(-365*day))
	counts := &snapshot.Counts{}
	for at, days := now.Add(-365*day).Truncate(day), 0; at.Before(now); days++ {
		step := 2 * time.Hour
		if now.Sub(at) < 62*day {
			step = 5 * time.Minute
		}
		if days%7 == 0 {
			servers.Restart(at.Add(-time.Minute))
		}
		// A day's samples are added up in memory, which gives the same pages as a write for each.
		running := slices.DeleteFunc(counts.Processes, func(p snapshot.Process) bool { return at.Sub(p.Last.Time) > day })
		counts = &snapshot.Counts{Processes: running}
		for end := at.Add(day); at.Before(end) && at.Before(now); at = at.Add(step) {
			counts.Add(servers.Round(at))
		}
		if err := store.Update(ctx, path, func(w *store.Writer) error { return w.MergeCounts(counts, at) }); err != nil {
			return err
		}
	}
	const timed = 20
	began := time.Now()
	for range timed {
		if err := store.Update(ctx, path, func(w *store.Writer) error { return w.AddRound(servers.Round(time.Now())) }); err != nil {
			return err
		}
	}
	each := time.Since(began) / timed
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	fmt.Printf("\nA year of samples takes %.1f MB, and one more takes %s to write.\n\n",
		float64(info.Size())/1e6, each.Round(time.Millisecond))
	return b.each(ctx, b.recorderJob("year.db", "clients").named("`clients` on that year"))
}
