package store_test

import (
	"bytes"
	"os"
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
	must(t, store.Update(t.Context(), path, func(w *store.Writer) error {
		must(t, w.AddGap(snapshot.Period{From: epoch.Add(-time.Hour), To: epoch}))
		must(t, w.SetNotified(store.Notified{Through: 3, Blockers: []string{"b1"}}))
		return w.PutScan(snapshot.Scan{
			Coverage: []snapshot.Coverage{{Source: snapshot.SourceObjects, State: snapshot.Complete, From: epoch, To: epoch}},
			Lists: []snapshot.ObjectList{{ResourceID: widgets, Count: 1, Objects: []snapshot.Object{{
				ObjectName: snapshot.ObjectName{Namespace: "shop", Name: "blue"},
				Writes:     []snapshot.Write{{Manager: "tool", APIVersion: widgets.At("v1beta1").GroupVersion(), Time: epoch}},
			}}}},
		})
	}))
	got(store.Prune(t.Context(), path, store.PruneOptions{Before: epoch.Add(-15 * day)}))
	return path
}

// The fixture was written by the first release. It is read, and never written, by all later ones.
func TestAHistoryOfFormat1StillOpens(t *testing.T) {
	const history, exported, expected = "testdata/format1.db", "testdata/format1.jsonl", "testdata/format1.txt"
	describe := func(path string) string {
		return strings.Join(append(allAnswers(path), asJSON(verify(t, path).Contents)), "\n") + "\n"
	}
	if *update {
		must(t, os.MkdirAll("testdata", 0o755))
		path := fixtureHistory(t)
		must(t, os.WriteFile(history, got(os.ReadFile(path)), 0o644))
		must(t, os.WriteFile(exported, []byte(export(t, path)), 0o644))
		must(t, os.WriteFile(expected, []byte(describe(path)), 0o644))
	}
	want, path, imported := string(got(os.ReadFile(expected))), writeFile(t, got(os.ReadFile(history))), newPath(t)
	same(t, "answers", want, describe(path))
	must(t, store.Import(t.Context(), imported, bytes.NewReader(got(os.ReadFile(exported)))))
	same(t, "answers from the export", want, describe(imported))

	before := totalOf(path)
	addTally(t, path, minutes(0, 200), epoch)
	same(t, "total after feeding its sketch again", before, totalOf(path))
	same(t, "appended", true, got(record(path, observed(epoch.Add(time.Hour), 33, "next"))))
	verify(t, path)
}
