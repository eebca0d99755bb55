package store_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"recorder/snapshot"
	"recorder/store"
)

// fixtureHistory holds every kind of event, record and count.
func fixtureHistory(t *testing.T) string {
	path := newPath(t)
	for i, title := range []string{"pruned", "first", "deleted", "back"} {
		obs := observed(epoch.Add(time.Duration(i-3)*10*day), 29+snapshot.Minor(i), title)
		if title == "deleted" {
			obs.Surface.Resources, obs.Surface.Groups = nil, nil
			obs.Label, obs.Unread = "empty", []string{"metrics.k8s.io/v1beta1 is unavailable"}
		}
		got(record(path, obs))
	}
	for _, days := range []int{40, 12, 11, 5, 0} {
		at := epoch.AddDate(0, 0, -days)
		tally := tallyOf(call{id: 1, at: at, version: "v1beta1"}, call{id: 2, at: at.Add(1500 * time.Microsecond), version: "v1beta1"})
		tally.Coverage.Logged = snapshot.Periods{{From: at, To: at.Add(time.Hour)}}
		addTally(t, path, tally, at)
	}
	addTally(t, path, minutes(0, 200), epoch)
	addTally(t, path, tallyOf(call{id: 1, at: epoch, version: "v1beta1", workload: "CronJob report"}), epoch)
	must(t, store.Update(t.Context(), path, func(w *store.Writer) error {
		must(t, w.AddGap(snapshot.Period{From: epoch.Add(-time.Hour), To: epoch}))
		must(t, w.SetNotified(store.Notified{Through: 3, Blockers: []string{"b1"}}))
		for _, record := range sampleRecords() {
			must(t, w.PutRecord(record))
		}
		return nil
	}))
	got(store.Prune(t.Context(), path, store.PruneOptions{Before: epoch.Add(-15 * day)}))
	return path
}

// describe gives every answer of a history that passes verification.
func describe(t *testing.T, path string) []string {
	return append(allAnswers(path), asJSON(verify(t, path).Contents))
}

func fixture(name string) []byte { return got(os.ReadFile(filepath.Join("testdata", name))) }

func fixtureLines(name string) []string {
	return strings.Split(strings.TrimSuffix(string(fixture(name)), "\n"), "\n")
}

// fixtureHistories gives a copy of a format's history, and an import of its export.
func fixtureHistories(t *testing.T, format string) map[string]string {
	imported := newPath(t)
	must(t, store.Import(t.Context(), imported, bytes.NewReader(fixture(format+".jsonl"))))
	return map[string]string{"file": writeFile(t, fixture(format+".db")), "export": imported}
}

// takeWrites adds each kind of thing to a fixture, which must keep its counts and its past.
func takeWrites(t *testing.T, path string) {
	head, requests := verify(t, path).Head, totalOf(path).Requests
	addTally(t, path, minutes(0, 200), epoch)
	same(t, "requests after feeding its sketch again", requests, totalOf(path).Requests)
	same(t, "appended", true, got(record(path, observed(epoch.Add(time.Hour), 33, "next"))))
	putRecord(t, path, snapshot.Record{Coverage: snapshot.Coverage{Source: "new"}})
	compact(t, path, epoch.Add(4*day))
	same(t, "requests once sealed", requests, totalOf(path).Requests)
	same(t, "events that the saved head vouches for", 11, got(store.Verify(t.Context(), path, head)).SavedHeadEvents)
}

func TestAHistoryOfFormat2Opens(t *testing.T) {
	if *update {
		path := fixtureHistory(t)
		must(t, os.WriteFile("testdata/format2.db", got(os.ReadFile(path)), 0o644))
		must(t, os.WriteFile("testdata/format2.jsonl", []byte(export(t, path)), 0o644))
		must(t, os.WriteFile("testdata/format2.txt", []byte(strings.Join(describe(t, path), "\n")+"\n"), 0o644))
	}
	for name, path := range fixtureHistories(t, "format2") {
		t.Run(name, func(t *testing.T) {
			same(t, "answers", fixtureLines("format2.txt"), describe(t, path))
			takeWrites(t, path)
		})
	}
}
