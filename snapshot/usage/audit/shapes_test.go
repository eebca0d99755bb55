package audit

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit/audittest"
)

func TestEveryShapeGivesTheSameTally(t *testing.T) {
	events := sample(300)
	want := ingest(t, render(t, audittest.Plain, events...))
	ids := map[string]bool{}
	for _, event := range events {
		if event.API.Resource != "" {
			ids[event.ID] = true
		}
	}
	wantEqual(t, "requests", uint64(len(ids)), requests(&want.tally))
	// GKE does not say when a watch ended.
	whileListed := snapshot.Period{From: start, To: events[len(events)-1].Received}

	for shape, name := range map[audittest.Shape]string{
		audittest.Plain: "kube-apiserver log", audittest.Pretty: "kube-apiserver log", audittest.Array: "kube-apiserver log",
		audittest.EventList: "EventList", audittest.OpenShift: "OpenShift node logs",
		audittest.EKSQuery: "EKS CloudWatch query", audittest.EKSExport: "EKS S3 export", audittest.EKSFirehose: "EKS Firehose delivery",
		audittest.GKEArray: "GKE Cloud Logging", audittest.GKELines: "GKE Cloud Logging",
		audittest.AKSEventHub: "AKS diagnostic records", audittest.AKSRows: "AKS Log Analytics rows",
		audittest.AKSStringRows: "AKS Log Analytics rows", audittest.AKSDiagnostics: "AKS Log Analytics rows",
	} {
		t.Run(string(shape), func(t *testing.T) {
			text := render(t, shape, events...)
			for _, got := range []*result{ingest(t, text), run(Options{}, tiny(), stream(text)), parse(t, text)} {
				wantEqual(t, "error", nil, got.err)
				wantEqual(t, "broken", nil, got.FirstBroken)
				wantEqual(t, "events", len(events), got.Events)
				wantEqual(t, "shapes", []string{name}, got.Shapes)
				wantEqual(t, "reads", want.tally.Coverage.Reads.Within(whileListed), got.tally.Coverage.Reads.Within(whileListed))
				wantSameRows(t, &want.tally, &got.tally)
			}
		})
	}
}

func TestOrderRepeatsBatchingAndShapeDoNotMatter(t *testing.T) {
	property := rapid.Custom(func(random *rapid.T) bool {
		events := slices.Collect(audittest.Events(rapid.Uint64().Draw(random, "seed"), threeDays,
			rapid.IntRange(1, 150).Draw(random, "requests")))
		want := ingest(t, render(t, audittest.Plain, events...))

		repeats := rapid.SliceOf(rapid.SampledFrom(events)).Draw(random, "repeats")
		mixed := rapid.Permutation(slices.Concat(events, repeats)).Draw(random, "order")
		var got snapshot.Tally
		for part := range slices.Chunk(mixed, rapid.IntRange(10, 400).Draw(random, "events in a file")) {
			limits := limits{chunk: rapid.IntRange(16, 9000).Draw(random, "chunk"), record: 1 << 20,
				batch: rapid.IntRange(1, 50000).Draw(random, "batch")}
			file := run(Options{}, limits, stream(render(t, rapid.SampledFrom(audittest.Shapes()).Draw(random, "shape"), part...)))
			wantEqual(t, "error", nil, file.err)
			wantEqual(t, "events", len(part), file.Events)
			got.Merge(&file.tally)
		}
		wantSameRows(t, &want.tally, &got)
		return true
	})
	for seed := range 40 {
		property.Example(seed)
	}
}

