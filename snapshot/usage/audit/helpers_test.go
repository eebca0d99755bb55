package audit

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit/audittest"
)

var (
	start     = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	threeDays = snapshot.Period{From: start, To: start.AddDate(0, 0, 3)}
	cronJobs  = snapshot.API{Group: "batch", Version: "v1beta1", Resource: "cronjobs"}
)

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func sample(requests int) []audittest.Event {
	return slices.Collect(audittest.Events(1, threeDays, requests))
}

// listing is the last stage of a list of cron jobs, some minutes after start.
func listing(minute int) audittest.Event {
	received := start.Add(time.Duration(minute) * time.Minute)
	return audittest.Event{
		ID: received.String(), Stage: audittest.ResponseComplete, Verb: "list", API: cronJobs, Code: 200,
		Build: snapshot.Build{User: "ops", UserAgent: "backup/1.0"}, Received: received,
	}
}

func render(t failer, shape audittest.Shape, events ...audittest.Event) string {
	t.Helper()
	var text strings.Builder
	if err := audittest.Write(&text, shape, slices.Values(events)); err != nil {
		t.Fatalf("%v", err)
	}
	return text.String()
}

func gzipped(text string) string { return string(audittest.Gzip([]byte(text))) }

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// result is all that a run gave.
type result struct {
	Summary
	tally   snapshot.Tally
	batches int
	err     error
}

func run(options Options, limits limits, inputs ...Input) *result {
	var r result
	r.Summary, r.err = readAll(options, limits, inputs, r.keep)
	return &r
}

func (r *result) keep(batch *snapshot.Tally) error {
	r.batches++
	r.tally.Merge(batch)
	return nil
}

func readAll(options Options, limits limits, inputs []Input, keep func(*snapshot.Tally) error) (Summary, error) {
	intake := NewIntake(options)
	intake.limits = limits
	return intake.readAll(context.Background(), inputs, keep)
}

// parse reads text as a piece of a log, which need not hold an event.
func parse(t failer, text string) *result {
	t.Helper()
	var r result
	reading, log := NewIntake(Options{}).Begin(), &Log{}
	defer reading.Close()
	if _, err := reading.Read(context.Background(), log, Piece{Name: "log", Text: strings.NewReader(text)}); err != nil {
		t.Fatalf("%v", err)
	}
	r.Summary, r.err = reading.Commit(context.Background(), []*Log{log}, r.keep)
	return &r
}

func discard(*snapshot.Tally) error { return nil }

func stream(text string) Input { return Input{Name: "log", stream: strings.NewReader(text)} }

// tiny limits make a small log cross many chunks and batches.
func tiny() limits {
	return limits{chunk: 200, record: 1 << 20, batch: 20 << 10, backlog: 5, index: 4 << 10}
}

func ingest(t failer, text string) *result {
	t.Helper()
	r := run(Options{}, defaultLimits(), stream(text))
	if r.err != nil {
		t.Fatalf("%v", r.err)
	}
	return r
}

func requests(tally *snapshot.Tally) (count uint64) {
	for _, calls := range tally.Rows() {
		count += calls.Total(time.Time{}).Requests
	}
	return count
}

func wantSameRows(t failer, want, got *snapshot.Tally) {
	t.Helper()
	if reflect.DeepEqual(want.Rows(), got.Rows()) {
		return
	}
	t.Fatalf("the tallies differ (-want +got):\n%s",
		cmp.Diff(want.Rows(), got.Rows(), cmp.Exporter(func(reflect.Type) bool { return true })))
}

func wantEqual[T any](t failer, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
