package app

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
	"recorder/store"
	"recorder/store/storetest"
)

func TestOnlyALaterWriteAtTheNewVersionClearsAWriteAtTheOld(t *testing.T) {
	cronJobs, object := snapshot.ParseResourceID("cronjobs.batch"), snapshot.ObjectName{Namespace: "shop", Name: "nightly"}
	for latest, want := range map[snapshot.Verbs]readiness.Severity{snapshot.Get: readiness.Blocker, snapshot.Patch: readiness.Info} {
		var tally snapshot.Tally
		call := func(version string, verb snapshot.Verbs, at time.Time) {
			calls := tally.Of(snapshot.Build{User: "robot", UserAgent: "sync/1"}, cronJobs.At(version))
			calls.Add(1, at, verb, snapshot.Answered)
			calls.Touch(snapshot.Touch{ObjectName: object, Verbs: verb, Last: at})
		}
		call("v1", snapshot.Patch, inMarch(5, 1))
		call("v1beta1", snapshot.Patch, inMarch(7, 1))
		call("v1", latest, inMarch(9, 1))
		record := snapshot.Record{Coverage: snapshot.Coverage{Source: snapshot.SourceObjects}, Parts: []snapshot.Part{{}}}
		record.Parts[0].Lists = []snapshot.ObjectList{{ResourceID: cronJobs, Count: 1, Objects: []snapshot.Object{{ObjectName: object}}}}

		h := pageHistory(t)
		_, err := h.Append(
			t.Context(),
			snapshot.Observation{Cluster: snapshot.Cluster{UID: "1"}, Time: inMarch(1, 0), Surface: lifecycle.SurfaceAt(24)},
		)
		err = errors.Join(
			err,
			h.Update(t.Context(), func(w *store.Writer) error { return errors.Join(w.AddTally(&tally, h.Now()), w.PutRecord(record)) }),
		)
		report, reportErr := h.Report(t.Context(), Question{}, Sources{})
		if err := errors.Join(err, reportErr); err != nil {
			t.Fatal(err)
		}
		for _, findings := range [][]readiness.Finding{report.Findings, pageOf(t, h).Findings} {
			if len(findings) != 1 || findings[0].Severity != want {
				t.Errorf("after a last %s at v1, the findings are %v; want one %s", latest.Names(), findings, want)
			}
		}
	}
}

// A report reads condensed calls, and a page reads every day.
func TestCondensedCallsGiveTheVerdictOfWholeOnes(t *testing.T) {
	h := pageHistory(t)
	h.Window = DefaultWindow
	options := storetest.Options{Seed: 7, Now: h.Now(), Days: 130, CRDs: 30, Clients: 150, Objects: 200, SchemaFields: 5}
	if err := storetest.Simulate(h.Path, options); err != nil {
		t.Fatal(err)
	}
	for _, since := range []string{"8d", "", "125d"} {
		for _, q := range []Question{{}, {Release: "current"}} {
			report, reportErr := h.Report(t.Context(), q, Sources{Since: since})
			page, err := h.Page(t.Context(), q, Sources{Since: since})
			if err := errors.Join(err, reportErr); err != nil {
				t.Fatal(err)
			}
			delta := cmp.Diff(page.Report, report, cmpopts.IgnoreUnexported(readiness.Finding{}))
			if delta != "" || len(report.Findings) < 10 {
				t.Errorf("%d findings for %q since %q:\n%s", len(report.Findings), q.Release, since, delta)
			}
		}
	}
}

func TestALogDatesANewVersionThoughItsCallsAreSummed(t *testing.T) {
	h := pageHistory(t)
	observeGadgets(t, h, inMarch(1, 0), 30, snapshot.Version{Name: "v1beta1"})
	observeGadgets(t, h, inMarch(10, 0), 30, snapshot.Version{Name: "v1"}, snapshot.Version{Name: "v1beta1"})
	var tally snapshot.Tally
	for day := 6; day <= 9; day++ {
		tally.Of(snapshot.Build{User: "qa", UserAgent: "app/1"}, gadgetsAt("v1")).Add(1, inMarch(day, 1), snapshot.List, snapshot.Answered)
	}
	kubectl := snapshot.Build{User: "ci", UserAgent: "kubectl/1"}
	tally.Of(kubectl, gadgetsAt("v1beta1")).Add(1, inMarch(8, 1), snapshot.List, snapshot.Answered)
	if err := h.Update(t.Context(), func(w *store.Writer) error { return w.AddTally(&tally, h.Now()) }); err != nil {
		t.Fatal(err)
	}
	crd := filepath.Join(t.TempDir(), "crd.yaml")
	const next = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.example.com},
  spec: {group: example.com, scope: Cluster, names: {kind: Gadget, plural: gadgets},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`
	err := os.WriteFile(crd, []byte("# the new release\n"+next), 0o600)
	report, reportErr := h.Report(t.Context(), Question{CRDs: []string{crd}}, Sources{})
	if err := errors.Join(err, reportErr); err != nil {
		t.Fatal(err)
	}
	pinned := func(f readiness.Finding) bool { return f.Subject == "ci (kubectl)" && f.Severity == readiness.Blocker }
	if !slices.ContainsFunc(report.Findings, pinned) {
		t.Errorf("kubectl read v1beta1 two days after v1 had answered, and the findings are %+v", report.Findings)
	}
}
