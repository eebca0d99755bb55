package audit

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"recorder/snapshot/usage/audit/audittest"
	"recorder/snapshot/usage/audit/frame"
)

func TestALineCutAnywhereIsBrokenAndItsNeighboursAreKept(t *testing.T) {
	middle := listing(2)
	middle.Body = `{"items":[{"a":[1,true,{}]}],"b":"\u00e9\""}`
	for _, shape := range []audittest.Shape{audittest.Plain, audittest.OpenShift, audittest.GKELines, audittest.EKSFirehose} {
		line := func(e audittest.Event) string { return strings.TrimSpace(render(t, shape, e)) }
		before, whole, after := line(listing(1)), line(middle), line(listing(3))
		for cut := 1; cut < len(whole); cut++ {
			parts := []string{whole[:cut]}
			if shape == audittest.Plain {
				parts = append(parts, whole[cut:])
			}
			for _, part := range parts {
				got := parse(t, before+"\n"+part+"\n"+after+"\n")
				if got.err != nil || got.Events != 2 || got.Broken != 1 || got.FirstBroken[0].Line != 2 {
					t.Fatalf("%s line %q: got %+v, %v", shape, part, got.Summary, got.err)
				}
			}
		}
	}
}

func TestBrokenRecords(t *testing.T) {
	line := render(t, audittest.Plain, listing(1))
	events := []audittest.Event{listing(1), listing(2), listing(3)}
	spoil := func(shape audittest.Shape, old, spoilt string) string {
		text := render(t, shape, events...)
		at := strings.Index(text, listing(2).ID)
		return text[:at] + strings.Replace(text[at:], old, spoilt, 1)
	}
	half := func(text string) string { return text[:len(text)/2] }
	pretty := render(t, audittest.Pretty, listing(1))
	lines := strings.Count(pretty, "\n")
	for _, test := range []struct {
		name, log    string
		events, line int
		why          frame.Fault
		damaged      bool
	}{
		{"half a last line is a trace", line + half(line), 1, 2, frame.CutOff, false},
		{"two broken lines in three are more", line + "junk\n" + half(line), 1, 2, frame.NotEvent, true},
		{"a few in thousands are a trace", strings.Repeat(line, 2000) + "a\nb\nc\n", 2000, 2001, frame.NotEvent, false},
		{"a line that runs into the next", line + half(line) + line + line, 2, 2, frame.NotJSON, false},
		{"zeros left by a crash", line + "\x00\x00\x00" + line + line, 2, 2, frame.NotEvent, false},
		{"a time that is none", spoil(audittest.Plain, "2026-03-01T", "yesterday"), 2, 2, noTime, false},
		{"the zero time", spoil(audittest.Plain, "2026-03-01T00:02", "0001-01-01T00:00"), 2, 2, noTime, false},
		{"a time far ahead", spoil(audittest.Plain, "2026-03-01T", "9026-03-01T"), 2, 2, noTime, false},
		{"no verb", spoil(audittest.Plain, `"verb"`, `"noun"`), 2, 2, noVerb, false},
		{"a body nested too deeply",
			spoil(audittest.Plain, `"verb"`, `"requestObject":`+strings.Repeat("[", 50000)), 2, 2, frame.NotJSON, false},
		{"a message cut before its caller",
			spoil(audittest.EKSQuery, `\"verb\":`, `[Truncated...]", "rest": "`), 2, 10, frame.CutOff, false},
		{"a broken message in a delivery", spoil(audittest.EKSFirehose, `\"verb\":`, `\"verb\"`), 2, 1, frame.NotJSON, false},
		{"a broken column", spoil(audittest.AKSStringRows, `\"resource\":`, `\"resource\"`), 2, 20, frame.NotJSON, false},
		{"a broken record among pretty ones", spoil(audittest.Pretty, `"verb":`, `"verb"`), 2, lines + 1, frame.NotJSON, false},
		{"a pretty record cut short", pretty + half(pretty) + "\n" + pretty, 2, lines + 1, frame.NotJSON, false},
		{"a broken row in a pretty array", spoil(audittest.AKSRows, `"Verb":`, `"Verb"`), 2, 38, frame.NotJSON, false},
		{"a broken record takes the rest of a one-line array", spoil(audittest.Array, `"verb":`, `"verb"`), 1, 1, frame.NotJSON, true},
		{"an array cut inside a record", half(render(t, audittest.Array, events...)), 1, 1, frame.CutOff, true},
		{"an array cut between records", strings.TrimSuffix(render(t, audittest.Array, events...), "]"), 3, 1, frame.Unclosed, true},
		{"a cut list followed by a whole one",
			half(render(t, audittest.EventList, events...)) + "\n" + render(t, audittest.EventList, events...), 4, 1, frame.CutOff, true},
		{"a broken delivery takes its events with it",
			line + `{"logGroup" ` + render(t, audittest.EKSFirehose, events...), 1, 2, frame.NotJSON, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			for _, limits := range []limits{defaultLimits(), tiny()} {
				got := run(Options{}, limits, stream(test.log))
				wantEqual(t, "error", nil, got.err)
				wantEqual(t, "events", test.events, got.Events)
				wantEqual(t, "first broken", []Broken{{"log", test.line, string(test.why)}}, got.FirstBroken[:min(got.Broken, 1)])
				wantEqual(t, "damaged", test.damaged, got.Damaged())
				wantEqual(t, "damaged coverage", test.damaged, len(got.tally.Coverage.Damaged) > 0)
			}
		})
	}
}

