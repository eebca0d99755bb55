package audit

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit/audittest"
)

// FuzzScanner holds the scanner to encoding/json: the same texts are valid, and strings read the same.
func FuzzScanner(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,true,false,null,{}],"\u0062":"\ud83d\ude80\ud83d\n\/"}`, `{"a":"x","a":"y"}`, "{\"a\":\"\xff\x7f 運\"}",
		`{"a":01}`, `{"a":1,}`, `[1,]`, `"\x"`, `"\u12g4"`, "\"a\tb\"", `{"a" 1}`, `{} {}`, `tru`, `-`, `1.`, "", "\x00", " [ ] ", `[}`,
		`"` + strings.Repeat("a", 70) + "\x1f\"", render(f, audittest.Plain, listing(1)),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got := map[string]string{}
		var s scanner
		why := s.within(data, func() {
			for key := range s.members() {
				got[string([]rune(string(key)))] = string([]rune(string(s.text())))
			}
		})
		if why == tooDeep {
			return
		}
		wantEqual(t, "valid", json.Valid(data), why == "")
		var want map[string]any
		if json.Unmarshal(data, &want) != nil {
			return
		}
		wantEqual(t, "keys", len(want), len(got))
		for key, value := range want {
			if text, isString := value.(string); isString {
				wantEqual(t, key, text, got[key])
			}
		}
	})
}

// FuzzRead checks that any input is survived, that only valid short names are kept,
// and that where chunks end makes no difference to a log without broken records.
func FuzzRead(f *testing.F) {
	for i, shape := range audittest.Shapes() {
		f.Add([]byte(render(f, shape, sample(3)...)), uint8(i*17))
	}
	f.Add([]byte(gzipped(render(f, audittest.Plain, listing(1)))), uint8(0))
	f.Fuzz(func(t *testing.T, data []byte, chunk uint8) {
		whole := run(Options{}, limits{chunk: len(data) + 16, record: 1 << 20, batch: 1 << 20}, stream(string(data)))
		parts := run(Options{}, limits{chunk: int(chunk) + 16, record: 1 << 20, batch: 1 << 20}, stream(string(data)))
		for _, calls := range whole.tally.Rows() {
			for _, name := range []string{calls.Build.User, calls.Build.UserAgent, calls.API.Group, calls.API.Version, calls.API.Resource} {
				if !utf8.ValidString(name) || len(name) > maxName+len("…") {
					t.Errorf("kept the name %q", name)
				}
			}
		}
		if whole.err == nil && whole.Broken == 0 {
			wantEqual(t, "events", whole.Events, parts.Events)
			wantEqual(t, "broken", nil, parts.FirstBroken)
			wantSameRows(t, &whole.tally, &parts.tally)
		}
	})
}

// FuzzParse checks that no line, whatever it holds, can hide the whole lines after it.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a":`, `{"a":[`, `{"items":[`, `{`, `[`, `node {"a":"`, `],"a":`, `{"logEvents":[`} {
		f.Add(seed)
	}
	after := render(f, audittest.Plain, listing(1), listing(2))
	f.Fuzz(func(t *testing.T, line string) {
		var tally snapshot.Tally
		if got, err := Parse([]byte(strings.ReplaceAll(line, "\n", "")+"\n"+after), &tally); err == nil && got.Events < 2 {
			t.Errorf("got %+v", got)
		}
	})
}

// FuzzUsualOrder checks the shortcut for kube-apiserver's layout against the general reader,
// which a space after the first key brings in.
func FuzzUsualOrder(f *testing.F) {
	const head = `{"kind":"Event"`
	for _, event := range sample(12) {
		f.Add(strings.TrimSpace(strings.TrimPrefix(render(f, audittest.Plain, event), head)))
	}
	f.Fuzz(func(t *testing.T, rest string) {
		var quick, general snapshot.Tally
		rest = strings.ReplaceAll(rest, "\n", "")
		got, _ := Parse([]byte(head+rest), &quick)
		want, _ := Parse([]byte(`{"kind": "Event"`+rest), &general)
		wantEqual(t, "events and broken", [2]int{want.Events, want.Broken}, [2]int{got.Events, got.Broken})
		wantSameRows(t, &general, &quick)
	})
}

// FuzzNeighbours checks that what is saved on a request that the line before spelled out changes nothing.
func FuzzNeighbours(f *testing.F) {
	events := sample(8)
	for i, event := range events[1:] {
		f.Add(render(f, audittest.Plain, events[i]), render(f, audittest.Plain, event))
	}
	event := listing(1)
	event.Verb, event.Object.Name = "create", "web"
	line := render(f, audittest.Plain, event)
	for _, edit := range [][2]string{
		{`"code":200`, `"code":404`}, {`"auditID":"`, `"auditID":"other`}, {`"ResponseComplete"`, `"RequestReceived"`}, {`0Z"`, `1Z"`},
		{`"annotations":{`, `"annotations":{"k8s.io/deprecated":"true",`}, {`,"requestReceived`, `,"verb":"delete","requestReceived`},
		{`,"requestReceived`, `,"user":{"username":"other"},"requestReceived`}, {`,"requestReceived`, `,"objectRef":{"name":"other"},"requestReceived`},
	} {
		edited := strings.Replace(line, edit[0], edit[1], 1)
		wantEqual(f, "edited by "+edit[1], true, edited != line)
		f.Add(line, edited)
		f.Add(edited, line)
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		var apart, together snapshot.Tally
		for _, text := range []string{first, second} {
			if got, err := Parse([]byte(text), &apart); err != nil || got.Broken > 0 || !json.Valid([]byte(text)) {
				return
			}
		}
		if _, err := Parse([]byte(first+"\n"+second), &together); err == nil {
			wantSameRows(t, &apart, &together)
		}
	})
}

func FuzzClock(f *testing.F) {
	f.Add("2026-03-01T00:01:02.000003Z", "2026-03-01T00:01:59.999999Z")
	f.Add("2026-03-01T00:01:02.000003Z", "2026-03-01T00:01:60.000000Z")
	f.Add("2026-03-01T00:01:02.000003Z", "2026-03-01T00:01:02.0+01:00")
	f.Add("2026-02-30T00:01:02.000003Z", "2026-02-30T00:01:02.000004Z")
	f.Fuzz(func(t *testing.T, first, second string) {
		var c clock
		for _, text := range []string{first, second} {
			var want int64
			if parsed := new(time.Time); parsed.UnmarshalText([]byte(text)) == nil {
				want = parsed.UnixMicro()
			}
			wantEqual(t, text, want, c.micros([]byte(text)))
		}
	})
}
