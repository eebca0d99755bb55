package store_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"recorder/snapshot"
	"recorder/store"
)

// changeSurface applies a few random puts and deletes, with text that needs escaping.
func changeSurface(t *rapid.T, surface snapshot.Surface, schemas snapshot.Schemas) {
	group := rapid.SampledFrom([]string{"", "apps", "example.com"})
	for range rapid.IntRange(0, 4).Draw(t, "changes") {
		id := snapshot.ResourceID{Group: group.Draw(t, "group"), Name: rapid.SampledFrom([]string{"as", "bs", "cs"}).Draw(t, "plural")}
		switch rapid.IntRange(0, 4).Draw(t, "kind of change") {
		case 0:
			delete(surface.Resources, id)
		case 1:
			delete(surface.Groups, id.Group)
		case 2:
			surface.MarkUnavailable(id.At("v2").GroupVersion())
		default:
			schema := fmt.Appendf(nil, `{"maximum": %d}`, rapid.IntRange(0, 3).Draw(t, "schema"))
			schemas[snapshot.DigestOf(schema)] = schema
			versions := []snapshot.Version{{
				Name:    rapid.SampledFrom([]string{"v1", "v1beta1"}).Draw(t, "version"),
				Served:  rapid.Bool().Draw(t, "served"),
				Warning: rapid.OneOf(rapid.Just(""), rapid.Just("<a>&\"\\\u2028\x00"), rapid.String()).Draw(t, "warning"),
				Schema:  snapshot.DigestOf(schema),
			}}
			surface.Install(&snapshot.Resource{ResourceID: id, Kind: "K", CRD: &snapshot.CRD{Conversion: "None"}, Versions: versions})
		}
	}
}

func TestReplayEqualsWhatWasObserved(t *testing.T) {
	folder, run := t.TempDir(), 0
	check(t, func(t *rapid.T) {
		run++
		path := filepath.Join(folder, fmt.Sprint(run))
		var kept []snapshot.Surface
		surface, schemas := snapshot.NewSurface(), snapshot.Schemas{}
		for range rapid.IntRange(1, 8).Draw(t, "observations") {
			surface = surface.Clone()
			changeSurface(t, surface, schemas)
			surface.Release.Minor += snapshot.Minor(rapid.IntRange(0, 4).Draw(t, "upgrade") / 4)
			obs := snapshot.Observation{
				Cluster: prod, Surface: surface, Schemas: schemas,
				Time:  epoch.Add(time.Duration(rapid.IntRange(-9, 9).Draw(t, "hour")) * time.Hour),
				Label: rapid.SampledFrom([]string{"", "", "mark"}).Draw(t, "label"),
			}
			isNew := len(kept) == 0 || obs.Label != "" || !cmp.Equal(surface, kept[len(kept)-1], cmpopts.EquateEmpty())
			same(t, "appended", isNew, got(record(path, obs)))
			same(t, "last seen", obs.Time, timelineOf(path).LastSeen)
			if isNew {
				kept = append(kept, surface)
			}
		}
		must(t, store.View(t.Context(), path, func(r *store.Reader) error {
			for i, want := range kept {
				same(t, "difference", "", cmp.Diff(want, got(r.Surface(i+1)), cmpopts.EquateEmpty()))
			}
			return nil
		}))
		same(t, "observations", len(kept), verify(t, path).Observations)
		same(t, "answers after export and import", allAnswers(path), allAnswers(reimport(t, path, path+".copy", false)))
	})
}

func TestUnchangedObservationsDoNotGrowTheFile(t *testing.T) {
	path := newPath(t)
	var settled int64
	for i := range trials(300, 10000) {
		same(t, "appended", i == 0, got(record(path, observed(epoch.Add(time.Duration(i)*time.Minute), 30, "a"))))
		if i == 3 { // by now bbolt has the spare pages that it alternates between
			settled = size(path)
		}
	}
	same(t, "size", settled, size(path))
}

func TestAChangeInWhatWasUnreadIsAMoment(t *testing.T) {
	path, obs := newPath(t), observed(epoch, 30, "a")
	got(record(path, obs))
	obs.Unread = []string{"CRDs are forbidden"}
	same(t, "first", true, got(record(path, obs)))
	same(t, "repeat", false, got(record(path, obs)))
	same(t, "unread", obs.Unread, timelineOf(path).Newest().Unread)
}

