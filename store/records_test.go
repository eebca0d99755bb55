package store_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"recorder/snapshot"
	"recorder/store"
)

// sampleRecords are in the order of their sources, of which one is unknown to all other code.
func sampleRecords() []snapshot.Record {
	coverage := func(source snapshot.Source) snapshot.Coverage {
		return snapshot.Coverage{Source: source, State: snapshot.Complete, From: epoch, To: epoch}
	}
	blue := snapshot.Object{
		Namespace: "shop", Name: "blue",
		Writes: []snapshot.Write{
			{Manager: "a<\"b", APIVersion: widgets.At("v1beta1").GroupVersion(), Time: epoch.Add(time.Nanosecond)},
		},
	}
	list := snapshot.ObjectList{ResourceID: widgets, Count: 1, Objects: []snapshot.Object{blue}}
	list.Writers = []snapshot.Writer{{Manager: "tool", APIVersion: widgets.At("v1").GroupVersion(), Objects: 1}}
	release := snapshot.HelmRelease{ObjectName: blue.ObjectName, Revision: 2, Status: "deployed"}
	return []snapshot.Record{
		{
			Coverage: coverage("a new/source"),
			Parts:    []snapshot.Part{{Name: "all", Requested: []snapshot.API{widgets.At("v1beta1")}}},
		},
		{
			Coverage: coverage(snapshot.SourceHelm),
			Parts:    []snapshot.Part{{Name: "secrets", Releases: []snapshot.HelmRelease{release}}},
		},
		{
			Coverage: coverage(snapshot.SourceObjects),
			Scope:    []string{"shop"},
			Parts: []snapshot.Part{
				{Name: widgets.String(), Problem: "timed out", Lists: []snapshot.ObjectList{list}},
			},
		},
	}
}

func putRecord(t *testing.T, path string, record snapshot.Record) {
	t.Helper()
	must(t, store.Update(t.Context(), path, func(w *store.Writer) error { return w.PutRecord(record) }))
}

func recordsOf(path string) []snapshot.Record { return got(view(path, (*store.Reader).Records)) }

func historyOfRecords(t *testing.T) string {
	path := newPath(t)
	for _, record := range sampleRecords() {
		putRecord(t, path, record)
	}
	return path
}

func TestARecordReplacesOnlyThatOfItsSource(t *testing.T) {
	path, want := historyOfRecords(t), sampleRecords()
	same(t, "records", want, recordsOf(path))

	want[1].Parts, want[1].Coverage.State = nil, snapshot.Forbidden
	putRecord(t, path, want[1])
	same(t, "records after one was replaced", want, recordsOf(path))
	verify(t, path) // it counts what is stored, so it would find the old record
}

func TestBriefRecordsLackOnlyObjectsAndReleases(t *testing.T) {
	want := sampleRecords()
	want[1].Parts[0].Releases = nil
	want[2].Parts[0].Lists[0].Objects = nil
	same(t, "brief records", want, got(view(historyOfRecords(t), (*store.Reader).BriefRecords)))
}

func TestARecordNeedsASource(t *testing.T) {
	err := store.Update(t.Context(), newPath(t), func(w *store.Writer) error { return w.PutRecord(snapshot.Record{}) })
	refused(t, err, "must have a name")
}

func TestRecordsOfAnySourceSurviveEveryCopy(t *testing.T) {
	path, backup := historyOfRecords(t), newPath(t)
	must(t, store.Backup(t.Context(), path, backup))
	same(t, "backup", sampleRecords(), recordsOf(backup))
	same(t, "import", sampleRecords(), recordsOf(reimport(t, path, newPath(t), false)))
	got(store.Prune(t.Context(), path, store.PruneOptions{Before: epoch}))
	same(t, "pruned", sampleRecords(), recordsOf(path))
	flipRecords(t, path, "head")
	same(t, "salvaged without a head", sampleRecords(), recordsOf(reimport(t, path, newPath(t), true)))
}

func TestSalvageLosesOnlyTheDamagedRecord(t *testing.T) {
	path := historyOfRecords(t)
	flipRecords(t, path, "record/000000000003/objects")
	same(t, "lost", "the scan of objects", strings.Join(got(store.Export(t.Context(), path, io.Discard, true)).Lost, "; "))
	same(t, "records", sampleRecords()[:2], recordsOf(reimport(t, path, newPath(t), true)))
}
