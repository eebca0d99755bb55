package follow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
	"recorder/snapshot/usage/audit/audittest"
)

func TestFollowingLosesNoLine(t *testing.T) {
	for name, happen := range map[string]func(f *followed){
		"when a line is written in halves": func(f *followed) {
			line := f.line("b")
			audittest.Append(f.t, f.log, line[:90])
			f.step()
			audittest.Append(f.t, f.log, line[90:], f.line("c"))
		},
		"when the last line has no end": func(f *followed) {
			audittest.Append(f.t, f.log, f.line("b"), bytes.TrimSpace(f.line("c")))
		},
		"when the log is moved far away, and its writer goes on": func(f *followed) {
			elsewhere := filepath.Join(f.t.TempDir(), "old")
			must(f.t, os.Rename(f.log, elsewhere))
			audittest.Append(f.t, f.log, f.line("c"))
			f.step()
			f.step()
			audittest.Append(f.t, elsewhere, f.line("b"))
		},
		"when the log is removed with its tail unread": func(f *followed) {
			audittest.Append(f.t, f.log, f.line("b"))
			must(f.t, os.Remove(f.log))
			audittest.Append(f.t, f.log, f.line("c"))
		},
		"when a whole log comes and is compressed between two passes": func(f *followed) {
			must(f.t, os.Remove(f.log))
			audittest.Append(f.t, filepath.Join(f.dir, "audit-2027-01-02T10-00-00.000.log.gz"), audittest.Gzip(f.line("b")))
			audittest.Append(f.t, f.log, f.line("c"))
		},
		"when compression is caught halfway": func(f *followed) {
			packed := audittest.Gzip(slices.Concat(f.line("b"), f.line("c")))
			audittest.Append(f.t, f.log+".1.gz", packed[:len(packed)-30])
			f.step()
			f.step()
			audittest.Append(f.t, f.log+".1.gz", packed[len(packed)-30:])
		},
		"when the log is truncated and outgrows its old size": func(f *followed) {
			must(f.t, os.Truncate(f.log, 0))
			audittest.Append(f.t, f.log, f.line("b"), f.line("c"))
		},
		"when the log is truncated under a writer that keeps its place": func(f *followed) {
			audittest.Append(f.t, f.log+"-20270102", f.line("b"))
			must(f.t, os.Truncate(f.log, 0))
			must(f.t, os.Truncate(f.log, audit.MaxRecord+100))
			audittest.Append(f.t, f.log, f.line("c"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := follow(t, "audit.log")
			audittest.Append(t, f.log, f.line("a"))
			audittest.Append(t, filepath.Join(f.dir, "audit-staging.log"), f.line("of another cluster"))
			f.step()
			happen(f)
			f.step()
			f.step()
			if coverage := f.saw("a", "b", "c"); len(coverage.Damaged) > 0 || f.broken > 0 {
				t.Errorf("%v broken records, and the coverage %+v", f.broken, coverage)
			}
		})
	}
}

func TestAnyMixOfWritesRotationsAndKillsLosesNoLine(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		f := follow(t, "audit.log")
		audittest.Append(t, f.log)
		var users []string
		var half []byte
		finish := func() { audittest.Append(t, f.log, half); half = nil }
		actions := rapid.SampledFrom([]string{"write", "write", "pass", "rotate", "compress", "kill"})
		for i, action := range rapid.SliceOfN(actions, 1, 14).Draw(r, "actions") {
			rotated := fmt.Sprint(f.log, ".", i)
			switch action {
			case "write":
				finish()
				users = append(users, fmt.Sprint("user-", i))
				line := f.line(users[len(users)-1])
				cut := rapid.IntRange(0, len(line)).Draw(r, "cut")
				audittest.Append(t, f.log, line[:cut])
				half = line[cut:]
			case "pass":
				f.step()
			case "rotate":
				finish()
				must(t, os.Rename(f.log, rotated))
			case "compress":
				finish()
				text, err := os.ReadFile(f.log)
				must(t, err)
				audittest.Append(t, rotated+".gz", audittest.Gzip(text))
				must(t, os.Remove(f.log))
			case "kill":
				f.pending = snapshot.Tally{}
				f.restart()
			}
		}
		finish()
		f.step()
		f.step()
		f.saw(users...)
		same(t, "broken records", 0, f.broken)
		if t.Failed() {
			r.Fail()
		}
	})
}

func TestAFolderMayHoldExportsAndOtherFiles(t *testing.T) {
	f := follow(t, "")
	f.step() // an empty folder is no failure
	var users []string
	anonymous := strings.NewReplacer("logGroup", "x", "owner", "x", "resourceId", "x", "ResourceId", "x") // only GKE still names a cluster
	for _, shape := range audittest.Shapes() {
		users = append(users, string(shape))
		export := anonymous.Replace(string(callBy(t, shape, string(shape), f.now)))
		audittest.Append(t, filepath.Join(f.dir, string(shape)), []byte(export))
	}
	audittest.Append(t, filepath.Join(f.dir, "notes.txt"), []byte("these\nare\nnot\nevents\n"))
	audittest.Append(t, filepath.Join(f.dir, "notes.gz"), audittest.Gzip([]byte("nor\nare\nthese\n")))
	f.step()
	f.step()
	same(t, "damage", nil, f.saw(users...).Damaged)
	same(t, "broken records", 0, f.broken)
}

