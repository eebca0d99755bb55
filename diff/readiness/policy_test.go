package readiness

import (
	"slices"
	"strings"
	"testing"
	"time"

	"recorder/snapshot"
)

// withFindings gives a world four blockers: in a namespace with an owner, with an owner of its own, of no namespace, and in a file.
func withFindings(policy Policy) func(*world) {
	return func(w *world) {
		w.Policy, w.Policy.OwnerLabel = policy, "team"
		w.Evidence.Scan.Namespaces = []snapshot.Namespace{{Name: "shop", Labels: "team=retail"}}
		w.object(oldJobs, "a", wrote("app", "batch/v1beta1", day))
		w.object(oldJobs, "b", wrote("app", "batch/v1beta1", day)).Labels = "team=billing"
		w.call("ci mesh/1", snapshot.List, oldJobs, day)
		w.file(3, manifest("batch/v1beta1", "CronJob", "filed"))
	}
}

func TestPolicy(t *testing.T) {
	const mesh, filed = "blocker client-calls mesh, ", "blocker manifest filed"
	const a, b = ", blocker object-written a", ", blocker object-written b"
	waives := func(waiver Waiver, until time.Duration) func(*world) {
		waiver.Reason, waiver.Until = "retiring.", ago(until).Truncate(day)
		return withFindings(Policy{Waivers: []Waiver{waiver}})
	}
	play(t, []scene{
		{"an object's label comes before its namespace's", withFindings(Policy{}),
			mesh + filed + a + b, says("shop/a retail", "shop/b billing")},
		{"an owner keeps its own", withFindings(Policy{Owners: []string{"billing"}}), b[2:], nil},
		{"and those whose namespace's labels were not read", func(w *world) {
			withFindings(Policy{Owners: []string{"retail"}})(w)
			w.Evidence.Scan.Namespaces = nil
		}, a[2:], nil},
		{"a namespace keeps files that name none, and clients that may list it",
			withFindings(Policy{Namespaces: []string{"other"}}), mesh + filed, nil},
		{"and clients that list it, but not those that list another", func(w *world) {
			w.Policy.Namespaces = []string{"shop"}
			w.call("ci here/1", snapshot.List, oldJobs, day).List("shop", snapshot.List, ago(day))
			w.call("ci there/1", snapshot.List, oldJobs, day).List("other", snapshot.List, ago(day))
		}, "blocker client-calls here", nil},
		{"and releases elsewhere that deploy into it", func(w *world) {
			w.Policy.Namespaces = []string{"other"}
			elsewhere := manifest("batch/v1beta1", "CronJob", "a")
			elsewhere.Namespace = "other"
			w.release(elsewhere)
			w.Evidence.Scan.Releases[0].Name = "web"
		}, "blocker helm-release web", nil},
		{"calls of unknown origin may be anyone's, anywhere", func(w *world) {
			w.Policy.Namespaces, w.Policy.Owners = []string{"shop"}, []string{"retail"}
			w.Evidence.Scan.Requested = []snapshot.API{api(oldJobs)}
		}, "blocker unattributed-calls", nil},
		{"and clients that reach into it", func(w *world) {
			w.Policy.Namespaces = []string{"shop"}
			w.call("ci mesh/1", snapshot.Get, oldJobs, day, "a")
		}, "blocker client-calls mesh", nil},
		{"a glob excludes by name, agent or file", withFindings(Policy{Exclude: []string{"shop/?", "me*", "*.yaml"}}), "", nil},
		{"a glob matches whole names, and is no regular expression", withFindings(Policy{Exclude: []string{"esh", ".", "(", "\xff"}}),
			mesh + filed + a + b, nil},
		{"a waiver applies through its last day", waives(Waiver{Subject: "shop/b"}, 0),
			mesh + filed + a + ", info object-written b", says("waived until 2030-01-31: retiring ")},
		{"and no longer", waives(Waiver{Subject: "shop/b"}, day), mesh + filed + a + b + ", warning unused-waiver", says("expired")},
		{"all its parts must match", waives(Waiver{Subject: "shop/b", Rule: HelmRelease}, 0),
			mesh + filed + a + b + ", warning unused-waiver", says("matches no finding")},
		{"narrowing does not make a waiver unused",
			withFindings(Policy{Owners: []string{"retail"}, Waivers: []Waiver{{Subject: "b", Until: ago(0)}}}), a[2:], nil},
	})
}

func TestIDsOutlastLinesCountsAndTargets(t *testing.T) {
	ids := func(line int, target snapshot.Minor) (ids []string) {
		w := newWorld()
		w.Target.Release = target
		w.file(line, manifest("batch/v1beta1", "CronJob", "twin"))
		w.file(line+1, manifest("batch/v1beta1", "CronJob", "twin"))
		w.guard("batch v1beta1 cronjobs *").Webhook = "one"
		w.guard("batch v1beta1 cronjobs *").Webhook = "two"
		for i := range line {
			w.call("ci mesh/"+strings.Repeat("1", i), snapshot.List, oldJobs, day)
		}
		for _, f := range w.assess(t).Findings {
			ids = append(ids, f.ID)
		}
		return slices.Compact(slices.Sorted(slices.Values(ids)))
	}
	if first, second := ids(1, 25), ids(9, 27); len(first) != 5 || !slices.Equal(first, second) {
		t.Errorf("got %v and then %v, want five that stay", first, second)
	}
}

func TestAWaiverByIDMakesTheVerdictReady(t *testing.T) {
	w := newWorld()
	w.object(policies, "a")
	w.Policy.Waivers = []Waiver{{ID: w.assess(t).Findings[0].ID, Until: ago(0)}}
	if report := w.assess(t); report.Verdict != Ready || len(report.Findings) != 1 {
		t.Errorf("%s: %v", report.Verdict, report.Findings)
	}
}

func TestABaselineKnowsWhatHasNotGrownWorse(t *testing.T) {
	w := newWorld()
	w.call("ci old/1", snapshot.List, oldJobs, day)
	w.call("ci worse/1", snapshot.List, "autoscaling/v2beta2 horizontalpodautoscalers", day)
	w.Policy.Baseline = w.assess(t).Findings
	w.Target.Release = 26
	w.call("ci new/1", snapshot.List, oldJobs, day)
	known := map[string]bool{}
	for _, f := range w.assess(t).Findings {
		known[f.name] = f.Known
	}
	if len(known) != 3 || !known["old"] || known["worse"] || known["new"] {
		t.Errorf("known: %v", known)
	}
}

func TestWaiverValidate(t *testing.T) {
	for want, waiver := range map[string]Waiver{
		"an id or a subject": {Rule: Manifest, Reason: "a", Until: ago(0)},
		"no rule":            {ID: "a", Rule: "typo", Reason: "a", Until: ago(0)},
		"a reason":           {ID: "a", Reason: " ", Until: ago(0)},
		"an end date":        {ID: "a", Reason: "a"},
	} {
		if err := waiver.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := (Waiver{Subject: "a", Reason: "a", Until: ago(0)}).Validate(); err != nil {
		t.Error(err)
	}
}