func TestRefusedObservationsLeaveTheFileUntouched(t *testing.T) {
	for _, test := range []struct {
		name   string
		change func(*snapshot.Observation)
		after  int
		is     error
		says   []string
	}{
		{
			"another cluster", func(o *snapshot.Observation) { o.Cluster = snapshot.Cluster{UID: "uid-test", Name: "test"} },
			1, store.ErrOtherCluster, []string{"cluster prod", "cluster test"},
		},
		{
			"a cluster rebuilt at the same address", func(o *snapshot.Observation) { o.Cluster.UID = "uid-new" },
			1, store.ErrOtherCluster, []string{"uid-prod", "uid-new"},
		},
		{
			"files", func(o *snapshot.Observation) { o.Cluster = snapshot.Cluster{Files: true} },
			1, store.ErrOtherCluster, []string{"prod", "files"},
		},
		{"one that began before the newest", func(*snapshot.Observation) {}, 0, store.ErrMoved, []string{"try again"}},
		{"a missing schema", func(o *snapshot.Observation) { o.Schemas = nil }, 1, nil, []string{"schema", "widgets.example.com"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			path := newPath(t)
			got(record(path, observed(epoch, 30, "a")))
			before, obs := got(os.ReadFile(path)), observed(epoch, 30, "b")
			test.change(&obs)
			err := store.Update(t.Context(), path, func(w *store.Writer) error {
				_, _, err := w.Append(obs, test.after)
				return err
			})
			refused(t, err, test.says...)
			same(t, "wraps its sentinel", true, test.is == nil || errors.Is(err, test.is))
			same(t, "file", string(before), string(got(os.ReadFile(path))))
		})
	}
}

func TestAClusterKeepsItsHistoryAsItsNamesChange(t *testing.T) {
	path, obs := newPath(t), observed(epoch, 30, "a")
	for _, obs.Cluster = range []snapshot.Cluster{
		{Name: "old", Server: "https://old"},
		{Name: "old", Server: "https://old", UID: "uid"},
		{Name: "new", Server: "https://new", UID: "uid"},
		{Name: "new", Server: "https://new"},
	} {
		got(record(path, obs))
	}
	same(t, "cluster", snapshot.Cluster{Name: "new", Server: "https://new", UID: "uid"},
		got(view(path, func(r *store.Reader) (snapshot.Cluster, error) { return r.Cluster(), nil })))
}

func TestSurfacesShareUnchangedResourcesAndStoredSchemas(t *testing.T) {
	path := newPath(t)
	for i, title := range []string{"a", "a", "b", "a"} {
		obs := observed(epoch, 30+snapshot.Minor(i), title)
		if i == 3 {
			obs.Schemas = nil
		}
		got(record(path, obs))
	}
	same(t, "schemas", 2, verify(t, path).Schemas)
	var escaped *store.Reader
	must(t, store.View(t.Context(), path, func(r *store.Reader) error {
		escaped = r
		at := func(number int) *snapshot.Resource { return got(r.Surface(number)).Resources[widgets] }
		same(t, "shared", []bool{true, false}, []bool{at(1) == at(2), at(2) == at(3)})
		digest, schemas := at(4).Versions[0].Schema, make([]string, 4)
		var readers sync.WaitGroup
		for i := range schemas {
			readers.Go(func() { schemas[i] = string(got(r.Schema(digest))) })
		}
		readers.Wait()
		for _, schema := range schemas {
			same(t, "schema", `{"title": "a"}`, schema)
		}
		_, err := r.Surface(5)
		refused(t, err, "no observation 5")
		return nil
	}))
	_, err := escaped.Schema("any")
	refused(t, err, "after its transaction")
}

func TestAClockThatJumpsBackLosesNothing(t *testing.T) {
	path, times := newPath(t), []time.Time{epoch, epoch.Add(400 * day), epoch.Add(-day), epoch}
	for i, now := range times {
		got(record(path, observed(now, 30, fmt.Sprint(i))))
		addTally(t, path, tallyOf(call{id: i, at: epoch.Add(time.Duration(i) * time.Minute)}), now)
	}
	for i, moment := range timelineOf(path).Moments {
		same(t, "time", times[i], moment.Time)
	}
	same(t, "observations", len(times), verify(t, path).Observations)
	same(t, "requests", uint64(len(times)), totalOf(path).Requests)
	same(t, "last seen", epoch, timelineOf(path).LastSeen)
}