func TestALineOverTheLimitIsOneBrokenRecord(t *testing.T) {
	f := follow(t, "audit.log")
	audittest.Append(t, f.log, f.line("a"), bytes.Repeat([]byte("x"), 2*audit.MaxRecord+5), []byte("\n"), f.line("b"))
	f.step()
	f.saw("a", "b")
	same(t, "broken records", 1, f.broken)
}

func TestCoverageOfAFollowedLog(t *testing.T) {
	rotate := func(f *followed) { must(f.t, os.Remove(f.log)) }
	for name, between := range map[string]func(f *followed){
		"nothing":      func(*followed) {},
		"a restart":    (*followed).restart,
		"a rotation":   rotate,
		"a truncation": func(f *followed) { must(f.t, os.Truncate(f.log, 0)) },
	} {
		for silence, periods := range map[time.Duration]int{10 * time.Minute: 1, 20 * time.Minute: 2} {
			t.Run(fmt.Sprint("over ", silence, " with ", name, " in it"), func(t *testing.T) {
				f := follow(t, "audit.log")
				first := f.now
				audittest.Append(t, f.log, f.line("a"))
				f.passAfter(silence)
				between(f)
				same(t, "coverage before the next event", snapshot.Periods{{From: first, To: first}}, f.saw("a").Logged)
				last := f.now
				audittest.Append(t, f.log, f.line("b"))
				f.step()
				coverage := f.saw("a", "b")
				same(t, "periods", periods, len(coverage.Logged))
				same(t, "span", snapshot.Period{From: first, To: last}, coverage.Logged.Span())
			})
		}
	}

	t.Run("waits while another server's log cannot be read", func(t *testing.T) {
		f := follow(t, "audit.log")
		other := filepath.Join(f.dir, "other.log")
		f.paths = append(f.paths, other)
		audittest.Append(t, f.log, f.line("a"))
		if f.Pass(t.Context(), f.now) == nil {
			t.Error("a missing log is no failure")
		}
		same(t, "periods", 0, len(f.saw("a").Logged))
		audittest.Append(t, other)
		f.step()
		same(t, "periods", 1, len(f.saw("a").Logged))
	})

	t.Run("stays damaged beside a sound log of the same time", func(t *testing.T) {
		f := follow(t, "")
		sound := filepath.Join(f.dir, "sound.log")
		audittest.Append(t, sound, f.line("a"))
		audittest.Append(t, f.log, f.line("b"), bytes.Repeat([]byte(`{"auditID": "cut`+"\n"), 3))
		f.step()
		audittest.Append(t, sound, f.line("c"))
		f.step()
		same(t, "damaged periods", 1, len(f.saw("a", "b", "c").Damaged))
	})
}

func TestWhatCouldNotBeKeptIsReadAgain(t *testing.T) {
	f := follow(t, "audit.log")
	audittest.Append(t, f.log, f.line("a"))
	f.refusal = context.DeadlineExceeded
	same(t, "is the sink's error", true, errors.Is(f.Pass(t.Context(), f.now), f.refusal))
	f.refusal = nil
	f.step()
	same(t, "periods", 1, len(f.saw("a").Logged))
}

func TestAFileThatHasGoneIsLetGo(t *testing.T) {
	f := follow(t, "")
	audittest.Append(t, f.log, f.line("a"))
	f.step()
	must(t, os.Remove(f.log))
	f.passAfter(2 * linger)
	same(t, "open files", 0, len(f.files))
}

func TestAPipeMayBePackedOrComeInDrops(t *testing.T) {
	now := time.Now()
	lines := slices.Concat(callBy(t, audittest.Plain, "a", now), callBy(t, audittest.Plain, "b", now))
	pretty := slices.Concat(callBy(t, audittest.Pretty, "a", now), callBy(t, audittest.Pretty, "b", now))
	for name, pipe := range map[string]io.Reader{
		"lines":                  bytes.NewReader(lines),
		"a byte at a time":       iotest.OneByteReader(bytes.NewReader(lines)),
		"with no last line end":  bytes.NewReader(bytes.TrimSpace(lines)),
		"gzip":                   bytes.NewReader(audittest.Gzip(lines)),
		"pretty-printed records": bytes.NewReader(pretty),
	} {
		var sink memory
		must(t, Stream(t.Context(), audit.NewIntake(audit.Options{}), &sink, name, pipe))
		same(t, "periods of "+name, 1, len(sink.saw(t, "a", "b").Logged))
		same(t, "broken records of "+name, 0, sink.broken)
	}
}
