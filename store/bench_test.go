package store_test

import (
	"flag"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"recorder/snapshot"
	"recorder/store"
	"recorder/store/storetest"
)

var yearFile = flag.String("year", "", "keep the benchmarks' simulated year in this file between runs")

func busyYear(b *testing.B) string {
	path := *yearFile
	if path == "" {
		path = filepath.Join(b.TempDir(), "year.db")
	}
	if _, err := os.Stat(path); err != nil {
		must(b, storetest.Simulate(path, storetest.Options{Now: epoch}))
	}
	return path
}

func BenchmarkYear(b *testing.B) {
	path, month := busyYear(b), epoch.AddDate(0, 0, -30)
	for _, read := range []struct {
		name string
		do   func(*store.Reader) error
	}{
		{"open", func(*store.Reader) error { return nil }},
		{"newest surface", func(r *store.Reader) error {
			_, err := r.Surface(got(r.Timeline()).Newest().Number)
			return err
		}},
		{"every surface", func(r *store.Reader) error {
			for _, moment := range got(r.Timeline()).Moments {
				got(r.Surface(moment.Number))
			}
			return nil
		}},
		{"records", func(r *store.Reader) error { _, err := r.Records(); return err }},
		{"30 days of all calls", func(r *store.Reader) error { _, err := r.Calls(month, nil); return err }},
		{"30 days of pre-GA calls", func(r *store.Reader) error {
			_, err := r.Calls(month, func(api snapshot.API) bool { return !snapshot.IsGA(api.Version) })
			return err
		}},
	} {
		b.Run(read.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(b, store.View(b.Context(), path, read.do))
			}
		})
	}

	b.Run("verify", func(b *testing.B) {
		for b.Loop() {
			verify(b, path)
		}
	})
	b.Run("export", func(b *testing.B) {
		for b.Loop() {
			got(store.Export(b.Context(), path, io.Discard, false))
		}
	})
	b.Run("webhook batch of 400 events", func(b *testing.B) {
		live := filepath.Join(b.TempDir(), "live.db")
		must(b, store.Backup(b.Context(), path, live))
		random := rand.New(rand.NewPCG(1, 2))
		for b.Loop() {
			var tally snapshot.Tally
			for range 400 {
				caller := strconv.Itoa(random.IntN(1 + random.IntN(2000)))
				tally.Of(snapshot.Build{User: caller}, snapshot.API{Version: "v1", Resource: "r" + caller[:1]}).
					Add(snapshot.RequestID(random.Uint32()), epoch.Add(time.Minute), snapshot.Get, snapshot.Answered)
			}
			addTally(b, live, &tally, epoch)
		}
	})
}
