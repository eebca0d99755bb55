package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/cli"
	"recorder/cmd/recorder/internal/fleet"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// fleetReport is a fresh report with full coverage.
func fleetReport(cluster string, findings ...readiness.Finding) app.Report {
	now := time.Now().UTC()
	report := app.Report{Document: app.NewDocument(),
		Cluster: cluster, Release: "v1.24.3", Target: "1.25", Time: now, Verdict: readiness.Ready, Findings: findings,
		Coverage: []snapshot.Coverage{
			{Source: snapshot.SourceDiscovery, State: snapshot.Complete, To: now},
			{Source: snapshot.SourceAudit, State: snapshot.Complete, To: now},
		}}
	if report.Count(readiness.Blocker) > 0 {
		report.Verdict = readiness.Blocked
	}
	return report
}

func fleetBlocker(resource, subject string) readiness.Finding {
	return readiness.Finding{
		ID:       resource + subject,
		Rule:     readiness.ClientCalls,
		Severity: readiness.Blocker,
		API:      "batch/v1beta1",
		Resource: resource,
		Subject:  subject,
	}
}

func fleetFiles(t testing.TB, reports ...app.Report) (paths []string) {
	dir := t.TempDir()
	for i, report := range reports {
		text, err := json.Marshal(report)
		paths = append(paths, filepath.Join(dir, fmt.Sprintf("%d.json", i)))
		if err != nil || os.WriteFile(paths[i], text, 0o600) != nil {
			t.Fatal("cannot save a report")
		}
	}
	return paths
}

func runFleet(t testing.TB, paths []string, flags ...string) (output string, exit int) {
	var out bytes.Buffer
	args := append([]string{"recorder", "--config", os.DevNull, "fleet"}, append(flags, paths...)...)
	exit = cli.Run(t.Context(), args, cli.Streams{Out: &out, Err: &out})
	return out.String(), exit
}

func TestFleetVerdicts(t *testing.T) {
	blocker := fleetBlocker("cronjobs", "ci")
	warning, known := blocker, blocker
	warning.Severity, known.Known = readiness.Warning, true
	with := func(report app.Report, change func(*app.Report)) app.Report {
		change(&report)
		return report
	}
	auditAged := func(age time.Duration) func(*app.Report) {
		return func(r *app.Report) { r.Coverage[1].To = r.Time.Add(-age) }
	}
	for _, test := range []struct {
		name   string
		report app.Report
		flags  string
		exit   int
		want   string
	}{
		{"all are ready", fleetReport("b"), "--expect a,b", 0, "0 blocked, 0 incomplete and 2 ready of 2 clusters."},
		{"a blocker fails", fleetReport("b", blocker), "", 1, "b v1.24.3 1.25 blocked 1"},
		{"a blocker passes with none", fleetReport("b", blocker), "--fail-on none", 0, "1 blocked"},
		{"a blocker in the baseline passes", fleetReport("b", known), "", 0, "1 blocked"},
		{"a warning passes", fleetReport("b", warning), "", 0, "2 ready"},
		{"a warning fails if asked to", fleetReport("b", warning), "--fail-on warning", 1, "2 ready"},
		{"a missing cluster is incomplete", fleetReport("b"), "--expect a --expect c --expect c", 3, "c - - incomplete - - no report a"},
		{"a blocker outranks a missing cluster", fleetReport("b", blocker), "--expect c", 1, "Not everything could be seen."},
		{"a source of 23 hours is fresh", with(fleetReport("b"), auditAged(23*time.Hour)), "", 0, "ready 0 23h complete"},
		{"one old source makes a new report stale", with(fleetReport("b"), auditAged(25*time.Hour)), "", 3, "incomplete 0 25h stale"},
		{
			"a stale report's blockers are incomplete with none", with(fleetReport("b", blocker), auditAged(72*time.Hour)),
			"--fail-on none", 3, "blocked 1 3d stale",
		},
		{"a skipped source is shown", with(fleetReport("b"), func(r *app.Report) {
			r.Coverage[1] = snapshot.Coverage{Source: snapshot.SourceAudit, State: snapshot.Skipped}
		}), "", 0, "audit skipped"},
		{
			"a narrowed report says so", with(fleetReport("b"), func(r *app.Report) { r.Scope = "owner web" }), "", 0,
			"narrowed to owner web",
		},
		{"a forbidden source is incomplete", with(fleetReport("b"), func(r *app.Report) {
			r.Coverage[1].State, r.Verdict = snapshot.Forbidden, readiness.Incomplete
		}), "", 3, "audit forbidden"},
		{
			"a report without its findings is not ready",
			with(fleetReport("b", blocker), func(r *app.Report) { r.Findings = nil }), "", 3, "parts cut out",
		},
		{
			"a report without its coverage is not ready", with(fleetReport("b"), func(r *app.Report) { r.Coverage = nil }), "", 3,
			"parts cut out",
		},
		{"a report with no cluster goes by its file", fleetReport(""), "", 0, "1.json v1.24.3"},
		{"another document is named, and the rest shown", app.Report{}, "", 3, "1.json is not a report"},
		{"a missing file is named", fleetReport("b"), "nowhere.json", 3, "2 ready of 2 clusters; 1 unreadable report"},
		{"two reports of one name are refused", fleetReport("a"), "", 2, "--cluster-name"},
		{"an empty expectation is refused", fleetReport("b"), "--expect=", 2, "empty name"},
		{"an unknown threshold is refused", fleetReport("b"), "--fail-on change", 2, "blocker, warning, none"},
	} {
		t.Run(test.name, func(t *testing.T) {
			output, exit := runFleet(t, fleetFiles(t, fleetReport("a"), test.report), strings.Fields(test.flags)...)
			if exit != test.exit || !strings.Contains(strings.Join(strings.Fields(output), " "), test.want) {
				t.Errorf("got exit %d, want %d and %q in:\n%s", exit, test.exit, test.want, output)
			}
		})
	}
}

