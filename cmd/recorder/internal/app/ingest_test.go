package app_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"recorder/cmd/recorder/internal/app"
	"recorder/snapshot/usage/audit"
	"recorder/snapshot/usage/audit/audittest"
	"recorder/store"
)

func TestAnIngestThatIsInterruptedBetweenBatchesLeavesNothingBehind(t *testing.T) {
	history := app.History{Path: filepath.Join(t.TempDir(), "history.db"), Now: time.Now}
	ingest := func(ctx context.Context, users int, options audit.Options) error {
		events := make([]audittest.Event, users)
		for i := range events {
			events[i] = audittest.ListBy(fmt.Sprint("user-", i), time.Now())
		}
		inputs, err := audit.Find([]string{"-"}, bytes.NewReader(audittest.Text(t, audittest.Plain, events...)))
		if err == nil {
			_, err = history.Ingest(ctx, inputs, options)
		}
		return err
	}
	if err := ingest(t.Context(), 1, audit.Options{}); err != nil {
		t.Fatal(err)
	}

	// Once reading has begun, the history's clock is asked only as a batch is added.
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	begun := false
	history.Now = func() time.Time {
		if begun {
			interrupt()
		}
		return time.Now()
	}
	const enoughForTwoBatches = 50000
	err := ingest(ctx, enoughForTwoBatches, audit.Options{Now: time.Now, Progress: func(int64) { begun = true }})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	err = store.View(t.Context(), history.Path, func(r *store.Reader) error {
		tally, err := r.Calls(time.Time{}, nil)
		if err == nil && tally.Len() != 1 {
			t.Errorf("the history has %d rows, and had one", tally.Len())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
