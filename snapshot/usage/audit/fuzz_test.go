package audit

import (
	"strings"
	"testing"
	"unicode/utf8"

	"recorder/snapshot/usage/audit/audittest"
)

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
		// The first line keeps the text from being taken for gzip or UTF-16.
		if got := parse(t, "\n"+strings.ReplaceAll(line, "\n", "")+"\n"+after); got.err == nil && got.Events < 2 {
			t.Errorf("got %+v", got.Summary)
		}
	})
}
