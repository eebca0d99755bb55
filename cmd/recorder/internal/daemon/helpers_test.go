package daemon

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"
	dto "github.com/prometheus/client_model/go"
	"github.com/rs/zerolog"

	"recorder/cmd/recorder/internal/app"
	"recorder/snapshot"
	"recorder/snapshot/usage/audit/audittest"
	"recorder/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if d := cmp.Diff(want, got); d != "" {
		t.Errorf("%s (-want +got):\n%s", what, d)
	}
}

// testDaemon has a real history, and none of its tasks running.
func testDaemon(t *testing.T) *daemon {
	history := app.History{Path: filepath.Join(t.TempDir(), "history.db"), Window: 30 * 24 * time.Hour, Now: time.Now}
	return newDaemon(Config{History: history, Log: zerolog.Nop()}, func(err error) { t.Errorf("aborted: %v", err) })
}

// commitInBackground runs the committer for the length of the test.
func commitInBackground(t *testing.T, d *daemon) {
	done := make(chan error)
	go func() { done <- d.commits.runUntil(func() { <-t.Context().Done() }) }()
	t.Cleanup(func() { must(t, <-done) })
}

// stored commits what is pending, and returns the requests of each user and the coverage.
func stored(t *testing.T, d *daemon) (requests map[string]uint64, coverage snapshot.AuditCoverage) {
	t.Helper()
	must(t, d.commits.flush(t.Context()))
	requests = map[string]uint64{}
	must(t, store.Update(context.Background(), d.History.Path, func(w *store.Writer) error {
		tally, err := w.Calls(time.Time{}, nil)
		if err != nil {
			return err
		}
		for _, row := range tally.Rows() {
			requests[row.Build.User] += row.Total(time.Time{}).Requests
		}
		coverage = tally.Coverage
		return nil
	}))
	return requests, coverage
}

func brokenRecords(t *testing.T, d *daemon) float64 {
	var metric dto.Metric
	must(t, d.metrics.broken.WithLabelValues(string(fromFile)).Write(&metric))
	return metric.GetCounter().GetValue()
}

// callBy is one list request, in any shape.
func callBy(t *testing.T, shape audittest.Shape, user string, at time.Time) []byte {
	var text bytes.Buffer
	must(t, audittest.Write(&text, shape, slices.Values([]audittest.Event{{
		ID: user + at.String(), Stage: audittest.ResponseComplete, Verb: "list", Code: 200, Received: at,
		Build: snapshot.Build{User: user, UserAgent: "tool/1"}, API: snapshot.API{Version: "v1", Resource: "pods"},
	}})))
	return text.Bytes()
}

func compressed(t *testing.T, text []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(text)
	must(t, err)
	must(t, writer.Close())
	return packed.Bytes()
}

func appendTo(t *testing.T, path string, parts ...[]byte) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(t, err)
	_, err = file.Write(slices.Concat(parts...))
	must(t, err)
	must(t, file.Close())
}
