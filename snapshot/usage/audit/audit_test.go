package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit/audittest"
)

func minutes(from, to int) snapshot.Period {
	return snapshot.Period{From: listing(from).Received, To: listing(to).Received}
}

func TestEachInputCoversItsOwnLife(t *testing.T) {
	write := listing(2000)
	write.Verb = "delete"
	alive := func(period snapshot.Period) string {
		return render(t, audittest.Plain, slices.Collect(audittest.Hum(period))...)
	}
	inputs := func() []Input {
		return []Input{
			stream(alive(minutes(300, 500)) + alive(minutes(0, 100))),
			stream(alive(minutes(1000, 1100)) + "a\nb\n"),
			stream(render(t, audittest.Plain, write)),
		}
	}
	wantEqual(t, "coverage", snapshot.AuditCoverage{
		Logged:  snapshot.Periods{minutes(0, 100), minutes(300, 500), minutes(1000, 1100), minutes(2000, 2000)},
		Reads:   snapshot.Periods{minutes(0, 100), minutes(300, 500), minutes(1000, 1100)},
		Damaged: snapshot.Periods{minutes(1000, 1100)},
	}, run(Options{}, defaultLimits(), inputs()...).tally.Coverage)

	stated := snapshot.Periods{threeDays}
	wantEqual(t, "stated coverage", snapshot.AuditCoverage{Logged: stated, Reads: stated, Vouched: stated, Damaged: stated},
		run(Options{Covers: threeDays}, defaultLimits(), inputs()...).tally.Coverage)
}

func TestTheEndOfAWatchDoesNotCoverTheTimeSinceItBegan(t *testing.T) {
	watch := listing(0) // it ends seven minutes later
	watch.Verb = "watch"
	for _, shape := range []audittest.Shape{audittest.Plain, audittest.Pretty, audittest.EventList, audittest.EKSQuery, audittest.AKSRows} {
		wantEqual(t, string(shape), snapshot.Periods{minutes(7, 9)}, ingest(t, render(t, shape, watch, listing(9))).tally.Coverage.Logged)
		wantEqual(t, string(shape)+", alone", snapshot.Periods{minutes(7, 7)}, ingest(t, render(t, shape, watch)).tally.Coverage.Logged)
	}
}

func TestLogsOfWritesAreKnownAsSuch(t *testing.T) {
	with := func(verb, subresource string) audittest.Event {
		e := listing(1)
		e.Verb, e.Object.Name, e.Subresource = verb, "a", subresource
		return e
	}
	gets := func(shape audittest.Shape) (log string) {
		for _, resource := range []string{"pods", "nodes", "secrets"} {
			get := with("get", "")
			get.API.Resource = resource
			log += render(t, shape, get)
		}
		return log
	}
	health := with("get", "")
	health.API = snapshot.API{}
	for name, log := range map[string]string{
		"writes and watches":   render(t, audittest.Plain, with("patch", ""), with("watch", "")),
		"an exec and a probe":  render(t, audittest.Plain, with("get", "exec"), health),
		"GKE's activity log":   strings.ReplaceAll(gets(audittest.GKELines), "data_access", "activity"),
		"AKS's admin category": strings.ReplaceAll(gets(audittest.AKSEventHub), "kube-audit", "kube-audit-admin"),
		"AKS's admin table":    strings.ReplaceAll(gets(audittest.AKSRows), "AKSAudit", "AKSAuditAdmin"),
	} {
		t.Run(name, func(t *testing.T) {
			got := ingest(t, log)
			wantEqual(t, "writes only", true, got.WritesOnly)
			wantEqual(t, "reads", nil, got.tally.Coverage.Reads)
			wantEqual(t, "start", listing(1).Received, got.tally.Coverage.Logged.Span().From)
			wantEqual(t, "writes only, with gets", false, ingest(t, log+gets(audittest.Plain)).WritesOnly)
		})
	}
}

