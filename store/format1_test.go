package store_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"recorder/snapshot"
	"recorder/store"
)

// format1Answers are those that the first release gave, with its scan as the record that it becomes.
func format1Answers() []string {
	blue := snapshot.Object{
		Namespace: "shop", Name: "blue",
		Writes: []snapshot.Write{{Manager: "tool", APIVersion: widgets.At("v1beta1").GroupVersion(), Time: epoch}},
	}
	list := snapshot.ObjectList{ResourceID: widgets, Count: 1, Objects: []snapshot.Object{blue}}
	lines := fixtureLines("format1.txt")
	lines[len(lines)-2] = asJSON([]snapshot.Record{{
		Coverage: snapshot.Coverage{Source: snapshot.SourceObjects, State: snapshot.Complete, From: epoch, To: epoch},
		Parts:    []snapshot.Part{{Name: "widgets.example.com", Lists: []snapshot.ObjectList{list}}},
	}})
	return lines
}

// The fixture was written by the first release. It is read, and never written, by all later ones.
func TestAHistoryOfFormat1OpensWholeAndTakesWrites(t *testing.T) {
	for name, path := range fixtureHistories(t, "format1") {
		t.Run(name, func(t *testing.T) {
			same(t, "answers", format1Answers(), describe(t, path))
			must(t, store.Update(t.Context(), path, func(*store.Writer) error { return nil }))
			same(t, "answers once migrated", format1Answers(), describe(t, path))
			takeWrites(t, path)
		})
	}
}

func TestOnlyAWriteThatSucceedsMigrates(t *testing.T) {
	path, backup := writeFile(t, fixture("format1.db")), newPath(t)
	same(t, "answers from its export", format1Answers(), describe(t, reimport(t, path, newPath(t), false)))
	must(t, store.Backup(t.Context(), path, backup))
	same(t, "answers from its backup", format1Answers(), describe(t, backup))
	got(store.Prune(t.Context(), path, store.PruneOptions{Before: epoch, DryRun: true}))
	refused(t, store.Update(t.Context(), path, func(*store.Writer) error { return errors.New("given up") }), "given up")
	same(t, "file", fixture("format1.db"), got(os.ReadFile(path)))
}

func TestAHistoryOfFormat1CanBePrunedAndSalvaged(t *testing.T) {
	pruned, damaged := writeFile(t, fixture("format1.db")), writeFile(t, fixture("format1.db"))
	want := recordsOf(pruned)
	got(store.Prune(t.Context(), pruned, store.PruneOptions{Before: epoch}))
	same(t, "records once pruned", want, recordsOf(pruned))
	verify(t, pruned)
	flipRecords(t, damaged, "head")
	same(t, "records once salvaged", want, recordsOf(reimport(t, damaged, newPath(t), true)))
}

func TestAMigratedDayIsNotTimedUntilItsLogIsFedAgain(t *testing.T) {
	path := writeFile(t, fixture("format1.db"))
	today := func() snapshot.Day {
		return callsOf(path, time.Time{}).Of(snapshot.Build{User: "user-00000", UserAgent: "tool/1"}, widgets.At("")).Days[0]
	}
	addTally(t, path, minutes(201, 260), epoch)
	same(t, "timed after later calls", false, new(today()).Timed())
	addTally(t, path, minutes(0, 200), epoch)
	same(t, "timed after all calls", true, new(today()).Timed())
}

func TestALogThatIsFedAgainCountsOnceThoughItNowNamesWorkloads(t *testing.T) {
	const job = "CronJob nightly"
	histories := fixtureHistories(t, "format1")
	histories["a later export"] = reimport(t, histories["file"], newPath(t), false)
	for name, path := range histories {
		requests := totalOf(path).Requests
		addTally(t, path, tallyOf(call{id: 5, at: epoch.Add(5 * time.Minute), workload: job}), epoch)
		same(t, name+": requests", requests, totalOf(path).Requests)

		addTally(t, path, tallyOf(call{id: 6, at: epoch.Add(day), workload: job}), epoch)
		compact(t, path, epoch.Add(5*day))
		later := callsOf(reimport(t, path, newPath(t), false), epoch.Add(day)).Rows()
		same(t, name+": the next day's workload", job, later[0].Build.Workload)
	}
}

func TestAMigratedListStillCountsForEveryNamespaceOnceNewerOnesJoinIt(t *testing.T) {
	for name, path := range fixtureHistories(t, "format1") {
		addTally(t, path, tallyOf(call{id: 3, at: epoch.Add(time.Hour), version: "v1beta1"}), epoch)
		compact(t, path, epoch.Add(4*day))
		var namespaces []string
		for _, listed := range callsOf(path, epoch).Rows()[1].Listed {
			namespaces = append(namespaces, listed.Namespace)
		}
		same(t, name, []string{"", "ns-0"}, namespaces)
	}
}

func TestAScanOfFormat1BecomesOneRecordForEachSourceThatItRead(t *testing.T) {
	const (
		hooks      = `"holder":{"group":"admissionregistration.k8s.io","resource":"mutatingwebhookconfigurations"}`
		namespaces = `[{"name":"shop","labels":"team=a"}]`
		counted    = `[{"build":{"user":"u","userAgent":"a"},"requests":3}]`
	)
	scan := `{"coverage":[{"source":"objects","state":"partial"},{"source":"helm","state":"%s"},{"source":"metrics","state":"complete"}],
		"scope":["shop"],"namespaces":` + namespaces + `,"counted":` + counted + `,"requested":[{"version":"v1","resource":"endpoints"}],
		"lists":[{"resource":"namespaces","count":1},{"group":"apps","resource":"deployments","problem":"timed out","count":7}],
		"admission":[{` + hooks + `,"name":"one"},{` + hooks + `,"name":"two"}],"releases":[{"name":"web","revision":2}]}`
	helm := []string{`helm complete [shop] "secrets" "": 0 0 0 1 0 0`}
	others := []string{
		`metrics complete [] "/metrics" "": 0 0 0 0 1 0`,
		`metrics complete [] "apirequestcounts" "": 0 0 0 0 0 1`,
		`objects partial [shop] "namespaces" "": 1 1 0 0 0 0`,
		`objects partial [shop] "deployments.apps" "timed out": 0 1 0 0 0 0`,
		`objects partial [shop] "rules of mutatingwebhookconfigurations.admissionregistration.k8s.io" "": 0 0 2 0 0 0`,
	}
	for helmState, want := range map[string][]string{"complete": append(helm, others...), "skipped": others} {
		lines := `{"header":{"format":1}}` + "\n" + `{"scan":` + strings.ReplaceAll(fmt.Sprintf(scan, helmState), "\n", "") + "}\n"
		lines += fmt.Sprintf(`{"end":{"head":"%064d","sha256":"%x"}}`, 0, sha256.Sum256([]byte(lines)))
		path := newPath(t)
		must(t, store.Import(t.Context(), path, strings.NewReader(lines)))
		var parts []string
		for _, r := range recordsOf(path) {
			for _, p := range r.Parts {
				parts = append(parts, fmt.Sprintf("%s %s %v %q %q: %d %d %d %d %d %d",
					r.Coverage.Source, r.Coverage.State, r.Scope, p.Name, p.Problem,
					len(p.Namespaces), len(p.Lists), len(p.Admission), len(p.Releases), len(p.Requested), len(p.Counted)))
			}
		}
		same(t, "parts when Helm is "+helmState, want, parts)
	}
}
