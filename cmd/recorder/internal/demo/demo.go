// Package demo replays a captured upgrade through the same code as live use.
//
// The capture holds a real API server's answers and audit log. The program in ./capture takes it.
package demo

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage"
	"recorder/snapshot/usage/audit"
	"recorder/store"
)

//go:embed capture.json.zst
var embedded string

// BeforeUpgrade labels the last observation of the old release.
const BeforeUpgrade = "before-upgrade"

// Result is what the demo shows.
type Result struct {
	// History is the path of the history that it leaves.
	History string
	// Days is the number of rounds in the capture.
	Days int
	// Before is the report as it stood at BeforeUpgrade.
	Before app.Report
	// After is the diff since the last upgrade.
	After app.Changes
	// Next is about the operator's next release.
	Next Prediction
}

// Replay writes the demo's history to a path, at which there may be nothing but an earlier one.
func Replay(ctx context.Context, path string, now time.Time) (Result, error) {
	if err := checkReplaceable(ctx, path); err != nil {
		return Result{}, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return Result{}, err
	}
	// An interrupted replay must leave no half of a history.
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".demo-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(scratch)
	history := app.History{Path: filepath.Join(scratch, "demo.db"), Window: 30 * day}
	result, err := replay(ctx, history, now)
	if err != nil {
		return Result{}, err
	}
	result.History = path
	return result, os.Rename(history.Path, path)
}

func checkReplaceable(ctx context.Context, path string) error {
	if err := (app.History{Path: path}).Writable(); err != nil {
		return err
	}
	err := store.View(ctx, path, func(reader *store.Reader) error {
		if reader.Cluster().Server != Server {
			return errors.New("it holds another history")
		}
		return nil
	})
	switch {
	case err == nil, errors.Is(err, store.ErrNoHistory):
		return nil
	case errors.Is(err, store.ErrDamaged):
		err = errors.New("it is not a readable history")
	}
	return fmt.Errorf("the demo replaces only an earlier demo, and not %s: %w; give --db a new file", path, err)
}

func replay(ctx context.Context, history app.History, end time.Time) (Result, error) {
	capture, err := decode([]byte(embedded))
	if err != nil {
		return Result{}, err
	}
	result, shift := Result{Days: len(capture)}, newShift(capture, end)
	for i, round := range capture {
		history.Now = func() time.Time { return shift.endOf(i) }
		if err := cmp.Or(round.snapshot(ctx, history, shift), round.ingest(ctx, history, shift)); err != nil {
			return Result{}, err
		}
		if round.Label == BeforeUpgrade {
			result.Before, err = history.Report(ctx, app.Question{Policy: readiness.Policy{OwnerLabel: "team"}}, app.Sources{})
			if err != nil {
				return Result{}, err
			}
		}
	}
	result.After, err = history.Diff(ctx, app.LastUpgrade, "")
	if err != nil {
		return Result{}, err
	}
	result.Next, err = Predict(ctx, history, capture[len(capture)-1].server(shift))
	return result, err
}

// server answers as the API server did in the round.
func (r Round) server(shift shift) *rest.Config {
	shifted := Answers{}
	for key, body := range r.Answers {
		shifted[key] = shift.answer(body)
	}
	return &rest.Config{Host: Server, Transport: shifted}
}

func connect(config *rest.Config, history app.History) (*cluster.Client, error) {
	client, err := cluster.New(config, "demo")
	if err == nil {
		client.Now = history.Now
	}
	return client, err
}

// unscanned has the counters: the replay stretches seconds into days, which counters of the real time would contradict.
var unscanned = []snapshot.Source{snapshot.SourceCounters}

func (r Round) snapshot(ctx context.Context, history app.History, shift shift) error {
	if r.Answers == nil {
		return nil
	}
	return Snapshot(ctx, history, r.server(shift), r.Label)
}

// Snapshot observes and scans a cluster. The capture and the replay share it, so that both ask the same.
func Snapshot(ctx context.Context, history app.History, config *rest.Config, label string) error {
	client, err := connect(config, history)
	if err != nil {
		return err
	}
	recorded, err := history.Observe(ctx, client, label)
	if err != nil {
		return err
	}
	scanned, err := history.Scan(ctx, client, recorded.Surface, usage.Options{Skip: unscanned})
	for _, coverage := range append(recorded.Coverage, scanned...) {
		if !coverage.Sufficient() {
			return fmt.Errorf("the demo could not read all of %s: %s", coverage.Source, snapshot.Abridge(coverage.Unread, 2))
		}
	}
	return err
}

func (r Round) ingest(ctx context.Context, history app.History, shift shift) error {
	log, err := audit.Find([]string{"-"}, strings.NewReader(shift.json(r.Audit)))
	if err == nil {
		_, err = history.Ingest(ctx, log, audit.Options{Covers: snapshot.Period{From: history.Now().Add(-day), To: history.Now()}})
	}
	return err
}