func TestAMixedExportIsRefusedUntilOneClusterIsChosen(t *testing.T) {
	prod, staging := sample(200), listing(1)
	staging.Cluster = "Staging"
	for shape, prefix := range map[audittest.Shape]string{
		audittest.EKSFirehose: "111122223333/", audittest.GKEArray: "shop/europe-west1/",
		audittest.AKSEventHub: "0000/shop/", audittest.AKSRows: "0000/shop/", audittest.AKSDiagnostics: "0000/shop/",
	} {
		t.Run(string(shape), func(t *testing.T) {
			text := render(t, shape, append(slices.Clone(prod), staging)...)
			for _, inputs := range [][]Input{{stream(text)}, {stream(render(t, shape, prod...)), stream(render(t, shape, staging))}} {
				got := run(Options{}, tiny(), inputs...)
				wantEqual(t, "error", error(&MixedError{[]string{prefix + "prod", prefix + "staging"}}), got.err)
				wantEqual(t, "batches", 0, got.batches)
			}
			if got := parse(t, text); got.err == nil || got.batches > 0 {
				t.Errorf("a piece gave %d batches, with error %v", got.batches, got.err)
			}

			want := ingest(t, render(t, shape, staging))
			for _, name := range []string{"STAGING", prefix + "staging"} {
				got := run(Options{Cluster: name}, tiny(), stream(text))
				wantSameRows(t, &want.tally, &got.tally)
				wantEqual(t, "coverage", want.tally.Coverage, got.tally.Coverage)
			}
			if err := run(Options{Cluster: "aging"}, tiny(), stream(text)).err; !strings.Contains(fmt.Sprint(err), prefix+"prod") {
				t.Errorf("an unknown cluster gave %v; want the known ones named", err)
			}
		})
	}
}

func TestClustersOfOneNameInTwoProjectsAreTwo(t *testing.T) {
	entry := render(t, audittest.GKELines, listing(1))
	got := run(Options{Cluster: "prod"}, tiny(), stream(entry+strings.ReplaceAll(entry, `"shop"`, `"bank"`)))
	wantEqual(t, "error", error(&MixedError{[]string{"bank/europe-west1/prod", "shop/europe-west1/prod"}}), got.err)
}

func TestBatchesAreBoundedAndTheLastHasTheCoverage(t *testing.T) {
	spools := t.TempDir()
	t.Setenv("TMPDIR", spools)
	text := render(t, audittest.Plain, sample(2000)...)
	limits := limits{chunk: 4 << 10, record: 1 << 20, batch: 100 << 10}
	var batches []*snapshot.Tally
	var progress int64
	options := Options{Progress: func(bytes int64) { progress += bytes }}
	_, err := readAll(options, limits, []Input{stream(text)}, func(batch *snapshot.Tally) error {
		batches = append(batches, batch)
		return nil
	})
	wantEqual(t, "error", nil, err)
	wantEqual(t, "progress", int64(len(text)), progress)
	if len(batches) < 3 {
		t.Fatalf("got %d batches", len(batches))
	}
	var sum snapshot.Tally
	for i, batch := range batches {
		if batch.Size() > limits.batch || (len(batch.Coverage.Logged) > 0) != (i == len(batches)-1) {
			t.Errorf("batch %d takes %d bytes and covers %v", i, batch.Size(), batch.Coverage)
		}
		sum.Merge(batch)
	}
	whole := ingest(t, text)
	wantEqual(t, "batches within the usual limit", 1, whole.batches)
	wantEqual(t, "coverage", whole.tally.Coverage, sum.Coverage)
	wantSameRows(t, &whole.tally, &sum)
	left, _ := os.ReadDir(spools)
	wantEqual(t, "files left behind", 0, len(left))
}

func TestAFailedCommitIsReported(t *testing.T) {
	full := errors.New("disk full")
	_, err := ReadAll(t.Context(), []Input{stream(render(t, audittest.Plain, listing(1)))}, Options{},
		func(*snapshot.Tally) error { return full })
	wantEqual(t, "is the commit's error", true, errors.Is(err, full))
}