func TestFleetPutsTheWorstFirstAndFindsWhatIsShared(t *testing.T) {
	ci, backup := fleetBlocker("cronjobs", "ci"), fleetBlocker("cronjobs", "backup")
	paths := fleetFiles(
		t,
		fleetReport("a"),
		fleetReport("b", ci),
		fleetReport("c", backup),
		fleetReport("d", ci, ci, fleetBlocker("jobs", "ci")),
	)
	output, _ := runFleet(t, append(paths, paths[0]), "-o", "json", "--expect", "e")
	var all fleet.Fleet
	if err := json.Unmarshal([]byte(output), &all); err != nil || strings.Contains(output, "null") {
		t.Fatalf("%v in:\n%s", err, output)
	}
	var order []string
	for _, row := range all.Clusters {
		order = append(order, row.Cluster)
	}
	if strings.Join(order, "") != "dbcea" || all.Verdict != readiness.Blocked {
		t.Errorf("got %s and the order %s", all.Verdict, order)
	}
	want := []fleet.SharedCause{{
		Rule: readiness.ClientCalls, API: "batch/v1beta1", Resource: "cronjobs",
		Clusters: []string{"b", "c", "d"},
		Subjects: []fleet.SharedSubject{{ID: ci.ID, Subject: "ci", Clusters: []string{"b", "d"}}},
	}}
	if diff := cmp.Diff(want, all.Shared); diff != "" {
		t.Error(diff)
	}
}

func TestFleetKeepsNamesAsText(t *testing.T) {
	const name = "x\x1b[2J|\n```<b>"
	paths := fleetFiles(t, fleetReport(name, fleetBlocker(name, name)), fleetReport("b", fleetBlocker(name, name)))
	for _, format := range []string{"table", "json", "yaml", "markdown"} {
		output, exit := runFleet(t, paths, "-o", format)
		if exit != 1 || strings.Contains(output, "\x1b") {
			t.Errorf("%s: exit %d:\n%q", format, exit, output)
		}
		for line := range strings.Lines(output) {
			if format == "markdown" && strings.HasPrefix(line, "|") && strings.Count(line, "|") != 8 {
				t.Errorf("a name broke the row %q", line)
			}
		}
	}
}

func thousandReports(t testing.TB) []string {
	reports := make([]app.Report, 1000)
	for i := range reports {
		reports[i] = fleetReport(
			fmt.Sprintf("production-europe-%04d", i),
			fleetBlocker("cronjobs", "ci"),
			fleetBlocker(fmt.Sprint("kind", i%100), fmt.Sprint(i)),
		)
	}
	return fleetFiles(t, reports...)
}

func TestFleetOfAThousandStaysReadable(t *testing.T) {
	paths := thousandReports(t)
	table, _ := runFleet(t, paths)
	if rows, lines := strings.Count(table, "\nproduction-europe-"), strings.Count(table, "\n"); rows != 1000 || lines > 1100 {
		t.Errorf("got %d rows in %d lines", rows, lines)
	}
	markdown, _ := runFleet(t, paths, "-o", "markdown")
	if len(markdown) > 65536 || !strings.Contains(markdown, "more clusters do not fit") || !strings.Contains(markdown, "1000 clusters: ") {
		t.Errorf("%d bytes of markdown end in:\n%s", len(markdown), markdown[len(markdown)-500:])
	}
}

func BenchmarkFleetOfAThousand(b *testing.B) {
	paths := thousandReports(b)
	for b.Loop() {
		runFleet(b, paths)
	}
}