func TestOnlyTheFirstBrokenLinesAreNamed(t *testing.T) {
	got := run(Options{}, tiny(), stream(strings.Repeat(render(t, audittest.Plain, listing(1))+"{\"secret\": hunter2}\n", 50)))
	wantEqual(t, "broken", 50, got.Broken)
	for i, broken := range got.FirstBroken {
		wantEqual(t, "message", fmt.Sprintf("log:%d: not valid JSON", 2*i+2), broken.String())
	}
	wantEqual(t, "named", 10, len(got.FirstBroken))
}

func TestCutOffGzipKeepsItsStartAndIsDamaged(t *testing.T) {
	events := sample(500)
	packed := gzipped(render(t, audittest.Plain, events...))
	got := ingest(t, packed[:len(packed)/2])
	if got.Events < len(events)/3 || !got.Damaged() || !strings.Contains(fmt.Sprint(got.FirstBroken), "compressed data is cut off") {
		t.Errorf("got %+v", got.Summary)
	}
}

// endless repeats one byte.
type endless byte

func (b endless) Read(buffer []byte) (int, error) {
	for i := range buffer {
		buffer[i] = byte(b)
	}
	return len(buffer), nil
}

func TestRefusedInputCommitsNothing(t *testing.T) {
	good := render(t, audittest.Plain, sample(200)...)
	after := func(text string, rest io.Reader) io.Reader { return io.MultiReader(strings.NewReader(good+text), rest) }
	for name, test := range map[string]struct {
		input io.Reader
		want  string
	}{
		"a line without end":   {after("", endless('x')), "a record is over the limit of 1 MiB"},
		"a string without end": {after(`[{"a":"`, endless('x')), "a record is over the limit of 1 MiB"},
		"a gzip bomb": {strings.NewReader(gzipped(strings.Repeat(gzipped(strings.Repeat("\n", 1<<20)), 1000))),
			"500 times its size"},
		"a disk that fails":        {after("", iotest.ErrReader(errors.New("bad sector"))), "log: bad sector"},
		"an empty file":            {strings.NewReader(""), "no audit event found in log"},
		"JSON of another kind":     {strings.NewReader(`{"kind":"Pod"}`), "no audit event found in log"},
		"the legacy format":        {strings.NewReader("AUDIT: id=1\n"), "no audit event found in log (line 1: not an audit event)"},
		"gzip that is only a head": {strings.NewReader("\x1f\x8b"), "compressed data is cut off"},
	} {
		t.Run(name, func(t *testing.T) {
			limits := tiny()
			limits.chunk = 8 << 10
			got := run(Options{}, limits, stream(good), Input{Name: "log", stream: test.input})
			if !strings.Contains(fmt.Sprint(got.err), test.want) || got.batches > 0 {
				t.Errorf("got %d batches and %v; want none and %q", got.batches, got.err, test.want)
			}
		})
	}
}

func TestAnEventOfSeveralMegabytesIsRead(t *testing.T) {
	large := listing(2)
	large.Body = `{"data":"` + strings.Repeat(`x\"`, 2<<20) + `"}`
	for _, shape := range []audittest.Shape{audittest.Plain, audittest.EKSQuery} {
		got := ingest(t, render(t, shape, listing(1), large, listing(3)))
		wantEqual(t, "requests", 3, requests(&got.tally))
	}
}