func TestCancellingEndsAReadThatIsWaiting(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	pipe, feed := io.Pipe()
	defer func() { _ = feed.Close() }()
	go func() {
		_, _ = io.WriteString(feed, "{}\n")
		cancel()
	}()
	_, err := ReadAll(ctx, []Input{{Name: "pipe", stream: pipe}}, Options{}, discard)
	wantEqual(t, "is cancelled", true, errors.Is(err, context.Canceled))
}

func TestFoldersPatternsAndStandardInput(t *testing.T) {
	log := func(minute int) string { return render(t, audittest.Plain, listing(minute)) }
	root := folder(t, map[string]string{
		"logs/audit.log": log(1), "logs/old/audit[1].log.gz": gzipped(log(2)),
		"logs/aws-logs-write-test": "Permission Check Successful", "logs/empty.log": "", "notes/a.txt": "a", "notes/b.txt": "b",
		"cut/audit.log": log(1), "cut/audit.log.gz": gzipped(log(2))[:40],
	})
	t.Chdir(root)
	wantEqual(t, "error", nil, os.Symlink("logs", "link"))
	for _, test := range []struct {
		name, paths string
		events      int
		passedOver  []string
		damaged     bool
		err         string
	}{
		{name: "a folder is read to its depth", paths: "logs", events: 2, passedOver: []string{"aws-logs-write-test", "empty.log"}},
		{name: "a link to a folder is too", paths: "link", events: 2, passedOver: []string{"aws-logs-write-test", "empty.log"}},
		{name: "a pattern is expanded", paths: "logs/**/audit*", events: 2},
		{name: "a file's name is no pattern", paths: "logs/old/audit[1].log.gz", events: 1},
		{name: "a file named twice is read once", paths: "logs/audit.log ./logs/audit.log - -", events: 2},
		{name: "a ruined log is not passed over", paths: "cut", events: 1, damaged: true},
		{name: "a named file must hold events", paths: "logs/audit.log notes/a.txt", err: "no audit event found in notes/a.txt"},
		{name: "even if its folder is named too", paths: "logs logs/empty.log", err: "no audit event found in logs/empty.log"},
		{name: "a folder must hold events", paths: "notes", err: "no audit event found in any of 2 files"},
		{name: "a pattern must match", paths: "logs *.json", err: "*.json matches no file"},
		{name: "a file must exist", paths: "absent.log", err: "absent.log matches no file"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var got Summary
			inputs, err := Find(strings.Fields(test.paths), strings.NewReader(log(3)))
			if err == nil {
				got, err = ReadAll(t.Context(), inputs, Options{}, discard)
			}
			if (err != nil) != (test.err != "") || !strings.Contains(fmt.Sprint(err), test.err) {
				t.Fatalf("got error %v, want %q", err, test.err)
			}
			for i, path := range got.PassedOver {
				got.PassedOver[i] = filepath.Base(path)
			}
			wantEqual(t, "events", test.events, got.Events)
			wantEqual(t, "passed over", test.passedOver, got.PassedOver)
			wantEqual(t, "damaged", test.damaged, got.Damaged())
		})
	}
}

func BenchmarkRead(b *testing.B) {
	for _, shape := range audittest.Shapes() {
		b.Run(string(shape), func(b *testing.B) {
			var text strings.Builder
			wantEqual(b, "error", nil, audittest.Generate(&text, shape, 1, threeDays, 50<<20))
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				_, err := ReadAll(b.Context(), []Input{stream(text.String())}, Options{}, discard)
				wantEqual(b, "error", nil, err)
			}
		})
	}
}

func BenchmarkParseEventList(b *testing.B) {
	list := render(b, audittest.EventList, sample(200)[:400]...)
	b.SetBytes(int64(len(list)))
	b.ReportAllocs()
	for b.Loop() {
		wantEqual(b, "events", 400, parse(b, list).Events)
	}
}
