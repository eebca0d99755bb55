package daemon

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff"
	"recorder/snapshot"
	"recorder/snapshot/usage/audit/audittest"
)

func TestRetentionDropsOldCallsAndNoObservation(t *testing.T) {
	d, now := testDaemon(t), time.Now()
	d.Retention = 40 * 24 * time.Hour
	for minor := range snapshot.Minor(3) {
		surface := snapshot.NewSurface()
		surface.Release.Minor = 30 + minor
		_, err := d.History.Append(t.Context(), snapshot.Observation{Time: now.AddDate(int(minor)-4, 0, 0),
			Cluster: snapshot.Cluster{UID: "1"}, Surface: surface})
		must(t, err)
	}
	d.Stdin = bytes.NewReader(slices.Concat(callBy(t, audittest.Plain, "old", now.AddDate(0, 0, -42)),
		callBy(t, audittest.Plain, "recent", now.AddDate(0, 0, -39))))
	d.readStdin(t.Context())
	requests, _ := stored(t, d)
	same(t, "clients before", 2, len(requests))

	must(t, d.prune(t.Context()))
	requests, _ = stored(t, d)
	same(t, "clients", map[string]uint64{"recent": 1}, requests)
	progress, err := d.History.Progress(t.Context())
	must(t, err)
	same(t, "observations", 3, len(progress.Moments))
}

func TestIntakesWaitWhileNothingCanBeCommitted(t *testing.T) {
	d := testDaemon(t)
	var large snapshot.Tally
	for i := range mostPending / 400 {
		large.Of(snapshot.Build{User: fmt.Sprint(i)}, snapshot.API{})
	}
	large.Of(snapshot.Build{}, snapshot.API{})
	_, err := d.commits.add(t.Context(), fromWebhook, &large, 1)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := d.commits.add(ctx, fromWebhook, &snapshot.Tally{}, 1); err == nil {
		t.Error("a full batch took more")
	}
}

func TestMetricsAreBoundedAndDocumented(t *testing.T) {
	d := testDaemon(t)
	clients := []diff.Usage{{Group: "z.example.com", Version: "v1beta1", Resource: "pots", Status: diff.Deprecated}}
	for i := range 1000 {
		clients = append(clients, diff.Usage{Version: "v1", Resource: fmt.Sprint("guess", i), Status: diff.NotServed})
	}
	coverage := []snapshot.Coverage{{Source: snapshot.SourceAudit, To: time.Now()}}
	d.metrics.readiness.set(app.Report{Coverage: coverage}, clients)
	response := httptest.NewRecorder()
	d.routes().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	text := response.Body.String()
	same(t, "series of APIs", mostAPIs, strings.Count(text, "recorder_deprecated_api_clients{"))
	same(t, "series of the real one", 1, strings.Count(text, `resource="pots"`))

	page, err := os.ReadFile("../../../../docs/metrics.md")
	must(t, err)
	names := func(pattern, text string) (names []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			if !strings.HasPrefix(match[1], "recorder_process_") {
				names = append(names, match[1]+" "+match[2])
			}
		}
		return slices.Sorted(slices.Values(names))
	}
	same(t, "metrics", names("(?m)^\\| `(\\w+)` \\| (\\w+)", string(page)), names(`# TYPE (\w+) (\w+)`, text))
}