func TestLogsAsPeopleSaveThem(t *testing.T) {
	events := sample(40)
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			return encoded
		}
	}
	want := ingest(t, render(t, audittest.Plain, events...))
	for name, save := range map[string]func(string) string{
		"with a byte-order mark":    func(text string) string { return "\uFEFF" + text },
		"saved twice and joined":    func(text string) string { return "\uFEFF" + text + "\n\uFEFF" + text },
		"with CRLF":                 func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"with blank lines":          func(text string) string { return "\n" + strings.ReplaceAll(text, "\n", "\n\n") },
		"without a last line break": strings.TrimSpace,
		"as UTF-16 from PowerShell": utf16(unicode.LittleEndian),
		"as big-endian UTF-16":      utf16(unicode.BigEndian),
		"as gzip":                   gzipped,
		"as gzip of gzip":           func(text string) string { return gzipped(gzipped(text)) },
		"as gzip of UTF-16":         func(text string) string { return gzipped(utf16(unicode.LittleEndian)(text)) },
		"as gzip members joined":    func(text string) string { return gzipped(text[:999]) + gzipped(text[999:]) },
		"joined with another shape": func(text string) string { return text + "\n" + render(t, audittest.Pretty, events...) + text },
	} {
		t.Run(name, func(t *testing.T) {
			for _, shape := range audittest.Shapes() {
				got := ingest(t, save(render(t, shape, events...)))
				wantEqual(t, "broken in "+string(shape), nil, got.FirstBroken)
				wantSameRows(t, &want.tally, &got.tally)
			}
		})
	}
}

func TestTheOrderOfKeysDoesNotMatter(t *testing.T) {
	events := sample(10)
	want := ingest(t, render(t, audittest.Plain, events...))
	for _, shape := range []audittest.Shape{audittest.EventList, audittest.EKSFirehose, audittest.EKSQuery, audittest.GKEArray} {
		var document any
		wantEqual(t, "error", nil, json.Unmarshal([]byte(render(t, shape, events...)), &document))
		sorted, _ := json.MarshalIndent(document, "", "\t")
		got := ingest(t, string(sorted))
		wantEqual(t, "broken", nil, got.FirstBroken)
		wantSameRows(t, &want.tally, &got.tally)
	}
}

func TestOtherLogsInTheSameExportAreNotBroken(t *testing.T) {
	for name, other := range map[string]string{
		"a Firehose control message": `{"messageType":"CONTROL_MESSAGE","logGroup":"",` +
			`"logEvents":[{"id":"","message":"CWL CONTROL MESSAGE: Checking health"}]}`,
		"another log group":         `{"logGroup":"/aws/lambda/f","logEvents":[{"message":"{\"level\":\"info\"}"}]}`,
		"another CloudWatch stream": `{"events":[{"logStreamName":"authenticator-1","message":"time=\"x\" level=info"}],"nextToken":"t"}`,
		"an exported line of text":  `2026-03-01T00:00:00.000Z I0301 00:00:00.1 10 trace.go:236] Trace {"a":1} done`,
		"the server's own output":   `W0301 00:00:00.000001       1 watcher.go:229] watch chan error`,
		"another Google service": `{"protoPayload":{"serviceName":"container.googleapis.com","methodName":"a.b.v1.C.Get"},` +
			`"insertId":"1","timestamp":"2026-03-01T00:00:00Z"}`,
		"another AKS category":     `{"records":[{"category":"kube-scheduler","properties":{"log":"I0301 started"}}]}`,
		"an empty page":            "{\"events\": []}\n[]",
		"Kubernetes' other Events": `{"kind":"List","items":[{"kind":"Event","apiVersion":"v1","message":"Pulled","reason":"Pulled"}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			got := ingest(t, other+"\n"+render(t, audittest.Plain, listing(1))+other)
			wantEqual(t, "events", 1, got.Events)
			wantEqual(t, "broken", nil, got.FirstBroken)
		})
	}
}

func TestExportsOfAnyTwoShapesCanBeJoined(t *testing.T) {
	events := sample(6)
	events[3].Body, events[8].Body = `{"items":[{"a":1},{"a":2}],"b":[[{},{}]]}`, `{"text":"}{","c":[{"d":1},{"d":2}]}`
	anonymous := strings.NewReplacer("logGroup", "x", "owner", "x", "resourceId", "x", "ResourceId", "x") // only GKE still names a cluster
	texts := map[audittest.Shape]string{}
	for _, shape := range audittest.Shapes() {
		texts[shape] = anonymous.Replace(render(t, shape, events...))
	}
	for first, before := range texts {
		for second, after := range texts {
			for _, chunk := range []int{1500, 4000} {
				got := run(Options{}, limits{chunk: chunk, record: 1 << 20, batch: 1 << 20}, stream(before+"\n"+after))
				if got.err != nil || got.Broken > 0 || got.Events != 2*len(events) {
					t.Errorf("%s then %s in chunks of %d: got %+v, %v", first, second, chunk, got.Summary, got.err)
				}
			}
		}
	}
}
